"""A task from outside the package: one robot takes a can from the bar to a guest's coaster.

python examples/serve_a_drink.py
MATE_TASKS=examples/serve_a_drink.py mate collect ServeADrink --episodes 2 --out drinks
"""

import math
from dataclasses import dataclass

import mujoco

import mate_envs
from mate_envs import authoring as mate

BAR = mate.Pose(-0.7, 1.2, math.pi / 2)
GUEST_TABLE = mate.Pose(0.7, 1.2, math.pi / 2)


@dataclass(frozen=True)
class Coaster:
    """A prop of our own. As a mocap body that touches nothing, it can start anywhere."""

    name: str = "coaster"

    def build(self, body, spec):
        """Fill in the prop's MuJoCo body."""
        body.mocap = True
        disc = mujoco.mjtGeom.mjGEOM_CYLINDER
        body.add_geom(
            type=disc, size=(0.07, 0.001, 0), rgba=(0.9, 0.8, 0.1, 1), contype=0, conaffinity=0
        )


def serve_a_drink(table_height=0.78):
    """Keyword arguments become options of the environment."""
    return mate.Task(
        roles=[
            mate.Role("waiter", "Take the can from the bar and stand it on the yellow coaster.")
        ],
        props=[
            mate.Room(),
            mate.Table("bar", BAR, table_height),
            mate.Table("guest_table", GUEST_TABLE, table_height),
            mate.Can(),
            Coaster(),
        ],
        starts={
            "robot_0": mate.standing_near(BAR.moved(-1.2)),
            "can": mate.on_table(BAR, table_height),
            "coaster": mate.on_table(GUEST_TABLE, table_height),
        },
        milestones=[
            mate.lifted("lifted", "can/grip", by="robot_0", off="bar"),
            mate.placed("served", "can", on="guest_table", at="coaster", hold_s=0.5),
        ],
        failures=[
            *mate.mishandled("can"),
            mate.Rule(
                "bumped_the_guest",
                lambda world: world.touching("robot_0", "guest_table"),
                hold_s=0.5,
            ),
        ],
        time_limit_s=40,
    )


def waiter(me):
    """The expert: fetch the can, and stand it on the coaster."""
    yield from mate.fetch(me, "can/grip", "bar")
    yield from mate.deliver(me, "can/grip", "guest_table", "coaster")


mate_envs.register_task("serve_a_drink/ServeADrink-v0", serve_a_drink, expert={"waiter": waiter})

if __name__ == "__main__":
    env = mate_envs.parallel_env("ServeADrink")
    env.reset(seed=0)
    expert = mate_envs.expert(env)
    while env.agents:
        infos = env.step(expert.act())[-1]
    print(infos["robot_0"])
