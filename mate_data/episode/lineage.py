"""Which episode came from which. A family is a recorded episode, its root, with all variants made from it."""

import hashlib
import json
from collections.abc import Mapping

import numpy as np

from mate_data.episode.codec import Summary
from mate_data.episode.joint_episode import JointEpisode
from mate_envs.base.seeds import is_evaluation_seed


def digest(episode: JointEpisode) -> str:
    """A hash of what a variant rests on. Unlike the file's checksum, it outlives rewriting the file."""
    texts = [episode.id, episode.task, episode.success, episode.provenance, episode.events]
    result = hashlib.sha256(json.dumps(texts, sort_keys=True).encode())
    by_robot = (
        rows[agent]
        for rows in (episode.actions, episode.intended_actions)
        for agent in episode.agents
    )
    for values in (episode.qpos, episode.qvel, *by_robot):
        result.update(np.asarray(values, "<f4").tobytes())
    return result.hexdigest()


def root_of(summary: Summary) -> str:
    return str(summary.provenance.get("root_id") or summary.id)


def parent_of(summary: Summary) -> str | None:
    parent = summary.provenance.get("parent_id")
    return None if parent is None else str(parent)


def start_of(summary: Summary) -> str:
    """Names the episode's start: its task and seed, whatever its drivers and options.

    A variant has the seed of its source, so a family has one start. A trial on a real robot is a start of its own.
    """
    seed = summary.provenance.get("seed")
    return root_of(summary) if seed is None else f"{summary.task} {seed}"


def on_evaluation_seed(summary: Summary) -> bool:
    """Whether the episode, or the source of a variant, began from a start of the benchmark."""
    return is_evaluation_seed(summary.provenance.get("seed"))


def family_order(summary: Summary) -> tuple[str, str, str]:
    """A sorting key that keeps each family together, with its source first."""
    return root_of(summary), parent_of(summary) or "", summary.id


def chain(episodes: Mapping[str, Summary], episode_id: str) -> list[str]:
    """The ids from the episode up to its root. It ends early with one that is missing, or that came before."""
    ids = [episode_id]
    while (
        ids[-1] in episodes and ids[-1] not in ids[:-1] and (parent := parent_of(episodes[ids[-1]]))
    ):
        ids.append(parent)
    return ids


def family(episodes: Mapping[str, Summary], root_id: str) -> list[Summary]:
    """Each member after its parent."""
    members = [summary for summary in episodes.values() if root_of(summary) == root_id]
    return sorted(members, key=lambda summary: chain(episodes, summary.id)[::-1])


def lineage_problem(
    summary: Summary, episodes: Mapping[str, Summary], digests: Mapping[str, str]
) -> str:
    """What is wrong with the episode's descent, or ``""``. ``digests`` has those of the episodes that could be read."""
    provenance, parent = summary.provenance, parent_of(summary)
    if parent is None:
        derived = provenance["origin"] == "variant" or root_of(summary) != summary.id
        return "it is derived from another episode, but names no parent" if derived else ""
    if parent not in digests:
        return f"its parent {parent} is missing or damaged"
    if digests[parent] != provenance.get("parent_sha256"):
        return f"its parent {parent} is not the episode that it was made from"
    inherited = [
        provenance.get(key) == episodes[parent].provenance.get(key)
        for key in ("root_id", "root_origin")
    ]
    if provenance["origin"] != "variant" or not all(inherited):
        return f"its origin or root does not follow from its parent {parent}"
    return ""
