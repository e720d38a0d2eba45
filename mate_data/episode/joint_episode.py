"""A joint episode: every robot and object of one scene on one 50 Hz clock."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import ClassVar, NamedTuple, TypeAlias

import numpy as np

from mate_data.episode.provenance import layout_of
from mate_data.episode.provenance_types import Provenance
from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_S
from mate_envs.base.errors import MateError
from mate_envs.robot import g1
from mate_envs.robot.actions import ActionLayout

#: The content of one dataset or attribute of an episode's file.
FieldValue: TypeAlias = Array | np.generic | bool | int | float | str | bytes


class StoreError(MateError):
    """An episode cannot be read or written."""


class Event(NamedTuple):
    """Something that happened in an episode, such as a grasp.

    Attributes:
        tick: The first state in which it is true.
        kind: Such as `"grasp"`, `"release"`, `"contact_begin"`, `"contact_end"` or `"milestone"`.
        agent: The robot, if there is one.
        object: The prop, or the name of the milestone.
        other: The second prop or robot, in a contact between two props or two robots.
    """

    tick: int
    kind: str
    agent: str = ""
    object: str = ""
    other: str = ""


@dataclass(frozen=True)
class Scene:
    """The simulated scene of an episode, which gives `qpos` and `qvel` their meaning.

    Attributes:
        mjcf: The whole scene, as MuJoCo's XML.
        assets: The SHA-256 of each installed file that is needed to render it, by name.
        joint_names: The name of each joint.
        qpos_addresses: The first column of each joint in `qpos`.
        qvel_addresses: The first column of each joint in `qvel`.
        files: The meshes, textures and shapes of its `Mesh` props, named by their hashes.
    """

    mjcf: str
    assets: dict[str, str]
    joint_names: list[str]
    qpos_addresses: list[int]
    qvel_addresses: list[int]
    files: dict[str, bytes] = field(default_factory=dict, repr=False)

    def columns(self, agent: str) -> dict[str, list[int]]:
        """Find a robot's joints in the scene's state.

        Args:
            agent: The robot.

        Returns:
            Under `"joint_pos"` its columns of `qpos`, and under `"joint_vel"` those of `qvel`.
        """
        joints = [self.joint_names.index(f"{agent}/{name}_joint") for name in g1.JOINT_NAMES]
        return {
            "joint_pos": [self.qpos_addresses[joint] for joint in joints],
            "joint_vel": [self.qvel_addresses[joint] for joint in joints],
        }


@dataclass(repr=False, eq=False)
class JointEpisode:
    """An episode of T ticks and T + 1 states. Action t leads from state t to state t + 1.

    `len(episode)` is T. A notebook shows the episode as a player in 3D.

    Attributes:
        id: Its name in a store.
        task: The full id of its task.
        success: Whether the task was done.
        failure: Why not, or `""`.
        terminated: Whether the task's rules ended it, rather than the time limit or a reset.
        rewards: The team's reward in each tick, of shape (T,).
        milestones: How many milestones are reached in each state, of shape (T + 1,).
        actions: By robot, the executed actions, of shape (T, entries).
        intended_actions: The same before any noise was injected.
        observations: By robot and key, the vector observations, of shape (T + 1, entries).
        events: Grasps, contacts and milestones, in the order of time.
        provenance: Where it came from.
        scene: The simulated scene. An episode of a real robot has none, and no scene state.
        qpos: MuJoCo's positions of the whole scene, of shape (T + 1, nq).
        qvel: MuJoCo's velocities of the whole scene, of shape (T + 1, nv).
        objects: By movable prop and mark, the position in metres and the quaternion (w, x, y, z)
            in the world frame, of shape (T + 1, 7).
        snapshots: Exact states, stacked by field. `snapshots["row"]` has the tick of each.
        streams: By robot and name, any further arrays, such as an operator's tracking.
        extras: Fields of the file that this version does not know, by path. They are written back
            as they are.
        walker: The walker's file, unless it is the shipped one or FALCON.
        action_names: The name of each entry of an action. By default, those of its action mode.
        agent_pos_names: The name of each entry of the observation `agent_pos`, likewise.
    """

    id: str
    task: str
    success: bool
    failure: str
    terminated: bool
    rewards: Array
    milestones: Array
    actions: dict[str, Array]
    intended_actions: dict[str, Array]
    observations: dict[str, dict[str, Array]]
    events: list[Event]
    provenance: Provenance
    scene: Scene | None = None
    qpos: Array = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    qvel: Array = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    objects: dict[str, Array] = field(default_factory=dict)
    snapshots: dict[str, Array] = field(default_factory=dict)
    streams: dict[str, dict[str, Array]] = field(default_factory=dict)
    extras: dict[str, FieldValue] = field(default_factory=dict)
    walker: bytes = b""
    action_names: tuple[str, ...] = ()
    agent_pos_names: tuple[str, ...] = ()

    #: Makes the player that a notebook shows. That needs higher layers, so `mate_data` sets it.
    _player_html: ClassVar[Callable[["JointEpisode"], str | None]]

    def __post_init__(self) -> None:
        if not self.action_names:
            self.action_names = layout_of(self.provenance).names
        if not self.agent_pos_names:
            self.agent_pos_names = layout_of(self.provenance).agent_pos_names

    def __len__(self) -> int:
        return len(self.rewards)

    def __repr__(self) -> str:
        outcome = "success" if self.success else self.failure
        size = f"{len(self.agents)} robots, {self.duration_s:.1f} s"
        return f"<JointEpisode {self.id}: {size}, {outcome}>"

    def _repr_html_(self) -> str | None:
        return JointEpisode._player_html(self)

    @property
    def agents(self) -> list[str]:
        """The robots, in the order of their numbers."""
        return in_robot_order(self.actions)

    @property
    def duration_s(self) -> float:
        """Its length in seconds."""
        return len(self) * TICK_S

    @property
    def joint_names(self) -> list[str]:
        """The joints of `qpos` and `qvel`, in order."""
        return self.scene.joint_names if self.scene else []

    @property
    def layout(self) -> ActionLayout:
        """The installed layout of its actions.

        Raises:
            MateError: If its action mode is not installed, or has other entries than the episode.
        """
        layout = layout_of(self.provenance)
        self._check_names("its actions", self.action_names, layout.names, layout.mode)
        self._check_names("agent_pos", self.agent_pos_names, layout.agent_pos_names, layout.mode)
        return layout

    def _check_names(
        self, what: str, stored: tuple[str, ...], installed: tuple[str, ...], mode: str
    ) -> None:
        pairs = zip_longest(stored, installed, fillvalue="nothing")
        for entry, (stored_name, installed_name) in enumerate(pairs):
            if stored_name != installed_name:
                raise StoreError(
                    f"Episode {self.id} has {stored_name} in entry {entry} of {what}, but the "
                    f"installed action mode {mode!r} has {installed_name} there. "
                    "Use the version of MATE that recorded it."
                )

    def pose(self, t: int) -> tuple[Array, Array, Array]:
        """Get all that an image depends on, besides the scene.

        Args:
            t: The state, from 0 to T.

        Returns:
            MuJoCo's `qpos`, `mocap_pos` and `mocap_quat`.
        """
        mocap_pos = self.snapshots["physics/mocap_pos"][0]
        mocap_quat = self.snapshots["physics/mocap_quat"][0]
        return self.qpos[t], mocap_pos, mocap_quat

    def length_errors(self) -> list[str]:
        """Returns a sentence for each field that does not have its T or T + 1 rows."""
        per_tick = _labelled("actions", self.actions)
        per_tick |= _labelled("intended_actions", self.intended_actions)

        per_state = {"milestones": self.milestones}
        if self.scene:
            per_state |= {"qpos": self.qpos, "qvel": self.qvel}
        per_state |= _labelled("objects", self.objects)
        for agent, observations in self.observations.items():
            per_state |= _labelled(f"observations[{agent}]", observations)

        tick_errors = _length_errors(per_tick, "T", len(self))
        state_errors = _length_errors(per_state, "T + 1", len(self) + 1)
        return tick_errors + state_errors


def _labelled(name: str, arrays: dict[str, Array]) -> dict[str, Array]:
    return {f"{name}[{key}]": values for key, values in arrays.items()}


def _length_errors(arrays: dict[str, Array], symbol: str, length: int) -> list[str]:
    return [
        f"{name} has {len(values)} rows, not {symbol} = {length}"
        for name, values in arrays.items()
        if len(values) != length
    ]


def in_robot_order(agents: Iterable[str]) -> list[str]:
    """Returns the names `agents` in the order of their numbers."""
    return sorted(agents, key=lambda agent: (len(agent), agent))
