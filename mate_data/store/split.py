"""Holds some starts out for validation. All episodes of one start fall on the same side."""

import hashlib
from collections import defaultdict
from collections.abc import Collection

from mate_data.episode.codec import Summary
from mate_data.episode.lineage import on_evaluation_seed, root_of, start_of


def _shuffled(starts: set[str]) -> list[str]:
    """By their hashes, so that the order of two starts does not depend on the others."""
    return sorted(starts, key=lambda start: hashlib.sha256(start.encode()).digest())


def _held_count(starts: int, share: float) -> int:
    """At least one start, but never all."""
    if starts <= 1:
        return 0
    wanted = max(1, round(share * starts))
    return min(wanted, starts - 1)


def _held_starts(episodes: Collection[Summary], share: float) -> list[str]:
    """Starts with a success get their share first, so an export of successes has both sides."""
    starts = {start_of(summary) for summary in episodes}
    solved = {start_of(summary) for summary in episodes if summary.success}
    solved_count = _held_count(len(solved), share)
    unsolved_count = _held_count(len(starts), share) - solved_count
    return _shuffled(solved)[:solved_count] + _shuffled(starts - solved)[:unsolved_count]


def validation_roots(episodes: Collection[Summary], share: float) -> set[str]:
    """Choose the families that are held out.

    Args:
        episodes: All episodes of a store.
        share: The share of each task's starts to hold out. Starts on evaluation seeds are split
            apart from the others.

    Returns:
        The ids of the families' roots.
    """
    groups = defaultdict(list)
    for summary in episodes:
        groups[summary.task, on_evaluation_seed(summary)].append(summary)
    held: set[str] = set()
    for group in groups.values():
        held.update(_held_starts(group, share))
    return {root_of(summary) for summary in episodes if start_of(summary) in held}
