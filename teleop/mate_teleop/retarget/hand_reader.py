"""Reads controllers and bare hands as one kind of command."""

import math
from collections import deque
from typing import NamedTuple

from mate_envs.base.clock import TICK_S
from mate_teleop.protocol import Hand, Input
from mate_teleop.retarget.calibration import Calibration
from mate_teleop.retarget.poses import Pose, yaw_rotation
from mate_teleop.retarget.signs import Joystick, Sign, SignUse, Sticks
from mate_teleop.retarget.skeleton import Curls, Skeleton, grip_pose

_CLUTCH_THRESHOLD = 0.5
_LOWERING_THRESHOLD = 0.6
# A tracker's last guesses before it loses a hand are poor, so fingers open this much later.
_OPENING_DELAY_TICKS = 6
# A bare hand that moves faster than this has been misplaced by the tracker.
_MAX_HAND_SPEED_M_S = 5.0
_OPEN = Curls(0.0, 0.0, 0.0)


class HandCommand(NamedTuple):
    """What an operator asks of one hand.

    Attributes:
        pose: As `grip_pose` gives it, or None if the arm and the fingers must stay as they are.
        curls: For the fingers.
        clutched: Whether the hand is to go on from where it is, once it has a pose again.
        locks_grip: Whether the fingers may open only after the operator has closed theirs as far.
    """

    pose: Pose | None = None
    curls: Curls = _OPEN
    clutched: bool = False
    locks_grip: bool = False


class _OneHand:
    """The commands of one hand, which may put its controller down or pick it up at any time."""

    def __init__(self, side: int, has_fingers: bool) -> None:
        self.sign = Sign()
        self.pose: Pose | None = None
        self.is_bare = False
        self._side = side
        self._has_fingers = has_fingers
        self._recent_curls = deque[Curls](maxlen=_OPENING_DELAY_TICKS)
        self._newest: Hand | None = None
        self._newest_age_ticks = 0

    def read(self, hand: Hand) -> HandCommand:
        was_bare = self.is_bare
        previous = self.pose
        self.pose = grip_pose(hand, self._side)
        if self.pose is not None:
            self.is_bare = hand.joints is not None
        jumped = self._has_jumped(hand, previous)
        changed_device = self.is_bare != was_bare
        if hand.joints is not None and not (jumped or changed_device):
            return self._read_bare(Skeleton(hand.joints))

        self.sign.update(None)
        self._recent_curls.clear()
        if self.is_bare or changed_device:
            return HandCommand(locks_grip=True)
        return self._read_controller(hand)

    def _has_jumped(self, hand: Hand, previous: Pose | None) -> bool:
        """A client that sends seldom is allowed a longer way between two inputs."""
        self._newest_age_ticks += 1
        limit_m = _MAX_HAND_SPEED_M_S * TICK_S * self._newest_age_ticks
        if hand is not self._newest:
            self._newest = hand
            self._newest_age_ticks = 0
        if previous is None or self.pose is None:
            return False
        return math.dist(previous.position, self.pose.position) > limit_m

    def _read_bare(self, skeleton: Skeleton) -> HandCommand:
        self.sign.update(skeleton)
        if self.sign.active:
            return HandCommand(locks_grip=True)
        self._recent_curls.append(skeleton.curls)
        curls = Curls(*map(max, zip(*self._recent_curls, strict=True)))
        if not self._has_fingers:
            grip = max(curls.index_finger, curls.middle_finger)
            curls = Curls(grip, grip, grip)
        return HandCommand(self.pose, curls)

    def _read_controller(self, hand: Hand) -> HandCommand:
        if self._has_fingers:
            pinch = max(hand.trigger, hand.squeeze)
            return HandCommand(self.pose, Curls(pinch, pinch, hand.trigger))
        if hand.squeeze > _CLUTCH_THRESHOLD:
            return HandCommand(clutched=True)
        return HandCommand(self.pose, Curls(hand.trigger, hand.trigger, hand.trigger))


def _controller_sticks(tracking: Input) -> Sticks:
    rightward, forward = tracking.left.stick
    turn_right, up = tracking.right.stick
    is_vertical = abs(up) > max(_LOWERING_THRESHOLD, abs(turn_right))
    if is_vertical:
        return Sticks(forward, -rightward, -turn_right, down=-math.copysign(1, up))
    return Sticks(forward, -rightward, -turn_right)


class HandReader:
    """Reads both hands. Call `read` in every tick.

    Args:
        has_fingers: Whether the robot's fingers move one by one. A controller's side button then
            pinches, and the input's `clutch` takes its place.

    Attributes:
        commands: For the left and the right hand.
        sticks: From the controllers, or from a hand that steers.
        sign_use: What the signs do, or None if no hand shows one.
    """

    def __init__(self, has_fingers: bool) -> None:
        self.commands = [HandCommand(), HandCommand()]
        self.sticks = Sticks()
        self.sign_use: SignUse | None = None
        self._has_fingers = has_fingers
        self._hands = [_OneHand(side, has_fingers) for side in range(2)]
        self._joystick: Joystick | None = None
        self._joystick_hand: _OneHand | None = None

    @property
    def has_bare_hand(self) -> bool:
        """Whether one of the hands held no controller when it was last tracked."""
        return any(hand.is_bare for hand in self._hands)

    @property
    def button(self) -> str | None:
        """The button that a bare hand's menu holds down, by its name in the protocol."""
        return self._joystick.button if self._joystick else None

    def presses_clutch(self, tracking: Input) -> bool:
        """Whether `tracking` has the `clutch` down, and that is the clutch in this mode."""
        return self._has_fingers and tracking.clutch

    def forget_signs(self) -> None:
        """The room has moved, so a sign must begin again."""
        for hand in self._hands:
            hand.sign = Sign()

    def read(self, tracking: Input | None, calibration: Calibration | None) -> None:
        """Take this tick's input.

        Args:
            tracking: None if the link or the head's tracking is lost.
            calibration: The operator's. There is one whenever there is an input.
        """
        inputs = tracking.hands if tracking else (Hand(), Hand())
        self.commands = [hand.read(each) for hand, each in zip(self._hands, inputs, strict=True)]
        self.sticks = Sticks()
        self.sign_use = None
        signing = [hand for hand in self._hands if hand.sign.active]
        if signing != [self._joystick_hand]:
            self._joystick = None

        if len(signing) == len(self._hands):
            self.sign_use = SignUse.CLUTCH
            self._clutch()
        elif tracking and self.presses_clutch(tracking):
            self._clutch()
        elif signing and calibration:
            self._move_joystick(signing[0], calibration)
        elif tracking and tracking.left.pose and tracking.right.pose:
            self.sticks = _controller_sticks(tracking)

    def _clutch(self) -> None:
        self.commands = [HandCommand(clutched=True)] * len(self._hands)

    def _move_joystick(self, hand: _OneHand, calibration: Calibration) -> None:
        if hand.pose is not None and hand.sign.visible:
            # Not the base frame, which moves as the hand lowers the robot.
            position = yaw_rotation(-calibration.yaw).apply(hand.pose.position)
            pose = Pose(position, calibration.hand(hand.pose).rotation)
            self._joystick = self._joystick or Joystick(pose)
            self._joystick_hand = hand
            self.sticks = self._joystick.update(pose)
        if self._joystick:
            self.sign_use = self._joystick.use
