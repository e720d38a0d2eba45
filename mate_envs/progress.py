"""Follows a task's milestones, failures and reward from tick to tick, for a batch of simulations."""

from functools import partial

import numpy as np

from mate_envs.arrays import Array
from mate_envs.robot import g1
from mate_envs.task import Rule, Task
from mate_envs.world import World

DIVERGED = "simulation_diverged"
REWARD_MODES = ("sparse", "dense")
_FALL_PENALTY = 1.0


def _ticks(rules: list[Rule]) -> Array:
    return np.array([max(1, round(rule.hold_s * g1.TICK_HZ)) for rule in rules])


class Progress:
    """Only the next milestone is looked at, so they count in order. A failure outranks a milestone of the same tick.

    The sparse reward is 1 per milestone. The dense one is the change in a potential: 2 per milestone, plus a
    closeness to the next one between 0 and 1. Whatever returns to an earlier state has thus earned nothing.
    """

    def __init__(self, task: Task, count: int, dense: bool = False) -> None:
        falls = [Rule(f"{agent}_fell", partial(World.fallen, agent=agent)) for agent in task.agents]
        self._milestones, self._failures = list(task.milestones), [*falls, *task.failures]
        self._milestone_ticks, self._failure_ticks = _ticks(self._milestones), _ticks(self._failures)
        self._reasons = ["", *(rule.name for rule in self._failures), DIVERGED]
        self._dense, self._falls = dense, len(falls)
        self.milestone, self._held, self._reason = np.zeros((3, count), np.int64)
        self._failing = np.zeros((count, len(self._failures)), np.int64)
        self._potential = np.zeros(count)
        #: The whole state, as live arrays with one row per simulation.
        self.memory = {
            "milestone": self.milestone,
            "milestone_ticks": self._held,
            "failure": self._reason,
            "failure_ticks": self._failing,
            "potential": self._potential,
        }

    def reset(self, world: World) -> None:
        for values in self.memory.values():
            values[:] = 0
        if self._dense:
            self._potential[:] = self._potential_of(world)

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

    def _stages(self) -> list[tuple[int, Array]]:
        """Each milestone that is next somewhere, with the simulations in which it is."""
        live = ~self.terminated
        return [(stage, live & (self.milestone == stage)) for stage in set(self.milestone[live].tolist())]

    def _potential_of(self, world: World) -> Array:
        potential = 2.0 * self.milestone - _FALL_PENALTY * ((self._reason > 0) & (self._reason <= self._falls))
        for stage, here in self._stages():
            if distance := self._milestones[stage].distance:
                potential += here / (1 + np.maximum(distance(world), 0))
        return potential

    def update(self, world: World) -> Array:
        """Judge one tick, and return its reward."""
        failing = np.array([rule.condition(world) for rule in self._failures]).T
        self._failing[:] = (self._failing + 1) * failing
        failed = self._failing >= self._failure_ticks
        if failed.any():
            fresh = failed.any(axis=1) & ~self.terminated
            self._reason[fresh] = 1 + failed.argmax(axis=1)[fresh]

        reached = np.zeros(len(failed), bool)
        for stage, here in self._stages():
            self._held[here] = ((self._held + 1) * self._milestones[stage].condition(world))[here]
            reached |= here & (self._held >= self._milestone_ticks[stage])
        self._held[reached] = 0
        self.milestone += reached
        if not self._dense:
            return reached.astype(float)
        before, self._potential[:] = self._potential.copy(), self._potential_of(world)
        return self._potential - before
