"""Retargeting backwards: what an operator of the usual size would do to ask for an action."""

from msgspec.structs import replace

from mate_envs.base.arrays import Array
from mate_envs.robot import g1
from mate_envs.robot.actions import ActionLayout
from mate_teleop.protocol import Hand, Input, RawPose
from mate_teleop.retarget import curves
from mate_teleop.retarget.arms import Arms
from mate_teleop.retarget.calibration import NECK_TO_EYES_M, VIRTUAL_BODY
from mate_teleop.retarget.fingers import curls_of
from mate_teleop.retarget.poses import Pose, to_xr, yaw_rotation
from mate_teleop.retarget.torso import Torso


def _head(height_m: float, waist_rad: float, crouch: curves.Curve) -> RawPose:
    facing = yaw_rotation(VIRTUAL_BODY.yaw + curves.WAIST.inverse(waist_rad))
    crouch_m = crouch.inverse(min(0, height_m)) / VIRTUAL_BODY.scale
    neck = VIRTUAL_BODY.neck + (0, 0, crouch_m)
    return to_xr(Pose(neck + facing.apply(NECK_TO_EYES_M), facing))


class InverseRetargeter:
    """Turns actions into inputs.

    Unless the client says that it is virtual, the server takes its first input to be upright.

    Args:
        layout: The layout of the actions.
    """

    def __init__(self, layout: ActionLayout) -> None:
        self._layout = layout
        self._arms = Arms()
        self._torso = Torso(layout)

    def __call__(
        self,
        action: Array,
        seq: int = 0,
        frame: int = 0,
        buttons: tuple[bool, bool] = (False, False),
    ) -> Input:
        """Find the input that asks for an action.

        Args:
            action: One robot's action.
            seq: The input's `seq`.
            frame: The number of the frame that the input answers.
            buttons: Whether A and B are down.

        Returns:
            The input of an operator with the virtual body.
        """
        layout = self._layout
        forward, leftward, yaw_rate = action[layout.velocity].tolist()
        height_m = float(action[layout.height])
        waist_rad = float(action[layout.waist_yaw])
        self._arms.set_joints(action[layout.arms])
        self._torso.move(action)

        hands = []
        for side, name in enumerate(g1.SIDES):
            pose = to_xr(VIRTUAL_BODY.controller(self._torso.to_base(self._arms.pose(side))))
            curls = curls_of(action, layout, name)
            pinch = curls.index_finger if curls.index_finger > curls.middle_finger else 0.0
            hands.append(Hand(pose, trigger=curls.middle_finger, squeeze=pinch))

        walk_stick = (curves.SIDEWAYS.inverse(-leftward), curves.FORWARD.inverse(forward))
        turn_stick = (curves.TURN.inverse(-yaw_rate), 0.0)
        left = replace(hands[0], stick=walk_stick)
        right = replace(hands[1], stick=turn_stick, buttons=buttons)
        if layout.lean is None:
            return Input(seq, frame, _head(height_m, waist_rad, curves.CROUCH), left, right)
        head = _head(height_m, waist_rad, curves.SQUAT)
        return Input(seq, frame, head, left, right, lean=float(action[layout.lean]))
