"""The true state as flat vectors: each robot's ``environment_state``, and the global state for critics."""

from itertools import product

import numpy as np

from mate_envs.arrays import Array, yaw_matrix, yaw_of
from mate_envs.robot import g1
from mate_envs.scene.index import SceneIndex
from mate_envs.world import World

_RESOLUTION = 2.0**-12  # a quarter of a millimetre; the digits below it would only fill the episode files
_VECTORS = ("position", "x_axis", "z_axis", "velocity", "spin")
_POSITION, _HEADING = {"position": "xyz"}, {"x_axis": "xy"}


class PrivilegedState:
    """Vectors are in the robot's heading frame: origin at its pelvis, x forward, z up."""

    def __init__(self, index: SceneIndex) -> None:
        self._index = index
        self._pelvises = [index.frames[agent] for agent in index.agents]
        self._marks = [index.frames[mark] for mark in index.marks]
        self._joints = np.array([[*index.prop_qpos.values()], [*index.prop_qvel.values()]], int)
        shared = [
            *(
                f"{agent}/{side}_hand.holds_{prop}"
                for prop, agent, side in product(index.movable, index.agents, g1.SIDES)
            ),
            *(f"{joint}.{quantity}" for quantity in ("angle", "speed") for joint in index.prop_qpos),
            "milestone",
            "milestone_timer",
            "failure_timer",
        ]
        entries = [self._entries(agent) for agent in index.agents]
        self._picks = np.array([list(entry.values()) for entry in entries])
        #: The name of each entry of each robot's ``environment_state``.
        self.names = {agent: (*entry, *shared) for agent, entry in zip(index.agents, entries, strict=True)}

    def _entries(self, agent: str) -> dict[str, int]:
        """Each entry's name, and its place among all vectors of all frames as seen by all robots."""
        index = self._index
        wanted: dict[str, dict[str, str]] = {agent: {"velocity": "xyz"}}
        wanted |= {f"{agent}/{side}_hand": _POSITION for side in g1.SIDES}
        wanted |= {"room": _POSITION | _HEADING} if "room" in index.props else {}
        wanted |= {prop: dict.fromkeys(_VECTORS, "xyz") for prop in index.movable}
        wanted |= dict.fromkeys(index.marks, _POSITION | _HEADING)
        wanted |= {site: _POSITION for site in index.frames if "/" in site and site.split("/")[0] in index.props}
        for partner in (other for other in index.agents if other != agent):
            wanted[partner] = _POSITION | _HEADING | {"velocity": "xyz"}
            wanted |= {f"{partner}/{side}_hand": _POSITION for side in g1.SIDES}
        shape = (len(index.agents), len(index.frames), len(_VECTORS), 3)
        return {
            f"{frame}.{vector}_{axis}": int(
                np.ravel_multi_index(
                    (index.robots[agent], index.frames[frame], _VECTORS.index(vector), "xyz".index(axis)), shape
                )
            )
            for frame, vectors in wanted.items()
            for vector, axes in vectors.items()
            for axis in axes
        }

    def _shared(self, world: World, timers: Array) -> list[Array]:
        joints = [world.qpos[:, self._joints[0]], world.qvel[:, self._joints[1]]]
        return [world.holds.reshape(len(timers), -1), *joints, world.milestone[:, None], timers]

    def per_robot(self, world: World, timers: Array) -> Array:
        """``environment_state`` as (batch, robot, entries)."""
        batch, robots = len(timers), len(self._pelvises)
        rotations = world.rotations
        vectors = np.concatenate(
            [world.positions, rotations[..., 0], rotations[..., 2], world.velocities, world.spins], -1
        )
        headings = yaw_matrix(yaw_of(rotations[:, self._pelvises]))
        seen = (vectors.reshape(batch, 1, -1, 3) @ headings).reshape(batch, robots, -1, len(_VECTORS), 3)
        seen[:, :, :, 0] -= world.positions[:, self._pelvises, None] @ headings
        shared = np.concatenate(self._shared(world, timers), 1)[:, None].repeat(robots, 1)
        state = np.concatenate([seen.reshape(batch, -1)[:, self._picks], shared], -1, dtype=np.float32)
        return np.rint(state / _RESOLUTION) * _RESOLUTION

    def whole(self, world: World, timers: Array) -> Array:
        """The global state: ``qpos``, ``qvel``, the marks' poses, then what ends every ``environment_state``."""
        marks = [values[:, self._marks].reshape(len(timers), -1) for values in (world.positions, world.quats)]
        return np.concatenate([world.qpos, world.qvel, *marks, *self._shared(world, timers)], 1, dtype=np.float32)
