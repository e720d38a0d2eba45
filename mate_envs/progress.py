"""Follows a task's milestones and failures from tick to tick, for a batch of simulations."""

from functools import partial

import numpy as np

from mate_envs.arrays import Array
from mate_envs.robot import g1
from mate_envs.task import Rule, Task
from mate_envs.world import World

DIVERGED = "simulation_diverged"


def _ticks(rules: list[Rule]) -> Array:
    return np.array([max(1, round(rule.hold_s * g1.TICK_HZ)) for rule in rules])


class Progress:
    """Only the next milestone is looked at, so they count in order. A failure outranks a milestone of the same tick."""

    def __init__(self, task: Task, count: int) -> None:
        falls = [Rule(f"{agent}_fell", partial(World.fallen, agent=agent)) for agent in task.agents]
        self._milestones, self._failures = list(task.milestones), [*falls, *task.failures]
        self._milestone_ticks, self._failure_ticks = _ticks(self._milestones), _ticks(self._failures)
        self._reasons = ["", *(rule.name for rule in self._failures), DIVERGED]
        self.milestone, self._held, self._reason = np.zeros((3, count), np.int64)
        self._failing = np.zeros((count, len(self._failures)), np.int64)
        #: The whole state, as live arrays with one row per simulation.
        self.memory = {
            "milestone": self.milestone,
            "milestone_ticks": self._held,
            "failure": self._reason,
            "failure_ticks": self._failing,
        }

    def reset(self) -> None:
        for values in self.memory.values():
            values[:] = 0

    @property
    def success(self) -> Array:
        return self.milestone == len(self._milestones)

    @property
    def terminated(self) -> Array:
        return self.success | (self._reason > 0)

    @property
    def timers(self) -> Array:
        """How far the next milestone's hold, and the nearest failure's, have run, from 0 to 1."""
        needed = self._milestone_ticks[np.minimum(self.milestone, len(self._milestones) - 1)]
        return np.array([self._held / needed, (self._failing / self._failure_ticks).max(axis=1)]).T

    def failure(self, row: int) -> str:
        """The reason why that simulation failed, or ``""``."""
        return self._reasons[self._reason[row]]

    def diverge(self, row: int) -> None:
        """Fail a simulation whose physics blew up."""
        self._reason[row] = self._reasons.index(DIVERGED)

    def update(self, world: World) -> Array:
        """Judge one tick. Returns the reward: 1 where a milestone was reached."""
        failing = np.array([rule.condition(world) for rule in self._failures]).T
        self._failing[:] = (self._failing + 1) * failing
        failed = self._failing >= self._failure_ticks
        if failed.any():
            fresh = failed.any(axis=1) & ~self.terminated
            self._reason[fresh] = 1 + failed.argmax(axis=1)[fresh]

        live = ~self.terminated
        reached = np.zeros(len(live), bool)
        for stage in set(self.milestone[live].tolist()):
            here = live & (self.milestone == stage)
            self._held[here] = ((self._held + 1) * self._milestones[stage].condition(world))[here]
            reached |= here & (self._held >= self._milestone_ticks[stage])
        self._held[reached] = 0
        self.milestone += reached
        return reached.astype(float)
