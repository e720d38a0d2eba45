"""The tick. Every environment, the verification, augmentation and the stand-in run this one.

actions -> delay -> controller -> delay -> physics -> world -> rules -> rewards
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from mate_envs.base.arrays import Array, copy_rows
from mate_envs.control.controller import Controller, MotorController
from mate_envs.control.joints import JointController
from mate_envs.control.walkers.finding import NO_WALKER
from mate_envs.control.walkers.interface import WalkerFile
from mate_envs.robot import g1
from mate_envs.robot.actions import ActionLayout
from mate_envs.robot.hardware import has_locked_waist
from mate_envs.robot.motors import MotorCommand
from mate_envs.robot.readings import Readings
from mate_envs.scene.compiled import CompiledScene
from mate_envs.sim.progress import Progress
from mate_envs.sim.task import Task
from mate_envs.sim.world import World, WorldState

#: How a back end names some of its scenes: by a list of numbers, or by a mask.
Envs = TypeVar("Envs")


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

    def action_delay_ticks(self, scene: CompiledScene) -> int:
        """Returns how long an action takes to reach the controller in that `scene`."""
        # Without a walker, the user's controller runs in its place, after the action's delay.
        return scene.action_delay_ticks if self.layout.has_walker else 0

    def controller(
        self, robots: int, locked_waist: bool, like: Array | None = None
    ) -> MotorController:
        """Returns a new controller for that many `robots`. The arguments are `Controller`'s."""
        if self.layout.has_walker:
            return Controller(robots, self.walker, locked_waist, self.layout, like)
        return JointController(robots, self.layout, like)


class Batch(ABC, Generic[Envs]):
    """Scenes of one task on the 50 Hz clock. A single environment is a batch of one.

    Each scene belongs to one environment, and has its number, `env`. A subclass is a back end: it
    has the physics, and the delays and the noise of each scene.

    Args:
        config: The task, the walker and the action's layout.
        scene: What each scene is at first.
        count: The number of scenes.
        like: An array on the device that the batch is to live on. By default, it uses NumPy.

    Attributes:
        fallen_height_m: The pelvis height below which a robot has fallen. It is the layout's.
    """

    def __init__(
        self, config: SimulationConfig, scene: CompiledScene, count: int, like: Array | None = None
    ) -> None:
        self.config = config
        self.count = count
        self.index = scene.index
        self.fallen_height_m = config.layout.fallen_height_m
        self.progress = Progress(config.task, count, config.dense, like)
        robots = count * len(self.index.agents)
        self.controller = config.controller(robots, has_locked_waist(scene.model), like)

        things = len(self.index.contacts.ids)
        self._state = np.zeros((count, self.index.state_size), like=like)
        self._touching = np.zeros((count, things, things), bool, like=like)
        self._world: World | None = None
        self._readings: Readings | None = None

    @property
    def world(self) -> World:
        """The true state of all scenes. Later ticks leave this object as it is."""
        if self._world is None:
            milestone = self.progress.milestone.copy()
            arrays = WorldState(self._state.copy(), self._touching.copy(), milestone)
            self._world = World(self.index, arrays, self.fallen_height_m)
        return self._world

    @property
    def readings(self) -> Readings:
        """What the robots' own sensors report, with the scenes' noise."""
        if self._readings is None:
            by_scene = self._state.take(self.index.readings, axis=1)
            self._add_noise(by_scene)
            self._readings = Readings(by_scene.reshape(-1, by_scene.shape[-1]))
        return self._readings

    def step(self, actions: Array, envs: Envs) -> Array:
        """Run one tick.

        Args:
            actions: Finite actions within their bounds, of shape (count, robots, action).
            envs: The scenes that advance. The others stay as they are.

        Returns:
            The reward of every scene, of shape (count,).
        """
        command = self.control(actions, envs)
        self._integrate(command.servo_target.reshape(self.count, -1), envs)
        return self.finish_tick(envs)

    def control(self, actions: Array, envs: Envs) -> MotorCommand:
        """The first phase of a tick: run the controller.

        Args:
            actions: As in `step`.
            envs: As in `step`.

        Returns:
            The command for every robot of every scene. The next call overwrites it.
        """
        due = self._delayed(actions, envs).reshape(-1, self.config.layout.size)
        paused = self._paused(envs)
        if paused is None:
            return self.controller(due, self.readings)

        # The controller runs for every robot, so the scenes that pause get their memory back.
        paused_robots = paused.repeat(len(self.index.agents))
        memory = {name: values.copy() for name, values in self.controller.memory.items()}
        command = self.controller(due, self.readings)
        for name, values in memory.items():
            copy_rows(self.controller.memory[name], values, paused_robots)
        return command

    def finish_tick(self, envs: Envs, apply_rules: bool = True) -> Array:
        """The last phase of a tick: read the new state, and apply the task's rules.

        Args:
            envs: The scenes whose physics has advanced by a tick.
            apply_rules: False lets time pass without milestones and failures.

        Returns:
            The reward of every scene, of shape (count,).
        """
        healthy = self._read_tick(envs)
        if not apply_rules:
            return np.zeros(self.count, like=healthy)
        world = self.world
        rewards = self.progress.update(world, healthy)
        world.milestone[:] = self.progress.milestone
        return rewards

    @abstractmethod
    def _delayed(self, actions: Array, envs: Envs) -> Array:
        """Queue the `actions` of `envs`. Returns those that now reach each scene's controller."""

    @abstractmethod
    def _paused(self, envs: Envs) -> Array | None:
        """Returns a mask of the scenes outside `envs`, or None if there are known to be none."""

    @abstractmethod
    def _integrate(self, targets: Array, envs: Envs) -> None:
        """Advance the physics of `envs` by a tick. Their servos get `targets` after their delay."""

    @abstractmethod
    def _read_tick(self, envs: Envs) -> Array:
        """Count the tick in `envs`, and read their new state. Returns a mask of the healthy ones.

        A scene whose physics blew up is failed, and shown at rest in its last good state.
        """

    @abstractmethod
    def _add_noise(self, readings: Array) -> None:
        """Add each scene's sensor noise to the `readings`, of shape (count, robots, 92)."""
