"""Which episode came from which.

A *family* is a recorded episode, its *root*, with all the variants that were made from it.
"""

import hashlib
import json
from collections.abc import Mapping

import numpy as np

from mate_data.episode.codec import Summary
from mate_data.episode.joint_episode import JointEpisode
from mate_envs.base.seeds import is_evaluation_seed


def digest(episode: JointEpisode) -> str:
    """Returns a hash of what a variant of `episode` rests on.

    Unlike the file's checksum, it stays the same when the file is written again.
    """
    texts = [episode.id, episode.task, episode.success, episode.provenance, episode.events]
    result = hashlib.sha256(json.dumps(texts, sort_keys=True).encode())
    arrays = [episode.qpos, episode.qvel]
    arrays += [episode.actions[agent] for agent in episode.agents]
    arrays += [episode.intended_actions[agent] for agent in episode.agents]
    for values in arrays:
        result.update(np.asarray(values, "<f4").tobytes())
    return result.hexdigest()


def root_of(summary: Summary) -> str:
    """Returns the id of the root of the family that `summary` belongs to."""
    return str(summary.provenance.get("root_id") or summary.id)


def parent_of(summary: Summary) -> str | None:
    """Returns the id of the episode that `summary` was made from, or None if it was recorded."""
    parent = summary.provenance.get("parent_id")
    return None if parent is None else str(parent)


def start_of(summary: Summary) -> str:
    """Name an episode's start.

    A variant has the seed of its source, so a family has one start. A trial on a real robot is a
    start of its own.

    Args:
        summary: The episode.

    Returns:
        A text of its task and seed, whatever its drivers and options.
    """
    seed = summary.provenance.get("seed")
    return root_of(summary) if seed is None else f"{summary.task} {seed}"


def on_evaluation_seed(summary: Summary) -> bool:
    """Whether the episode of `summary`, or its source, began from a start of the benchmark."""
    return is_evaluation_seed(summary.provenance.get("seed"))


def family_order(summary: Summary) -> tuple[str, str, str]:
    """Returns a sorting key for `summary` that keeps each family together, with its root first."""
    return root_of(summary), parent_of(summary) or "", summary.id


def chain(episodes: Mapping[str, Summary], episode_id: str) -> list[str]:
    """List an episode's ancestors.

    Args:
        episodes: A store's episodes, by id.
        episode_id: The episode.

    Returns:
        The ids from the episode up to its root. The list ends early with an id that is missing
        from `episodes`, or that came before.
    """
    ids = [episode_id]
    while episode_id in episodes:
        parent = parent_of(episodes[episode_id])
        if not parent:
            break
        is_cycle = parent in ids
        ids.append(parent)
        if is_cycle:
            break
        episode_id = parent
    return ids


def family(episodes: Mapping[str, Summary], root_id: str) -> list[Summary]:
    """Returns the members of the family of `root_id` among `episodes`, each after its parent."""
    members = [summary for summary in episodes.values() if root_of(summary) == root_id]
    return sorted(members, key=lambda summary: chain(episodes, summary.id)[::-1])


def lineage_problem(
    summary: Summary, episodes: Mapping[str, Summary], digests: Mapping[str, str]
) -> str:
    """Check an episode against its parent.

    Args:
        summary: The episode.
        episodes: All episodes of its store, by id.
        digests: The `digest` of each episode that could be read, by id.

    Returns:
        What is wrong with its lineage, or `""`.
    """
    provenance = summary.provenance
    parent = parent_of(summary)
    is_variant = provenance["origin"] == "variant"
    if parent is None:
        is_derived = is_variant or root_of(summary) != summary.id
        return "it is derived from another episode, but names no parent" if is_derived else ""
    if parent not in digests:
        return f"its parent {parent} is missing or damaged"
    if digests[parent] != provenance.get("parent_sha256"):
        return f"its parent {parent} is not the episode that it was made from"
    of_parent = episodes[parent].provenance
    has_same_root = provenance.get("root_id") == of_parent.get("root_id")
    has_same_root_origin = provenance.get("root_origin") == of_parent.get("root_origin")
    if not (is_variant and has_same_root and has_same_root_origin):
        return f"its origin or root does not follow from its parent {parent}"
    return ""
