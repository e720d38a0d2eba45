"""Stretches of time in which something is true, such as a grasp."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from mate_data.episode.joint_episode import Event, JointEpisode
from mate_envs.base.arrays import Array

#: By kind of event, the kind of interaction that it begins or ends.
_BEGINS = {"grasp": "hold", "contact_begin": "contact"}
_ENDS = {"release": "hold", "contact_end": "contact"}
_LOSSES = ("link_lost", "tracking_lost")
_RECOVERIES = ("link_back", "tracking_back")


class Span(NamedTuple):
    """A stretch of ticks.

    Attributes:
        begin: Its first tick.
        end: The first tick after it.
    """

    begin: int
    end: int

    @property
    def length(self) -> int:
        """How many ticks it has."""
        return self.end - self.begin

    @property
    def middle(self) -> int:
        """The tick halfway through it."""
        return (self.begin + self.end) // 2


class Interaction(NamedTuple):
    """A hold or a contact between two things.

    Attributes:
        kind: `"hold"` or `"contact"`.
        first: A robot if one takes part, or else a prop.
        second: The other robot or prop.
    """

    kind: str
    first: str
    second: str


def spans_of(signal: Array, gap: int = 0, shortest: int = 1) -> list[Span]:
    """Find where a signal is true.

    Args:
        signal: One boolean per tick.
        gap: Breaks of fewer ticks than this are bridged.
        shortest: After that, spans of fewer ticks than this are dropped.

    Returns:
        The spans, in the order of time.
    """
    edges = np.flatnonzero(np.diff(signal, prepend=False, append=False))
    spans: list[Span] = []
    for begin, end in edges.reshape(-1, 2).tolist():
        if spans and begin - spans[-1].end < gap:
            spans[-1] = Span(spans[-1].begin, end)
        else:
            spans.append(Span(begin, end))
    return [span for span in spans if span.length >= shortest]


def mask_of(spans: Iterable[Span], length: int) -> Array:
    """Returns `length` booleans, which are true within the `spans`."""
    mask = np.zeros(length, bool)
    for begin, end in spans:
        mask[max(0, begin) : max(0, end)] = True
    return mask


def lost_spans(episode: JointEpisode, agent: str) -> list[tuple[str, Span]]:
    """Find where an operator had lost the connection or the tracking.

    Args:
        episode: A teleoperated episode.
        agent: The operator's robot.

    Returns:
        Each span, with what was lost: `"link"`, `"head"`, `"left"` or `"right"`.
    """
    masks: dict[str, Array] = {}
    for event in sorted(episode.events):
        if event.agent == agent and event.kind in _LOSSES + _RECOVERIES:
            mask = masks.setdefault(event.object or "link", np.zeros(len(episode), bool))
            mask[event.tick :] = event.kind in _LOSSES
    return [(what, span) for what, mask in masks.items() for span in spans_of(mask)]


def _interaction_of(event: Event) -> Interaction | None:
    kind = _BEGINS.get(event.kind) or _ENDS.get(event.kind)
    if kind is None:
        return None
    names = [name for name in (event.agent, event.object, event.other) if name]
    names += ["", ""]  # an event from another program may name fewer than two
    return Interaction(kind, names[0], names[1])


def event_spans(
    episode: JointEpisode, gap: int = 0, shortest: int = 1
) -> dict[Interaction, list[Span]]:
    """Turn an episode's events into spans.

    Args:
        episode: The episode.
        gap: As for `spans_of`.
        shortest: As for `spans_of`.

    Returns:
        The spans of each hold and each contact that has any.
    """
    masks: dict[Interaction, Array] = {}
    for event in sorted(episode.events):
        interaction = _interaction_of(event)
        if interaction is not None:
            mask = masks.setdefault(interaction, np.zeros(len(episode) + 1, bool))
            mask[event.tick :] = event.kind in _BEGINS
    found = {interaction: spans_of(mask, gap, shortest) for interaction, mask in masks.items()}
    return {interaction: spans for interaction, spans in found.items() if spans}
