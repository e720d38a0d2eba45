"""Maps a `JointEpisode` to the fields of its file and back. The docs describe the format."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeAlias, TypedDict, cast

import numpy as np

from mate_data.episode.container import Fields, opened, pack, unpack
from mate_data.episode.joint_episode import Event, JointEpisode, Scene, StoreError, in_robot_order
from mate_data.episode.provenance import layout_of
from mate_data.episode.provenance_types import Provenance
from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_S
from mate_envs.robot.actions import ActionLayout

_ID = re.compile(r"\w[\w.-]{0,127}", re.ASCII)
_EVENT_TEXTS = ("kind", "agent", "object", "other")

_Group: TypeAlias = Mapping[str, "Array | _Group"]


@dataclass(frozen=True)
class Summary:
    """An episode without its arrays.

    Attributes:
        path: Its file.
        checksum: The SHA-256 in the file's header.
        id: Its name in the store.
        task: The full id of its task.
        success: Whether the task was done.
        failure: Why not, or `""`.
        terminated: Whether the task's rules ended it.
        ticks: Its length.
        provenance: Where it came from.
    """

    path: Path
    checksum: str
    id: str
    task: str
    success: bool
    failure: str
    terminated: bool
    ticks: int
    provenance: Provenance

    @property
    def agents(self) -> list[str]:
        """The robots that it has recorded, in the order of their numbers."""
        return in_robot_order(self.provenance.get("drivers", {}))

    @property
    def duration_s(self) -> float:
        """Its length in seconds."""
        return self.ticks * TICK_S

    @property
    def layout(self) -> ActionLayout:
        """The installed layout of its action mode. `JointEpisode.layout` also checks the names."""
        return layout_of(self.provenance)


def _check_id(episode_id: str) -> None:
    if not _ID.fullmatch(episode_id):
        raise StoreError(
            f"{episode_id!r} is not an id: use up to 128 letters, digits, '_', '.' and '-'"
        )


def _text_array(texts: Iterable[str]) -> Array:
    return np.array([text.encode() for text in texts], "S")


def _flattened(path: str, group: _Group) -> dict[str, Array]:
    """The arrays of nested dicts, by their paths in the file."""
    arrays: dict[str, Array] = {}
    for name, value in group.items():
        if "@" in name or not name:
            raise StoreError(f"{name!r} cannot name a field of {path}: it is empty or has an '@'")
        if isinstance(value, Mapping):
            arrays |= _flattened(f"{path}/{name}", value)
        else:
            arrays[f"{path}/{name}"] = value
    return arrays


def _implied_fields(episode: JointEpisode) -> dict[str, Array]:
    """The fields that are left out of the file when they equal what is given here."""
    fields = _flattened("intended_actions", episode.actions)
    if episode.scene:
        for agent in episode.actions:
            columns = episode.scene.columns(agent)
            fields[f"observations/{agent}/joint_pos"] = episode.qpos[:, columns["joint_pos"]]
            fields[f"observations/{agent}/joint_vel"] = episode.qvel[:, columns["joint_vel"]]
    return fields


def _event_fields(events: list[Event]) -> Fields:
    fields: Fields = {"events/tick": np.array([event.tick for event in events], np.int32)}
    for name in _EVENT_TEXTS:
        fields[f"events/{name}"] = _text_array(getattr(event, name) for event in events)
    return fields


def _scene_fields(scene: Scene) -> Fields:
    files = {name: np.frombuffer(content, np.uint8) for name, content in scene.files.items()}
    return {
        **_flattened("scene/files", files),
        "scene/mjcf": _text_array([scene.mjcf]),
        "scene/assets": _text_array([json.dumps(scene.assets)]),
        "scene/joint_names": _text_array(scene.joint_names),
        "scene/qpos_addresses": np.array(scene.qpos_addresses, np.int32),
        "scene/qvel_addresses": np.array(scene.qvel_addresses, np.int32),
    }


def encode(episode: JointEpisode) -> bytes:
    """Returns the bytes of the file of `episode`. A bad id or length raises a `StoreError`."""
    _check_id(episode.id)
    if errors := episode.length_errors():
        raise StoreError(f"Episode {episode.id} is not stored: {'; '.join(errors)}.")
    fields: Fields = {
        **episode.extras,
        # The oldest format that can hold it, so that older versions of MATE read what they can use.
        "@format_version": 2 if episode.scene and episode.scene.files else 1,
        "@id": episode.id,
        "@task": episode.task,
        "@success": episode.success,
        "@failure": episode.failure,
        "@terminated": episode.terminated,
        "rewards": episode.rewards,
        "milestones": episode.milestones,
        "provenance": _text_array([json.dumps(episode.provenance)]),
        "action_names": _text_array(episode.action_names),
        "agent_pos_names": _text_array(episode.agent_pos_names),
        **_flattened("actions", episode.actions),
        **_flattened("intended_actions", episode.intended_actions),
        **_flattened("observations", episode.observations),
        **_flattened("objects", episode.objects),
        **_flattened("snapshots", episode.snapshots),
        **_flattened("streams", episode.streams),
        **_event_fields(episode.events),
    }
    if episode.walker:
        fields["walker"] = np.frombuffer(episode.walker, np.uint8)
    if episode.scene:
        fields["qpos"] = episode.qpos
        fields["qvel"] = episode.qvel
        fields |= _scene_fields(episode.scene)
    for key, implied in _implied_fields(episode).items():
        if key in fields and np.array_equal(fields[key], implied):
            del fields[key]
    return pack(fields)


# Reading removes each known field, so that what is left over is the episode's `extras`.


def _pop_array(fields: Fields, key: str) -> Array:
    return cast(Array, fields.pop(key))


def _pop_texts(fields: Fields, key: str) -> list[str]:
    return [text.decode() for text in _pop_array(fields, key)]


def _pop_names(fields: Fields, key: str) -> tuple[str, ...]:
    """A file may lack the names of its entries. It then has those of the standard action mode."""
    return tuple(_pop_texts(fields, key)) if key in fields else ()


def _pop_group(fields: Fields, group: str) -> dict[str, Array]:
    prefix = f"{group}/"
    keys = [key for key in fields if key.startswith(prefix) and "@" not in key]
    return {key.removeprefix(prefix): _pop_array(fields, key) for key in keys}


def _pop_group_by_agent(fields: Fields, group: str) -> dict[str, dict[str, Array]]:
    by_agent: dict[str, dict[str, Array]] = {}
    for key, values in _pop_group(fields, group).items():
        agent, name = key.split("/", 1)
        by_agent.setdefault(agent, {})[name] = values
    return by_agent


class _Heading(TypedDict):
    """The fields that a `Summary` and a `JointEpisode` share."""

    id: str
    task: str
    success: bool
    failure: str
    terminated: bool
    provenance: Provenance


def _pop_heading(fields: Fields) -> _Heading:
    heading = _Heading(
        id=str(fields.pop("@id")),
        task=str(fields.pop("@task")),
        success=bool(fields.pop("@success")),
        failure=str(fields.pop("@failure")),
        terminated=bool(fields.pop("@terminated")),
        provenance=json.loads(_pop_array(fields, "provenance")[0]),
    )
    _check_id(heading["id"])
    provenance = heading["provenance"]
    if not isinstance(provenance, dict) or not isinstance(provenance.get("origin"), str):
        raise StoreError("its provenance names no origin")
    return heading


def _pop_events(fields: Fields) -> list[Event]:
    ticks = _pop_array(fields, "events/tick").tolist()
    texts = [_pop_texts(fields, f"events/{name}") for name in _EVENT_TEXTS]
    return [Event(*values) for values in zip(ticks, *texts, strict=True)]


def _pop_scene(fields: Fields) -> Scene:
    files = _pop_group(fields, "scene/files")
    return Scene(
        files={name: content.tobytes() for name, content in files.items()},
        mjcf=_pop_texts(fields, "scene/mjcf")[0],
        assets=json.loads(_pop_texts(fields, "scene/assets")[0]),
        joint_names=_pop_texts(fields, "scene/joint_names"),
        qpos_addresses=_pop_array(fields, "scene/qpos_addresses").tolist(),
        qvel_addresses=_pop_array(fields, "scene/qvel_addresses").tolist(),
    )


def read_summary(path: Path) -> Summary:
    """Returns the summary of the episode at `path`. A fault in the file raises a `StoreError`."""
    with opened(path) as (file, checksum):
        fields = unpack(file, only=("provenance", "rewards"))
        ticks = len(_pop_array(fields, "rewards"))
        return Summary(path, checksum, ticks=ticks, **_pop_heading(fields))


def read_episode(path: Path, content: bytes | None = None) -> JointEpisode:
    """Read a whole episode.

    Args:
        path: Its file.
        content: The file's bytes, if they have been read already.

    Returns:
        The episode.

    Raises:
        StoreError: If the file is damaged, foreign or of a newer format.
    """
    with opened(path, content) as (file, _):
        fields = unpack(file)
        del fields["@format_version"]
        episode = JointEpisode(
            **_pop_heading(fields),
            rewards=_pop_array(fields, "rewards"),
            milestones=_pop_array(fields, "milestones"),
            actions=_pop_group(fields, "actions"),
            intended_actions={},
            observations={},
            events=_pop_events(fields),
            objects=_pop_group(fields, "objects"),
            snapshots=_pop_group(fields, "snapshots"),
            streams=_pop_group_by_agent(fields, "streams"),
            action_names=_pop_names(fields, "action_names"),
            agent_pos_names=_pop_names(fields, "agent_pos_names"),
        )
        if "walker" in fields:
            episode.walker = _pop_array(fields, "walker").tobytes()
        if "scene/mjcf" in fields:
            episode.qpos = _pop_array(fields, "qpos")
            episode.qvel = _pop_array(fields, "qvel")
            episode.scene = _pop_scene(fields)
        implied = {key: values.copy() for key, values in _implied_fields(episode).items()}
        fields = {**implied, **fields}
        episode.intended_actions = _pop_group(fields, "intended_actions")
        episode.observations = _pop_group_by_agent(fields, "observations")
        episode.extras = fields
        return episode


class EpisodeFile(NamedTuple):
    """A file with its content, for a job that may run on another machine.

    Attributes:
        path: Where the file lies on the machine that runs the command.
        content: Its bytes.
    """

    path: Path
    content: bytes

    @classmethod
    def at(cls, path: Path) -> "EpisodeFile":
        """Returns the file at `path`."""
        try:
            return cls(path, path.read_bytes())
        except OSError as error:
            raise StoreError(f"{path}: {error.strerror}") from error

    def read(self) -> JointEpisode:
        """Returns the episode that it holds."""
        return read_episode(self.path, self.content)
