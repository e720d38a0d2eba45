"""Follows a task's milestones, failures and reward from tick to tick, for a batch of simulations."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mate_envs.base.arrays import Array, some
from mate_envs.base.clock import TICK_HZ
from mate_envs.sim.task import Rule, Task
from mate_envs.sim.world import World

DIVERGED, TIME_LIMIT = "simulation_diverged", "time_limit"
REWARD_MODES = ("sparse", "dense")
_FALL_PENALTY = 1.0


def _ticks(rules: Sequence[Rule]) -> list[int]:
    return [max(1, round(rule.hold_s * TICK_HZ)) for rule in rules]


class Progress:
    """Only the next milestone is looked at, so they count in order. A failure outranks a milestone of the same tick.

    The sparse reward is 1 per milestone. The dense one is the change in a potential: 2 per milestone, plus a
    closeness to the next one between 0 and 1. Whatever returns to an earlier state has thus earned nothing.
    """

    def __init__(self, task: Task, count: int, dense: bool = False) -> None:
        falls = [f"{agent}_fell" for agent in task.agents]
        self._milestones, self._failures = (
            list(task.milestones),
            [rule.condition for rule in task.failures],
        )
        self._milestone_ticks = np.array(_ticks(task.milestones))
        self._failure_ticks = np.array([1] * len(falls) + _ticks(task.failures))
        self._reasons = ["", *falls, *(rule.name for rule in task.failures), DIVERGED]
        self.dense, self._falls = dense, len(falls)
        self.milestone, self._held, self._reason = np.zeros((3, count), np.int64)
        self._failing = np.zeros((count, len(self._failure_ticks)), np.int64)
        self._potential = np.zeros(count)
        #: The milestone, then how far its hold and the nearest failure's have run, from 0 to 1.
        self.clocks = np.zeros((count, 3))
        #: The whole state, as live arrays with one row per simulation.
        self.memory = {
            "milestone": self.milestone,
            "milestone_ticks": self._held,
            "failure": self._reason,
            "failure_ticks": self._failing,
            "clocks": self.clocks,
            "potential": self._potential,
        }

    def reset(self, world: World) -> None:
        for values in self.memory.values():
            values[:] = 0
        if self.dense:
            self._potential[:] = self._potential_of(world)

    @property
    def success(self) -> Array:
        return self.milestone == len(self._milestones)

    @property
    def terminated(self) -> Array:
        return self.success | (self._reason > 0)

    @property
    def diverged(self) -> Array:
        return self._reason == len(self._reasons) - 1

    def ended(self, row: int) -> bool:
        """``terminated`` of one simulation, at a tenth of the cost."""
        return bool(self._reason.item(row) or self.milestone.item(row) == len(self._milestones))

    def info(self, row: int, truncated: bool) -> dict[str, Any]:
        milestone, failure = (
            self.milestone.item(row),
            TIME_LIMIT if truncated else self.failure(row),
        )
        return {
            "is_success": milestone == len(self._milestones),
            "milestone": milestone,
            "failure": failure,
        }

    def infos(self, truncated: Array) -> dict[str, Array]:
        """``info`` of every simulation."""
        failures = np.array(self._reasons, object)[self._reason]
        failures[truncated] = TIME_LIMIT
        return {"is_success": self.success, "milestone": self.milestone.copy(), "failure": failures}

    def failure(self, row: int) -> str:
        """The reason why that simulation failed, or ``""``."""
        return self._reasons[self._reason.item(row)]

    def diverge(self, row: int) -> None:
        """Fail a simulation whose physics blew up."""
        self._reason[row] = self._reasons.index(DIVERGED)

    def _stages(self) -> list[tuple[int, Array]]:
        """Each milestone that is next somewhere, with the simulations in which it is."""
        live = ~self.terminated
        return [
            (stage, live & (self.milestone == stage))
            for stage in set(self.milestone[live].tolist())
        ]

    def _potential_of(self, world: World) -> Array:
        potential = 2.0 * self.milestone - _FALL_PENALTY * (
            (self._reason > 0) & (self._reason <= self._falls)
        )
        for stage, here in self._stages():
            if distance := self._milestones[stage].distance:
                potential += here / (1 + np.maximum(distance(world), 0))
        return potential

    def update(self, world: World) -> Array:
        """Judge one tick, and return its reward."""
        falls, failing = world.falls(), [condition(world) for condition in self._failures]
        stages, rules = set(self.milestone.tolist()), self._milestones
        met = {stage: rules[stage].condition(world) for stage in stages if stage < len(rules)}
        # In most ticks no rule is true and no clock runs.
        if some(falls, *failing, *met.values(), self._failing, self._held):
            reached = self._count(
                np.column_stack([falls.reshape(len(falls), 2, -1).any(axis=1), *failing]), met
            )
        else:
            reached = np.zeros(len(falls))
        if not self.dense:
            return reached
        before, self._potential[:] = self._potential.copy(), self._potential_of(world)
        return self._potential - before

    def _count(self, failing: Array, met: dict[int, Array]) -> Array:
        """Run the rules' clocks. Returns 1 where a milestone is reached."""
        self._failing[:] = (self._failing + 1) * failing
        failed = self._failing >= self._failure_ticks
        if failed.any():
            fresh = failed.any(axis=1) & ~self.terminated
            self._reason[fresh] = 1 + failed.argmax(axis=1)[fresh]
        for stage, here in self._stages():
            self._held[here] = ((self._held + 1) * met[stage])[here]
        needed = self._milestone_ticks.take(self.milestone, mode="clip")
        reached = self._held >= needed
        self._held[reached] = 0
        self.milestone += reached
        self.clocks.T[:] = (
            self.milestone,
            self._held / needed,
            (self._failing / self._failure_ticks).max(axis=1),
        )
        return reached.astype(float)
