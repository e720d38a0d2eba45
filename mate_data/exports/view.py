"""Whose observations an export takes, and how they are rendered."""

import socket
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from mate_data.episode.camera_frames import camera_image
from mate_data.episode.joint_episode import JointEpisode
from mate_data.playback.rebuild import renderer_cache, source_of, task_of
from mate_envs.base.errors import InputError, SetupError, unknown
from mate_envs.envs.view import ALL
from mate_envs.observations.config import (
    DEFAULT_IMAGE_WIDTH,
    ImageSize,
    ObservationConfig,
    observation_configs,
)
from mate_envs.observations.observer import images
from mate_envs.observations.spaces import Observation
from mate_envs.rendering import kinds
from mate_envs.rendering.options import RenderOptions


@dataclass(frozen=True)
class View:
    """Whose observations to export, and which. The options are the environment's.

    Attributes:
        agent: A robot's name, or `"all"`.
        obs_mode: `"state"`, `"pixels"` or `"proprio"`.
        cameras: The cameras of each robot. None means those that the task gives to its role.
        image_size: A width, or a height and a width, in pixels.
        depth: Whether each camera also gives a depth image.
        partner_look: How images show the other robots.
        fine: Whether images are rendered as with the option `fine_images`.
        keypoints: For LeRobot, whether each image is labelled with where the objects lie in it.
    """

    agent: str
    obs_mode: str
    cameras: Sequence[str] | None = None
    image_size: ImageSize = DEFAULT_IMAGE_WIDTH
    depth: bool = False
    partner_look: str = "robot"
    fine: bool = False
    keypoints: bool = False

    @property
    def rendering(self) -> str:
        """The kind of image that this machine renders for the view, or `""` without images."""
        return kinds.rendering(self.fine) if self.obs_mode == "pixels" else ""

    def image_record(self, provenance: Mapping[str, object]) -> dict[str, str]:
        """Says how an episode's images are made.

        Args:
            provenance: The episode's provenance.

        Returns:
            Its `rendering` and `partner_look`. Either is `""` if it does not apply.
        """
        if self.obs_mode != "pixels":
            return {"rendering": "", "partner_look": ""}
        if provenance.get("world") != "sim":
            return {"rendering": kinds.CAMERA, "partner_look": ""}
        return {"rendering": self.rendering, "partner_look": self.partner_look}

    def observation_configs(self, episode: JointEpisode) -> dict[str, ObservationConfig]:
        """Returns what each exported robot of `episode` observes, by robot."""
        if self.agent not in (*episode.agents, ALL):
            raise unknown("agent", self.agent, [*episode.agents, ALL])
        if self.obs_mode == "state" and episode.scene is None:
            raise InputError(
                f"Episode {episode.id} has no scene state. "
                "Export it with --obs-mode pixels or proprio."
            )
        agents = episode.agents if self.agent == ALL else [self.agent]
        defaults: dict[str, Sequence[str]] = dict.fromkeys(agents, ())
        if self.obs_mode == "pixels" and self.cameras is None:
            by_role = task_of(episode).cameras
            defaults = {agent: by_role.get(agent, ()) for agent in agents}
        return observation_configs(
            defaults, self.obs_mode, self.cameras, self.image_size, self.depth, self.partner_look
        )


def _camera_frames(
    episode: JointEpisode, agent: str, config: ObservationConfig, tick: int
) -> Observation:
    """The images that a real robot has recorded."""
    if config.depth:
        raise InputError(f"Episode {episode.id} has the frames of a real camera, and so no depth.")
    pixels = {
        camera: camera_image(episode, agent, camera, tick, config.image_shape)
        for camera in config.cameras
    }
    return {"pixels": pixels}


def rendered(
    episode: JointEpisode,
    configs: Mapping[str, ObservationConfig],
    ticks: Sequence[int],
    fine: bool = False,
) -> Iterator[dict[str, Observation]]:
    """Renders an episode's images, or takes those of its real cameras.

    Args:
        episode: The episode.
        configs: What each robot observes, by robot.
        ticks: The ticks to show.
        fine: Whether to render as with the option `fine_images`.

    Yields:
        For each tick, the image entries of each robot's observation. A robot without cameras has
        none.
    """
    if not any(config.cameras for config in configs.values()):
        for _ in ticks:
            yield {agent: {} for agent in configs}
        return
    if episode.scene is None:
        for tick in ticks:
            yield {
                agent: _camera_frames(episode, agent, config, tick)
                for agent, config in configs.items()
            }
        return
    source = source_of(episode)
    for tick in ticks:
        renderer = renderer_cache(RenderOptions(fine)).renderer(source, episode.pose(tick))
        yield {agent: images(renderer, agent, config) for agent, config in configs.items()}


def check_rendering(view: View, expected: str) -> None:
    """Refuses a worker whose images would look too different to share a dataset with ours.

    Args:
        view: The export's view.
        expected: The `rendering` of that view on the machine that began the export.
    """
    if view.rendering != expected:
        raise SetupError(
            f"{socket.gethostname()} renders with {view.rendering}, "
            f"but this export with {expected}. "
            "`mate doctor` there and here says how to get OpenGL."
        )
