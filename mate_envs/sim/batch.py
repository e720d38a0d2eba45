"""The batch whose arrays are NumPy's, and whose scenes can each be reset, read and written."""

from collections.abc import Mapping, Sequence

import numpy as np
from typing_extensions import override

from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_S
from mate_envs.base.errors import InputError
from mate_envs.robot.noise import add_noise
from mate_envs.scene.build import SUBSTEPS
from mate_envs.scene.compiled import CompiledScene
from mate_envs.sim.physics import Physics
from mate_envs.sim.tick import Batch, SimulationConfig
from mate_envs.sim.world import World, WorldState


class SimulationBatch(Batch[Sequence[int]]):
    """A batch on the CPU. To reset, place or restore one scene, use its `Simulation`.

    Args:
        config: The task, the walker and the action's layout.
        scene: What each scene is at first.
        physics: The engine, which holds `count` of that scene.
        count: The number of scenes.

    Attributes:
        ticks: How many ticks each scene has run since its reset.
        action_queues: Per scene, the actions on their way to the controller, newest first, of
            shape (1 + delay, robots, action).
    """

    def __init__(
        self, config: SimulationConfig, scene: CompiledScene, physics: Physics, count: int
    ) -> None:
        super().__init__(config, scene, count)
        self.physics = physics
        self.scenes = [scene] * count
        self.ticks = [0] * count
        robots = len(self.index.agents)
        self._due_actions = np.zeros((count, robots, config.layout.size), np.float32)
        self.action_queues = [self._new_queue(scene) for _ in range(count)]

    def _new_queue(self, scene: CompiledScene) -> Array:
        delay = self.config.action_delay_ticks(scene)
        return np.zeros((1 + delay, *self._due_actions.shape[1:]), np.float32)

    def load(self, env: int, scene: CompiledScene) -> None:
        """Replace scene `env` by another `scene` of the task. Reset or restore it afterwards."""
        if not scene.index.matches(self.index):
            raise InputError("A prop must have the same joints and sites at every size.")
        self.scenes[env] = scene
        self.action_queues[env] = self._new_queue(scene)
        self.physics.load(env, scene)

    def robots_of(self, env: int) -> slice:
        """Returns the rows that the robots of scene `env` have in the controller's arrays."""
        robots = len(self.index.agents)
        return slice(env * robots, (env + 1) * robots)

    def world_of(self, env: int) -> World:
        """Returns the true state of scene `env` alone."""
        if self.count == 1:
            return self.world
        present = WorldState(self._state, self._touching, self.progress.milestone)
        return World(self.index, present.take([env]), self.fallen_height_m)

    @override
    def _add_noise(self, readings: Array) -> None:
        for env, scene in enumerate(self.scenes):
            if scene.sensor_noise:
                add_noise(readings[env], scene.sensor_noise, self.ticks[env])

    def sense(self, env: int) -> None:
        """Bring `world` and `readings` up to date, after the fields of scene `env` were written."""
        self.physics.forward(env, self.ticks[env] * TICK_S)
        self._read(env)

    def show(self, state: Array, touching: Array) -> None:
        """Give `world` the `state` and `touching` that another back end found for these scenes."""
        self._state[:] = state
        self._touching[:] = touching
        self._world = None
        self._readings = None

    def _read(self, env: int) -> None:
        self.physics.read(env, self._state[env], self._touching[env])
        self._world = None
        self._readings = None

    @override
    def step(self, actions: Array, envs: Sequence[int]) -> Array:
        for env in envs:
            if self._was_moved(env):
                self.sense(env)
        return super().step(actions, envs)

    @override
    def _integrate(self, targets: Array, envs: Sequence[int]) -> None:
        with_old_targets = {}
        with_new_targets = {}
        for env in envs:
            delay = self.scenes[env].motor_delay_substeps
            if delay:
                with_old_targets[env] = delay
            with_new_targets[env] = SUBSTEPS - delay
        if with_old_targets:
            self.physics.integrate(with_old_targets)
        self.physics.set_motor_targets(envs, targets)
        self.physics.integrate(with_new_targets)

    def _was_moved(self, env: int) -> bool:
        """Whether a user has written to the scene's `qpos` or `qvel` since it was last read."""
        fields = self.physics.fields(env)
        last_read = self._state[env, : self.index.qvel.stop]
        return fields["qpos"].tobytes() + fields["qvel"].tobytes() != last_read.tobytes()

    @override
    def _delayed(self, actions: Array, envs: Sequence[int]) -> Array:
        for env in envs:
            queue = self.action_queues[env]
            if len(queue) > 1:
                queue[1:] = queue[:-1]
            queue[0] = actions[env]
            self._due_actions[env] = queue[-1]
        return self._due_actions

    @override
    def _paused(self, envs: Sequence[int]) -> Array | None:
        if len(envs) == self.count:
            return None
        paused = np.ones(self.count, bool)
        paused[list(envs)] = False
        return paused

    @override
    def _read_tick(self, envs: Sequence[int]) -> Array:
        healthy = np.zeros(self.count, bool)
        for env in envs:
            self.ticks[env] += 1
            if self.physics.diverged(env):
                self._end_diverged(env)
            else:
                self._read(env)
                healthy[env] = True
        return healthy

    def _end_diverged(self, env: int) -> None:
        """Fail the scene, and show it at rest in its last good state."""
        last_good = self._state[env]
        fields = self.physics.fields(env)
        fields["qpos"][:] = np.nan_to_num(last_good[self.index.qpos])
        fields["qvel"][:] = 0
        for mark in self.index.marks:
            mocap = self.scenes[env].model.body(mark).mocapid[0]
            fields["mocap_pos"][mocap] = last_good[self.index.sensors["position"][mark]]
            fields["mocap_quat"][mocap] = last_good[self.index.sensors["quat"][mark]]
        self.progress.diverge(env)
        self.sense(env)

    def memory(self, env: int) -> Mapping[str, Array]:
        """Returns all that the next tick of scene `env` depends on, as live arrays by name."""
        memory = {"actions": self.action_queues[env]}
        for name, values in self.physics.fields(env).items():
            memory[f"physics/{name}"] = values
        for name, values in self.controller.memory.items():
            memory[f"controller/{name}"] = values[self.robots_of(env)]
        for name, values in self.progress.memory.items():
            memory[f"progress/{name}"] = values[env : env + 1]
        return memory
