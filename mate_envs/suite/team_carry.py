"""Team Carry.

Two to four robots lift a long, heavy table, walk it round a turn, and set it down level.
"""

import numpy as np

from mate_envs.authoring import (
    BOTH_HEADS,
    GREEN,
    LIFTED_M,
    NOT_HELD_M,
    Array,
    Lane,
    Layout,
    Role,
    Room,
    Rule,
    Start,
    Task,
    TeamTable,
    World,
    around,
    arranged,
    checked_scale,
    enclosing,
    number,
    standing_near,
    whole_number,
)

LAYOUT = {"table": (-1.3, -0.8, 0)}
LANE_M = 2.8
KG_PER_ROBOT = 4.0
CARRY_M = 2.0
GOAL_WITHIN_M = 0.2
GOAL_WITHIN_RAD = np.radians(15)
LEVEL_RAD = np.radians(3)
#: From here, even the nearest corner of the goal's square is `CARRY_M` away.
_LIFT_FROM_M = CARRY_M + GOAL_WITHIN_M * 2**0.5
_CARRIER = Role(
    "carrier",
    "Take your handle, lift the table with the others, "
    "carry it along the green lane and set it on the mat.",
    BOTH_HEADS,
    wordings=(
        "Lift the table together, follow the green lane and put it down on the mat.",
        "Hold your handle and help carry the table to the mat at the end of the green lane.",
        "The table goes on the mat. Pick it up as a team, and walk it along the green lane.",
    ),
    unseen_wordings=(
        "Please help move the table down the green lane, off the floor, and lower it on the mat.",
        "I need this table on the mat. Raise it with your teammates and keep to the green lane.",
    ),
)


def _holding(world: World) -> Array:
    """Whether each robot holds the table, as (robot, batch)."""
    return np.array([world.held_by("table", agent) for agent in world.index.agents])


def _all_hold(world: World) -> Array:
    return _holding(world).all(axis=0)


def _to_handles(world: World) -> Array:
    reach = [
        world.reach(agent, f"table/handle_{i}_right") for i, agent in enumerate(world.index.agents)
    ]
    return np.mean(reach + np.where(_holding(world), 0.0, NOT_HELD_M), axis=0)


def clearance(world: World) -> Array:
    """Returns the height in metres of the table's lowest leg, in each simulation of `world`."""
    foot_xy = world.relative("table/foot", "table")[:, :2]
    rise_per_m = world.rotation("table")[:, 2, :2]  # along the table's x and y
    # The legs are symmetric, so one of them is on the low side of both axes.
    dip_m = np.abs(rise_per_m * foot_xy).sum(axis=1)
    return world.position("table")[:, 2] - dip_m


def _grounded(world: World) -> Array:
    """Contact would not do as the test: a dragged leg hops."""
    return clearance(world) < 0.005


def _carried(world: World) -> Array:
    return _all_hold(world) & ~_grounded(world)


def _lifted(world: World) -> Array:
    """It counts only far from the goal, so dragging the table most of the way does not."""
    is_far = world.distance("table", "lane/goal") >= _LIFT_FROM_M
    return _carried(world) & (clearance(world) > LIFTED_M) & is_far


def _to_lift(world: World) -> Array:
    return 10 * (LIFTED_M - clearance(world))


def _to_floor(world: World) -> Array:
    return 10 * world.position("table")[:, 2]


def _at_goal(world: World) -> Array:
    is_aligned = world.turn("table", "lane/goal") < GOAL_WITHIN_RAD
    return world.at("table", "lane/goal", GOAL_WITHIN_M) & is_aligned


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
    """Declare Team Carry.

    Args:
        num_robots: The size of the team, from 2 to 4. The table weighs 4 kg per robot.
        turn_deg: By how much the lane turns to the left, from -80 to 80.
        object_scale: A factor on the table's size, from 0.8 to 1.2.
        layout: Places that replace those of `LAYOUT`, each as (x, y, yaw in degrees).

    Returns:
        The task.
    """
    count = whole_number("num_robots", num_robots, 2, 4)
    start = arranged(LAYOUT, layout)["table"]
    table = TeamTable("table", count, KG_PER_ROBOT * count).scaled(checked_scale(object_scale))
    turn_rad = np.radians(number("turn_deg", turn_deg, -80, 80))
    # A robot that walks backwards cannot see the goal, so tape on the floor leads to it.
    mat_m = (table.length_m + 0.3, table.width_m + 0.5)
    lane = Lane("lane", LANE_M, turn_rad, mat_m, GREEN)
    stands = {
        f"robot_{i}": start.moved(*handle).moved(-1.0) for i, handle in enumerate(table.handles)
    }
    beyond_goal = start.moved(*lane.pose_at(LANE_M)).moved(1.5)
    room = Room(8, 7.6, view_from=(1.2, -3.7, 2.6), view_to=(-0.5, -0.2, 0.3))
    return Task(
        roles=[_CARRIER] * count,
        props=[enclosing(room, {**stands, "beyond_goal": beyond_goal}), lane, table],
        starts={
            **{agent: standing_near(stand) for agent, stand in stands.items()},
            "table": Start(around(0, 0.1), around(0, 0.1), around(0, 8), origin=start),
            "lane": Start(around(0, 0.1), around(0, 0.1), around(0, 12), origin=start),
        },
        milestones=[
            Rule("all_hold", _all_hold, hold_s=0.1, distance=_to_handles),
            Rule("lifted", _lifted, hold_s=0.2, distance=_to_lift),
            Rule("carried", lambda world: _carried(world) & _at_goal(world), distance=_to_goal),
            Rule("set_down", _set_down, hold_s=0.5, distance=_to_floor),
        ],
        failures=[
            Rule("table_tipped", lambda world: world.tilt("table") > np.radians(30)),
            Rule("table_dropped", lambda world: world.velocity("table")[:, 2] < -0.7),
            Rule("table_grounded", lambda world: world.after(2) & _grounded(world), hold_s=0.2),
            Rule("let_go", lambda world: world.after(2) & ~_all_hold(world), hold_s=0.5),
        ],
        time_limit_s=70,
    )
