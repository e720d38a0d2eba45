"""Maps a ``JointEpisode`` to the fields of its file and back. docs/episodes.md describes the result."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mate_data.episode.container import FORMAT_VERSION, opened, pack, unpack
from mate_data.episode.joint_episode import Event, JointEpisode, Scene, StoreError
from mate_data.episode.provenance import layout_of
from mate_data.episode.provenance_types import Provenance
from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_S
from mate_envs.robot.actions import ActionLayout

_ID = re.compile(r"\w[\w.-]{0,127}", re.ASCII)
_STATE_OF = {"joint_pos": "qpos", "joint_vel": "qvel"}
_OUTCOME = {"id": str, "task": str, "success": bool, "failure": str, "terminated": bool}


@dataclass(frozen=True)
class Summary:
    """An episode without its arrays."""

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
    def duration_s(self) -> float:
        return self.ticks * TICK_S

    @property
    def layout(self) -> ActionLayout:
        """The installed layout of its action mode."""
        return layout_of(self.provenance)


def _bytes(texts: Any) -> Array:
    return np.array([text.encode() for text in texts], "S")


def _texts(array: Array) -> list[str]:
    return [item.decode() for item in array]


def _checked_id(episode_id: str) -> str:
    if not _ID.fullmatch(episode_id):
        raise StoreError(
            f"{episode_id!r} is not an id: use up to 128 letters, digits, '_', '.' and '-'"
        )
    return episode_id


def _flat(prefix: str, tree: dict[str, Any]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in tree.items():
        if "@" in name or not name:
            raise StoreError(f"{name!r} cannot name a field of {prefix}: it is empty or has an '@'")
        fields |= (
            _flat(f"{prefix}/{name}", value)
            if isinstance(value, dict)
            else {f"{prefix}/{name}": value}
        )
    return fields


def _take(fields: dict[str, Any], prefix: str) -> dict[str, Any]:
    """Remove and return the datasets below a group."""
    keys = [key for key in fields if key.startswith(f"{prefix}/") and "@" not in key]
    return {key.removeprefix(f"{prefix}/"): fields.pop(key) for key in keys}


def _take_by_agent(fields: dict[str, Any], prefix: str) -> dict[str, dict[str, Any]]:
    tree: dict[str, dict[str, Any]] = {}
    for key, value in _take(fields, prefix).items():
        agent, name = key.split("/", 1)
        tree.setdefault(agent, {})[name] = value
    return tree


def _derived(episode: JointEpisode) -> dict[str, Array]:
    """The fields that are left out of the file when they equal what is given here."""
    fields = _flat("intended_actions", episode.actions)
    for agent in episode.actions:
        for key, columns in (episode.scene.columns(agent) if episode.scene else {}).items():
            fields[f"observations/{agent}/{key}"] = getattr(episode, _STATE_OF[key])[:, columns]
    return fields


def encode(episode: JointEpisode) -> bytes:
    _checked_id(episode.id)
    if errors := episode.length_errors():
        raise StoreError(f"Episode {episode.id} is not stored: {'; '.join(errors)}.")
    fields = {**episode.extras, "@format_version": FORMAT_VERSION}
    fields |= {f"@{name}": getattr(episode, name) for name in _OUTCOME}
    fields |= {"rewards": episode.rewards, "milestones": episode.milestones}
    fields["provenance"] = _bytes([json.dumps(episode.provenance)])
    for group in ("actions", "intended_actions", "observations", "objects", "snapshots", "streams"):
        fields |= _flat(group, getattr(episode, group))
    fields["events/tick"] = np.array([event.tick for event in episode.events], np.int32)
    fields |= {
        f"events/{name}": _bytes(getattr(e, name) for e in episode.events)
        for name in Event._fields[1:]
    }
    if episode.walker:
        fields["walker"] = np.frombuffer(episode.walker, np.uint8)
    if scene := episode.scene:
        fields |= {
            "qpos": episode.qpos,
            "qvel": episode.qvel,
            "scene/mjcf": _bytes([scene.mjcf]),
            "scene/assets": _bytes([json.dumps(scene.assets)]),
            "scene/joint_names": _bytes(scene.joint_names),
            "scene/qpos_addresses": np.array(scene.qpos_addresses, np.int32),
            "scene/qvel_addresses": np.array(scene.qvel_addresses, np.int32),
        }
    for key, values in _derived(episode).items():
        if key in fields and np.array_equal(fields[key], values):
            del fields[key]
    return pack(fields)


def _take_outcome(fields: dict[str, Any]) -> dict[str, Any]:
    outcome = {name: kind(fields.pop(f"@{name}")) for name, kind in _OUTCOME.items()}
    _checked_id(outcome["id"])
    provenance = json.loads(fields.pop("provenance")[0])
    if not isinstance(provenance, dict) or not isinstance(provenance.get("origin"), str):
        raise StoreError("its provenance names no origin")
    return {**outcome, "provenance": provenance}


def read_summary(path: Path) -> Summary:
    with opened(path) as (file, checksum):
        fields = unpack(file, only=("provenance", "rewards"))
        return Summary(path, checksum, ticks=len(fields["rewards"]), **_take_outcome(fields))


def read_episode(path: Path, content: bytes | None = None) -> JointEpisode:
    with opened(path, content) as (file, _):
        fields = unpack(file)
        del fields["@format_version"]
        columns = [_texts(fields.pop(f"events/{name}")) for name in Event._fields[1:]]
        episode = JointEpisode(
            **_take_outcome(fields),
            rewards=fields.pop("rewards"),
            milestones=fields.pop("milestones"),
            actions=_take(fields, "actions"),
            intended_actions={},
            observations={},
            events=[
                Event(*row)
                for row in zip(fields.pop("events/tick").tolist(), *columns, strict=True)
            ],
            objects=_take(fields, "objects"),
            snapshots=_take(fields, "snapshots"),
            streams=_take_by_agent(fields, "streams"),
            walker=fields.pop("walker").tobytes() if "walker" in fields else b"",
        )
        if "scene/mjcf" in fields:
            episode.qpos, episode.qvel = fields.pop("qpos"), fields.pop("qvel")
            episode.scene = Scene(
                mjcf=fields.pop("scene/mjcf")[0].decode(),
                assets=json.loads(fields.pop("scene/assets")[0]),
                joint_names=_texts(fields.pop("scene/joint_names")),
                qpos_addresses=fields.pop("scene/qpos_addresses").tolist(),
                qvel_addresses=fields.pop("scene/qvel_addresses").tolist(),
            )
        fields = {key: values.copy() for key, values in _derived(episode).items()} | fields
        episode.intended_actions = _take(fields, "intended_actions")
        episode.observations = _take_by_agent(fields, "observations")
        episode.extras = fields
        return episode


class EpisodeFile(NamedTuple):
    """A file with its content, for a job that may run on another machine."""

    path: Path
    content: bytes

    @classmethod
    def at(cls, path: Path) -> "EpisodeFile":
        try:
            return cls(path, path.read_bytes())
        except OSError as error:
            raise StoreError(f"{path}: {error.strerror}") from error

    def read(self) -> JointEpisode:
        return read_episode(self.path, self.content)
