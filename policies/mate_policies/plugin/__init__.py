"""The LeRobot plug-in: pass `--env.discover_packages_path=mate_policies.plugin` to its commands.

It adds the environment `mate`, the policies `mate_compact` and `mate_keypoint` and, to
`lerobot-train`, the sampling type `eais`.
"""

from mate_policies.plugin import compact, env, hooks, keypoint  # noqa: F401, they register themselves

hooks.install_if_training()
