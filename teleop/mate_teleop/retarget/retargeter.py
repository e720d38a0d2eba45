"""Turns one operator's newest input into an action. It reads nothing of the simulation."""

import functools
import math

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_HZ, TICK_S
from mate_envs.motion.steering import limited
from mate_envs.robot import g1
from mate_envs.robot.actions import ActionLayout
from mate_teleop.protocol import Input, View
from mate_teleop.retarget import curves
from mate_teleop.retarget.arms import Arms
from mate_teleop.retarget.calibration import DEFAULT_ARM_M, VIRTUAL_BODY, Calibration
from mate_teleop.retarget.fingers import FingerFollower, has_fingers
from mate_teleop.retarget.hand import HandFollower
from mate_teleop.retarget.hand_reader import HandReader
from mate_teleop.retarget.poses import Pose, from_xr, norm
from mate_teleop.retarget.posture import PostureFollower
from mate_teleop.retarget.signs import Sticks
from mate_teleop.retarget.skeleton import grip_pose
from mate_teleop.retarget.torso import Torso

# After a longer gap, the operator counts as returning. A stalled link may last longer than lost
# tracking, since the operator goes on working through it.
_MAX_UNTRACKED_TICKS = TICK_HZ // 2
_MAX_STALLED_TICKS = 2 * TICK_HZ
# The trigger that closed a headset's menu is still down as its operator returns.
_MENU_CLICK_TICKS = TICK_HZ // 2
# An operator who was away for this long has let go of the trigger.
_LONG_GAP_TICKS = 2 * TICK_HZ
_LOWERING_M_S = 0.2
_STILL_M = 0.002
_STILL_RAD = 0.01


def _nearly_equal(first: Pose, second: Pose) -> bool:
    distance_m = math.dist(first.position, second.position)
    angle_rad = norm(first.rotation.minus(second.rotation))
    return distance_m < _STILL_M and angle_rad < _STILL_RAD


def _velocity(sticks: Sticks) -> Array:
    speeds = [
        curves.FORWARD(sticks.forward),
        curves.SIDEWAYS(sticks.leftward),
        curves.TURN(sticks.turn_left),
    ]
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
        reader: What the operator's controllers or bare hands ask for.
    """

    def __init__(self, layout: ActionLayout) -> None:
        self.calibration: Calibration | None = None
        self.practising = False
        self.reader = HandReader(has_fingers(layout))
        self._layout = layout
        self._ready_action = layout.ready().astype(float)

        self._virtual = False
        self._linked = False
        self._tracking: Input | None = None
        self._space = 0
        self._head_lost_ticks = 0
        self._hand_lost_ticks = [0, 0]

        self._posture = PostureFollower(layout)
        self._torso = Torso(layout)
        self._arms = Arms(with_legs=self._torso.legs is not None)
        self._hands = (HandFollower(), HandFollower())
        self._fingers = [FingerFollower(layout, side) for side in g1.SIDES]
        # Each hand's target at its takeover. Until the target leaves it, not even the elbow moves.
        self._takeover_targets: list[Pose | None] = [None, None]

    @property
    def following(self) -> bool:
        """Whether both hands follow their controllers, with no gap left to close."""
        return all(hand.caught_up for hand in self._hands)

    @property
    def held(self) -> list[str]:
        """The parts that stay as the robot has them, until the operator has matched them."""
        hands = zip(g1.SIDES, self._fingers, strict=True)
        return self._posture.held + [f"{name}_grip" for name, fingers in hands if fingers.held]

    @property
    def view(self) -> View:
        """Where the robot stands in the operator's tracking space."""
        return self.calibration.view(self._torso.pelvis_ahead_m) if self.calibration else View()

    def restart(self, action: Array) -> None:
        """Start from a robot that holds this `action`, and glide to the operator's pose."""
        self._arms.set_joints(action[self._layout.arms])
        self._posture.restart(action)
        self._torso.move(action)
        self._takeover_targets = [None, None]
        for hand, fingers in zip(self._hands, self._fingers, strict=True):
            hand.restart()
            fingers.restart(action)
        if self.calibration is not None:
            self.calibration = self.calibration.lowered(-math.inf)

    def use_device(self, calibration: Calibration | None, virtual: bool) -> None:
        """Expect the inputs of another device.

        Args:
            calibration: That device's earlier calibration, if it has one.
            virtual: As in `Hello`.
        """
        self._virtual = virtual
        self.calibration = VIRTUAL_BODY if virtual else calibration
        self._forget_room()

    def take_over(self) -> None:
        """Keep the arms, grips and posture as they are, whatever pose the next input has."""
        self._take_over_posture()
        for side in range(2):
            self._take_over_hand(side)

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
        left = grip_pose(tracking.left, 0)
        right = grip_pose(tracking.right, 1)
        if left and right:
            with_arms = upright.with_arms(left.position, right.position)
        self._space = tracking.space
        self.calibration = with_arms or upright
        self._realign_hands()
        self._take_over_posture()
        return with_arms is not None

    def observe(self, tracking: Input | None) -> None:
        """Take this tick's input. `tracking` is None if the link is lost."""
        self._linked = tracking is not None
        self._tracking = None
        if tracking is not None and tracking.head is not None:
            self._observe_head(from_xr(tracking.head), tracking)
            self._tracking = tracking
        self.reader.read(self._tracking, self.calibration)

    def act(self) -> Array:
        """Returns this tick's action. What is not tracked holds still, and stops the walk."""
        layout = self._layout
        action = self._ready_action.copy()
        self._count_gaps()
        if self._tracking is not None:
            self._lower(self.reader.sticks.down)
            self._posture.follow()
        self._posture.write_into(action)
        self._torso.move(action)
        self._arms.track([self._follow_hand(side) for side in range(2)], self._torso.legs)
        action[layout.velocity] = _velocity(self.reader.sticks)
        action[layout.arms] = self._arms.joints
        for fingers in self._fingers:
            fingers.write_into(action)
        return action

    def _observe_head(self, head: Pose, tracking: Input) -> None:
        if self.calibration is None:
            self.calibration = Calibration.at(head)
        elif tracking.space != self._space and not self._virtual:
            self.calibration = self.calibration.recentred(head)
            self._forget_room()
            self.take_over()
        self._space = tracking.space
        place = self._posture.observe(head, self.calibration, tracking.lean)
        self.calibration = self.calibration.following(place)

    def _lower(self, stick: float) -> None:
        """So that an operator who sits, or who cannot squat, reaches the floor too."""
        if stick and self.calibration and self._layout.lean is not None:
            self.calibration = self.calibration.lowered(stick * _LOWERING_M_S * TICK_S)

    def _take_over_posture(self) -> None:
        if not self.practising:
            self._posture.take_over()

    def _take_over_hand(self, side: int) -> None:
        if not self.practising:
            self._hands[side].take_over()
            self._fingers[side].lock()
            self._fingers[side].ignore(0 if self._virtual else _MENU_CLICK_TICKS)

    def _forget_room(self) -> None:
        self._posture.forget_room()
        self.reader.forget_signs()
        self._realign_hands()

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
        for side in range(2):
            tracked = tracking is not None and tracking.hands[side].pose is not None
            self._hand_lost_ticks[side] = 0 if tracked else self._hand_lost_ticks[side] + 1
            if self._hand_lost_ticks[side] > max_gap_ticks:
                self._take_over_hand(side)

    def _present_hand_pose(self, side: int) -> Pose:
        """In the base frame."""
        if self._hands[side].taking_over:
            pose = self._arms.steady_target(side)
        else:
            pose = self._arms.pose(side)
        return self._torso.to_base(pose)

    def _follow_hand(self, side: int) -> Pose | None:
        """Move the fingers. Returns the IK's target in the torso frame, or None to stay still."""
        hand = self._hands[side]
        fingers = self._fingers[side]
        command = self.reader.commands[side]
        if command.pose is None:
            hand.hold(command.clutched)
            if command.clutched or command.locks_grip or hand.idle_ticks > _LONG_GAP_TICKS:
                fingers.lock()
            return None

        assert self.calibration is not None
        fingers.follow(command.curls)
        was_taking_over = hand.taking_over
        present = functools.partial(self._present_hand_pose, side)
        target = self._torso.from_base(hand.follow(self.calibration.hand(command.pose), present))

        if was_taking_over:
            self._takeover_targets[side] = target
        takeover_target = self._takeover_targets[side]
        if takeover_target is not None and _nearly_equal(target, takeover_target):
            return None
        self._takeover_targets[side] = None
        return target
