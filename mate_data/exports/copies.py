"""The episodes of a dataset: each stored episode, once for each room, wording and robot."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from mate_data.episode.codec import EpisodeFile, Summary
from mate_data.exports.instructions import instructions_of
from mate_data.exports.view import EACH, View, is_rendered
from mate_data.playback.looks import LookKey, look_seed_of, seed_from_id
from mate_envs.base.errors import InputError
from mate_envs.envs.view import ALL


class CopyJob(NamedTuple):
    """A `Copy` with the content of its episode, for a worker on any machine."""

    file: EpisodeFile
    look_key: LookKey
    agent: str


class Copy(NamedTuple):
    """One episode of a dataset.

    Attributes:
        summary: The stored episode.
        look_key: Its room and its sentences, if the export samples those.
        agent: Its robot, or `"all"`.
    """

    summary: Summary
    look_key: LookKey
    agent: str

    def job(self) -> CopyJob:
        """Returns what a worker needs to render it."""
        return CopyJob(EpisodeFile.at(self.summary.path), self.look_key, self.agent)


def copies_of(episodes: Sequence[Summary], view: View) -> list[Copy]:
    """List the episodes of a dataset.

    Args:
        episodes: The stored episodes, in order.
        view: The export's view.

    Returns:
        `view.copies` of each, one after the other, so that families stay together. An episode with
        the frames of a real camera has one. With the agent `"each"`, every robot has that many.

    Raises:
        InputError: The view asks for something that real frames cannot give, or for copies that
            would be the same.
    """
    _check_real_frames(episodes, view)
    seeds = _look_seeds(episodes)
    copies = []
    for summary in episodes:
        # A wording that an episode cannot have is refused here, before anything is written.
        instructions_of(summary, view.wording, LookKey(seeds[summary.id]))
        count = view.copies if is_rendered(summary.provenance) else 1
        keys = [LookKey(seeds[summary.id], copy) for copy in range(count)]
        for agent in summary.agents if view.agent == EACH else [view.agent]:
            if count > 1 and view.look_config.has_one_room:
                _check_copies_differ(summary, replace(view, agent=agent), keys)
            copies += [Copy(summary, key, agent) for key in keys]
    return copies


def _check_copies_differ(summary: Summary, view: View, keys: Sequence[LookKey]) -> None:
    """Copies in one room need a sentence each."""
    sentences = set()
    for key in keys:
        instructions = instructions_of(summary, view.wording, key)
        exported = [text for agent, text in instructions.items() if view.agent in (agent, ALL)]
        sentences.add(tuple(exported))
    if len(sentences) < len(keys):
        raise InputError(
            f"--wording {view.wording} has enough sentences for {len(sentences)} copies of episode "
            f"{summary.id}, not {len(keys)}. Give fewer, or add a look that varies."
        )


def _check_real_frames(episodes: Sequence[Summary], view: View) -> None:
    real = [summary.id for summary in episodes if not is_rendered(summary.provenance)]
    if real and (view.segmentation or view.camera_info):
        raise InputError(
            f"Episode {real[0]} has the frames of a real camera, "
            "and so no segmentation and no camera info."
        )
    if len(real) == len(episodes) and view.changes_images:
        raise InputError(
            "All these episodes have the frames of a real camera, which are not rendered. "
            "Leave out --look and --renderer."
        )


def _look_seeds(episodes: Sequence[Summary]) -> dict[str, int]:
    """Of several episodes of one task and seed, only the oldest gets the rooms of that seed."""
    taken = set()
    seeds = {}
    for summary in sorted(episodes, key=_age):
        seed = look_seed_of(summary)
        is_repeated = (summary.task, seed) in taken
        seeds[summary.id] = seed_from_id(summary.id) if is_repeated else seed
        taken.add((summary.task, seed))
    return seeds


def _age(summary: Summary) -> tuple[str, str]:
    return str(summary.provenance.get("created", "")), summary.id
