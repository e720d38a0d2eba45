"""The true state as flat vectors: each robot's `environment_state`, and the global state."""

import math
from itertools import product
from typing import NamedTuple

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.compiled import compiled
from mate_envs.base.dispatch import dispatched
from mate_envs.robot import g1
from mate_envs.scene.index import SceneIndex
from mate_envs.sim.progress import clock_names
from mate_envs.sim.task import Task
from mate_envs.sim.world import World

#: Entries are rounded to a quarter of a millimetre. Further digits would only fill episode files.
RESOLUTION = 2.0**-12

# The quantities that a robot is given of a frame, each with its axes.
_POSITION = {"position": "xyz"}
_HEADING = {"x_axis": "xy"}
_VELOCITY = {"velocity": "xyz"}
_RIGID_BODY = {**_POSITION, "x_axis": "xyz", "z_axis": "xyz", **_VELOCITY, "spin": "xyz"}


class _Entry(NamedTuple):
    """One component of a vector in the scene."""

    frame: str
    quantity: str
    axis: str


class PrivilegedState:
    """Builds the vectors that only a simulator can know.

    A robot gets positions, directions and velocities in its *heading frame*: the origin is at its
    pelvis, x points forward and z points up. Then follow the entries that all robots share: the
    grasp flags, door angles and speeds, the milestone and the rules' timers.

    Args:
        index: The scene's index.
        task: The scene's task.

    Attributes:
        names: The name of each entry of each robot's `environment_state`.
    """

    def __init__(self, index: SceneIndex, task: Task) -> None:
        self.names: dict[str, tuple[str, ...]] = {}
        sources = []
        for agent in index.agents:
            entries = _entries(index, agent)
            own_names = [f"{entry.frame}.{entry.quantity}_{entry.axis}" for entry in entries]
            self.names[agent] = (*own_names, *_shared_names(index), *clock_names(task))
            sources.append([_source(index, entry) for entry in entries])
        self._sources = np.array(sources, np.int64)
        self._shape = (len(index.agents), len(self.names[index.agents[0]]))
        self._pelvises = index.addresses("position", index.agents)
        self._headings = index.addresses("x_axis", index.agents)

        joint_speeds = [index.qvel.start + address for address in index.prop_qvel.values()]
        self._joints = np.array([*index.prop_qpos.values(), *joint_speeds], np.int64)
        mark_positions = index.addresses("position", index.marks)
        mark_quats = index.addresses("quat", index.marks)
        self._marks = np.concatenate([mark_positions.ravel(), mark_quats.ravel()])

    def per_robot(self, world: World, clocks: Array) -> Array:
        """Build `environment_state`.

        Args:
            world: The true state.
            clocks: `Progress.clocks` of the same environments.

        Returns:
            A float32 array of shape (envs, robots, entries).
        """
        entries = np.empty((len(clocks), *self._shape), np.float32, like=clocks)
        write_own(world.state, self._sources, self._pelvises, self._headings, entries)
        write_shared(world.state, world.holds, self._joints, clocks, entries)
        return entries

    def global_state(self, world: World, clocks: Array) -> Array:
        """Build the state for centralised critics.

        Args:
            world: The true state.
            clocks: `Progress.clocks` of the same environments.

        Returns:
            Per environment, as float32: `qpos`, `qvel`, the marks' poses and the shared entries.
        """
        marks = world.state.take(self._marks, axis=1)
        holds = world.holds.reshape(len(clocks), -1)
        joints = world.state.take(self._joints, axis=1)
        parts = [world.qpos, world.qvel, marks, holds, joints, clocks]
        return np.concatenate(parts, axis=1, dtype=np.float32)


def _entries(index: SceneIndex, agent: str) -> list[_Entry]:
    wanted = {agent: _VELOCITY}
    wanted |= {f"{agent}/{side}_hand": _POSITION for side in g1.SIDES}
    if "room" in index.props:
        wanted["room"] = _POSITION | _HEADING
    wanted |= dict.fromkeys(index.movable, _RIGID_BODY)
    wanted |= dict.fromkeys(index.beads, _POSITION)
    wanted |= dict.fromkeys(index.marks, _POSITION | _HEADING)
    for frame in index.frames:
        owner, _, site = frame.partition("/")
        if site and owner in index.props:
            wanted[frame] = _POSITION
    for partner in index.agents:
        if partner != agent:
            wanted[partner] = _POSITION | _HEADING | _VELOCITY
            wanted |= {f"{partner}/{side}_hand": _POSITION for side in g1.SIDES}

    entries = []
    for frame, quantities in wanted.items():
        for quantity, axes in quantities.items():
            entries += [_Entry(frame, quantity, axis) for axis in axes]
    return entries


def _shared_names(index: SceneIndex) -> list[str]:
    names = []
    for prop, agent, side in product(index.movable, index.agents, g1.SIDES):
        names.append(f"{agent}/{side}_hand.holds_{prop}")
    names += [f"{joint}.angle" for joint in index.prop_qpos]
    names += [f"{joint}.speed" for joint in index.prop_qpos]
    return names


def _source(index: SceneIndex, entry: _Entry) -> tuple[int, int, bool]:
    """Where the entry's vector starts in a state, its axis, and whether it is a position."""
    start = index.sensors[entry.quantity][entry.frame].start
    return start, "xyz".index(entry.axis), entry.quantity == "position"


@dispatched
@compiled
def write_own(
    states: Array, sources: Array, pelvises: Array, headings: Array, entries: Array
) -> None:
    """Fill the start of each robot's `entries`."""
    robots, own_entries, _ = sources.shape
    for env, robot in np.ndindex(len(states), robots):
        state = states[env]
        yaw = math.atan2(state[headings[robot, 1]], state[headings[robot, 0]])
        cos = math.cos(yaw)
        sin = math.sin(yaw)
        for entry in range(own_entries):
            start, axis, is_position = sources[robot, entry]
            x = state[start]
            y = state[start + 1]
            z = state[start + 2]
            if is_position:
                x -= state[pelvises[robot, 0]]
                y -= state[pelvises[robot, 1]]
                z -= state[pelvises[robot, 2]]
            in_heading_frame = (cos * x + sin * y, cos * y - sin * x, z)
            entries[env, robot, entry] = _rounded(in_heading_frame[axis])


@dispatched
@compiled
def write_shared(states: Array, holds: Array, joints: Array, clocks: Array, entries: Array) -> None:
    """Fill the end of each robot's `entries`."""
    envs, robots, size = entries.shape
    for env, robot in np.ndindex(envs, robots):
        entry = size - holds[env].size - len(joints) - clocks.shape[1]
        for is_held in holds[env].flat:
            entries[env, robot, entry] = is_held
            entry += 1
        for address in joints:
            entries[env, robot, entry] = _rounded(states[env, address])
            entry += 1
        for clock in clocks[env]:
            entries[env, robot, entry] = _rounded(clock)
            entry += 1


@compiled
def _rounded(value: float) -> float:
    return round(value / RESOLUTION) * RESOLUTION
