"""Retargeting backwards: what an operator of the usual size would do to ask for an action."""

from mate_envs.base.arrays import Array
from mate_envs.robot import action as layout
from mate_teleop.protocol import Hand, Input
from mate_teleop.retarget import curves
from mate_teleop.retarget.arms import Arms, from_torso
from mate_teleop.retarget.calibration import NECK_TO_EYES_M, USUAL
from mate_teleop.retarget.poses import Placed, to_xr, yawed


class Mime:
    """Unless the client says that it is virtual, the server takes its first input to be of an upright robot."""

    def __init__(self) -> None:
        self._arms = Arms()

    def __call__(
        self,
        action: Array,
        seq: int = 0,
        frame: int = 0,
        buttons: tuple[bool, bool] = (False, False),
    ) -> Input:
        """``buttons`` are A and B."""
        body, (forward, leftward, turn, height_m, waist_rad) = (
            USUAL,
            action[: layout.ARMS.start].tolist(),
        )
        facing = yawed(body.yaw + curves.WAIST.inverse(waist_rad))
        neck = body.neck + (0, 0, curves.CROUCH.inverse(min(0, height_m)) / body.scale)
        self._arms.put(action[layout.ARMS])
        left, right = (
            to_xr(body.controller(from_torso(self._arms.pose(i), height_m, waist_rad)))
            for i in range(2)
        )
        left_grip, right_grip = action[layout.GRIPS].tolist()
        return Input(
            seq,
            frame,
            to_xr(Placed(neck + facing.apply(NECK_TO_EYES_M), facing)),
            Hand(
                left,
                left_grip,
                stick=(curves.SIDEWAYS.inverse(-leftward), curves.FORWARD.inverse(forward)),
            ),
            Hand(right, right_grip, stick=(curves.TURN.inverse(-turn), 0.0), buttons=buttons),
        )
