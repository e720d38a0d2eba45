"""Keeps the episodes of a user's task apart from those of its edited version, which has the same id."""

from collections.abc import Mapping
from typing import Any

from mate_data.store.episode_store import EpisodeStore
from mate_envs.base.errors import InputError
from mate_envs.tasks.registry import Entry


def is_edited(entry: Entry, provenance: Mapping[str, Any]) -> bool:
    """Whether the episode was recorded with another definition of the task than the installed one."""
    return provenance.get("task_sha256", entry.task_sha256) != entry.task_sha256


def edited(entry: Entry, since: str) -> InputError:
    """The refusal to use the installed task with what was recorded before it was edited."""
    return InputError(
        f"The task {entry.id} has been edited since {since}. "
        "Put its earlier code back under this id, and register the edited task with the next -vN."
    )


def check_same_task(store: EpisodeStore, entry: Entry) -> None:
    """Refuse to add episodes of a task to those of its earlier definition."""
    if entry.task_sha256 is None:
        return
    for summary in store.summaries().values():
        if summary.task == entry.id and is_edited(entry, summary.provenance):
            error = edited(entry, f"{summary.id} was recorded in {store.folder}")
            raise InputError(f"{error} Or record into another store.")
