"""The milestones and failures of a `TeamTable` that several robots carry."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.sim.rule import Rule
from mate_envs.sim.world import LIFTED_M, World
from mate_envs.tasks.rules import NOT_HELD_M

_GOAL_WITHIN_M = 0.2
_GOAL_WITHIN_RAD = np.radians(15)
_LEVEL_RAD = np.radians(3)
_TIPPED_RAD = np.radians(30)
_DROP_M_S = 0.7
#: How many milestones have been reached once the table is lifted.
_LIFTED = 2


def leg_clearance(world: World, table: str) -> Array:
    """Returns the height in metres of the lowest leg of the `TeamTable` `table`, in `world`."""
    foot_xy = world.relative(f"{table}/foot", table)[:, :2]
    rise_per_m = world.rotation(table)[:, 2, :2]  # along the table's x and y
    # The legs are symmetric, so one of them is on the low side of both axes.
    dip_m = np.abs(rise_per_m * foot_xy).sum(axis=1)
    return world.position(table)[:, 2] - dip_m


@dataclass(frozen=True)
class _Carry:
    """The conditions and distances of one table, its team and its goal."""

    table: str
    carriers: Sequence[str]
    goal: str
    least_m: float

    def holding(self, world: World) -> list[Array]:
        """Whether each robot holds the table."""
        return [world.held_by(self.table, agent) for agent in self.carriers]

    def all_hold(self, world: World) -> Array:
        return functools.reduce(np.logical_and, self.holding(world))

    def grounded(self, world: World) -> Array:
        """Contact would not do as the test: a dragged leg hops."""
        return leg_clearance(world, self.table) < 0.005

    def in_the_air(self, world: World) -> Array:
        return self.all_hold(world) & ~self.grounded(world)

    def lifted(self, world: World) -> Array:
        """It counts only far from the goal, so dragging the table most of the way does not."""
        # From here, even the nearest corner of the goal's square is `least_m` away.
        is_far = world.distance(self.table, self.goal) >= self.least_m + _GOAL_WITHIN_M * 2**0.5
        return self.all_hold(world) & (leg_clearance(world, self.table) > LIFTED_M) & is_far

    def at_goal(self, world: World) -> Array:
        is_aligned = world.turn(self.table, self.goal) < _GOAL_WITHIN_RAD
        return world.at(self.table, self.goal, _GOAL_WITHIN_M) & is_aligned

    def carried(self, world: World) -> Array:
        return self.in_the_air(world) & self.at_goal(world)

    def set_down(self, world: World) -> Array:
        is_level = world.tilt(self.table) < _LEVEL_RAD
        return self.at_goal(world) & world.resting_on(self.table, "room") & is_level

    def to_handles(self, world: World) -> Array:
        reach = [
            world.reach(agent, f"{self.table}/handle_{i}_right")
            for i, agent in enumerate(self.carriers)
        ]
        not_held = np.where(np.stack(self.holding(world)), 0.0, NOT_HELD_M)
        return (np.stack(reach) + not_held).mean(axis=0)

    def to_lift(self, world: World) -> Array:
        return 10 * (LIFTED_M - leg_clearance(world, self.table))

    def to_goal(self, world: World) -> Array:
        return world.distance(self.table, self.goal) + world.turn(self.table, self.goal)

    def to_floor(self, world: World) -> Array:
        return 10 * world.position(self.table)[:, 2]


class Rules(NamedTuple):
    """The milestones and the failures that belong to them."""

    milestones: list[Rule]
    failures: list[Rule]


def table_carried(
    table: str, *, by: Sequence[str], to: str, least_m: float, on_the_way: Sequence[Rule] = ()
) -> Rules:
    """Make the rules of a team that lifts a `TeamTable`, carries it to a goal and sets it down.

    The milestones are `all_hold`, `lifted`, those `on_the_way`, `carried` and `set_down`. They
    must be the first of the task. The failures are `<table>_tipped`, `<table>_dropped`,
    `<table>_grounded` and `let_go`. The page of Team Carry defines them all.

    Args:
        table: The table's name.
        by: The robots, in the order of the table's handles.
        to: The frame on the floor where the table must stand, such as a `Spot`'s name.
        least_m: The straight distance that must remain when the table is lifted. A table that was
            dragged nearer to its goal does not count as lifted.
        on_the_way: Milestones that must be reached while the table is in the air.

    Returns:
        A list for a task's `milestones`, and a list for its `failures`.

    Example:
        ```python
        team = ["robot_0", "robot_1"]
        milestones, failures = table_carried("table", by=team, to="mat", least_m=2)
        ```
    """
    if isinstance(by, str) or len(by) < 2:
        raise InputError(f"by must list two robots or more, such as ['robot_0', 'robot_1']: {by!r}")
    carry = _Carry(table, tuple(by), to, least_m)
    stages = range(_LIFTED, _LIFTED + len(on_the_way) + 1)

    def grounded(world: World) -> Array:
        return world.after(*stages) & carry.grounded(world)

    def let_go(world: World) -> Array:
        return world.after(*stages) & ~carry.all_hold(world)

    milestones = [
        Rule("all_hold", carry.all_hold, hold_s=0.1, distance=carry.to_handles),
        Rule("lifted", carry.lifted, hold_s=0.2, distance=carry.to_lift),
        *on_the_way,
        Rule("carried", carry.carried, distance=carry.to_goal),
        Rule("set_down", carry.set_down, hold_s=0.5, distance=carry.to_floor),
    ]
    failures = [
        Rule(f"{table}_tipped", lambda world: world.tilt(table) > _TIPPED_RAD),
        Rule(f"{table}_dropped", lambda world: world.velocity(table)[:, 2] < -_DROP_M_S),
        Rule(f"{table}_grounded", grounded, hold_s=0.2),
        Rule("let_go", let_go, hold_s=0.5),
    ]
    return Rules(milestones, failures)
