"""What an operator sent during an episode, as that episode's streams and events."""

from collections.abc import Sequence

import numpy as np

from mate_data.episode.joint_episode import Event, JointEpisode
from mate_data.episode.spans import spans_of
from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_S
from mate_envs.robot import g1
from mate_teleop.protocol import Hand, Input, Point, View
from mate_teleop.protocol.hand_joints import JOINT_COUNT

_NO_POSE = (0.0,) * 7
# One tick's entry of each stream.
_SAMPLE = np.dtype(
    [
        ("head", np.float32, 7),
        ("left", np.float32, 7),
        ("right", np.float32, 7),
        ("left_controls", np.float32, 6),
        ("right_controls", np.float32, 6),
        ("view", np.float32, 5),
        ("input_age_s", np.float32),
    ]
)
# Streams that an episode has only if its operator used them, and the shape of one tick's entry.
_OPTIONAL_SHAPES = {
    "left_joints": (JOINT_COUNT, 3),
    "right_joints": (JOINT_COUNT, 3),
    "clutch": (),
    "lean": (),
}


def _controls(hand: Hand) -> tuple[float, ...]:
    return (hand.trigger, hand.squeeze, *hand.stick, *hand.buttons)


def _gap_events(lost: Array, kind: str, agent: str, part: str) -> list[Event]:
    """An event where each run of `lost` ticks begins, and one where it ends before the episode."""
    events = []
    for begin, end in spans_of(lost):
        events.append(Event(begin, f"{kind}_lost", agent, part))
        if end < len(lost):
            events.append(Event(end, f"{kind}_back", agent, part))
    return events


class TrackingLog:
    """One sample per tick: the input from which that tick's action came."""

    def __init__(self) -> None:
        # Packed samples take little memory, and give the garbage collector nothing to scan.
        self._samples = bytearray()
        self._optional: dict[str, bytearray] = {}
        self._linked: list[bool] = []
        self._devices: list[str] = []

    def add(self, tracking: Input, lag_ticks: int, linked: bool, view: View, device: str) -> None:
        """Log one tick.

        Args:
            tracking: The newest input.
            lag_ticks: Its age.
            linked: Whether it was obeyed.
            view: The calibration.
            device: The device that sent it.
        """
        sample = (
            tracking.head or _NO_POSE,
            tracking.left.pose or _NO_POSE,
            tracking.right.pose or _NO_POSE,
            _controls(tracking.left),
            _controls(tracking.right),
            view,
            lag_ticks * TICK_S,
        )
        self._samples += np.array(sample, _SAMPLE).tobytes()
        for side, hand in zip(g1.SIDES, tracking.hands, strict=True):
            self._add_optional(f"{side}_joints", hand.joints)
        self._add_optional("clutch", tracking.clutch)
        self._add_optional("lean", tracking.lean)
        self._linked.append(linked)
        if device not in self._devices:
            self._devices.append(device)

    def write_into(self, episode: JointEpisode, agent: str) -> None:
        """Add the streams, the gaps and the devices of the robot `agent` to `episode`."""
        # If another driver failed, the log has one tick more than the episode.
        samples = np.frombuffer(self._samples, _SAMPLE)[: len(episode)]
        linked = np.array(self._linked[: len(episode)])
        streams = {name: samples[name].copy() for name in _SAMPLE.names or ()}
        for name, content in self._optional.items():
            values = np.frombuffer(content, np.float32).reshape(-1, *_OPTIONAL_SHAPES[name])
            streams[name] = values[: len(episode)].copy()
        episode.streams[agent] = streams

        episode.events.extend(_gap_events(~linked, "link", agent, ""))
        for part in ("head", "left", "right"):
            untracked = linked & ~streams[part].any(axis=1)
            episode.events.extend(_gap_events(untracked, "tracking", agent, part))
        episode.events.sort()
        episode.provenance["drivers"][agent]["device"] = ", then ".join(self._devices)

    def _add_optional(self, name: str, value: Sequence[Point] | float | None) -> None:
        """A stream is zero in the ticks without a `value`, also in those before its first."""
        if not value and name not in self._optional:
            return
        entry = np.zeros(_OPTIONAL_SHAPES[name], np.float32)
        if name not in self._optional:
            self._optional[name] = bytearray(entry.nbytes * len(self._linked))
        if value:
            entry[...] = value
        self._optional[name] += entry.tobytes()
