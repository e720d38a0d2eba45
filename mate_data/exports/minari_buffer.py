"""An episode as Minari's buffer: T actions, and T + 1 observations and infos."""

import math
from collections.abc import Collection, Mapping

import numpy as np
from minari.data_collector import EpisodeBuffer

from mate_data.episode.joint_episode import JointEpisode
from mate_data.exports.instructions import instructions_of
from mate_data.exports.view import View, rendered
from mate_data.playback.looks import LookKey
from mate_data.playback.rebuild import task_of
from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.envs.view import ALL
from mate_envs.observations.config import ObservationConfig
from mate_envs.observations.instruction import INSTRUCTION_KEY
from mate_envs.observations.spaces import PRIVILEGED_KEY, Observation, stacked
from mate_envs.rendering.queries.labels import LABEL_DTYPE

#: Minari holds an episode's images in memory, and Arrow's arrays end here.
MAX_IMAGE_BYTES = 2**31 - 1
_RGB_BYTES = 3
_DEPTH_BYTES = 4
_LABEL_BYTES = np.dtype(LABEL_DTYPE).itemsize


def checked_configs(episode: JointEpisode, view: View) -> dict[str, ObservationConfig]:
    """What each exported robot observes.

    Args:
        episode: The episode.
        view: Whose observations to take, and which.

    Returns:
        The observation config of each robot.

    Raises:
        InputError: The episode cannot give this view.
    """
    if view.agent == ALL and len(episode.agents) < len(task_of(episode).agents):
        raise InputError(
            f"Episode {episode.id} has only some robots. "
            f"Export it with --agent {episode.agents[0]}."
        )
    return view.observation_configs(episode)


def episode_buffer(
    episode: JointEpisode, view: View, number: int, look_key: LookKey
) -> EpisodeBuffer:
    """Converts an episode, and renders its images.

    Args:
        episode: The episode.
        view: Whose observations to take, and which.
        number: The episode's place in the dataset.
        look_key: Which room of the view's look to render.

    Returns:
        The buffer. In a view of all robots, its observations and actions are dicts by robot.
    """
    configs = checked_configs(episode, view)
    _check_image_bytes(episode, configs.values())
    observations = _observations(episode, view, configs, look_key)
    actions = {agent: episode.actions[agent] for agent in configs}
    is_last = np.arange(len(episode)) == len(episode) - 1
    provenance = episode.provenance
    first_milestone = provenance.get("first_milestone")
    return EpisodeBuffer(
        id=number,
        seed=None if provenance.get("restored") else provenance.get("seed"),
        options={"milestone": first_milestone} if first_milestone else None,
        observations=observations if view.agent == ALL else observations[view.agent],
        actions=actions if view.agent == ALL else actions[view.agent],
        rewards=episode.rewards,
        terminations=is_last & episode.terminated,
        truncations=is_last & (not episode.terminated),
        infos=_infos(episode, view, configs),
    )


def _check_image_bytes(episode: JointEpisode, configs: Collection[ObservationConfig]) -> None:
    size = 0
    for config in configs:
        pixels = (len(episode) + 1) * len(config.cameras) * math.prod(config.image_shape)
        size += pixels * _RGB_BYTES
        if config.depth:
            size += pixels * _DEPTH_BYTES
        if config.segmentation:
            size += pixels * _LABEL_BYTES
    if size > MAX_IMAGE_BYTES:
        raise InputError(
            f"The images of episode {episode.id} take {size / 2**30:.1f} GiB, and a Minari episode "
            "holds 2. Choose a smaller image size or fewer cameras, or export to LeRobot, which "
            "keeps videos."
        )


def _observations(
    episode: JointEpisode, view: View, configs: Mapping[str, ObservationConfig], look_key: LookKey
) -> dict[str, Observation]:
    keys = ["agent_pos", "joint_pos", "joint_vel"]
    if view.obs_mode == "state":
        keys.append(PRIVILEGED_KEY)
    ticks = range(len(episode) + 1)
    look = view.look_of(episode, look_key)
    images = stacked(list(rendered(episode, configs, ticks, view.render_options, look)))
    observations = {}
    for agent in configs:
        vectors = {key: episode.observations[agent][key] for key in keys}
        observations[agent] = vectors | images[agent]
    if view.observe_instruction:
        instructions = instructions_of(episode, view.wording, look_key)
        for agent, observation in observations.items():
            observation[INSTRUCTION_KEY] = [instructions[agent]] * len(ticks)
    return observations


def _infos(episode: JointEpisode, view: View, agents: Collection[str]) -> dict[str, Array]:
    is_success = np.zeros(len(episode) + 1, bool)
    is_success[-1] = episode.success
    # Minari's `combine` makes a dataset unreadable if an info has only one dimension.
    infos = {
        "milestone": episode.milestones.astype(np.int64)[:, None],
        "is_success": is_success[:, None],
    }
    for agent in agents:
        name = f"intended_action_{agent}" if view.agent == ALL else "intended_action"
        intended = episode.intended_actions[agent]
        infos[name] = np.concatenate([intended, intended[-1:]])  # T + 1: the last is given twice
    return infos
