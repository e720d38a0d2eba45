"""Finds an episode's events in its per-tick contacts, holds and milestones."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from mate_data.episode.joint_episode import Event
from mate_envs.base.arrays import Array
from mate_envs.scene.index import SceneIndex

#: Contacts flicker, so a change counts only if it lasts this many ticks, or to the end.
STEADY_TICKS = 3


def changes(signal: Array) -> Iterator[tuple[int, bool]]:
    """The row and new value of each steady change. The signal counts as false before it begins."""
    starts = np.flatnonzero(np.diff(signal, prepend=not signal[0])).tolist()
    state = False
    for start, end in zip(starts, [*starts[1:], len(signal) + STEADY_TICKS], strict=True):
        if signal[start] != state and end - start >= STEADY_TICKS:
            state = not state
            yield start, state


def find_events(
    index: SceneIndex, contacts: Array, holds: Array, milestones: Array, names: Sequence[str]
) -> list[Event]:
    """``contacts`` has a column per ``index.contacts.pairs``; ``holds`` is (row, prop, robot, side)."""
    events = []
    for (first, second), touching in zip(index.contacts.pairs, contacts.T, strict=True):
        if first not in index.agents:
            who = Event(
                0, "", "", *((first, second) if first in index.movable else (second, first))
            )
        elif second in index.agents:
            who = Event(0, "", first, other=second)
        elif second != "room":  # the feet are always on the floor
            who = Event(0, "", first, second)
        else:
            continue
        events += [
            who._replace(tick=row, kind="contact_begin" if on else "contact_end")
            for row, on in changes(touching)
        ]
    for (p, prop), (a, agent) in product(enumerate(index.movable), enumerate(index.agents)):
        events += [
            Event(row, "grasp" if on else "release", agent, prop)
            for row, on in changes(holds[:, p, a].any(axis=1))
        ]
    for row in np.flatnonzero(np.diff(milestones)).tolist():
        events.append(Event(row + 1, "milestone", object=names[milestones[row]]))
    return sorted(events)
