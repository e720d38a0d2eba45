"""Whose observations an export takes, and how they are rendered."""

import functools
import socket
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from mate_data.episode.camera_frames import camera_image
from mate_data.episode.joint_episode import JointEpisode
from mate_data.exports.instructions import EXPORT_WORDINGS, RECORDED
from mate_data.playback.looks import LookKey, look_of
from mate_data.playback.rebuild import renderer_cache, source_of, task_of
from mate_envs.base.errors import InputError, SetupError, unknown
from mate_envs.base.options import whole_number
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
from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.option import PLAIN, LookConfig, LookOption, look_config
from mate_envs.rendering.options import (
    CLASSIC,
    DEFAULT_OPTIONS,
    RenderOptions,
    checked_renderer,
)
from mate_envs.rendering.queries.labels import segmentation_names
from mate_envs.sim.wording import RANDOM, UNSEEN

MAX_COPIES = 1000
#: As the `agent` of a view: every robot, each as an episode of its own.
EACH = "each"


def is_rendered(provenance: Mapping[str, object]) -> bool:
    """Whether the episode with that `provenance` has states, and not a real camera's frames."""
    return provenance.get("world") == "sim"


@dataclass(frozen=True)
class View:
    """Whose observations to export, and which. The options are the environment's.

    Attributes:
        agent: A robot's name, `"all"` for all robots side by side, or `"each"` for one episode of
            the dataset for each robot.
        obs_mode: `"state"`, `"pixels"` or `"proprio"`.
        cameras: The cameras of each robot. None means those that the task gives to its role.
        image_size: A width, or a height and a width, in pixels.
        depth: Whether each camera also gives a depth image.
        partner_look: How images show the other robots.
        fine: Whether images are rendered as with the option `fine_images`.
        keypoints: Whether each image is labelled with where the objects lie in it. Not for Minari.
        look: The rooms that the episodes are rendered in.
        copies: How often each episode is exported, in other rooms or other wordings.
        renderer: `"classic"` or `"filament"`.
        segmentation: Whether each camera also gives an image of labels.
        camera_info: Whether each camera also gives its intrinsics and its pose.
        wording: The environment's option, or `"recorded"`. That keeps each episode's sentences,
            but gives the default ones to an episode that was recorded with unseen ones.
        observe_instruction: For Minari, whether each observation also has the instruction.
    """

    agent: str
    obs_mode: str
    cameras: Sequence[str] | None = None
    image_size: ImageSize = DEFAULT_IMAGE_WIDTH
    depth: bool = False
    partner_look: str = "robot"
    fine: bool = False
    keypoints: bool = False
    look: LookOption = PLAIN
    copies: int = 1
    renderer: str = CLASSIC
    segmentation: bool = False
    camera_info: bool = False
    wording: str = RECORDED
    observe_instruction: bool = False

    def __post_init__(self) -> None:
        whole_number("copies", self.copies, 1, MAX_COPIES)
        checked_renderer(self.renderer)
        if self.wording not in EXPORT_WORDINGS:
            raise unknown("wording", self.wording, EXPORT_WORDINGS)
        needs_rooms = self.copies > 1 and self.wording not in (RANDOM, UNSEEN)
        if self.obs_mode != "pixels" and (self.changes_images or needs_rooms):
            raise InputError(
                "--look, --copies and --renderer change only images, so they need "
                f"--obs-mode pixels, not {self.obs_mode}. For copies that differ only in their "
                "sentences, give --copies with --wording random."
            )
        if needs_rooms and self.look_config.has_one_room:
            raise InputError(
                "All copies would show the same room. Give a look that varies, as in "
                "--look random, or other sentences with --wording random."
            )

    @functools.cached_property
    def look_config(self) -> LookConfig:
        """The checked `look`."""
        return look_config(self.look)

    @property
    def changes_images(self) -> bool:
        """Whether it has another look or another renderer than the default."""
        return not self.look_config.is_plain or self.renderer != CLASSIC

    @property
    def render_options(self) -> RenderOptions:
        """How its images are rendered."""
        return RenderOptions(self.fine, self.renderer, people=self.partner_look == "person")

    @property
    def rendering(self) -> str:
        """The kind of image that this machine renders for the view, or `""` without images."""
        return kinds.rendering(self.fine, self.renderer) if self.obs_mode == "pixels" else ""

    def image_record(self, provenance: Mapping[str, object]) -> dict[str, str]:
        """Says how an episode's images are made.

        Args:
            provenance: The episode's provenance.

        Returns:
            Its `rendering`, `partner_look` and `look`. Each is `""` if it does not apply.
        """
        if self.obs_mode != "pixels":
            return {"rendering": "", "partner_look": "", "look": ""}
        if not is_rendered(provenance):
            return {"rendering": kinds.CAMERA, "partner_look": "", "look": ""}
        look = self.look_config.text()
        return {"rendering": self.rendering, "partner_look": self.partner_look, "look": look}

    def room_record(self, provenance: Mapping[str, object], key: LookKey) -> dict[str, int | None]:
        """Says which room of the look an exported episode shows.

        Args:
            provenance: The episode's provenance.
            key: Its room.

        Returns:
            Its `copy`, and its `look_seed`, which is None if no room was sampled.
        """
        is_sampled = is_rendered(provenance) and not self.look_config.is_plain
        return {"look_seed": key.seed if is_sampled else None, "copy": key.copy}

    def look_of(self, episode: JointEpisode, key: LookKey | None = None) -> Look | None:
        """Returns the room `key` for `episode`. None stands for the plain room, or real frames."""
        return look_of(episode, self.look_config, key) if episode.scene else None

    def observation_configs(self, episode: JointEpisode) -> dict[str, ObservationConfig]:
        """Returns what each exported robot of `episode` observes, by robot."""
        if self.agent not in (*episode.agents, ALL):
            raise unknown("agent", self.agent, [*episode.agents, ALL, EACH])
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
            defaults,
            self.obs_mode,
            self.cameras,
            self.image_size,
            self.depth,
            self.partner_look,
            segmentation=self.segmentation,
            camera_info=self.camera_info,
            observe_instruction=self.observe_instruction,
        )


def label_names(episode: JointEpisode) -> list[str]:
    """Returns what each label stands for in the segmentation images of `episode`."""
    return list(segmentation_names(source_of(episode).compile()))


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
    options: RenderOptions = DEFAULT_OPTIONS,
    look: Look | None = None,
) -> Iterator[dict[str, Observation]]:
    """Renders an episode's images, or takes those of its real cameras.

    Args:
        episode: The episode.
        configs: What each robot observes, by robot.
        ticks: The ticks to show.
        options: How to render.
        look: The episode's look, or None for the plain room.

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
        renderer = renderer_cache(options).renderer(source, episode.pose(tick), look)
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
