"""The layout of an action: its entries, their bounds, and what a robot measures of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np
from typing_extensions import override

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.robot import g1
from mate_envs.robot.actions.space import ActionSpace
from mate_envs.robot.readings import Readings

_WALKING_NAMES = ("forward_speed", "leftward_speed", "yaw_rate", "pelvis_height", "waist_yaw")
#: The name of the entry that leans the torso forward, in the modes that have one.
LEAN = "torso_lean"
_GYRO_NAMES = ("gyro_x", "gyro_y", "gyro_z")
_GRAVITY_NAMES = ("gravity_x", "gravity_y", "gravity_z")


class Part(Enum):
    """What an entry of an action commands.

    A walker follows `VELOCITY` and `POSTURE`. An action without a walker has `LOWER_BODY` in their
    place: the joints of the legs and the waist.
    """

    VELOCITY = "velocity"
    POSTURE = "posture"
    LOWER_BODY = "lower_body"
    LEFT_ARM = "left_arm"
    RIGHT_ARM = "right_arm"
    LEFT_HAND = "left_hand"
    RIGHT_HAND = "right_hand"


@dataclass(frozen=True)
class ActionEntry:
    """One number of an action, in SI units.

    Attributes:
        name: Its name in datasets and error messages.
        part: What it commands.
        low: Its lowest value.
        high: Its highest value.
        max_rate: How fast the controller follows it, per second, and the rate of a relative action
            of 1. A velocity has none. Without a walker, the controller applies no such limit.
        ready: Its value in the pose that an episode starts in.
        closes_hand: For an entry of a hand: whether it is a curl, with 0 for open and 1 for closed.
    """

    name: str
    part: Part
    low: float
    high: float
    max_rate: float = 0.0
    ready: float = 0.0
    closes_hand: bool = True


class ActionLayout(ActionSpace):
    """All that depends on what the numbers of an action mean.

    The velocities, if there are any, come first. The other entries are *targets*: positions, which
    the robot can measure. `agent_pos` is the gyro, then the measured targets, then gravity.

    Args:
        mode: The value of the option `action_mode` that selects this layout.
        entries: The entries, in order. Those of one arm, or of one hand, lie next to each other,
            and so do both arms and both hands.
        finger_targets: Takes the hands' entries (robots, entries) to finger angles (robots, 14).
        measure: Takes the readings and the pelvis heights (robots,) in metres above the soles
            to the measured targets (robots, targets).
        fallen_height_m: The pelvis height below which a robot has fallen.

    Attributes:
        has_walker: Whether a walker moves the legs and the waist. If not, `velocity` and `walking`
            are empty.
        velocity: The forward speed, leftward speed and yaw rate.
        targets: All other entries.
        lean: The torso's forward lean, or None if this mode has none.
        walking: The entries that the walker follows: the velocities and the posture.
        arms: The joint targets of both arms. `arm[side]` is one arm's.
        hands: The entries of both hands. `hand[side]` is one hand's.
        curls: By side, those of a hand's entries that close it: 0 is open and 1 is closed.
            There are none if its entries are joint angles.
        max_rate: The `max_rate` of each entry.
        agent_pos_names: The name of each entry of the observation `agent_pos`.
        measured: Where `agent_pos` has the measured counterparts of `targets`.
        proprio_parts: Where `agent_pos`, `joint_pos` and `joint_vel` lie in the controller's
            proprioception.
    """

    def __init__(
        self,
        mode: str,
        entries: Sequence[ActionEntry],
        finger_targets: Callable[[Array], Array],
        measure: Callable[[Readings, Array], Array],
        fallen_height_m: float = g1.FALLEN_HEIGHT_M,
    ) -> None:
        super().__init__(
            names=[entry.name for entry in entries],
            low=[entry.low for entry in entries],
            high=[entry.high for entry in entries],
        )
        self.mode = mode
        self.entries = tuple(entries)
        self.finger_targets = finger_targets
        self.measure = measure
        self.fallen_height_m = fallen_height_m
        self.max_rate = np.array([entry.max_rate for entry in entries])

        self.velocity = self._span(Part.VELOCITY)
        self.targets = slice(self.velocity.stop, self.size)
        self.lean = self.names.index(LEAN) if LEAN in self.names else None
        self.walking = self.indices(Part.VELOCITY, Part.POSTURE)
        self.has_walker = len(self.walking) > 0
        walking_names = tuple(self.names[index] for index in self.walking)
        if self.has_walker and walking_names[: len(_WALKING_NAMES)] != _WALKING_NAMES:
            raise ValueError(f"The walker's entries must begin with {', '.join(_WALKING_NAMES)}.")
        self.arms = self._span(Part.LEFT_ARM, Part.RIGHT_ARM)
        self.hands = self._span(Part.LEFT_HAND, Part.RIGHT_HAND)
        self.arm = {side: self._span(Part(f"{side}_arm")) for side in g1.SIDES}
        self.hand = {side: self._span(Part(f"{side}_hand")) for side in g1.SIDES}
        self.curls = {side: self._curls(self.hand[side]) for side in g1.SIDES}

        target_names = self.names[self.targets]
        self.agent_pos_names = (*_GYRO_NAMES, *target_names, *_GRAVITY_NAMES)
        self.measured = slice(len(_GYRO_NAMES), len(_GYRO_NAMES) + len(target_names))
        joint_pos_start = len(self.agent_pos_names)
        joint_vel_start = joint_pos_start + len(g1.JOINT_NAMES)
        self.proprio_parts = {
            "agent_pos": slice(0, joint_pos_start),
            "joint_pos": slice(joint_pos_start, joint_vel_start),
            "joint_vel": slice(joint_vel_start, joint_vel_start + len(g1.JOINT_NAMES)),
        }

    @property
    def height(self) -> int:
        """Where an action has the pelvis height relative to standing. It needs a walker."""
        self.require_walker("A command for the pelvis height")
        return self.names.index("pelvis_height")

    @property
    def waist_yaw(self) -> int:
        """Where an action has the waist's yaw."""
        return self.names.index("waist_yaw")

    def require_walker(self, what: str) -> None:
        """Refuse something in a mode that has no walker.

        Args:
            what: What needs the walker, as the start of a sentence.

        Raises:
            InputError: Unless `has_walker`.
        """
        if not self.has_walker:
            raise InputError(f"{what} needs a walker, and action_mode={self.mode!r} has none.")

    def check_mode(self, mode: str | None, who: str) -> None:
        """Refuse a driver whose actions are for another mode.

        Args:
            mode: The driver's action mode, or None if it names none.
            who: The driver, as the start of a sentence.

        Raises:
            InputError: If `mode` is not this layout's.
        """
        if mode not in (None, self.mode):
            raise InputError(
                f"{who} is for action_mode={mode!r}, but the environment has "
                f"action_mode={self.mode!r}. Give the option action_mode={mode}."
            )

    @override
    def _shape_advice(self) -> str:
        return f" The environment has action_mode={self.mode!r}."

    def indices(self, *parts: Part) -> Array:
        """Where the entries of some parts lie.

        Args:
            *parts: The parts.

        Returns:
            Their indices in an action, in rising order.
        """
        return np.flatnonzero([entry.part in parts for entry in self.entries])

    def _span(self, *parts: Part) -> slice:
        indices = self.indices(*parts).tolist()
        if not indices:
            return slice(0, 0)
        span = slice(indices[0], indices[-1] + 1)
        if span.stop - span.start != len(indices):
            raise ValueError(f"The entries of {parts} do not lie next to each other.")
        return span

    def _curls(self, hand: slice) -> Array:
        return hand.start + np.flatnonzero([entry.closes_hand for entry in self.entries[hand]])

    def ready(self) -> Array:
        """Returns a new float32 action that keeps the pose in which an episode starts."""
        return np.array([entry.ready for entry in self.entries], np.float32)

    def grip(self, action: Array, side: str) -> Array:
        """How far an action closes a hand.

        Args:
            action: Actions of shape (..., size).
            side: `"left"` or `"right"`.

        Returns:
            The mean of the hand's curls, from 0 (open) to 1 (closed), of shape (...).
        """
        if not len(self.curls[side]):
            raise InputError(f"action_mode={self.mode!r} has finger angles, and no grip.")
        return action[..., self.curls[side]].mean(axis=-1)

    def __deepcopy__(self, memo: dict[int, object]) -> "ActionLayout":
        return self  # it never changes, and layouts are compared by identity
