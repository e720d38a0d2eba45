"""A task for the whole body: one robot picks a bottle from the floor and stands it on a table.

python examples/pick_from_floor.py
MATE_TASKS=examples/pick_from_floor.py mate view PickFromFloor
"""

import math

import mate_envs
from mate_envs import authoring as mate

TABLE = mate.Pose(0.9, 1.2, math.pi / 2)
TABLE_HEIGHT_M = 0.78
LITTER = mate.Pose(-0.3, 0, 0)


def pick_from_floor():
    """The task's own `action_mode` becomes the default of its environments."""
    return mate.Task(
        roles=[
            mate.Role(
                "cleaner",
                "Pick the bottle up from the floor and stand it on the green spot.",
                cameras=("head", "head_wide"),
            )
        ],
        props=[
            mate.Room(),
            mate.Table("table", TABLE, TABLE_HEIGHT_M),
            mate.Bottle(),
            mate.Spot("spot", (0.1, 0.7, 0.3)),
        ],
        starts={
            "robot_0": mate.standing_near(LITTER.moved(-1.3)),
            "bottle": mate.Start(x=mate.around(0, 0.2), y=mate.around(0, 0.3), origin=LITTER),
            "spot": mate.on_table(TABLE, TABLE_HEIGHT_M),
        },
        milestones=[
            mate.lifted("lifted", "bottle/grip", by="robot_0", off="room"),
            mate.placed("placed", "bottle", on="table", at="spot", hold_s=0.5),
        ],
        failures=mate.mishandled("bottle", floor_allowed=True),
        time_limit_s=60,
        action_mode="whole_body",
    )


def cleaner(me):
    """The expert: squat for the bottle, and deliver it."""
    yield from mate.pick_up_low(me, "bottle/grip")
    yield from mate.deliver(me, "bottle/grip", "table", "spot")


mate_envs.register_task(
    "pick_from_floor/PickFromFloor-v0", pick_from_floor, expert={"cleaner": cleaner}
)

if __name__ == "__main__":
    env = mate_envs.parallel_env("PickFromFloor")
    env.reset(seed=0)
    expert = mate_envs.expert(env)
    while env.agents:
        infos = env.step(expert.act())[-1]
    print(infos["robot_0"])
