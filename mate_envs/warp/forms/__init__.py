"""The device form of each `dispatched` loop. Importing this package registers them all.

A form has its loop's arguments and constants. Where the loop branches, the form uses `np.where`.
"""

from mate_envs.warp.forms import body, posture, rules, vectors, walker

__all__ = ["body", "posture", "rules", "vectors", "walker"]
