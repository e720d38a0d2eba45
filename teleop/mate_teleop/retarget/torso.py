"""Where the torso and the legs are in the posture of an action."""

from mink import SO3

from mate_envs.base.arrays import Array
from mate_envs.motion.lower_body import Legs, LowerBody
from mate_envs.robot import g1
from mate_envs.robot.actions import ActionLayout
from mate_envs.robot.model import robot_model
from mate_teleop.retarget.poses import Pose, yaw_rotation

_TORSO_IN_BASE_M = robot_model().body("waist_roll_link").pos + (0, 0, g1.STANDING_HEIGHT_M)


class Torso:
    """Converts poses between the base frame and the torso frame.

    Args:
        layout: The layout of the actions.

    Attributes:
        legs: In the torso frame. None in a mode without a lean, whose hands cannot reach them.
        pelvis_ahead_m: How far the pelvis is ahead of the base frame's origin. A bow or a squat
            moves it back.
    """

    def __init__(self, layout: ActionLayout) -> None:
        self.legs: Legs | None = None
        self.pelvis_ahead_m = 0.0
        self._layout = layout
        self._lower_body = None if layout.lean is None else LowerBody()
        self._posture: tuple[float, float, float] | None = None
        self.move(layout.ready())

    def move(self, action: Array) -> None:
        """Take the posture of `action`."""
        layout = self._layout
        height_m = float(action[layout.height])
        waist_rad = float(action[layout.waist_yaw])
        lean_rad = 0.0 if layout.lean is None else float(action[layout.lean])
        if (height_m, lean_rad, waist_rad) == self._posture:
            return
        self._posture = (height_m, lean_rad, waist_rad)
        if self._lower_body is None:
            self._rotation = yaw_rotation(waist_rad)
            self._position = self._rotation.apply(_TORSO_IN_BASE_M) + (0, 0, height_m)
        else:
            bend = self._lower_body.commanded(height_m, lean_rad, waist_rad)
            self._rotation = SO3.from_matrix(bend.torso_rotation)
            self._position = bend.torso_position
            self.legs = bend.legs
            self.pelvis_ahead_m = float(bend.pelvis_position[0])
        self._inverse_rotation = self._rotation.inverse()

    def from_base(self, hand: Pose) -> Pose:
        """Returns the pose in the torso frame of a `hand` in the base frame."""
        position = self._inverse_rotation.apply(hand.position - self._position)
        return Pose(position, self._inverse_rotation @ hand.rotation)

    def to_base(self, hand: Pose) -> Pose:
        """Returns the pose in the base frame of a `hand` in the torso frame."""
        position = self._position + self._rotation.apply(hand.position)
        return Pose(position, self._rotation @ hand.rotation)
