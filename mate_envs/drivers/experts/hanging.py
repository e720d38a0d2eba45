"""The skill that gets a free arm out of the way."""

import numpy as np

from mate_envs.drivers.experts.arguments import check_side
from mate_envs.drivers.experts.robot import Robot
from mate_envs.drivers.experts.skills import Skill, ease, lock_arm
from mate_envs.robot import g1

#: The joint angles of a right arm that hangs beside the thigh.
_HANGING_RAD = np.array([0.3, -0.3, 0, 1.2, 0, 0, 0])


def hang_arm(me: Robot, side: str) -> Skill:
    """Let a free arm hang beside the body, where it knocks nothing over.

    In the start pose, the free hand reaches over a table at which the other hand works. `approach`
    brings it back to that pose.

    Args:
        me: The robot, at least 0.45 m from any table.
        side: `"left"` or `"right"`.

    Yields:
        Once per step.
    """
    check_side(side)
    lock_arm(me, side)
    joints = _HANGING_RAD * (g1.ARM_MIRROR if side == "left" else 1)
    yield from ease(me, me.layout.arm[side], joints, 1.0)
