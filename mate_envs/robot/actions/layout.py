"""The layout of an action: its entries, their bounds, and what a robot measures of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.robot import g1
from mate_envs.robot.actions.space import ActionSpace
from mate_envs.robot.readings import Readings

_WALKING_NAMES = ("forward_speed", "leftward_speed", "yaw_rate", "pelvis_height", "waist_yaw")
#: The name of the entry that leans the torso forward, in the modes that have one.
LEAN = "torso_lean"
_GYRO_NAMES = ("gyro_x", "gyro_y", "gyro_z")
_GRAVITY_NAMES = ("gravity_x", "gravity_y", "gravity_z")


class Part(Enum):
    """What an entry of an action commands."""

    VELOCITY = "velocity"
    POSTURE = "posture"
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
        max_rate: How fast the controller follows it, per second. A velocity has none.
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

    The velocities come first. The other entries are *targets*: positions, which the robot can
    measure. `agent_pos` is the gyro, then the measured targets, then the direction of gravity.

    Args:
        mode: The value of the option `action_mode` that selects this layout.
        entries: The entries, in order. Those of one arm, or of one hand, lie next to each other,
            and so do both arms and both hands.
        finger_targets: Takes the hands' entries (robots, entries) to finger angles (robots, 14).
        measure: Takes the readings and the pelvis heights (robots,) in metres above the soles
            to the measured targets (robots, targets).

    Attributes:
        velocity: The forward speed, leftward speed and yaw rate.
        targets: All other entries.
        height: The pelvis height relative to standing.
        waist_yaw: The waist's yaw.
        lean: The torso's forward lean, or None if this mode has none.
        walking: The entries that the walker follows: the velocities and the posture.
        arms: The joint targets of both arms. `arm[side]` is one arm's.
        hands: The entries of both hands. `hand[side]` is one hand's.
        curls: By side, those of a hand's entries that close it: 0 is open and 1 is closed.
        max_rate: How fast the controller follows each entry, per second.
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
        self.max_rate = np.array([entry.max_rate for entry in entries])

        self.velocity = self._span(Part.VELOCITY)
        self.targets = slice(self.velocity.stop, self.size)
        self.height = self.names.index("pelvis_height")
        self.waist_yaw = self.names.index("waist_yaw")
        self.lean = self.names.index(LEAN) if LEAN in self.names else None
        self.walking = self.indices(Part.VELOCITY, Part.POSTURE)
        walking_names = tuple(self.names[index] for index in self.walking)
        if walking_names[: len(_WALKING_NAMES)] != _WALKING_NAMES:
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
        return action[..., self.curls[side]].mean(axis=-1)

    def __deepcopy__(self, memo: dict[int, object]) -> "ActionLayout":
        return self  # it never changes, and layouts are compared by identity
