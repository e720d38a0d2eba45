"""Bottle Relay: one robot carries a bottle to a midway table, and the other takes it on to the goal."""

import numpy as np

from mate_envs.arrays import Array
from mate_envs.scene.props import Bottle, Spot, Table
from mate_envs.scene.room import Room
from mate_envs.task import Role, Rule, Start, Task, around
from mate_envs.tasks.rules import BLUE, GREEN, mishandled, placed
from mate_envs.world import World

ROBOT_SPREAD_M, ROBOT_SPREAD_DEG = 0.3, 20
ALONG_TABLE_M, ACROSS_TABLE_M = 0.15, 0.05


def _out_of_turn(world: World) -> Array:
    """The first leg is robot_0's alone and the second is robot_1's."""
    return np.where(world.milestone < 2, world.carried_by("bottle", "robot_1"), world.carried_by("bottle", "robot_0"))


def bottle_relay() -> Task:
    """One robot carries a bottle to a midway table; the other picks it up there and delivers it."""
    height = 0.78
    turn = ROBOT_SPREAD_DEG
    return Task(
        roles=[
            Role(
                "sender", "Pick up the bottle and stand it on the blue spot on the midway table.", ("head", "head_wide")
            ),
            Role(
                "receiver", "Wait for the bottle on the blue spot, then carry it to the green spot and stand it there."
            ),
        ],
        props=[
            Room(),
            Table("pickup_table", -1.5, 1.5, np.pi / 2, height),
            Table("midway_table", 0, 0, 0, height),
            Table("goal_table", 1.3, 1.5, np.pi / 2, height),
            Spot("midway_spot", BLUE),
            Spot("goal_spot", GREEN),
            Bottle(),
        ],
        starts={
            "robot_0": Start(around(-1.5, ROBOT_SPREAD_M), around(0.1, ROBOT_SPREAD_M), around(90, turn)),
            "robot_1": Start(around(1.3, ROBOT_SPREAD_M), around(0, ROBOT_SPREAD_M), around(180, turn)),
            "bottle": Start(around(-1.5, ALONG_TABLE_M), around(1.48, ACROSS_TABLE_M), z=height),
            "midway_spot": Start(around(0, ACROSS_TABLE_M), around(0, ALONG_TABLE_M), z=height),
            "goal_spot": Start(around(1.3, ALONG_TABLE_M), around(1.48, ACROSS_TABLE_M), z=height),
        },
        milestones=[
            Rule("lifted_by_sender", lambda world: world.lifted_by("bottle", "robot_0", above="pickup_table")),
            placed("placed_midway", "bottle", on="midway_table", at="midway_spot"),
            Rule("lifted_by_receiver", lambda world: world.lifted_by("bottle", "robot_1", above="midway_table")),
            placed("delivered", "bottle", on="goal_table", at="goal_spot", hold_s=0.5),
        ],
        failures=[*mishandled("bottle"), Rule("out_of_turn", _out_of_turn, hold_s=0.2)],
        time_limit_s=70,
    )
