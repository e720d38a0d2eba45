"""The tick. Every environment, the verification, augmentation and the stand-in run this one.

actions -> delay -> controller -> delay -> physics -> world -> rules -> rewards
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_S
from mate_envs.base.errors import InputError
from mate_envs.control.controller import Controller, MotorController
from mate_envs.control.joints import JointController
from mate_envs.control.walkers.finding import NO_WALKER
from mate_envs.control.walkers.interface import WalkerFile
from mate_envs.robot import g1
from mate_envs.robot.actions import ActionLayout
from mate_envs.robot.hardware import has_locked_waist
from mate_envs.robot.motors import MotorCommand
from mate_envs.robot.noise import add_noise
from mate_envs.robot.readings import Readings
from mate_envs.scene.build import SUBSTEPS
from mate_envs.scene.compiled import CompiledScene
from mate_envs.sim.physics import Physics
from mate_envs.sim.progress import Progress
from mate_envs.sim.task import Task
from mate_envs.sim.world import World, WorldState


@dataclass(frozen=True)
class SimulationConfig:
    """What the scenes of a batch have in common.

    Attributes:
        task: The task, whose rules are applied.
        walker: The policy that moves every robot's legs, or None if the layout has no walker.
        layout: What the numbers of an action mean.
        dense: Whether the reward is the dense one.
    """

    task: Task
    walker: WalkerFile | None
    layout: ActionLayout
    dense: bool = False

    @property
    def walker_sha256(self) -> str:
        """The walker's hash, or `NO_WALKER`."""
        return self.walker.sha256 if self.walker else NO_WALKER

    @property
    def gains(self) -> tuple[Array, Array]:
        """The stiffness (N m/rad) and the damping (N m s/rad) that each robot's 43 servos need."""
        return (self.walker.kp, self.walker.kd) if self.walker else (g1.KP, g1.KD)

    def controller(self, robots: int, locked_waist: bool) -> MotorController:
        """Returns a new controller for that many `robots`, which may have a `locked_waist`."""
        if self.layout.has_walker:
            return Controller(robots, self.walker, locked_waist, self.layout)
        return JointController(robots, self.layout)


class SimulationBatch:
    """Scenes of one task on the 50 Hz clock. A single environment is a batch of one.

    Each scene belongs to one environment, and has its number, `env`. To reset, place or restore
    one scene, use its `Simulation`.

    Args:
        config: The task, the walker and the action's layout.
        scene: What each scene is at first.
        physics: The engine, which holds `count` of that scene.
        count: The number of scenes.

    Attributes:
        ticks: How many ticks each scene has run since its reset.
        fallen_height_m: The pelvis height below which a robot has fallen. It is the layout's.
        action_queues: Per scene, the actions on their way to the controller, newest first, of
            shape (1 + delay, robots, action).
    """

    def __init__(
        self, config: SimulationConfig, scene: CompiledScene, physics: Physics, count: int
    ) -> None:
        self.config = config
        self.physics = physics
        self.count = count
        self.index = scene.index
        self.scenes = [scene] * count
        self.ticks = [0] * count
        self.fallen_height_m = config.layout.fallen_height_m
        self.progress = Progress(config.task, count, config.dense)

        robots = len(self.index.agents)
        locked_waist = has_locked_waist(scene.model)
        self.controller = config.controller(count * robots, locked_waist)
        self._due_actions = np.zeros((count, robots, config.layout.size), np.float32)
        self.action_queues = [self._new_queue(scene) for _ in range(count)]

        things = len(self.index.contacts.ids)
        self._state = np.zeros((count, self.index.state_size))
        self._touching = np.zeros((count, things, things), bool)
        self._world: World | None = None
        self._readings: Readings | None = None

    def _new_queue(self, scene: CompiledScene) -> Array:
        # Without a walker, the user's controller runs in its place, after the action's delay.
        delay = scene.action_delay_ticks if self.config.layout.has_walker else 0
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

    @property
    def world(self) -> World:
        """The true state of all scenes. Later ticks leave this object as it is."""
        if self._world is None:
            milestone = self.progress.milestone.copy()
            arrays = WorldState(self._state.copy(), self._touching.copy(), milestone)
            self._world = World(self.index, arrays, self.fallen_height_m)
        return self._world

    def world_of(self, env: int) -> World:
        """Returns the true state of scene `env` alone."""
        if self.count == 1:
            return self.world
        present = WorldState(self._state, self._touching, self.progress.milestone)
        return World(self.index, present.take([env]), self.fallen_height_m)

    @property
    def readings(self) -> Readings:
        """What the robots' own sensors report, with the scenes' noise."""
        if self._readings is None:
            by_scene = self._state.take(self.index.readings, axis=1)
            for env, scene in enumerate(self.scenes):
                if scene.sensor_noise:
                    add_noise(by_scene[env], scene.sensor_noise, self.ticks[env])
            self._readings = Readings(by_scene.reshape(-1, by_scene.shape[-1]))
        return self._readings

    def sense(self, env: int) -> None:
        """Bring `world` and `readings` up to date, after the fields of scene `env` were written."""
        self.physics.forward(env, self.ticks[env] * TICK_S)
        self._read(env)

    def _read(self, env: int) -> None:
        self.physics.read(env, self._state[env], self._touching[env])
        self._world = None
        self._readings = None

    def step(self, actions: Array, envs: Sequence[int]) -> Array:
        """Run one tick.

        Args:
            actions: Finite actions within their bounds, of shape (count, robots, action).
            envs: The scenes that advance. The others stay as they are.

        Returns:
            The reward of every scene, of shape (count,).
        """
        for env in envs:
            if self._was_moved(env):
                self.sense(env)
        command = self.control(actions, envs)

        with_old_targets = {}
        with_new_targets = {}
        for env in envs:
            delay = self.scenes[env].motor_delay_substeps
            if delay:
                with_old_targets[env] = delay
            with_new_targets[env] = SUBSTEPS - delay
        if with_old_targets:
            self.physics.integrate(with_old_targets)
        self.physics.set_motor_targets(envs, command.servo_target.reshape(self.count, -1))
        self.physics.integrate(with_new_targets)

        return self.finish_tick(envs)

    def _was_moved(self, env: int) -> bool:
        """Whether a user has written to the scene's `qpos` or `qvel` since it was last read."""
        fields = self.physics.fields(env)
        last_read = self._state[env, : self.index.qvel.stop]
        return fields["qpos"].tobytes() + fields["qvel"].tobytes() != last_read.tobytes()

    def control(self, actions: Array, envs: Sequence[int]) -> MotorCommand:
        """The first phase of a tick: run the controller.

        Args:
            actions: As in `step`.
            envs: As in `step`.

        Returns:
            The command for every robot of every scene. The next call overwrites it.
        """
        for env in envs:
            queue = self.action_queues[env]
            if len(queue) > 1:
                queue[1:] = queue[:-1]
            queue[0] = actions[env]
            self._due_actions[env] = queue[-1]
        due = self._due_actions.reshape(-1, self.config.layout.size)
        if len(envs) == self.count:
            return self.controller(due, self.readings)

        # The controller runs for every robot, so the scenes that pause get their memory back.
        paused = np.ones(self.count, bool)
        paused[list(envs)] = False
        robots = paused.repeat(len(self.index.agents))
        memory = {name: values[robots] for name, values in self.controller.memory.items()}
        command = self.controller(due, self.readings)
        for name, values in memory.items():
            self.controller.memory[name][robots] = values
        return command

    def finish_tick(self, envs: Sequence[int], apply_rules: bool = True) -> Array:
        """The last phase of a tick: read the new state, and apply the task's rules.

        Args:
            envs: The scenes whose physics has advanced by a tick.
            apply_rules: False lets time pass without milestones and failures.

        Returns:
            The reward of every scene, of shape (count,).
        """
        healthy = []
        for env in envs:
            self.ticks[env] += 1
            if self.physics.diverged(env):
                self._end_diverged(env)
            else:
                self._read(env)
                healthy.append(env)
        if not apply_rules:
            return np.zeros(self.count)
        world = self.world
        rewards = self.progress.update(world, healthy)
        world.milestone[:] = self.progress.milestone
        return rewards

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
