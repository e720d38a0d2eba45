"""One operator's newest tracking in, one action out, once per tick. It reads nothing of the simulation."""

import functools
import math

import numpy as np

from mate_envs.base.arrays import Array, wrap_angle
from mate_envs.base.clock import TICK_HZ, TICK_S
from mate_envs.control.gait import towards
from mate_envs.motion.steering import limited
from mate_envs.robot import action as layout
from mate_envs.robot import g1
from mate_envs.robot.g1 import HEIGHT_SPEED_M_S, WAIST_SPEED_RAD_S
from mate_teleop.protocol import Input
from mate_teleop.retarget import curves
from mate_teleop.retarget.arms import Arms, from_torso, to_torso
from mate_teleop.retarget.calibration import USUAL, Calibration, neck_of
from mate_teleop.retarget.hand import GRIP_TOLERANCE, HandFollower
from mate_teleop.retarget.pickup import Pickup
from mate_teleop.retarget.poses import Placed, from_xr, heading

_CLUTCH = 0.5
# After a longer gap, the operator counts as returning. Through a mere stall of the link, they go on working.
_UNTRACKED_TICKS, _STALLED_TICKS = TICK_HZ // 2, 2 * TICK_HZ
_MENU_CLICK_TICKS = (
    TICK_HZ // 2
)  # the trigger that closed a headset's menu is still down as its operator returns
_HEIGHT_TOLERANCE_M, _WAIST_TOLERANCE_RAD = 0.005, 0.02
_STILL_M, _STILL_RAD = 0.002, 0.01


def _alike(first: Placed, second: Placed) -> bool:
    turn_rad = math.hypot(*first.rotation.minus(second.rotation))
    return math.dist(first.position, second.position) < _STILL_M and turn_rad < _STILL_RAD


class Retargeter:
    """Call ``watch`` in every tick, and ``act`` after it in those in which the robot is driven.

    An operator who returns takes over the pose that the robot has: nothing moves until they do.
    """

    def __init__(self) -> None:
        #: Until the operator calibrates, it is a guess from the first pose of their head.
        self.calibration: Calibration | None = None
        #: While nothing is recorded, there is no takeover: the robot glides to the operator's pose.
        self.practising = False
        self._virtual = False
        self._linked = False
        self._arms, self._hands = Arms(), (HandFollower(), HandFollower())
        self._height, self._waist = Pickup(_HEIGHT_TOLERANCE_M), Pickup(_WAIST_TOLERANCE_RAD)
        self._tracking: Input | None = None
        self._space, self._height_m, self._waist_rad = 0, 0.0, 0.0
        self._wanted_posture = 0.0, 0.0
        self._head_lost_ticks = 0
        self._hand_lost_ticks = [0, 0]
        #: Each hand's target as it was taken over. Until the target leaves it, not even the elbow settles.
        self._taken_at: list[Placed | None] = [None, None]

    @property
    def following(self) -> bool:
        """Whether both hands are led by their controllers, with no gap left to close."""
        return all(hand.caught_up for hand in self._hands)

    @property
    def held(self) -> list[str]:
        """What stays as the robot has it, until the operator has matched it."""
        parts = {"height": self._height.waiting, "waist": self._waist.waiting}
        for side, hand in zip(g1.SIDES, self._hands, strict=True):
            parts[f"{side}_grip"] = hand.grip_locked and hand.grip > GRIP_TOLERANCE
        return [part for part, waiting in parts.items() if waiting]

    def restart(self, action: Array) -> None:
        """Start from a robot that holds this action, and glide to the operator's pose."""
        self._arms.put(action[layout.ARMS])
        self._height_m, self._waist_rad = (
            float(action[layout.HEIGHT]),
            float(action[layout.WAIST_YAW]),
        )
        self._taken_at = [None, None]
        self._height.waiting = False
        self._waist.waiting = False
        for hand, grip in zip(self._hands, action[layout.GRIPS].tolist(), strict=True):
            hand.restart(grip)

    def use_device(self, calibration: Calibration | None, virtual: bool) -> None:
        """The inputs come from another device from now on. ``calibration`` is its earlier one, if it has one."""
        self._virtual = virtual
        self.calibration = USUAL if virtual else calibration
        self._realign()

    def take_over(self) -> None:
        """Keep the robot's arms, grips, height and waist as they are, whatever pose the next input has."""
        self._take_over_posture()
        for hand in self._hands:
            self._take_over_hand(hand)

    def _take_over_posture(self) -> None:
        if not self.practising:
            self._height.wait()
            self._waist.wait()

    def _take_over_hand(self, hand: HandFollower) -> None:
        if not self.practising:
            hand.take_over(deaf_ticks=0 if self._virtual else _MENU_CLICK_TICKS)

    def _realign(self) -> None:
        for hand in self._hands:
            hand.realign()

    def calibrate(self, tracking: Input) -> bool:
        """Take height and heading from the head, and the arms' length if they are stretched. Says whether they are."""
        assert tracking.head is not None
        head, places = (
            from_xr(tracking.head),
            [from_xr(hand.pose).position for hand in tracking.hands if hand.pose],
        )
        upright = (
            Calibration.at(head, self.calibration.arm_m)
            if self.calibration
            else Calibration.at(head)
        )
        whole = upright.with_arms(*places) if len(places) == 2 else None
        self._space = tracking.space
        self.calibration = whole or upright
        self._realign()
        self._take_over_posture()
        return whole is not None

    def watch(self, tracking: Input | None) -> None:
        """None if the link is lost."""
        self._linked = tracking is not None
        if tracking is None or tracking.head is None:
            self._tracking = None
            return
        head = from_xr(tracking.head)
        if self.calibration is None:
            self.calibration = Calibration.at(head)
        elif tracking.space != self._space and not self._virtual:
            self.calibration = self.calibration.recentred(head)
            self._realign()
            self.take_over()
        neck = neck_of(head)
        self._tracking, self._space = tracking, tracking.space
        self.calibration = fit = self.calibration.following(neck)
        sunk_m = max(0.0, fit.scale * float(fit.neck[2] - neck[2]))
        self._wanted_posture = (
            -curves.CROUCH(sunk_m),
            curves.WAIST(wrap_angle(heading(head.rotation) - fit.yaw)),
        )

    def _notice_absence(self) -> None:
        """Prepare a takeover of each part that has not been tracked for a while."""
        tracking = self._tracking
        away_ticks = _UNTRACKED_TICKS if self._linked else _STALLED_TICKS
        self._head_lost_ticks = 0 if tracking else self._head_lost_ticks + 1
        if self._head_lost_ticks > away_ticks:
            self._take_over_posture()
        for side, hand in enumerate(self._hands):
            tracked = tracking is not None and tracking.hands[side].pose is not None
            self._hand_lost_ticks[side] = 0 if tracked else self._hand_lost_ticks[side] + 1
            if self._hand_lost_ticks[side] > away_ticks:
                self._take_over_hand(hand)

    def _follow_posture(self) -> None:
        height_m = self._height.goal(self._height_m, self._wanted_posture[0])
        waist_rad = self._waist.goal(self._waist_rad, self._wanted_posture[1])
        self._height_m = towards(self._height_m, height_m, HEIGHT_SPEED_M_S * TICK_S)
        self._waist_rad = towards(self._waist_rad, waist_rad, WAIST_SPEED_RAD_S * TICK_S)

    def act(self) -> Array:
        """Whatever is not tracked holds still, and then the robot does not walk."""
        tracking, speeds = self._tracking, np.zeros(3)
        self._notice_absence()
        if tracking is None:
            for hand in self._hands:
                hand.hold()
        else:
            self._follow_posture()
            self._arms.track([self._target(side, tracking) for side in range(2)])
            if tracking.left.pose and tracking.right.pose:
                (rightward, forward), (turn, _) = tracking.left.stick, tracking.right.stick
                speeds = limited(
                    np.array(
                        [curves.FORWARD(forward), curves.SIDEWAYS(-rightward), curves.TURN(-turn)]
                    )
                )
        grips = [hand.grip for hand in self._hands]
        return np.concatenate([speeds, (self._height_m, self._waist_rad), self._arms.joints, grips])

    def _present(self, side: int) -> Placed:
        pose = (
            self._arms.steady_target(side)
            if self._hands[side].taking_over
            else self._arms.pose(side)
        )
        return from_torso(pose, self._height_m, self._waist_rad)

    def _target(self, side: int, tracking: Input) -> Placed | None:
        hand, controller = self._hands[side], tracking.hands[side]
        if controller.pose is None or controller.squeeze > _CLUTCH:
            hand.hold(clutched=controller.squeeze > _CLUTCH)
            return None
        assert self.calibration is not None
        wanted = self.calibration.hand(from_xr(controller.pose))
        taking_over = hand.taking_over
        target = hand.follow(wanted, controller.trigger, functools.partial(self._present, side))
        target = to_torso(target, self._height_m, self._waist_rad)
        if taking_over:
            self._taken_at[side] = target
        if (taken_at := self._taken_at[side]) and _alike(target, taken_at):
            return None
        self._taken_at[side] = None
        return target
