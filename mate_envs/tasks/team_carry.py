"""Team Carry: two to four robots lift a long, heavy table, walk it round a turn, and set it down level."""

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.options import number, whole_number
from mate_envs.scene.loads import TeamTable
from mate_envs.scene.props import Lane
from mate_envs.scene.room import Room
from mate_envs.sim.task import Role, Rule, Start, Task, around
from mate_envs.sim.world import LIFTED_M, World
from mate_envs.tasks.arguments import Layout, arranged, checked_scale, enclosing
from mate_envs.tasks.rules import BOTH_HEADS, GREEN
from mate_envs.tasks.starts import standing_near

LAYOUT = {"table": (-1.3, -0.8, 0)}
LANE_M = 2.8
KG_PER_ROBOT = 4.0
CARRY_M = 2.0
GOAL_WITHIN_M, GOAL_WITHIN_RAD, LEVEL_RAD = 0.2, np.radians(15), np.radians(3)


def _holding(world: World) -> Array:
    """Whether each robot holds the table, as (robot, batch)."""
    return np.array([world.held_by("table", agent) for agent in world.index.agents])


def _to_handles(world: World) -> Array:
    reach = [
        world.reach(agent, f"table/handle_{i}_right") for i, agent in enumerate(world.index.agents)
    ]
    return np.mean(reach + 0.2 * ~_holding(world), axis=0)


def clearance(world: World) -> Array:
    """The height of the table's lowest leg. Contact would not do: a dragged leg hops."""
    corner = world.relative("table/foot", "table")[:, :2]
    return world.position("table")[:, 2] - np.abs(world.rotation("table")[:, 2, :2] * corner).sum(
        axis=1
    )


def _grounded(world: World) -> Array:
    return clearance(world) < 0.005


def _borne(world: World) -> Array:
    return _holding(world).all(axis=0) & ~_grounded(world)


def _lifted(world: World) -> Array:
    """It counts only at a distance from the goal, so dragging the table most of the way does not."""
    return (
        _borne(world)
        & (clearance(world) > LIFTED_M)
        & (world.distance("table", "lane/goal") >= CARRY_M + GOAL_WITHIN_M * 2**0.5)
    )


def _at_goal(world: World) -> Array:
    return world.at("table", "lane/goal", GOAL_WITHIN_M) & (
        world.turn("table", "lane/goal") < GOAL_WITHIN_RAD
    )


def _set_down(world: World) -> Array:
    return _at_goal(world) & world.resting_on("table", "room") & (world.tilt("table") < LEVEL_RAD)


def _to_goal(world: World) -> Array:
    return world.distance("table", "lane/goal") + world.turn("table", "lane/goal")


def team_carry(
    num_robots: int = 2,
    turn_deg: float = 60,
    object_scale: float = 1.0,
    layout: Layout | None = None,
) -> Task:
    count, start = whole_number("num_robots", num_robots, 2, 4), arranged(LAYOUT, layout)["table"]
    table = TeamTable("table", count, KG_PER_ROBOT * count).scaled(checked_scale(object_scale))
    # A robot that walks backwards cannot see the goal, so tape on the floor leads to it.
    mat_m = (table.length_m + 0.3, table.width_m + 0.5)
    lane = Lane("lane", LANE_M, np.radians(number("turn_deg", turn_deg, -80, 80)), mat_m, GREEN)
    stands = {
        f"robot_{i}": start.moved(*handle).moved(-1.0) for i, handle in enumerate(table.handles)
    }
    beyond = start.moved(*lane.pose_at(LANE_M)).moved(1.5)
    room = Room(8, 7.6, view_from=(1.2, -3.7, 2.6), view_to=(-0.5, -0.2, 0.3))
    instruction = "Take your handle, lift the table with the others, carry it along the green lane and set it on the mat."
    return Task(
        roles=[Role("carrier", instruction, BOTH_HEADS)] * count,
        props=[enclosing(room, {**stands, "beyond": beyond}), lane, table],
        starts={
            **{agent: standing_near(stand) for agent, stand in stands.items()},
            "table": Start(around(0, 0.1), around(0, 0.1), around(0, 8), origin=start),
            "lane": Start(around(0, 0.1), around(0, 0.1), around(0, 12), origin=start),
        },
        milestones=[
            Rule("all_hold", lambda world: _holding(world).all(axis=0), 0.1, _to_handles),
            Rule("lifted", _lifted, 0.2, lambda world: 10 * (LIFTED_M - clearance(world))),
            Rule("carried", lambda world: _borne(world) & _at_goal(world), distance=_to_goal),
            Rule("set_down", _set_down, 0.5, lambda world: 10 * world.position("table")[:, 2]),
        ],
        failures=[
            Rule("table_tipped", lambda world: world.tilt("table") > np.radians(30)),
            Rule("table_dropped", lambda world: world.velocity("table")[:, 2] < -0.7),
            Rule("table_grounded", lambda world: world.after(2) & _grounded(world), 0.2),
            Rule("let_go", lambda world: world.after(2) & ~_holding(world).all(axis=0), 0.5),
        ],
        time_limit_s=70,
    )
