"""A joint episode: every robot and object of one scene on one 50 Hz clock."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_S
from mate_envs.base.errors import MateError
from mate_envs.robot import g1


class StoreError(MateError):
    """An episode cannot be read or written."""


class Event(NamedTuple):
    """``tick`` is the first state row in which it is true. A contact between two props or robots names ``other``."""

    tick: int
    kind: str
    agent: str = ""
    object: str = ""
    other: str = ""


@dataclass(frozen=True)
class Scene:
    """What gives ``qpos`` and ``qvel`` their meaning. ``assets`` has the SHA-256 of each file that drawing it needs."""

    mjcf: str
    assets: dict[str, str]
    joint_names: list[str]
    qpos_addresses: list[int]
    qvel_addresses: list[int]

    def columns(self, agent: str) -> dict[str, list[int]]:
        """Where the robot's ``joint_pos`` lies in ``qpos``, and its ``joint_vel`` in ``qvel``."""
        joints = [self.joint_names.index(f"{agent}/{name}_joint") for name in g1.JOINT_NAMES]
        return {
            "joint_pos": [self.qpos_addresses[joint] for joint in joints],
            "joint_vel": [self.qvel_addresses[joint] for joint in joints],
        }


@dataclass(repr=False, eq=False)
class JointEpisode:
    """T ticks. Action t leads from state row t to row t + 1. An episode without a ``scene`` has no scene state."""

    id: str
    task: str
    success: bool
    failure: str
    terminated: bool
    rewards: Array
    #: How many milestones are reached in each of the T + 1 rows.
    milestones: Array
    actions: dict[str, Array]
    intended_actions: dict[str, Array]
    observations: dict[str, dict[str, Array]]
    events: list[Event]
    provenance: dict[str, Any]
    scene: Scene | None = None
    qpos: Array = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    qvel: Array = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    #: Position and quaternion (w, x, y, z) of each prop that can move, and of each mark.
    objects: dict[str, Array] = field(default_factory=dict)
    #: Exact states, stacked by field. ``snapshots["row"]`` says which rows they belong to.
    snapshots: dict[str, Array] = field(default_factory=dict)
    streams: dict[str, dict[str, Array]] = field(default_factory=dict)
    #: Fields of the file that this version does not know, by path. They are written back as they are.
    extras: dict[str, Any] = field(default_factory=dict)
    #: The walker's file, unless it is the shipped one or FALCON.
    walker: bytes = b""

    def __len__(self) -> int:
        return len(self.rewards)

    def __repr__(self) -> str:
        outcome = "success" if self.success else self.failure
        return f"<JointEpisode {self.id}: {len(self.agents)} robots, {self.duration_s:.1f} s, {outcome}>"

    @property
    def agents(self) -> list[str]:
        return sorted(self.actions, key=lambda agent: (len(agent), agent))

    @property
    def duration_s(self) -> float:
        return len(self) * TICK_S

    @property
    def joint_names(self) -> list[str]:
        """The joints of ``qpos`` and ``qvel``, in order."""
        return self.scene.joint_names if self.scene else []

    def pose(self, row: int) -> tuple[Array, Array, Array]:
        """All that a picture of that row depends on, besides the scene."""
        return (
            self.qpos[row],
            self.snapshots["physics/mocap_pos"][0],
            self.snapshots["physics/mocap_quat"][0],
        )

    def length_errors(self) -> list[str]:
        """Each field that does not have its T or T + 1 rows."""
        per_tick = {
            f"{name}[{agent}]": rows
            for name in ("actions", "intended_actions")
            for agent, rows in getattr(self, name).items()
        }
        per_state = {
            "milestones": self.milestones,
            **({"qpos": self.qpos, "qvel": self.qvel} if self.scene else {}),
        }
        per_state |= {f"objects[{name}]": rows for name, rows in self.objects.items()}
        per_state |= {
            f"observations[{a}][{key}]": rows
            for a, keys in self.observations.items()
            for key, rows in keys.items()
        }
        return [
            f"{name} has {len(rows)} rows, not {label} = {count}"
            for fields, label, count in (
                (per_tick, "T", len(self)),
                (per_state, "T + 1", len(self) + 1),
            )
            for name, rows in fields.items()
            if len(rows) != count
        ]
