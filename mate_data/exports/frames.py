"""An episode as frames with LeRobot's keys. The RLDS export renames the keys.

LeRobot gives a policy the keys under `observation`, and every image whatever its key. It ignores
the keys under `privileged` and `provenance`.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mate_data.datasets.tables import Feature
from mate_data.episode.joint_episode import JointEpisode
from mate_data.exports.instructions import instructions_of
from mate_data.exports.keypoints import keypoints
from mate_data.exports.labels import (
    matrix_feature,
    png_text,
    segmentation_feature,
)
from mate_data.exports.view import View, label_names, rendered
from mate_data.playback.looks import LookKey, look_seed_of
from mate_data.playback.rebuild import renderer_cache, simulation_of, source_of
from mate_envs.base.arrays import Array
from mate_envs.base.clock import ticks_per_step
from mate_envs.base.errors import InputError
from mate_envs.envs.view import ALL
from mate_envs.observations.privileged import PrivilegedState
from mate_envs.observations.spaces import PRIVILEGED_KEY, Observation
from mate_envs.robot import g1

ROBOT_TYPE = "unitree_g1_dex3"
EVENT_KINDS = ("grasp", "release", "contact_begin", "contact_end", "milestone")
_SMALLEST_VIDEO_SIDE = 32


class Column(NamedTuple):
    """The numbers of one key.

    Attributes:
        values: Of shape (frames, entries).
        names: The name of each entry. A single number has none.
    """

    values: Array
    names: list[str] | None = None


class CameraValues(NamedTuple):
    """What the cameras give for one frame, by key.

    Attributes:
        images: uint8 (height, width, 3), or depth in metres (height, width, 1).
        labels: Segmentation images as text, and the cameras' matrices.
    """

    images: dict[str, Array]
    labels: dict[str, Array | str]


class Frames:
    """The frames of one episode.

    Frame k has the state and the action of tick `k * 50 / fps`. Rewards and events are summed up
    to the next frame.

    Args:
        episode: The episode.
        view: Whose observations to take, and which.
        fps: Frames per second. It must divide 50.
        look_key: Which room of the view's look to render. By default, the episode's first.

    Attributes:
        episode: The episode.
        ticks: The tick of each frame.
        columns: The numbers of each key that is no text and no image.
        texts: The value of each key under `provenance` that is a text.
        task: The instruction.
    """

    def __init__(
        self, episode: JointEpisode, view: View, fps: int, look_key: LookKey | None = None
    ) -> None:
        self.episode = episode
        self._view = view
        self._look_key = look_key or LookKey(look_seed_of(episode))
        self._look = view.look_of(episode, self._look_key)
        self._configs = view.observation_configs(episode)
        self._agents = list(self._configs)
        self._ticks_per_frame = ticks_per_step(fps, "fps")
        self.ticks = np.arange(0, len(episode), self._ticks_per_frame)
        self.columns = self._robot_columns() | self._keypoint_columns() | self._team_columns()
        self.texts = self._provenance_texts()
        self.task = self._instruction()

    def features(self) -> dict[str, Feature]:
        """Returns the description of each key of a frame."""
        features: dict[str, Feature] = {}
        for key, (values, names) in self.columns.items():
            features[key] = Feature(dtype=str(values.dtype), shape=values.shape[1:], names=names)
        for key in self.texts:
            features[key] = Feature(dtype="string", shape=(1,), names=None)
        for agent, config in self._configs.items():
            for camera in config.cameras:
                features[self._image_key(agent, camera)] = _video(config.image_shape, channels=3)
                if config.depth:
                    depth = _video(config.image_shape, channels=1)
                    depth["info"] = {"is_depth_map": True}
                    features[self._image_key(agent, f"depth_{camera}")] = depth
                if config.segmentation:
                    labels = segmentation_feature(label_names(self.episode))
                    features[self._label_key("segmentation", agent, camera)] = labels
                if config.camera_info:
                    features[self._label_key("intrinsics", agent, camera)] = matrix_feature(3)
                    features[self._label_key("camera_pose", agent, camera)] = matrix_feature(4)
        return features

    def values(self, frame: int) -> dict[str, Array | str]:
        """Returns all that the frame number `frame` holds but its `CameraValues`, by key."""
        numbers = {key: column.values[frame] for key, column in self.columns.items()}
        return {**numbers, **self.texts, "task": self.task}

    def camera_values(self, ticks: Sequence[int]) -> Iterator[CameraValues]:
        """Renders the `ticks`, one after the other."""
        options = self._view.render_options
        for by_agent in rendered(self.episode, self._configs, ticks, options, self._look):
            values = CameraValues({}, {})
            for agent, config in self._configs.items():
                for camera in config.cameras:
                    self._add_camera(values, agent, camera, by_agent[agent])
            yield values

    def _add_camera(
        self, values: CameraValues, agent: str, camera: str, observation: Observation
    ) -> None:
        config = self._configs[agent]
        values.images[self._image_key(agent, camera)] = observation["pixels"][camera]
        if config.depth:
            name = f"depth_{camera}"
            values.images[self._image_key(agent, name)] = observation[name][..., None]
        if config.segmentation:
            text = png_text(observation[f"segmentation_{camera}"])
            values.labels[self._label_key("segmentation", agent, camera)] = text
        if config.camera_info:
            for kind in ("intrinsics", "camera_pose"):
                matrix = observation[f"{kind}_{camera}"]
                values.labels[self._label_key(kind, agent, camera)] = matrix.ravel()

    def _prefix(self, agent: str, separator: str) -> str:
        """Names carry their robot only where all robots are exported."""
        return f"{agent}{separator}" if self._view.agent == ALL else ""

    def _image_key(self, agent: str, name: str) -> str:
        return f"observation.images.{self._prefix(agent, '_')}{name}"

    def _label_key(self, kind: str, agent: str, camera: str) -> str:
        return f"privileged.{kind}.{self._prefix(agent, '_')}{camera}"

    def _instruction(self) -> str:
        instructions = instructions_of(self.episode, self._view.wording, self._look_key)
        if self._view.agent != ALL:
            return instructions[self._view.agent]
        return " ".join(f"{agent}: {instructions[agent]}" for agent in self._agents)

    def _provenance_texts(self) -> dict[str, str]:
        provenance = self.episode.provenance
        texts = {
            "origin": str(provenance.get("origin", "")),
            "world": str(provenance.get("world", "")),
            "root_id": str(provenance.get("root_id", "")),
            "seed": str(provenance.get("seed", "")),
            "episode_id": self.episode.id,
            "task": self.episode.task,
            "agent": self._view.agent,
            "walker": provenance.get("walker_sha256", ""),
            **self._view.image_record(provenance),
        }
        for key, number in self._view.room_record(provenance, self._look_key).items():
            texts[key] = "" if number is None else str(number)
        return {f"provenance.{key}": text for key, text in texts.items()}

    def _side_by_side(
        self, values: Mapping[str, Array], names: Mapping[str, Sequence[str]]
    ) -> Column:
        """Joins the robots' vectors. Both arguments are by robot."""
        parts = []
        joined_names = []
        for agent in self._agents:
            parts.append(values[agent][self.ticks])
            joined_names += [self._prefix(agent, ".") + name for name in names[agent]]
        return Column(np.concatenate(parts, axis=1), joined_names)

    def _observed(self, key: str, names: Mapping[str, Sequence[str]]) -> Column:
        values = {agent: self.episode.observations[agent][key] for agent in self._agents}
        return self._side_by_side(values, names)

    def _robot_columns(self) -> dict[str, Column]:
        episode = self.episode
        state_names = dict.fromkeys(self._agents, episode.layout.agent_pos_names)
        action_names = dict.fromkeys(self._agents, episode.layout.names)
        joint_names = dict.fromkeys(self._agents, g1.JOINT_NAMES)
        columns = {
            "observation.state": self._observed("agent_pos", state_names),
            "action": self._side_by_side(episode.intended_actions, action_names),
            "privileged.executed_action": self._side_by_side(episode.actions, action_names),
            "privileged.joint_pos": self._observed("joint_pos", joint_names),
            "privileged.joint_vel": self._observed("joint_vel", joint_names),
        }
        if self._view.obs_mode == "state":
            simulation = simulation_of(episode)
            names = PrivilegedState(simulation.index, simulation.task).names
            columns[f"observation.{PRIVILEGED_KEY}"] = self._observed(PRIVILEGED_KEY, names)
        return columns

    def _keypoint_columns(self) -> dict[str, Column]:
        if not self._view.keypoints:
            return {}
        if self._view.obs_mode != "pixels":
            raise InputError("Keypoints are places in images, so they need --obs-mode pixels.")
        simulation = simulation_of(self.episode)
        renderers = renderer_cache(self._view.render_options)
        visual = renderers.renderer(source_of(self.episode), self.episode.pose(0), self._look)
        columns = {}
        for agent, config in self._configs.items():
            for camera in config.cameras:
                key = self._label_key("keypoints", agent, camera)
                values, names = keypoints(
                    self.episode, simulation, visual, f"{agent}/{camera}", self.ticks
                )
                columns[key] = Column(values, names)
        return columns

    def _team_columns(self) -> dict[str, Column]:
        episode = self.episode
        is_last = self.ticks == self.ticks[-1]
        rewards = np.add.reduceat(episode.rewards, self.ticks)
        milestones = episode.milestones[self.ticks].astype(np.int64)
        return {
            "next.reward": Column(rewards[:, None]),
            "next.done": Column(is_last[:, None]),
            "next.success": Column(is_last[:, None] & episode.success),
            "privileged.events": Column(self._event_counts(), list(EVENT_KINDS)),
            "privileged.milestone": Column(milestones[:, None]),
            "provenance.tick": Column(self.ticks[:, None].astype(np.int64)),
        }

    def _event_counts(self) -> Array:
        """How many events of each kind follow each frame, of those that concern these robots."""
        counts = np.zeros((len(self.ticks), len(EVENT_KINDS)), np.float32)
        for event in self.episode.events:
            concerned = not event.agent or event.agent in self._agents
            concerned = concerned or event.other in self._agents
            if concerned and event.kind in EVENT_KINDS and event.tick > 0:
                cause = event.tick - 1  # an event at tick t is the work of action t - 1
                counts[cause // self._ticks_per_frame, EVENT_KINDS.index(event.kind)] += 1
        return counts


def _video(image_shape: tuple[int, int], channels: int) -> Feature:
    if any(side % 2 or side < _SMALLEST_VIDEO_SIDE for side in image_shape):
        raise InputError(
            f"A video needs even sides of {_SMALLEST_VIDEO_SIDE} or more, not {image_shape}."
        )
    names = ["height", "width", "channels"]
    return Feature(dtype="video", names=names, shape=(*image_shape, channels))
