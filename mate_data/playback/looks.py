"""The look in which a stored episode is rendered."""

import hashlib
from dataclasses import dataclass
from typing import NamedTuple

from mate_data.episode.codec import Summary
from mate_data.episode.joint_episode import JointEpisode
from mate_data.playback.rebuild import task_of
from mate_envs.base.errors import InputError
from mate_envs.base.seeds import MAX_TRAINING_SEED
from mate_envs.rendering.looks.look import Look, sample_look
from mate_envs.rendering.looks.option import LookConfig


class LookKey(NamedTuple):
    """Selects one room of a look.

    Attributes:
        seed: The seed that the room is sampled from.
        copy: Which room of that seed it is. An environment shows room 0.
    """

    seed: int
    copy: int = 0


def seed_from_id(episode_id: str) -> int:
    """Returns a seed for the rooms of `episode_id` alone. It is never one of evaluation."""
    digest = hashlib.sha256(episode_id.encode()).digest()
    return int.from_bytes(digest) % (MAX_TRAINING_SEED + 1)


def look_seed_of(episode: JointEpisode | Summary) -> int:
    """Returns the seed of `episode`. A variant shares that with its family, so it gets another."""
    seed = episode.provenance.get("seed")
    if seed is None or episode.provenance["origin"] == "variant":
        return seed_from_id(episode.id)
    return seed


def look_of(episode: JointEpisode, config: LookConfig, key: LookKey | None = None) -> Look | None:
    """Sample a room for an episode.

    Args:
        episode: The episode.
        config: The option `look`.
        key: Which room. By default, the first of the episode's `look_seed_of`.

    Returns:
        The look, or None for the plain room.
    """
    if config.is_plain:
        return None  # the task need not be installed for that
    if episode.scene is None:
        raise InputError(
            f"Episode {episode.id} has the frames of a real camera, so it has no look."
        )
    seed, copy = key or LookKey(look_seed_of(episode))
    return sample_look(config, task_of(episode), seed, copy)


@dataclass(frozen=True)
class LookChoice:
    """Selects a room for any episode.

    Attributes:
        config: The option `look`.
        seed: The seed that the room is sampled from. By default, each episode's `look_seed_of`.
        copy: Which room of that seed it is.
    """

    config: LookConfig
    seed: int | None = None
    copy: int = 0

    def of(self, episode: JointEpisode) -> Look | None:
        """Returns the look of `episode`, or None for the plain room."""
        seed = look_seed_of(episode) if self.seed is None else self.seed
        return look_of(episode, self.config, LookKey(seed, self.copy))
