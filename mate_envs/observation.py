"""A robot's observation and its space."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium import spaces

from mate_envs.arrays import Array
from mate_envs.options import Senses
from mate_envs.privileged import PrivilegedState
from mate_envs.rendering.picture import FAR_M
from mate_envs.robot import g1
from mate_envs.robot.controller import AGENT_POS_NAMES, PROPRIO_PARTS
from mate_envs.simulation import Simulation
from mate_envs.world import World

if TYPE_CHECKING:
    from mate_envs.rendering.renderer import Renderer

Observation = dict[str, Any]

PROPRIO_NAMES = {"agent_pos": AGENT_POS_NAMES, "joint_pos": g1.JOINT_NAMES, "joint_vel": g1.JOINT_NAMES}
PRIVILEGED_KEY = "environment_state"
_LARGEST = float(np.finfo(np.float32).max)


def vector_space(size: int) -> spaces.Box:
    """Any finite numbers."""
    return spaces.Box(-_LARGEST / 2, _LARGEST / 2, (size,), np.float32)


def observation_space(senses: Senses, privileged_size: int) -> spaces.Dict:
    parts: dict[str, spaces.Space[Any]] = {key: vector_space(len(names)) for key, names in PROPRIO_NAMES.items()}
    if senses.obs_mode == "state":
        parts[PRIVILEGED_KEY] = vector_space(privileged_size)
    if senses.cameras:
        images = {name: spaces.Box(0, 255, (*senses.image_shape, 3), np.uint8) for name in senses.cameras}
        parts["pixels"] = spaces.Dict(list(images.items()))
    if senses.depth:
        parts |= {f"depth_{name}": spaces.Box(0, FAR_M, senses.image_shape, np.float32) for name in senses.cameras}
    return spaces.Dict(parts)


def images(renderer: "Renderer", agent: str, senses: Senses) -> Observation:
    """The image entries of an observation, from a posed renderer."""
    entries: Observation = {"pixels": {}}
    renderer.dress(agent, senses.partner_look)
    for name in senses.cameras:
        if senses.depth:
            entries["pixels"][name], entries[f"depth_{name}"] = renderer.rgb_and_depth(
                f"{agent}/{name}", senses.image_shape
            )
        else:
            entries["pixels"][name] = renderer.rgb(f"{agent}/{name}", senses.image_shape)
    renderer.dress(agent, "robot")
    return entries


class Observer:
    """Observes a simulation. Each tick's vectors are computed once, however many ask."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        self.privileged = PrivilegedState(simulation.index)
        self._world: World | None = None
        self._vectors: dict[str, Array] = {}
        self._renderer: Renderer | None = None

    def vectors(self) -> Mapping[str, Array]:
        """Every vector of the present tick, with one row per robot. Do not write to them."""
        simulation = self._simulation
        if simulation.world is not self._world:
            self._world, own = simulation.world, simulation.controller.proprioception(simulation.readings)
            self._vectors = {key: own[:, part] for key, part in PROPRIO_PARTS.items()}
            self._vectors[PRIVILEGED_KEY] = self.privileged.per_robot(self._world, simulation.progress.clocks)[0]
        return self._vectors

    def renderer(self) -> "Renderer":
        """The renderer, made on first use and posed as the simulation is now."""
        if self._renderer is None:
            from mate_envs.rendering.renderer import Renderer

            self._renderer = Renderer(self._simulation.mjcf)
        self._renderer.pose(*self._simulation.pose)
        return self._renderer

    def observe(self, agent: str, senses: Senses) -> Observation:
        row, hidden = self._simulation.index.robots[agent], None if senses.obs_mode == "state" else PRIVILEGED_KEY
        observation = {key: rows[row].copy() for key, rows in self.vectors().items() if key != hidden}
        return observation | images(self.renderer(), agent, senses) if senses.cameras else observation

    def close(self) -> None:
        if self._renderer is not None:
            self._renderer.close()
            self._renderer = None
