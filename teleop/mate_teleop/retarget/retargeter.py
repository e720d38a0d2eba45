"""One operator's newest tracking in, one action out, once per tick. It reads nothing of the simulation."""

import functools

import numpy as np

from mate_envs.arrays import Array, wrap_angle
from mate_envs.motion.steering import limited
from mate_envs.robot import action as layout
from mate_envs.robot import g1
from mate_envs.robot.gait import HEIGHT_SPEED_M_S, WAIST_SPEED_RAD_S, towards
from mate_teleop.protocol import Input
from mate_teleop.retarget import curves
from mate_teleop.retarget.arms import Arms, from_torso, to_torso
from mate_teleop.retarget.calibration import Calibration, neck_of
from mate_teleop.retarget.hand import HandFollower
from mate_teleop.retarget.poses import Placed, from_xr, heading

_CLUTCH = 0.5


class Retargeter:
    """Call ``watch`` in every tick, and ``act`` after it in those in which the robot is driven."""

    def __init__(self) -> None:
        #: Until the operator calibrates, it is a guess from the first pose of their head.
        self.calibration: Calibration | None = None
        self._arms, self._hands = Arms(), (HandFollower(), HandFollower())
        self._tracking: Input | None = None
        self._space, self._height_m, self._waist_rad = 0, 0.0, 0.0
        self._wanted_posture = 0.0, 0.0

    @property
    def following(self) -> bool:
        """Whether both hands are led by their controllers, with no gap left to close."""
        return all(hand.caught_up for hand in self._hands)

    def restart(self, action: Array) -> None:
        """Take over a robot that holds this action."""
        self._arms.put(action[layout.ARMS])
        self._height_m, self._waist_rad = float(action[layout.HEIGHT]), float(action[layout.WAIST_YAW])
        for hand, grip in zip(self._hands, action[layout.GRIPS].tolist(), strict=True):
            hand.restart(grip)

    def _adopt(self, calibration: Calibration) -> None:
        self.calibration = calibration
        for hand in self._hands:
            hand.restart(hand.grip)
            hand.forget_clutch()

    def calibrate(self, tracking: Input) -> bool:
        """Take height and heading from the head, and the arms' length if they are stretched. Says whether they are."""
        assert tracking.head is not None
        head, places = from_xr(tracking.head), [from_xr(hand.pose).position for hand in tracking.hands if hand.pose]
        upright = Calibration.at(head, self.calibration.arm_m) if self.calibration else Calibration.at(head)
        whole = upright.with_arms(*places) if len(places) == 2 else None
        self._space = tracking.space
        self._adopt(whole or upright)
        return whole is not None

    def watch(self, tracking: Input | None) -> None:
        """None if the link is lost."""
        if tracking is None or tracking.head is None:
            self._tracking = None
            return
        head = from_xr(tracking.head)
        if self.calibration is None or tracking.space != self._space:
            self._adopt(self.calibration.recentred(head) if self.calibration else Calibration.at(head))
        assert self.calibration is not None
        neck = neck_of(head)
        self._tracking, self._space = tracking, tracking.space
        self.calibration = fit = self.calibration.following(neck)
        sunk_m = max(0.0, fit.scale * float(fit.neck[2] - neck[2]))
        self._wanted_posture = -curves.CROUCH(sunk_m), curves.WAIST(wrap_angle(heading(head.rotation) - fit.yaw))

    def act(self) -> Array:
        """Whatever is not tracked holds still, and then the robot does not walk."""
        tracking, speeds = self._tracking, np.zeros(3)
        if tracking is None:
            for hand in self._hands:
                hand.hold()
        else:
            self._height_m = towards(self._height_m, self._wanted_posture[0], HEIGHT_SPEED_M_S * g1.TICK_S)
            self._waist_rad = towards(self._waist_rad, self._wanted_posture[1], WAIST_SPEED_RAD_S * g1.TICK_S)
            self._arms.track([self._target(side, tracking) for side in range(2)])
            if tracking.left.pose and tracking.right.pose:
                (rightward, forward), (turn, _) = tracking.left.stick, tracking.right.stick
                speeds = limited(np.array([curves.FORWARD(forward), curves.SIDEWAYS(-rightward), curves.TURN(-turn)]))
        grips = [hand.grip for hand in self._hands]
        return np.concatenate([speeds, (self._height_m, self._waist_rad), self._arms.joints, grips])

    def _present(self, side: int) -> Placed:
        return from_torso(self._arms.pose(side), self._height_m, self._waist_rad)

    def _target(self, side: int, tracking: Input) -> Placed | None:
        hand, controller = self._hands[side], tracking.hands[side]
        if controller.pose is None or controller.squeeze > _CLUTCH:
            hand.hold(clutched=controller.squeeze > _CLUTCH)
            return None
        assert self.calibration is not None
        wanted = self.calibration.hand(from_xr(controller.pose))
        target = hand.follow(wanted, controller.trigger, functools.partial(self._present, side))
        return to_torso(target, self._height_m, self._waist_rad)
