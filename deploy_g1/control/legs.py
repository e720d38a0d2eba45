"""Notices legs that stand still although told to walk. The policy would believe that it moves."""

import math

from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_HZ
from mate_envs.robot import g1

#: For this long, a walk command may go without a step.
STEP_WITHIN_S = 1.0
_MAX_TICKS = round(STEP_WITHIN_S * TICK_HZ)
# Below both of these, a controller may rightly keep standing.
_WALKING_M_S = 0.08
_TURNING_RAD_S = 0.15
#: Any step bends a knee by more.
_STEP_RAD = 0.1
_KNEES = [g1.JOINT_NAMES.index(f"{side}_knee") for side in g1.SIDES]


class LegWatch:
    """Counts the ticks with a walk command since the last step.

    Short pauses do not reset the count, so a policy that is often late does not hide a stall.
    """

    def __init__(self) -> None:
        self._knees: Array | None = None
        self._walking_ticks = 0
        self._standing_ticks = 0

    def is_stalled(self, speeds: Array, joint_pos: Array) -> bool:
        """Whether the legs have ignored walk commands for too long. Call this in each tick.

        Args:
            speeds: The commanded forward and leftward speed (m/s), and yaw rate (rad/s).
            joint_pos: The measured angles of all joints (rad).
        """
        forward, leftward, turn = speeds.tolist()
        should_walk = math.hypot(forward, leftward) >= _WALKING_M_S or abs(turn) >= _TURNING_RAD_S
        if should_walk:
            self._walking_ticks += 1
            self._standing_ticks = 0
        else:
            self._standing_ticks += 1

        knees = joint_pos[_KNEES]
        has_stepped = self._knees is None or abs(knees - self._knees).max() > _STEP_RAD
        if has_stepped or self._standing_ticks >= _MAX_TICKS:
            self._knees = knees
            self._walking_ticks = 0
        return should_walk and self._walking_ticks >= _MAX_TICKS
