"""Whose observations an export takes, and how they are rendered."""

import socket
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from mate_data.episode.camera_frames import camera_image
from mate_data.episode.joint_episode import JointEpisode
from mate_data.playback.rebuild import mjcf_of, renderer_cache, task_of
from mate_envs.base.errors import InputError, SetupError, unknown
from mate_envs.envs.view import ALL
from mate_envs.observations.config import (
    DEFAULT_IMAGE_WIDTH,
    ImageSize,
    ObservationConfig,
    observation_configs,
)
from mate_envs.observations.observer import Observation, images
from mate_envs.rendering import kinds


@dataclass(frozen=True)
class View:
    """Whose observations to export, and which. The options are the environment's."""

    agent: str
    obs_mode: str
    cameras: Sequence[str] | None = None
    image_size: ImageSize = DEFAULT_IMAGE_WIDTH
    depth: bool = False
    partner_look: str = "robot"
    fine: bool = False
    #: For LeRobot: label each image with the places of the scene's things.
    keypoints: bool = False

    @property
    def rendering(self) -> str:
        """The kind of image that this machine renders for the view, or ``""`` if it has no images."""
        return kinds.rendering(self.fine) if self.obs_mode == "pixels" else ""

    def image_record(self, provenance: Mapping[str, object]) -> dict[str, str]:
        """How the images of the episode with this provenance are made: its ``rendering`` and ``partner_look``."""
        if self.obs_mode != "pixels":
            return {"rendering": "", "partner_look": ""}
        if provenance.get("world") != "sim":
            return {"rendering": kinds.CAMERA, "partner_look": ""}
        return {"rendering": self.rendering, "partner_look": self.partner_look}

    def observation_configs(self, episode: JointEpisode) -> dict[str, ObservationConfig]:
        """By robot, for each that is exported."""
        if self.agent not in (*episode.agents, ALL):
            raise unknown("agent", self.agent, [*episode.agents, ALL])
        if self.obs_mode == "state" and episode.scene is None:
            raise InputError(
                f"Episode {episode.id} has no scene state. Export it with --obs-mode pixels or proprio."
            )
        agents = episode.agents if self.agent == ALL else [self.agent]
        by_role = (
            task_of(episode).cameras if self.obs_mode == "pixels" and self.cameras is None else {}
        )
        defaults = {agent: by_role.get(agent, ()) for agent in agents}
        return observation_configs(
            defaults, self.obs_mode, self.cameras, self.image_size, self.depth, self.partner_look
        )


def _filmed(episode: JointEpisode, agent: str, senses: ObservationConfig, row: int) -> Observation:
    if senses.depth:
        raise InputError(f"Episode {episode.id} has the frames of a real camera, and so no depth.")
    return {
        "pixels": {
            name: camera_image(episode, agent, name, row, senses.image_shape) for name in senses.cameras
        }
    }


def rendered(
    episode: JointEpisode,
    senses: dict[str, ObservationConfig],
    rows: Sequence[int],
    fine: bool = False,
) -> Iterator[dict[str, Observation]]:
    """For each row, each robot's image entries. They are empty if no camera is asked for."""
    if not any(each.cameras for each in senses.values()):
        for _ in rows:
            yield {agent: {} for agent in senses}
        return
    if episode.scene is None:
        for row in rows:
            yield {agent: _filmed(episode, agent, each, row) for agent, each in senses.items()}
        return
    mjcf = mjcf_of(episode)
    for row in rows:
        renderer = renderer_cache(fine).renderer(mjcf, episode.pose(row))
        yield {agent: images(renderer, agent, each) for agent, each in senses.items()}


def check_rendering(view: View, expected: str) -> None:
    """On a worker: two kinds of rendered image look too different to share a dataset."""
    if view.rendering != expected:
        raise SetupError(
            f"{socket.gethostname()} renders with {view.rendering}, but this export with {expected}. "
            "`mate doctor` there and here says how to get OpenGL."
        )
