"""Carry Crate.

Two robots lift a crate of balls from the floor, carry it level, and set it on a table.
"""

import numpy as np

from mate_envs.authoring import (
    BLUE,
    BOTH_HEADS,
    GREEN,
    LIFTED_M,
    NOT_HELD_M,
    Array,
    Ball,
    Crate,
    Layout,
    Role,
    Room,
    Route,
    Rule,
    Start,
    Table,
    Task,
    World,
    around,
    arranged,
    checked_scale,
    enclosing,
    number,
    over_table,
    standing_near,
)

LAYOUT = {"crate": (-1.3, -0.3, 70), "table": (1.2, 0.3, 0)}
#: By robot.
HANDLES = {"robot_0": "crate/handle_0", "robot_1": "crate/handle_1"}
_COLOURS = ((0.9, 0.4, 0.1), BLUE, (0.9, 0.8, 0.15), GREEN)
BALLS = {f"ball_{count}": colour for count, colour in enumerate(_COLOURS)}
#: The height of the crate's ends, which is all that keeps a ball from rolling out.
END_M = 0.03
#: The crate may touch the floor only this near to its place in the layout.
START_AREA_M = 0.4
#: From this far before the table's edge, the way to the table is straight.
RUN_UP_M = 0.65
_CARRIER = Role(
    "carrier",
    "Lift the crate with your partner, keep the balls in it, and set it on the table.",
    BOTH_HEADS,
    wordings=(
        "Take your end of the crate and carry it to the table without losing a ball.",
        "Together, move the crate of balls from the floor onto the table.",
        "Pick the crate up by its handle, keep it level, and put it down on the table.",
    ),
    unseen_wordings=(
        "The crate belongs on the table. Help to get it there with every ball inside.",
        "Raise the crate as a pair and rest it on the tabletop, spilling nothing.",
    ),
)


def _both_hold(world: World) -> Array:
    return np.all([world.held_by("crate", agent) for agent in HANDLES], axis=0)


def _to_handles(world: World) -> Array:
    reach = [world.reach(agent, f"{handle}_right") for agent, handle in HANDLES.items()]
    return np.mean(reach, axis=0) + np.where(_both_hold(world), 0.0, NOT_HELD_M)


def _lifted(world: World) -> Array:
    is_up = (world.position("crate")[:, 2] > LIFTED_M) & ~world.touching("crate", "room")
    return _both_hold(world) & is_up


def _to_lift(world: World) -> Array:
    return 10 * np.maximum(0, LIFTED_M - world.position("crate")[:, 2])


def _to_table(world: World) -> Array:
    return world.distance("crate", "table")


def _ball_lost(world: World) -> Array:
    return world.count_inside(list(BALLS), "crate") < len(BALLS)


def carry_crate(
    table_height: float = 0.7, object_scale: float = 1.0, layout: Layout | None = None
) -> Task:
    """Declare Carry Crate.

    Args:
        table_height: The height of the table in metres, from 0.65 to 0.8. Over a higher one, the
            crate's handles would be out of reach.
        object_scale: A factor on the size of the crate, the balls and the table's top, from 0.8
            to 1.2.
        layout: Places that replace those of `LAYOUT`, each as (x, y, yaw in degrees).

    Returns:
        The task.
    """
    at = arranged(LAYOUT, layout)
    height = number("table_height", table_height, 0.65, 0.8)
    scale = checked_scale(object_scale)
    table = Table("table", at["table"], height, depth_m=1.0 * scale, width_m=1.2 * scale)
    crate = Crate(end_m=END_M * scale).scaled(scale)
    balls = [Ball(name, 0.16 * scale, colour=colour) for name, colour in BALLS.items()]

    def carried(world: World) -> Array:
        return _both_hold(world) & over_table(world, "crate", table)

    def set_down(world: World) -> Array:
        stands = world.resting_on("crate", "table") & over_table(world, "crate", table)
        balls_rest = np.all([world.still(ball) for ball in BALLS], axis=0)
        return stands & balls_rest & ~_ball_lost(world)

    def dragged(world: World) -> Array:
        moved_m = np.linalg.norm(world.position("crate")[:, :2] - at["crate"][:2], axis=1)
        return world.touching("crate", "room") & (moved_m > START_AREA_M)

    stands = {
        agent: at["crate"].moved(*handle).moved(-1.0)
        for agent, handle in zip(HANDLES, crate.handles, strict=True)
    }
    starts = {agent: standing_near(stand) for agent, stand in stands.items()}
    starts["crate"] = Start(around(0, 0.15), around(0, 0.15), around(0, 15), origin=at["crate"])
    for count, ball in enumerate(balls):
        starts[ball.name] = Start(
            x=around(0, 0.4 * scale),
            y=around(0, 0.22 * scale),
            z=crate.floor_m + ball.diameter_m / 2,
            origin="crate",
            apart_m={other.name: ball.diameter_m for other in balls[:count]},
        )
    around_table = {
        "left_end": table.pose.moved(left=1.4),
        "right_end": table.pose.moved(left=-1.4),
        "front": table.pose.moved(-1.4),
    }
    room = Room(7.6, 7, view_from=(-3.5, -2.0, 2.3), view_to=(-0.4, -0.2, 0.35))
    turn = np.copysign(np.pi / 2, table.pose.error_to(at["crate"])[2])
    before_m = table.depth_m / 2 + RUN_UP_M
    way_in = [table.pose.moved(-share * before_m, turn=turn) for share in (1, 0.5, 0)]
    return Task(
        roles=[_CARRIER, _CARRIER],
        props=[enclosing(room, stands | around_table), table, crate, *balls],
        starts=starts,
        milestones=[
            Rule("both_hold", _both_hold, hold_s=0.1, distance=_to_handles),
            Rule("lifted", _lifted, hold_s=0.2, distance=_to_lift),
            Rule("carried", carried, hold_s=0.2, distance=_to_table),
            Rule("set_down", set_down, hold_s=0.5, distance=_to_table),
        ],
        failures=[
            Rule("crate_dropped", lambda world: world.velocity("crate")[:, 2] < -0.7),
            Rule("crate_dropped", lambda world: world.flying("crate"), hold_s=0.1),
            Rule("crate_dragged", dragged),
            Rule("ball_lost", _ball_lost),
        ],
        time_limit_s=70,
        routes=[
            *(Route(agent, [handle]) for agent, handle in HANDLES.items()),
            Route("crate", way_in),
        ],
        action_mode="whole_body",
    )
