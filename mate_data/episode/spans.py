"""Stretches of rows in which something is true."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from mate_data.episode.joint_episode import JointEpisode
from mate_envs.base.arrays import Array

_OPENS = {"grasp": "hold", "contact_begin": "contact"}
_CLOSES = {"release": "hold", "contact_end": "contact"}


class Span(NamedTuple):
    """``end`` is the first row after it."""

    begin: int
    end: int

    @property
    def rows(self) -> int:
        return self.end - self.begin


def spans_of(signal: Array, gap: int = 0, shortest: int = 1) -> list[Span]:
    """Where the signal is true. Breaks shorter than ``gap`` are bridged, then spans under ``shortest`` dropped."""
    spans: list[Span] = []
    for begin, end in (
        np.flatnonzero(np.diff(signal, prepend=False, append=False)).reshape(-1, 2).tolist()
    ):
        spans.append(
            Span(spans.pop().begin if spans and begin - spans[-1].end < gap else begin, end)
        )
    return [span for span in spans if span.rows >= shortest]


def mask_of(spans: Iterable[Span], rows: int) -> Array:
    mask = np.zeros(rows, bool)
    for begin, end in spans:
        mask[max(0, begin) : max(0, end)] = True
    return mask


def lost_spans(episode: JointEpisode, agent: str) -> list[tuple[str, Span]]:
    """Where the robot's operator had lost the ``link``, or the tracking of ``head``, ``left`` or ``right``."""
    masks: dict[str, Array] = {}
    for event in sorted(episode.events):
        if event.agent == agent and event.kind in (
            "link_lost",
            "link_back",
            "tracking_lost",
            "tracking_back",
        ):
            mask = masks.setdefault(event.object or "link", np.zeros(len(episode), bool))
            mask[event.tick :] = event.kind.endswith("_lost")
    return [(what, span) for what, mask in masks.items() for span in spans_of(mask)]


def event_spans(
    episode: JointEpisode, gap: int = 0, shortest: int = 1
) -> dict[tuple[str, str, str], list[Span]]:
    """The events as spans, by ``("hold" or "contact", a robot or prop, the other one)``."""
    masks: dict[tuple[str, str, str], Array] = {}
    for event in sorted(episode.events):
        if kind := _OPENS.get(event.kind) or _CLOSES.get(event.kind):
            first, second, *_ = (*filter(None, (event.agent, event.object, event.other)), "", "")
            mask = masks.setdefault((kind, first, second), np.zeros(len(episode) + 1, bool))
            mask[event.tick :] = event.kind in _OPENS
    return {key: spans for key, mask in masks.items() if (spans := spans_of(mask, gap, shortest))}
