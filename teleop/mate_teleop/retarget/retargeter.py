"""Turns one operator's newest input into an action. It reads nothing of the simulation."""

import functools
import math

import numpy as np

from mate_envs.base.arrays import Array, wrap_angle
from mate_envs.base.clock import TICK_HZ, TICK_S
from mate_envs.control.gait import towards
from mate_envs.motion.steering import limited
from mate_envs.robot import g1
from mate_envs.robot.actions import ActionLayout
from mate_teleop.protocol import Input
from mate_teleop.retarget import curves
from mate_teleop.retarget.arm_model import from_torso, to_torso
from mate_teleop.retarget.arms import Arms
from mate_teleop.retarget.calibration import DEFAULT_ARM_M, VIRTUAL_BODY, Calibration, neck_of
from mate_teleop.retarget.hand import GRIP_TOLERANCE, HandFollower
from mate_teleop.retarget.pickup import Pickup
from mate_teleop.retarget.poses import Pose, from_xr, heading, norm

_CLUTCH_THRESHOLD = 0.5
# After a longer gap, the operator counts as returning. A stalled link may last longer than lost
# tracking, since the operator goes on working through it.
_MAX_UNTRACKED_TICKS = TICK_HZ // 2
_MAX_STALLED_TICKS = 2 * TICK_HZ
# The trigger that closed a headset's menu is still down as its operator returns.
_MENU_CLICK_TICKS = TICK_HZ // 2
_HEIGHT_TOLERANCE_M = 0.005
_WAIST_TOLERANCE_RAD = 0.02
_STILL_M = 0.002
_STILL_RAD = 0.01


def _nearly_equal(first: Pose, second: Pose) -> bool:
    distance_m = math.dist(first.position, second.position)
    angle_rad = norm(first.rotation.minus(second.rotation))
    return distance_m < _STILL_M and angle_rad < _STILL_RAD


def _velocity_from_sticks(tracking: Input) -> Array:
    rightward, forward = tracking.left.stick
    turn_right, _ = tracking.right.stick
    speeds = [curves.FORWARD(forward), curves.SIDEWAYS(-rightward), curves.TURN(-turn_right)]
    return limited(np.array(speeds))


class Retargeter:
    """Call `observe` in every tick, and `act` after it if the robot is driven in that tick.

    An operator who returns takes over the pose that the robot has: nothing moves until they do.

    Args:
        layout: The layout of the actions. Entries that no control sets keep their start value.

    Attributes:
        calibration: Until the operator calibrates, it is a guess from the head's first pose.
        practising: While nothing is recorded, there is no takeover: the robot glides to the
            operator's pose.
    """

    def __init__(self, layout: ActionLayout) -> None:
        self.calibration: Calibration | None = None
        self.practising = False
        self._layout = layout
        self._ready_action = layout.ready().astype(float)

        self._virtual = False
        self._linked = False
        self._tracking: Input | None = None
        self._space = 0
        self._head_lost_ticks = 0
        self._hand_lost_ticks = [0, 0]

        self._height_m = 0.0
        self._waist_rad = 0.0
        self._wanted_height_m = 0.0
        self._wanted_waist_rad = 0.0
        self._height_pickup = Pickup(_HEIGHT_TOLERANCE_M)
        self._waist_pickup = Pickup(_WAIST_TOLERANCE_RAD)

        self._arms = Arms()
        self._hands = (HandFollower(), HandFollower())
        # Each hand's target at its takeover. Until the target leaves it, not even the elbow moves.
        self._takeover_targets: list[Pose | None] = [None, None]

    @property
    def following(self) -> bool:
        """Whether both hands follow their controllers, with no gap left to close."""
        return all(hand.caught_up for hand in self._hands)

    @property
    def held(self) -> list[str]:
        """The parts that stay as the robot has them, until the operator has matched them."""
        parts = []
        if self._height_pickup.waiting:
            parts.append("height")
        if self._waist_pickup.waiting:
            parts.append("waist")
        for name, hand in zip(g1.SIDES, self._hands, strict=True):
            if hand.grip_locked and hand.grip > GRIP_TOLERANCE:
                parts.append(f"{name}_grip")
        return parts

    def restart(self, action: Array) -> None:
        """Start from a robot that holds this `action`, and glide to the operator's pose."""
        layout = self._layout
        self._arms.set_joints(action[layout.arms])
        self._height_m = float(action[layout.height])
        self._waist_rad = float(action[layout.waist_yaw])
        self._takeover_targets = [None, None]
        self._height_pickup.waiting = False
        self._waist_pickup.waiting = False
        for name, hand in zip(g1.SIDES, self._hands, strict=True):
            hand.restart(float(layout.grip(action, name)))

    def use_device(self, calibration: Calibration | None, virtual: bool) -> None:
        """Expect the inputs of another device.

        Args:
            calibration: That device's earlier calibration, if it has one.
            virtual: As in `Hello`.
        """
        self._virtual = virtual
        self.calibration = VIRTUAL_BODY if virtual else calibration
        self._realign_hands()

    def take_over(self) -> None:
        """Keep the arms, grips, height and waist as they are, whatever pose the next input has."""
        self._take_over_posture()
        for hand in self._hands:
            self._take_over_hand(hand)

    def calibrate(self, tracking: Input) -> bool:
        """Measure the operator's height and heading, and their arms if these are stretched.

        Args:
            tracking: An input in which the head is tracked.

        Returns:
            Whether the arms were measured.
        """
        assert tracking.head is not None
        arm_m = self.calibration.arm_m if self.calibration else DEFAULT_ARM_M
        upright = Calibration.at(from_xr(tracking.head), arm_m)
        with_arms = None
        if tracking.left.pose and tracking.right.pose:
            left = from_xr(tracking.left.pose)
            right = from_xr(tracking.right.pose)
            with_arms = upright.with_arms(left.position, right.position)
        self._space = tracking.space
        self.calibration = with_arms or upright
        self._realign_hands()
        self._take_over_posture()
        return with_arms is not None

    def observe(self, tracking: Input | None) -> None:
        """Take this tick's input. `tracking` is None if the link is lost."""
        self._linked = tracking is not None
        if tracking is None or tracking.head is None:
            self._tracking = None
            return
        head = from_xr(tracking.head)
        if self.calibration is None:
            self.calibration = Calibration.at(head)
        elif tracking.space != self._space and not self._virtual:
            self.calibration = self.calibration.recentred(head)
            self._realign_hands()
            self.take_over()
        self._tracking = tracking
        self._space = tracking.space

        neck = neck_of(head)
        self.calibration = self.calibration.following(neck)
        crouch_m = self.calibration.scale * float(self.calibration.neck[2] - neck[2])
        head_yaw = wrap_angle(heading(head.rotation) - self.calibration.yaw)
        self._wanted_height_m = -curves.CROUCH(max(0.0, crouch_m))
        self._wanted_waist_rad = curves.WAIST(head_yaw)

    def act(self) -> Array:
        """Returns this tick's action. What is not tracked holds still, and stops the walk."""
        layout = self._layout
        tracking = self._tracking
        action = self._ready_action.copy()
        self._count_gaps()
        if tracking is None:
            for hand in self._hands:
                hand.hold()
        else:
            self._follow_posture()
            self._arms.track([self._hand_target(side, tracking) for side in range(2)])
            if tracking.left.pose and tracking.right.pose:
                action[layout.velocity] = _velocity_from_sticks(tracking)
        action[layout.height] = self._height_m
        action[layout.waist_yaw] = self._waist_rad
        action[layout.arms] = self._arms.joints
        for name, hand in zip(g1.SIDES, self._hands, strict=True):
            action[layout.curls[name]] = hand.grip
        return action

    def _take_over_posture(self) -> None:
        if not self.practising:
            self._height_pickup.wait()
            self._waist_pickup.wait()

    def _take_over_hand(self, hand: HandFollower) -> None:
        if not self.practising:
            hand.take_over(ignore_trigger_ticks=0 if self._virtual else _MENU_CLICK_TICKS)

    def _realign_hands(self) -> None:
        for hand in self._hands:
            hand.realign()

    def _count_gaps(self) -> None:
        """Prepare a takeover of each part that has not been tracked for a while."""
        tracking = self._tracking
        max_gap_ticks = _MAX_UNTRACKED_TICKS if self._linked else _MAX_STALLED_TICKS
        self._head_lost_ticks = 0 if tracking else self._head_lost_ticks + 1
        if self._head_lost_ticks > max_gap_ticks:
            self._take_over_posture()
        for side, hand in enumerate(self._hands):
            tracked = tracking is not None and tracking.hands[side].pose is not None
            self._hand_lost_ticks[side] = 0 if tracked else self._hand_lost_ticks[side] + 1
            if self._hand_lost_ticks[side] > max_gap_ticks:
                self._take_over_hand(hand)

    def _follow_posture(self) -> None:
        height_m = self._height_pickup.goal(self._height_m, self._wanted_height_m)
        waist_rad = self._waist_pickup.goal(self._waist_rad, self._wanted_waist_rad)
        self._height_m = towards(self._height_m, height_m, g1.HEIGHT_SPEED_M_S * TICK_S)
        self._waist_rad = towards(self._waist_rad, waist_rad, g1.WAIST_SPEED_RAD_S * TICK_S)

    def _present_hand_pose(self, side: int) -> Pose:
        """In the base frame."""
        if self._hands[side].taking_over:
            pose = self._arms.steady_target(side)
        else:
            pose = self._arms.pose(side)
        return from_torso(pose, self._height_m, self._waist_rad)

    def _hand_target(self, side: int, tracking: Input) -> Pose | None:
        """The IK's target in the torso frame, or None if the arm must stay as it is."""
        hand = self._hands[side]
        controller = tracking.hands[side]
        clutched = controller.squeeze > _CLUTCH_THRESHOLD
        if controller.pose is None or clutched:
            hand.hold(clutched)
            return None

        assert self.calibration is not None
        wanted = self.calibration.hand(from_xr(controller.pose))
        was_taking_over = hand.taking_over
        present = functools.partial(self._present_hand_pose, side)
        target_in_base = hand.follow(wanted, controller.trigger, present)
        target = to_torso(target_in_base, self._height_m, self._waist_rad)

        if was_taking_over:
            self._takeover_targets[side] = target
        takeover_target = self._takeover_targets[side]
        if takeover_target is not None and _nearly_equal(target, takeover_target):
            return None
        self._takeover_targets[side] = None
        return target
