"""What `gym.make_vec` calls: it chooses the vector environment by the option `physics`.

Stored Minari datasets name `make_vector_env` by this module's path.
"""

from collections.abc import Callable

from gymnasium.vector import VectorEnv

from mate_envs.base.errors import unknown
from mate_envs.base.extras import require
from mate_envs.sim.physics import MUJOCO, WARP
from mate_envs.vector.env import TeamVectorEnv

#: What the extra `warp` installs.
WARP_MODULES = ("mujoco_warp", "warp", "torch")


def make_vector_env(physics: str = MUJOCO, **options: object) -> VectorEnv:
    """Make a vector environment.

    Args:
        physics: `"mujoco"` for a `TeamVectorEnv`, or `"warp"` for a `WarpVectorEnv`.
        **options: That class's arguments.

    Returns:
        The environment.
    """
    make: Callable[..., VectorEnv] = TeamVectorEnv
    if physics == WARP:
        require("warp", "physics='warp'", *WARP_MODULES)
        from mate_envs.warp.env import WarpVectorEnv  # slow to import

        make = WarpVectorEnv
    elif physics != MUJOCO:
        raise unknown("physics", physics, [MUJOCO, WARP])
    return make(**options)
