"""Team Carry.

Two to four robots lift a long, heavy table, walk it round a turn, and set it down level.
"""

import numpy as np

from mate_envs.authoring import (
    BOTH_HEADS,
    GREEN,
    Lane,
    Layout,
    Pose,
    Role,
    Room,
    Route,
    Start,
    Task,
    TeamTable,
    around,
    arranged,
    checked_scale,
    enclosing,
    number,
    standing_near,
    table_carried,
    whole_number,
)

LAYOUT = {"table": (-1.3, -0.8, 0)}
LANE_M = 2.8
KG_PER_ROBOT = 4.0
CARRY_M = 2.0
_WATCH_FROM_M = 1.2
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


def _way_to_handle(table: TeamTable, i: int) -> list[tuple[str, Pose]]:
    """A robot at a side first steps back, to see the ends of the table being taken."""
    before_m = (_WATCH_FROM_M, 0.0) if table.handles[i].y else (0.0,)
    return [(f"table/handle_{i}", Pose(-distance_m, 0, 0)) for distance_m in before_m]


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
    milestones, failures = table_carried("table", by=list(stands), to="lane/goal", least_m=CARRY_M)
    return Task(
        roles=[_CARRIER] * count,
        props=[enclosing(room, {**stands, "beyond_goal": beyond_goal}), lane, table],
        starts={
            **{agent: standing_near(stand) for agent, stand in stands.items()},
            "table": Start(around(0, 0.1), around(0, 0.1), around(0, 8), origin=start),
            "lane": Start(around(0, 0.1), around(0, 0.1), around(0, 12), origin=start),
        },
        milestones=milestones,
        failures=failures,
        time_limit_s=70,
        routes=[
            *(Route(agent, _way_to_handle(table, i)) for i, agent in enumerate(stands)),
            Route("table", ["lane/goal"]),
        ],
    )
