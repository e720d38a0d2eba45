"""Carry Crate.

Two robots lift a crate of balls from the floor, carry it level, and set it on a table.
"""

import numpy as np

from mate_envs import authoring as mate
from mate_envs.suite.roles.carry_crate import CARRIER

LAYOUT = {"crate": (-1.3, -0.3, 70), "table": (1.2, 0.3, 0)}
#: By robot.
HANDLES = {"robot_0": "crate/handle_0", "robot_1": "crate/handle_1"}
_COLOURS = ((0.9, 0.4, 0.1), mate.BLUE, (0.9, 0.8, 0.15), mate.GREEN)
BALLS = {f"ball_{count}": colour for count, colour in enumerate(_COLOURS)}
#: The height of the crate's ends, which is all that keeps a ball from rolling out.
END_M = 0.03
#: The crate may touch the floor only this near to its place in the layout.
START_AREA_M = 0.4
#: From this far before the table's edge, the way to the table is straight.
RUN_UP_M = 0.65


def _both_hold(world: mate.World) -> mate.Array:
    return np.stack([world.held_by("crate", agent) for agent in HANDLES]).all(axis=0)


def _to_handles(world: mate.World) -> mate.Array:
    reach = [world.reach(agent, f"{handle}_right") for agent, handle in HANDLES.items()]
    return np.stack(reach).mean(axis=0) + np.where(_both_hold(world), 0.0, mate.NOT_HELD_M)


def _lifted(world: mate.World) -> mate.Array:
    is_up = (world.position("crate")[:, 2] > mate.LIFTED_M) & ~world.touching("crate", "room")
    return _both_hold(world) & is_up


def _to_lift(world: mate.World) -> mate.Array:
    return 10 * np.maximum(0, mate.LIFTED_M - world.position("crate")[:, 2])


def _to_table(world: mate.World) -> mate.Array:
    return world.distance("crate", "table")


def _ball_lost(world: mate.World) -> mate.Array:
    return world.count_inside(list(BALLS), "crate") < len(BALLS)


def carry_crate(
    table_height: float = 0.7, object_scale: float = 1.0, layout: mate.Layout | None = None
) -> mate.Task:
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
    at = mate.arranged(LAYOUT, layout)
    height = mate.number("table_height", table_height, 0.65, 0.8)
    scale = mate.checked_scale(object_scale)
    table = mate.Table("table", at["table"], height, depth_m=1.0 * scale, width_m=1.2 * scale)
    crate = mate.Crate(end_m=END_M * scale).scaled(scale)
    balls = [mate.Ball(name, 0.16 * scale, colour=colour) for name, colour in BALLS.items()]

    def carried(world: mate.World) -> mate.Array:
        return _both_hold(world) & mate.over_table(world, "crate", table)

    def set_down(world: mate.World) -> mate.Array:
        stands = world.resting_on("crate", "table") & mate.over_table(world, "crate", table)
        balls_rest = np.stack([world.still(ball) for ball in BALLS]).all(axis=0)
        return stands & balls_rest & ~_ball_lost(world)

    def dragged(world: mate.World) -> mate.Array:
        moved_m = np.linalg.norm(world.position("crate")[:, :2] - at["crate"][:2], axis=1)
        return world.touching("crate", "room") & (moved_m > START_AREA_M)

    stands = {
        agent: at["crate"].moved(*handle).moved(-1.0)
        for agent, handle in zip(HANDLES, crate.handles, strict=True)
    }
    starts = {agent: mate.standing_near(stand) for agent, stand in stands.items()}
    starts["crate"] = mate.Start((-0.15, 0.15), (-0.15, 0.15), (-15, 15), origin=at["crate"])
    for count, ball in enumerate(balls):
        starts[ball.name] = mate.Start(
            x=mate.around(0, 0.4 * scale),
            y=mate.around(0, 0.22 * scale),
            z=crate.floor_m + ball.diameter_m / 2,
            origin="crate",
            apart_m={other.name: ball.diameter_m for other in balls[:count]},
        )
    around_table = {
        "left_end": table.pose.moved(left=1.4),
        "right_end": table.pose.moved(left=-1.4),
        "front": table.pose.moved(-1.4),
    }
    room = mate.Room(7.6, 7, view_from=(-3.5, -2.0, 2.3), view_to=(-0.4, -0.2, 0.35))
    turn = np.copysign(np.pi / 2, table.pose.error_to(at["crate"])[2])
    before_m = table.depth_m / 2 + RUN_UP_M
    way_in = [table.pose.moved(-share * before_m, turn=turn) for share in (1, 0.5, 0)]
    return mate.Task(
        roles=[CARRIER, CARRIER],
        props=[mate.enclosing(room, stands | around_table), table, crate, *balls],
        starts=starts,
        milestones=[
            mate.Rule("both_hold", _both_hold, hold_s=0.1, distance=_to_handles),
            mate.Rule("lifted", _lifted, hold_s=0.2, distance=_to_lift),
            mate.Rule("carried", carried, hold_s=0.2, distance=_to_table),
            mate.Rule("set_down", set_down, hold_s=0.5, distance=_to_table),
        ],
        failures=[
            mate.Rule("crate_dropped", lambda world: world.velocity("crate")[:, 2] < -0.7),
            mate.Rule("crate_dropped", lambda world: world.flying("crate"), hold_s=0.1),
            mate.Rule("crate_dragged", dragged),
            mate.Rule("ball_lost", _ball_lost),
        ],
        time_limit_s=70,
        routes=[
            *(mate.Route(agent, [handle]) for agent, handle in HANDLES.items()),
            mate.Route("crate", way_in),
        ],
        action_mode="whole_body",
    )
