"""Keeps the episodes of a user's task apart from those of an edited version with the same id."""

from mate_data.episode.provenance_types import Provenance
from mate_data.store.episode_store import EpisodeStore
from mate_envs.base.errors import InputError
from mate_envs.envs.config import EnvConfig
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


def _changed_models(config: EnvConfig, provenance: Provenance) -> list[str]:
    """The props whose files have changed. With other options, the code may choose other files."""
    if provenance.get("task_options") != config.task_options:
        return []
    recorded = provenance.get("model_sha256", {})
    hashes = config.own_model_hashes
    return [prop for prop, sha256 in hashes.items() if recorded.get(prop, sha256) != sha256]


def check_same_task(store: EpisodeStore, config: EnvConfig) -> None:
    """Refuse to add episodes of `config` to a `store` with those of other code or other models."""
    entry = config.entry
    if entry.task_sha256 is None:
        return
    for summary in store.summaries().values():
        if summary.task != entry.id:
            continue
        since = f"{summary.id} was recorded in {store.folder}"
        if is_edited(entry, summary.provenance):
            raise InputError(f"{edited_error(entry, since)} Or record into another store.")
        if props := _changed_models(config, summary.provenance):
            raise InputError(
                f"The model of {' and '.join(props)} in {entry.id} has changed since {since}. "
                "Register the changed task with the next -vN, or record into another store."
            )
