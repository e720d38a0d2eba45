"""What happened when in an episode, as the pages' `timeline.js` takes it."""

from typing import Literal, TypedDict

import numpy as np

from mate_data.episode.joint_episode import JointEpisode
from mate_data.episode.spans import Span, event_spans, lost_spans, spans_of
from mate_envs.base.clock import TICK_S
from mate_envs.base.errors import MateError
from mate_envs.control.gait import walks
from mate_web.words import in_words

#: Shorter breaks are left out of the timeline.
_CONTACT_GAP_TICKS = 10
_WALKING_GAP_TICKS = 20
_LOSSES = {
    "link": "the link",
    "head": "tracking of the head",
    "left": "tracking of the left hand",
    "right": "tracking of the right hand",
}

_Kind = Literal["walk", "hold", "contact", "lost"]


class LaneSpan(TypedDict):
    """A stretch of time in which a robot walks, or holds, touches or has lost `what`."""

    kind: _Kind
    what: str
    beginS: float
    endS: float


class Lane(TypedDict):
    """The spans of one robot or prop. Only a robot has a `role`."""

    name: str
    role: str
    spans: list[LaneSpan]


class Mark(TypedDict):
    """A milestone, in words."""

    text: str
    atS: float


class Timeline(TypedDict):
    """An episode's lanes and milestones. All times count from its first state."""

    durationS: float
    lanes: list[Lane]
    marks: list[Mark]


def seconds_of(ticks: int) -> float:
    """Returns the duration of `ticks`, without the digits of a rounding error."""
    return round(ticks * TICK_S, 3)


def _walking_spans(episode: JointEpisode, agent: str) -> list[Span]:
    try:
        layout = episode.layout
    except MateError:  # the rest of an episode with unknown actions can still be shown
        return []
    if not layout.has_walker:
        return []
    commands = episode.actions[agent][:, layout.velocity].tolist()
    walking = [walks(forward, leftward, turn, 0) for forward, leftward, turn in commands]
    return spans_of(np.array(walking, bool), _WALKING_GAP_TICKS)


def _role_of(episode: JointEpisode, agent: str) -> str:
    drivers = episode.provenance.get("drivers")
    driver = drivers.get(agent) if isinstance(drivers, dict) else None
    role = driver.get("role") if isinstance(driver, dict) else None
    return in_words(str(role or ""))


def _lanes(episode: JointEpisode) -> list[Lane]:
    spans: dict[str, list[LaneSpan]] = {agent: [] for agent in episode.agents}

    def add(name: str, kind: _Kind, what: str, span: Span) -> None:
        end = min(span.end, len(episode))  # what is true in the last state ends a tick later
        entry = LaneSpan(kind=kind, what=what, beginS=seconds_of(span.begin), endS=seconds_of(end))
        spans.setdefault(name, []).append(entry)

    for agent in episode.agents:
        for span in _walking_spans(episode, agent):
            add(agent, "walk", "", span)
        for what, span in lost_spans(episode, agent):
            add(agent, "lost", _LOSSES.get(what, what), span)
    for interaction, found in sorted(event_spans(episode, _CONTACT_GAP_TICKS).items()):
        kind: _Kind = "hold" if interaction.kind == "hold" else "contact"
        for span in found:
            add(interaction.first, kind, interaction.second, span)
    return [Lane(name=name, role=_role_of(episode, name), spans=spans[name]) for name in spans]


def timeline_of(episode: JointEpisode) -> Timeline:
    """Returns the timeline of `episode`: a lane for each robot, then for props that touch."""
    marks = [
        Mark(text=in_words(event.object), atS=seconds_of(event.tick))
        for event in sorted(episode.events)
        if event.kind == "milestone"
    ]
    return Timeline(durationS=seconds_of(len(episode)), lanes=_lanes(episode), marks=marks)
