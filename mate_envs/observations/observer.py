"""A robot's observation and its space."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium import spaces

from mate_envs.base.arrays import Array
from mate_envs.control.controller import AGENT_POS_NAMES, PROPRIO_PARTS
from mate_envs.observations.config import ObservationConfig
from mate_envs.observations.privileged import PrivilegedState
from mate_envs.rendering.backend import FAR_M
from mate_envs.rendering.renderer_cache import RendererCache
from mate_envs.robot import g1
from mate_envs.sim.simulation import Simulation
from mate_envs.sim.world import World

if TYPE_CHECKING:
    from mate_envs.rendering.renderer import Renderer
    from mate_envs.vector.batch import BatchSimulation

Observation = dict[str, Any]

PROPRIO_NAMES = {
    "agent_pos": AGENT_POS_NAMES,
    "joint_pos": g1.JOINT_NAMES,
    "joint_vel": g1.JOINT_NAMES,
}
PRIVILEGED_KEY = "environment_state"
_LARGEST = float(np.finfo(np.float32).max)


def vector_space(size: int) -> spaces.Box:
    """Any finite numbers."""
    return spaces.Box(-_LARGEST / 2, _LARGEST / 2, (size,), np.float32)


def observation_space(senses: ObservationConfig, privileged_size: int) -> spaces.Dict:
    parts: dict[str, spaces.Space[Any]] = {
        key: vector_space(len(names)) for key, names in PROPRIO_NAMES.items()
    }
    if senses.obs_mode == "state":
        parts[PRIVILEGED_KEY] = vector_space(privileged_size)
    if senses.cameras:
        images = {
            name: spaces.Box(0, 255, (*senses.image_shape, 3), np.uint8) for name in senses.cameras
        }
        parts["pixels"] = spaces.Dict(list(images.items()))
    if senses.depth:
        parts |= {
            f"depth_{name}": spaces.Box(0, FAR_M, senses.image_shape, np.float32)
            for name in senses.cameras
        }
    return spaces.Dict(parts)


def images(renderer: "Renderer", agent: str, senses: ObservationConfig) -> Observation:
    """The image entries of an observation, from a posed renderer."""
    entries: Observation = {"pixels": {}}
    renderer.set_partner_look(agent, senses.partner_look)
    for name in senses.cameras:
        if senses.depth:
            entries["pixels"][name], entries[f"depth_{name}"] = renderer.rgb_and_depth(
                f"{agent}/{name}", senses.image_shape
            )
        else:
            entries["pixels"][name] = renderer.rgb(f"{agent}/{name}", senses.image_shape)
    renderer.set_partner_look(agent, "robot")
    return entries


def stacked(observations: Sequence[Any]) -> Any:
    """Nested dicts of arrays as one, with a leading axis."""
    first = observations[0]
    return (
        {key: stacked([each[key] for each in observations]) for key in first}
        if isinstance(first, dict)
        else np.stack(observations)
    )


def picked(observations: Any, row: Any) -> Any:
    """A copy of that row of each array in nested dicts."""
    if isinstance(observations, dict):
        return {key: picked(values, row) for key, values in observations.items()}
    return observations[row].copy()


class Observer:
    """Observes a simulation, or a batch of them. Each tick's vectors are computed once, however many ask."""

    def __init__(self, simulation: "Simulation | BatchSimulation", studio: RendererCache) -> None:
        self._simulation, self._studio, self._robots = simulation, studio, simulation.index.robots
        self.privileged = PrivilegedState(simulation.index)
        self._world: World | None = None
        self._vectors: dict[str, Array] = {}

    def vectors(self) -> Mapping[str, Array]:
        """Every vector of the present tick, with one row per robot of each simulation. Do not write to them."""
        simulation = self._simulation
        if simulation.world is not self._world:
            self._world, own = (
                simulation.world,
                simulation.controller.proprioception(simulation.readings),
            )
            self._vectors = {key: own[:, part] for key, part in PROPRIO_PARTS.items()}
            privileged = self.privileged.per_robot(self._world, simulation.progress.clocks)
            self._vectors[PRIVILEGED_KEY] = privileged.reshape(len(own), -1)
        return self._vectors

    def _pick(self, rows: int | slice, senses: ObservationConfig) -> Observation:
        hidden = None if senses.obs_mode == "state" else PRIVILEGED_KEY
        return {key: values[rows].copy() for key, values in self.vectors().items() if key != hidden}

    def vectors_of(self, agent: str, senses: ObservationConfig) -> Observation:
        """The robot's vectors in all simulations."""
        return self._pick(slice(self._robots[agent], None, len(self._robots)), senses)

    def renderer(self, row: int = 0) -> "Renderer":
        """The renderer, posed as that simulation is now."""
        return self._studio.renderer(*self._simulation.scene(row))

    def images(self, agent: str, senses: ObservationConfig, row: int = 0) -> Observation:
        return images(self.renderer(row), agent, senses)

    def observe(self, agent: str, senses: ObservationConfig, row: int = 0) -> Observation:
        observation = self._pick(row * len(self._robots) + self._robots[agent], senses)
        return observation | self.images(agent, senses, row) if senses.cameras else observation
