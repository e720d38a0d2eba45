"""The true state as flat vectors: each robot's ``environment_state``, and the global state for critics."""

from itertools import product

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.robot import g1
from mate_envs.scene.index import SceneIndex
from mate_envs.sim.world import World

# Adding and subtracting this rounds to 2^-12, a quarter of a millimetre. Further digits would only fill episode files.
_ROUNDER = np.array(1.5 * 2.0**40)
_POSITION, _HEADING, _VELOCITY = {"position": "xyz"}, {"x_axis": "xy"}, {"velocity": "xyz"}
_WHOLE = _POSITION | {"x_axis": "xyz", "z_axis": "xyz"} | _VELOCITY | {"spin": "xyz"}


def _vectors(index: SceneIndex, agent: str) -> list[tuple[str, str, str]]:
    """The frame, quantity and axes of each vector that the robot is told."""
    wanted: dict[str, dict[str, str]] = {agent: _VELOCITY}
    wanted |= {f"{agent}/{side}_hand": _POSITION for side in g1.SIDES}
    wanted |= {"room": _POSITION | _HEADING} if "room" in index.props else {}
    wanted |= dict.fromkeys(index.movable, _WHOLE) | dict.fromkeys(
        index.marks, _POSITION | _HEADING
    )
    wanted |= {
        site: _POSITION
        for site in index.frames
        if "/" in site and site.split("/")[0] in index.props
    }
    for partner in (other for other in index.agents if other != agent):
        wanted[partner] = _POSITION | _HEADING | _VELOCITY
        wanted |= {f"{partner}/{side}_hand": _POSITION for side in g1.SIDES}
    return [
        (frame, quantity, axes)
        for frame, vectors in wanted.items()
        for quantity, axes in vectors.items()
    ]


class PrivilegedState:
    """Vectors are in the robot's heading frame: origin at its pelvis, x forward, z up."""

    def __init__(self, index: SceneIndex) -> None:
        self._marks = np.concatenate(
            [index.places(q, index.marks).ravel() for q in ("position", "quat")]
        )
        speeds = (index.qvel.start + address for address in index.prop_qvel.values())
        self._joints = np.array([*index.prop_qpos.values(), *speeds], int)
        holds = product(index.movable, index.agents, g1.SIDES)
        shared = [
            *(f"{agent}/{side}_hand.holds_{prop}" for prop, agent, side in holds),
            *(
                f"{joint}.{quantity}"
                for quantity in ("angle", "speed")
                for joint in index.prop_qpos
            ),
            *("milestone", "milestone_timer", "failure_timer"),
        ]
        # Each robot's first vector is its heading. The fourth number pads x, y, z to two complex numbers.
        vectors = [[(agent, "x_axis", ""), *_vectors(index, agent)] for agent in index.agents]
        places = [
            [index.places(quantity, [frame])[0] for frame, quantity, _ in each] for each in vectors
        ]
        self._places = np.array(places).take([0, 1, 2, 2], -1)
        is_position = np.array(
            [[quantity == "position" for _, quantity, _ in each] for each in vectors]
        )[..., None]
        pelvises = index.places("position", index.agents)[:, None, [0, 1, 2, 2]]
        self._origins = np.where(is_position, pelvises, index.zero).copy()
        entries = [
            {
                f"{frame}.{quantity}_{axis}": np.ravel_multi_index(
                    (robot, v, "xyz".index(axis)), self._places.shape
                )
                for v, (frame, quantity, axes) in enumerate(each)
                for axis in axes
            }
            for robot, each in enumerate(vectors)
        ]
        ending = self._places.size + np.arange(len(shared))
        self._picks = np.array([[*entry.values(), *ending] for entry in entries])
        #: The name of each entry of each robot's ``environment_state``.
        self.names = {
            agent: (*entry, *shared) for agent, entry in zip(index.agents, entries, strict=True)
        }

    def _shared(self, world: World, clocks: Array) -> tuple[Array, ...]:
        return world.holds.reshape(len(clocks), -1), world.state.take(self._joints, 1), clocks

    def per_robot(self, world: World, clocks: Array) -> Array:
        """``environment_state`` as (batch, robot, entries). ``clocks`` is ``Progress``'s."""
        vectors = world.state.take(self._places, 1) - world.state.take(self._origins, 1)
        planar = vectors.view(complex)[..., 0]
        planar /= np.sign(planar[..., :1])
        entries = np.concatenate(
            (vectors.reshape(len(clocks), -1), *self._shared(world, clocks)), 1
        )
        return (entries.take(self._picks, 1) + _ROUNDER - _ROUNDER).astype(np.float32)

    def whole(self, world: World, clocks: Array) -> Array:
        """The global state: ``qpos``, ``qvel``, the marks' poses, then what ends every ``environment_state``."""
        marks = world.state.take(self._marks, 1)
        return np.concatenate(
            [world.qpos, world.qvel, marks, *self._shared(world, clocks)], 1, dtype=np.float32
        )
