"""Keeps the episodes of a user's task apart from those of an edited version with the same id."""

from mate_data.episode.provenance_types import Provenance
from mate_data.store.episode_store import EpisodeStore
from mate_envs.base.errors import InputError
from mate_envs.tasks.registry import Entry


def is_edited(entry: Entry, provenance: Provenance) -> bool:
    """Whether `provenance` records another definition of the task than the installed `entry`."""
    return provenance.get("task_sha256", entry.task_sha256) != entry.task_sha256


def edited_error(entry: Entry, since: str) -> InputError:
    """Returns the refusal to use the task of `entry`, which was edited `since` some recording."""
    return InputError(
        f"The task {entry.id} has been edited since {since}. "
        "Put its earlier code back under this id, and register the edited task with the next -vN."
    )


def check_same_task(store: EpisodeStore, entry: Entry) -> None:
    """Refuse to add episodes of `entry` to a `store` with those of an earlier definition."""
    if entry.task_sha256 is None:
        return
    for summary in store.summaries().values():
        if summary.task == entry.id and is_edited(entry, summary.provenance):
            error = edited_error(entry, f"{summary.id} was recorded in {store.folder}")
            raise InputError(f"{error} Or record into another store.")
