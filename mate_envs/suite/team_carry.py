"""Team Carry.

Two to four robots lift a long, heavy table, walk it round a turn, and set it down level.
"""

import numpy as np

from mate_envs import authoring as mate
from mate_envs.suite.roles.team_carry import CARRIER

LAYOUT = {"table": (-1.3, -0.8, 0)}
LANE_M = 2.8
KG_PER_ROBOT = 4.0
CARRY_M = 2.0
_WATCH_FROM_M = 1.2


def _way_to_handle(table: mate.TeamTable, i: int) -> list[tuple[str, mate.Pose]]:
    """A robot at a side first steps back, to see the ends of the table being taken."""
    before_m = (_WATCH_FROM_M, 0.0) if table.handles[i].y else (0.0,)
    return [(f"table/handle_{i}", mate.Pose(-distance_m, 0, 0)) for distance_m in before_m]


def team_carry(
    num_robots: int = 2,
    turn_deg: float = 60,
    object_scale: float = 1.0,
    layout: mate.Layout | None = None,
) -> mate.Task:
    """Declare Team Carry.

    Args:
        num_robots: The size of the team, from 2 to 4. The table weighs 4 kg per robot.
        turn_deg: By how much the lane turns to the left, from -80 to 80.
        object_scale: A factor on the table's size, from 0.8 to 1.2.
        layout: Places that replace those of `LAYOUT`, each as (x, y, yaw in degrees).

    Returns:
        The task.
    """
    count = mate.whole_number("num_robots", num_robots, 2, 4)
    start = mate.arranged(LAYOUT, layout)["table"]
    scale = mate.checked_scale(object_scale)
    table = mate.TeamTable("table", count, KG_PER_ROBOT * count).scaled(scale)
    turn_rad = np.radians(mate.number("turn_deg", turn_deg, -80, 80))
    # A robot that walks backwards cannot see the goal, so tape on the floor leads to it.
    mat_m = (table.length_m + 0.3, table.width_m + 0.5)
    lane = mate.Lane("lane", LANE_M, turn_rad, mat_m, mate.GREEN)
    stands = {
        f"robot_{i}": start.moved(*handle).moved(-1.0) for i, handle in enumerate(table.handles)
    }
    beyond_goal = start.moved(*lane.pose_at(LANE_M)).moved(1.5)
    room = mate.Room(8, 7.6, view_from=(1.2, -3.7, 2.6), view_to=(-0.5, -0.2, 0.3))
    milestones, failures = mate.table_carried(
        "table", by=list(stands), to="lane/goal", least_m=CARRY_M
    )
    return mate.Task(
        roles=[CARRIER] * count,
        props=[mate.enclosing(room, {**stands, "beyond_goal": beyond_goal}), lane, table],
        starts={
            **{agent: mate.standing_near(stand) for agent, stand in stands.items()},
            "table": mate.Start((-0.1, 0.1), (-0.1, 0.1), (-8, 8), origin=start),
            "lane": mate.Start((-0.1, 0.1), (-0.1, 0.1), (-12, 12), origin=start),
        },
        milestones=milestones,
        failures=failures,
        time_limit_s=70,
        routes=[
            *(mate.Route(agent, _way_to_handle(table, i)) for i, agent in enumerate(stands)),
            mate.Route("table", ["lane/goal"]),
        ],
    )
