"""The task of the tutorial docs/tutorials/write_a_task.md: a waiter serves a can to a guest.

python examples/serve_a_guest.py
"""

import math

import mate_envs
from mate_envs import authoring as mate

SHELF = mate.Pose(-1.5, 1.5, math.pi / 2)
COUNTER = mate.Pose(0.0, 0.0, 0.0)
MAT = COUNTER.moved(forward=1.0, turn=math.pi)  # behind the counter, facing it
ENTRANCE = mate.Pose(1.6, 1.5, -math.pi / 2)
BLUE = (0.15, 0.4, 0.9)
GREEN = (0.1, 0.7, 0.3)


def guest_is_on_mat(world):
    """The guest's pelvis is within 20 cm of the mat in x and y, and within 1 m in z."""
    return world.at("robot_1", "mat", within_m=(0.2, 0.2, 1.0))


def guest_distance(world):
    """How far the guest is from the mat, in metres."""
    return world.distance("robot_1", "mat")


def served_too_early(world):
    """The can touches the counter while the guest is not there."""
    return world.touching("can", "counter") & ~guest_is_on_mat(world)


def serve_a_guest(table_height=0.78):
    """Declare the task. Each keyword argument becomes an option of the environment."""
    return mate.Task(
        roles=[
            mate.Role(
                "waiter",
                "Fetch the can. When the guest has come, stand it on the green spot.",
                cameras=("head", "head_wide"),
            ),
            mate.Role("guest", "Walk to the blue mat.", cameras=("head", "head_wide")),
        ],
        props=[
            mate.Room(),
            mate.Table("shelf", SHELF, table_height),
            mate.Table("counter", COUNTER, table_height),
            mate.Can("can"),
            mate.Spot("spot", GREEN),
            mate.Spot("mat", BLUE, length_m=0.5, width_m=0.5),
        ],
        starts={
            "robot_0": mate.standing_near(SHELF.moved(forward=-1.4)),
            "robot_1": mate.standing_near(ENTRANCE),
            "can": mate.on_table(SHELF, table_height),
            "spot": mate.on_table(COUNTER, table_height),
            "mat": mate.Start(x=(-0.1, 0.1), y=(-0.2, 0.2), origin=MAT),
        },
        milestones=[
            mate.Rule("guest_arrived", guest_is_on_mat, hold_s=0.5, distance=guest_distance),
            mate.lifted("can_lifted", "can/grip", by="robot_0", off="shelf"),
            mate.placed("served", "can", on="counter", at="spot", hold_s=0.5),
        ],
        failures=[
            *mate.mishandled("can"),
            mate.Rule("served_too_early", served_too_early, hold_s=0.2),
        ],
        time_limit_s=60,
    )


def guest(me):
    """Wait for a random time, then walk to the mat."""
    yield from mate.pause(me, me.rng.uniform(0.0, 3.0))
    yield from mate.walk_to(me, me.pose_of("mat"))


def waiter(me):
    """Fetch the can, wait for the guest, and serve it."""
    yield from mate.fetch(me, "can/grip", "shelf")
    yield from mate.approach(me, "counter")
    yield from mate.wait_for(me, lambda: guest_is_on_mat(me.world)[0], watching="robot_1")
    yield from mate.place(me, "can/grip", "spot", yaw=COUNTER.yaw)


mate_envs.register_task(
    "my_tasks/ServeAGuest-v0", serve_a_guest, expert={"waiter": waiter, "guest": guest}
)

if __name__ == "__main__":
    env = mate_envs.parallel_env("ServeAGuest")
    env.reset(seed=0)
    expert = mate_envs.expert(env)
    while env.agents:
        observations, rewards, terminated, truncated, infos = env.step(expert.act())
    print(infos["robot_0"])
