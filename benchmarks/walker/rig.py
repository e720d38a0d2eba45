"""Robots of the real model in a large empty room, driven by scripts."""

import functools
from typing import NamedTuple

import numpy as np

from mate_envs.base.clock import TICK_HZ, TICK_S
from mate_envs.control.walkers.finding import find_walker
from mate_envs.drivers.experts.robot import Robot
from mate_envs.drivers.experts.style import Style
from mate_envs.robot.actions import STANDARD
from mate_envs.robot.hardware import Hardware
from mate_envs.scene.build import build_scene
from mate_envs.scene.room import Room
from mate_envs.sim.role import Role
from mate_envs.sim.rule import Rule
from mate_envs.sim.simulation import single_simulation
from mate_envs.sim.start import Start, around
from mate_envs.sim.task import Task


class Failed(Exception):
    """The figure cannot be taken: a robot fell, or a script did not end."""


class Walker(NamedTuple):
    """A walker's name or path, and the robot that it is measured on."""

    name: str
    hardware: Hardware


def at(x=0.0, y=0.0, yaw_deg=0.0):
    return Start(around(x, 0), around(y, 0), around(yaw_deg, 0))


ALONE = (at(),)


@functools.cache
def _simulation(walker, stands, props, layout):
    task = Task(
        roles=[Role("walker", "Walk.")] * len(stands),
        props=[Room(30, 30), *props],
        starts={f"robot_{i}": stand for i, stand in enumerate(stands)},
        milestones=[Rule("never", lambda world: world.after(1))],
        failures=[],
        time_limit_s=1,
    )
    file = find_walker(walker.name)
    source = build_scene(
        task.agents, task.props, gains=(file.kp, file.kd), hardware=walker.hardware
    )
    return single_simulation(task, source, walker=file, layout=layout)


class Rig:
    """A scene after a reset. `robots` hold the actions that scripts set; `me` is the first."""

    def __init__(self, walker, seed=0, stands=ALONE, props=(), layout=STANDARD):
        simulation = _simulation(walker, stands, props, layout)
        self.simulation = simulation
        self.layout = simulation.layout
        simulation.reset(seed)
        self.rng = np.random.default_rng(seed)
        holding = zip(simulation.task.agents, simulation.holding_actions(), strict=True)
        self.robots = [
            Robot(name, simulation.task, self.rng, action, layout) for name, action in holding
        ]
        for me in self.robots:
            me.model = simulation.model
        self.me = self.robots[0]
        self._look()

    def _look(self):
        for me in self.robots:
            me.look(self.simulation.world, TICK_S, Style())

    def tick(self):
        self.simulation.step(np.array([me.command() for me in self.robots]))
        self._look()
        if self.simulation.ended:
            raise Failed(self.simulation.failure)

    def play(self, script, limit_s=60):
        for ticks, _ in enumerate(script):
            if ticks > limit_s * TICK_HZ:
                raise Failed("too slow")
            self.tick()

    def ticks(self, seconds):
        """The time before each tick. The loop's body sets the action for it."""
        for tick in range(round(seconds * TICK_HZ)):
            yield tick * TICK_S
            self.tick()

    def wait(self, seconds):
        for _ in self.ticks(seconds):
            pass

    def pull_on_hand(self, force, side="right"):
        """In the world frame, from now on."""
        self.simulation.data.body(f"robot_0/{side}_wrist_yaw_link").xfrc_applied[:3] = force

    def metres_from(self, pose):
        return float(np.hypot(*pose.error_to(self.me.pose)[:2]))
