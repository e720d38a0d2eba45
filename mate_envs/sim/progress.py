"""Follows a task's milestones, failures and reward from tick to tick, in many environments."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_HZ
from mate_envs.base.compiled import compiled
from mate_envs.base.dispatch import dispatched
from mate_envs.sim.facts import has_fallen
from mate_envs.sim.rule import OneOf, Rule
from mate_envs.sim.rule_sets import RuleSets, set_members
from mate_envs.sim.task import Task
from mate_envs.sim.world import World

DIVERGED = "simulation_diverged"
TIME_LIMIT = "time_limit"
REWARD_MODES = ("sparse", "dense")
_POTENTIAL_PER_MILESTONE = 2.0
_FALL_PENALTY = 1.0
NO_FAILURE = 0
_CLOCKS = ("milestone", "milestone_timer", "failure_timer")
#: The ending of the name of a flag that says whether a rule of `any_order` is done.
DONE = ".done"


def clock_names(task: Task) -> list[str]:
    """Returns the names of the entries of `Progress.clocks` for that `task`."""
    return [*_CLOCKS, *(f"{member.name}{DONE}" for member in set_members(task.milestones))]


def possible_failures(task: Task) -> tuple[str, ...]:
    """Returns all that `info["failure"]` can be in that `task`. The first is the empty string."""
    falls = [f"{agent}_fell" for agent in task.agents]
    return ("", TIME_LIMIT, DIVERGED, *falls, *(rule.name for rule in task.failures))


class _Counters(NamedTuple):
    """All that is remembered, with one row per environment. Snapshots use these names."""

    milestone: Array
    #: For how long the next milestone's condition has been true.
    milestone_ticks: Array
    #: An index into `Progress.failure_names`.
    failure: Array
    #: For how long each robot has been down, and each failure's condition has been true.
    failure_ticks: Array
    clocks: Array
    potential: Array


class Progress:
    """Applies a task's rules.

    Only the next milestone is tested, so milestones count in order. A failure outranks a milestone
    of the same tick.

    The sparse reward is 1 per milestone. The dense reward is the change in a potential: 2 per
    milestone, plus a closeness to the next one between 0 and 1. So a robot that returns to an
    earlier state has earned nothing.

    Args:
        task: The task.
        count: The number of environments.
        dense: Whether the reward is the dense one.
        like: An array on the device that it is to run on. By default, it uses NumPy.

    Attributes:
        milestone: How many milestones each environment has reached.
        clocks: Per environment, the milestone, then how far the hold of the next milestone and
            that of the nearest failure have run, from 0 to 1, then whether each rule of an
            `any_order` is done.
        memory: The whole state, as live arrays with one row per environment.
    """

    def __init__(
        self, task: Task, count: int, dense: bool = False, like: Array | None = None
    ) -> None:
        self.dense = dense
        self._milestones = list(task.milestones)
        self._failures = list(task.failures)
        self._robots = len(task.agents)
        falls = [f"{agent}_fell" for agent in task.agents]
        self.failure_names = ("", *falls, *(rule.name for rule in task.failures), DIVERGED)
        self._milestone_holds = np.array(_hold_ticks(task.milestones))
        self._failure_holds = np.array([1] * self._robots + _hold_ticks(task.failures))

        self._counters = _Counters(
            milestone=np.zeros(count, np.int64, like=like),
            milestone_ticks=np.zeros(count, np.int64, like=like),
            failure=np.zeros(count, np.int64, like=like),
            failure_ticks=np.zeros((count, len(self._failure_holds)), np.int64, like=like),
            clocks=np.zeros((count, len(clock_names(task))), like=like),
            potential=np.zeros(count, like=like),
        )
        self.milestone = self._counters.milestone
        self.clocks = self._counters.clocks
        self.memory: dict[str, Array] = self._counters._asdict()
        self._sets = RuleSets(task.milestones, done=self.clocks[:, len(_CLOCKS) :])
        if set_members(task.milestones):
            self.memory["timed_member"] = self._sets.timed
        # What the conditions say in the present tick.
        self._failing = np.zeros((len(self._failure_holds), count), bool, like=like)
        self._met = np.zeros((len(self._milestones), count), bool, like=like)

    def succeeded(self, env: int) -> bool:
        """Whether environment `env` has reached the last milestone."""
        return bool(self.milestone.item(env) == len(self._milestones))

    def failure(self, env: int) -> str:
        """Returns the reason why environment `env` failed, or an empty string."""
        return str(self.failure_names[self._counters.failure.item(env)])

    def ended(self, env: int) -> bool:
        """Whether environment `env` has succeeded or failed."""
        return self._counters.failure.item(env) != NO_FAILURE or self.succeeded(env)

    def reset(self, env: int) -> None:
        """Forget the episode of environment `env`. Then call `begin`."""
        for values in self.memory.values():
            values[env] = 0

    def begin(self, env: int, world: World) -> None:
        """Count the dense reward of environment `env` from `world`, which holds it alone."""
        if self.dense:
            self._counters.potential[env] = self._potentials(world, slice(env, env + 1))[0]

    def diverge(self, envs: int | Array) -> None:
        """Fail `envs`, which is one environment or a mask, because the physics blew up."""
        self._counters.failure[envs] = self.failure_names.index(DIVERGED)

    def update(self, world: World, counted: Array) -> Array:
        """Apply the rules to one tick.

        Args:
            world: All environments after the tick.
            counted: A mask of those in which the tick counts.

        Returns:
            The reward of every environment. It is 0 outside `counted`.
        """
        for number, rule in enumerate(self._failures, start=self._robots):
            self._failing[number] = rule.condition(world)
        in_sets = self._test_milestones(world, counted)
        rewards = np.zeros(len(counted), like=counted)
        count_tick(
            counted,
            world.state,
            world.index.pelvis_heights,
            world.index.pelvis_tilt_cosines,
            world.fallen_height_m,
            self._failing,
            self._failure_holds,
            self._met,
            self._milestone_holds,
            self._counters.milestone,
            self._counters.milestone_ticks,
            self._counters.failure,
            self._counters.failure_ticks,
            self._counters.clocks,
            rewards,
        )
        for waiting in in_sets:
            self._sets.finish(waiting & (rewards == 1))
        if self.dense:
            potentials = self._potentials(world, slice(None))
            np.copyto(rewards, potentials - self._counters.potential, where=counted)
            np.copyto(self._counters.potential, potentials, where=counted)
        return rewards

    def _test_milestones(self, world: World, counted: Array) -> list[Array]:
        """Fill `_met`. Returns a mask of those that wait, for each step of an `any_order`."""
        in_sets = []
        for number in next_milestones(self.milestone, len(self._milestones)):
            rule = self._milestones[number]
            if isinstance(rule, OneOf):
                waiting = counted & (self.milestone == number)
                held_ticks = self._counters.milestone_ticks
                self._met[number] = self._sets.test(rule, world, waiting, held_ticks)
                in_sets.append(waiting)
            else:
                self._met[number] = rule.condition(world)
        return in_sets

    def _distance(self, rule: Rule, world: World, envs: slice) -> Array | float:
        if isinstance(rule, OneOf):
            return self._sets.distance(rule, world, envs)
        return np.inf if rule.distance is None else rule.distance(world)

    def _potentials(self, world: World, envs: slice) -> Array:
        reached = self.milestone[envs]
        failure = self._counters.failure[envs]
        is_running = failure == NO_FAILURE
        has_fallen = ~is_running & (failure <= self._robots)
        potentials = _POTENTIAL_PER_MILESTONE * reached - _FALL_PENALTY * has_fallen
        for number in next_milestones(reached, len(self._milestones)):
            distance = self._distance(self._milestones[number], world, envs)
            closeness = 1 / (1 + np.maximum(distance, 0))
            potentials += np.where(is_running & (reached == number), closeness, 0)
        return potentials


def _hold_ticks(rules: Sequence[Rule]) -> list[int]:
    return [max(1, round(rule.hold_s * TICK_HZ)) for rule in rules]


@dispatched
def next_milestones(reached: Array, total: int) -> Collection[int]:
    """Returns which of `total` milestones may be next, given how many each scene has `reached`."""
    return set(reached.tolist()) - {total}


@dispatched
@compiled
def count_tick(
    counted: Array,
    state: Array,
    heights: Array,
    tilt_cosines: Array,
    fallen_height_m: float,
    failing: Array,
    failure_holds: Array,
    met: Array,
    milestone_holds: Array,
    milestone: Array,
    milestone_ticks: Array,
    failure: Array,
    failure_ticks: Array,
    clocks: Array,
    reached: Array,
) -> None:
    """Advance the counters by one tick, and set `reached` to 1 where a milestone is reached."""
    for env in range(len(counted)):
        if not counted[env]:
            continue
        is_running = failure[env] == NO_FAILURE and milestone[env] < len(milestone_holds)

        for robot in range(len(heights)):
            height_m = state[env, heights[robot]]
            tilt_cosine = state[env, tilt_cosines[robot]]
            failing[robot, env] = has_fallen(height_m, tilt_cosine, fallen_height_m)

        nearest_failure = 0.0
        for rule in range(len(failure_holds)):
            failure_ticks[env, rule] = failure_ticks[env, rule] + 1 if failing[rule, env] else 0
            nearest_failure = max(nearest_failure, failure_ticks[env, rule] / failure_holds[rule])
            if is_running and failure_ticks[env, rule] >= failure_holds[rule]:
                failure[env] = 1 + rule
                is_running = False

        hold = milestone_holds[min(milestone[env], len(milestone_holds) - 1)]
        if is_running:
            milestone_ticks[env] = milestone_ticks[env] + 1 if met[milestone[env], env] else 0
            if milestone_ticks[env] >= hold:
                milestone[env] += 1
                milestone_ticks[env] = 0
                reached[env] = 1.0

        clocks[env, 0] = milestone[env]
        clocks[env, 1] = milestone_ticks[env] / hold
        clocks[env, 2] = nearest_failure
