"""Finds an episode's events in the contacts, holds and milestones of its states."""

from collections.abc import Iterator, Sequence

import numpy as np

from mate_data.episode.joint_episode import Event
from mate_envs.base.arrays import Array
from mate_envs.scene.index import SceneIndex

#: Contacts flicker, so a change counts only if it lasts this many ticks, or to the end.
STEADY_TICKS = 3


def changes(signal: Array) -> Iterator[tuple[int, bool]]:
    """Find the steady changes of a signal, which counts as false before it begins.

    Args:
        signal: One boolean per state.

    Yields:
        The tick and the new value of each change.
    """
    run_starts = [0, *(np.flatnonzero(np.diff(signal)) + 1).tolist()]
    run_ends = [*run_starts[1:], len(signal)]
    state = False
    for start, end in zip(run_starts, run_ends, strict=True):
        is_steady = end - start >= STEADY_TICKS or end == len(signal)
        if signal[start] != state and is_steady:
            state = not state
            yield start, state


def _contact_event(index: SceneIndex, pair: tuple[str, str], t: int, kind: str) -> Event:
    first, second = pair
    if first in index.agents and second in index.agents:
        return Event(t, kind, agent=first, other=second)
    if first in index.agents:
        return Event(t, kind, agent=first, object=second)
    if first in index.movable:
        return Event(t, kind, object=first, other=second)
    return Event(t, kind, object=second, other=first)


def _contact_events(index: SceneIndex, contacts: Array) -> Iterator[Event]:
    for pair, touching in zip(index.contacts.pairs, contacts.T, strict=True):
        first, second = pair
        if first in index.agents and second == "room":  # the feet are always on the floor
            continue
        for t, touches in changes(touching):
            yield _contact_event(index, pair, t, "contact_begin" if touches else "contact_end")


def _grasp_events(index: SceneIndex, holds: Array) -> Iterator[Event]:
    by_either_hand = holds.any(axis=-1)
    for prop_index, prop in enumerate(index.movable):
        for robot, agent in enumerate(index.agents):
            for t, is_held in changes(by_either_hand[:, prop_index, robot]):
                yield Event(t, "grasp" if is_held else "release", agent, prop)


def find_events(
    index: SceneIndex, contacts: Array, holds: Array, milestones: Array, names: Sequence[str]
) -> list[Event]:
    """Find the events of an episode of T ticks.

    Args:
        index: The index of its scene.
        contacts: Whether each of `index.contacts.pairs` touches, of shape (T + 1, pairs).
        holds: Whether a hand holds a prop, of shape (T + 1, movable props, robots, 2).
        milestones: How many milestones are reached, of shape (T + 1,).
        names: The name of each of the task's milestones.

    Returns:
        The events, in the order of time.
    """
    events = [*_contact_events(index, contacts), *_grasp_events(index, holds)]
    for t in np.flatnonzero(np.diff(milestones)).tolist():
        events.append(Event(t + 1, "milestone", object=names[milestones[t]]))
    return sorted(events)
