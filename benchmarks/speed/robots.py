"""How the cost of a step grows with the number of robots, in CPU time."""

import functools
import time
from collections.abc import Iterator
from tempfile import TemporaryDirectory

import numpy as np

import mate_envs
from benchmarks.speed.timing import Row, Size, expert_actions, in_turns, replayer
from mate_data import Record
from mate_envs import authoring as mate

TASK = "benchmarks/SideBySide-v0"
COUNTS = (2, 4, 6, 8)
TURNS = 30
_APART_M = 1.4
_TABLE_HEIGHT_M = 0.78


def side_by_side(num_robots: int = 2) -> mate.Task:
    """Each robot walks to its own table and lifts its own bottle, so all grows with the team."""
    props: list[mate.Prop] = [mate.Room(width_m=_APART_M * max(COUNTS) + 2)]
    starts = {}
    lifts = []
    failures = []
    for i in range(num_robots):
        table = mate.Pose(1, _APART_M * (i - (num_robots - 1) / 2), 0)
        props += [mate.Table(f"table_{i}", table, _TABLE_HEIGHT_M), mate.Bottle(f"bottle_{i}")]
        starts[f"robot_{i}"] = mate.Start((-2, -2), (0, 0), origin=table)
        starts[f"bottle_{i}"] = mate.Start((0, 0), (0, 0), z=_TABLE_HEIGHT_M, origin=table)
        lifts.append(
            mate.lifted(f"lifted_{i}", f"bottle_{i}/grip", by=f"robot_{i}", off=f"table_{i}")
        )
        failures += mate.mishandled(f"bottle_{i}")

    def all_lifted(world: mate.World) -> mate.Array:
        return np.all([lift.condition(world) for lift in lifts], axis=0)

    return mate.Task(
        roles=[mate.Role("lifter", "Lift your bottle.")] * num_robots,
        props=props,
        starts=starts,
        milestones=[mate.Rule("all_lifted", all_lifted, hold_s=3)],
        failures=failures,
        time_limit_s=30,
    )


def lifter(me: mate.Robot) -> mate.Skill:
    number = me.task.agents.index(me.name)
    yield from mate.fetch(me, f"bottle_{number}/grip", f"table_{number}")


def _row(measure: str, cost: dict[int, float]) -> Row:
    fewest, *others = cost
    ratios = ", ".join(f"{cost[count] / cost[fewest]:.2f}x" for count in others)
    per_robot = ", ".join(f"{1e6 * seconds / count:.0f}" for count, seconds in cost.items())
    larger = ", ".join(map(str, others))
    return Row(f"{measure}, {larger} robots against {fewest}", ratios, f"{per_robot} µs per robot")


def growth(size: Size) -> Iterator[Row]:
    mate_envs.register_task(TASK, side_by_side, expert={"lifter": lifter})
    make = functools.partial(mate_envs.parallel_env, TASK)
    actions = {count: expert_actions(TASK, size.steps, num_robots=count) for count in COUNTS}
    plain = {count: replayer(make(num_robots=count), actions[count], TURNS) for count in COUNTS}
    yield _row("`env.step`", in_turns(plain, TURNS, time.process_time))

    with TemporaryDirectory() as folder:
        envs = {count: Record(make(num_robots=count), folder) for count in COUNTS}
        recorded = {count: replayer(envs[count], actions[count], TURNS) for count in COUNTS}
        cost = in_turns(recorded, TURNS, time.process_time)
        for env in envs.values():
            env.close()
    yield _row("The same with `Record`", cost)
