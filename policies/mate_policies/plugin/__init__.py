"""The LeRobot plug-in: pass `--env.discover_packages_path=mate_policies.plugin` to its commands.

It adds the environment `mate`, the policy `mate_compact` and, to `lerobot-train`, the sampling
type `eais`.
"""

from mate_policies.plugin import compact, env, hooks  # noqa: F401, importing them registers them

hooks.install_if_training()
