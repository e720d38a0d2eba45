"""Which episodes may share a dataset."""

from mate_data.episode.codec import Summary
from mate_data.store.episode_store import EpisodeStore
from mate_data.store.selection import Selection, check_one_definition
from mate_envs.base.errors import InputError


def episodes_to_export(store: EpisodeStore, selection: Selection) -> list[Summary]:
    """Selects the episodes of one dataset.

    Args:
        store: The store.
        selection: Which of its episodes to take.

    Returns:
        The episodes, in the order in which they are exported.

    Raises:
        InputError: They have several definitions of one task, or several action modes.
    """
    episodes = selection.of(store)
    check_one_definition(episodes)
    _check_one_action_mode(episodes)
    return episodes


def _check_one_action_mode(episodes: list[Summary]) -> None:
    first_ids: dict[str, str] = {}
    for summary in episodes:
        first_ids.setdefault(summary.layout.mode, summary.id)
    if len(first_ids) > 1:
        listed = "; ".join(f"{mode} (as in {first})" for mode, first in first_ids.items())
        raise InputError(
            f"A dataset has one action layout, but these episodes have several modes: {listed}. "
            "Choose one with --option action_mode=MODE."
        )
