"""Coke in Fridge and Push Hospital Bed: the doors' physics, and near misses."""

import numpy as np
import pytest

import mate_envs
from mate_envs.drivers.experts import handling
from mate_envs.drivers.experts.hauling import push, take_handle
from mate_envs.drivers.experts.skills import grip, pause, step_back
from mate_envs.drivers.experts.style import Style
from tests.helpers import at_milestone, outcome, perform

pytestmark = pytest.mark.slow


def let_the_door_go(me):
    yield from grip(me, "right", 0, 0.3)
    yield from step_back(me, 0.1)


def hurrying(script):
    def hurried(me):
        me.style = Style(pace=1.5)
        for _ in script(me):
            yield
            me.style = Style(pace=1.5)

    return hurried


def jam_open(env):
    env.data.joint("door/hinge").qpos = 1.85
    env.model.joint("door/hinge").frictionloss = 1000


@pytest.mark.parametrize(("pull_n", "opens"), [(15, False), (30, True)])
def test_the_fridges_seal_holds_until_it_is_pulled_hard(pull_n, opens):
    env = mate_envs.parallel_env("CokeInFridge")
    env.reset(seed=0)
    env.data.joint("door/hinge").qfrc_applied = pull_n * 0.84
    perform(env, 1)
    assert (env.data.joint("door/hinge").qpos[0] > 0.1) == opens


def rush_at_a_released_fridge_door(forward_m, left_m):
    def wait(me):
        yield from handling.walk_to(me, me.pose_of("fridge").moved(forward_m, left_m), 0.05)

    def rush(me):
        yield from handling.approach(me, "fridge", 0.6)
        yield from handling.place(me, "can/grip", "shelf_spot", me.pose_of("fridge").yaw)

    env = at_milestone("CokeInFridge", 2)
    perform(env, 4, robot_0="expert", robot_1=wait)
    assert env.data.joint("door/hinge").qpos[0] > 1.6
    return perform(env, 8, robot_0=let_the_door_go, robot_1=hurrying(rush)), env.simulation.world


def test_a_released_fridge_door_shuts_before_the_can_is_in():
    info, world = rush_at_a_released_fridge_door(-1.45, -0.75)  # where the expert waits
    assert info["milestone"] == 2
    assert world.joint("door/hinge") < 0.05
    assert world.relative("can", "fridge")[0, 0] < 0


def test_wedging_oneself_into_the_closing_fridge_door_does_not_count():
    info, world = rush_at_a_released_fridge_door(-1.1, -0.3)
    assert world.at("can", "shelf_spot", 0.15)
    assert info == outcome(2)


def test_a_can_on_the_shelf_counts_only_while_the_opener_holds_the_door():
    env = mate_envs.parallel_env("CokeInFridge")
    env.reset(seed=0)
    env.data.joint("robot_0/floating_base_joint").qpos[0] -= 1.5
    jam_open(env)
    info = perform(env, 26, robot_1="expert")
    world = env.simulation.world
    assert world.resting_on("can", "fridge") & world.at("can", "shelf_spot")
    assert info == outcome(1)


def test_a_can_that_is_still_held_or_beside_the_spot_is_not_shelved():
    def beside(me):
        yield from handling.put(
            me, "can", me.position("shelf_spot") + (-0.1, 0, 0), me.pose_of("fridge").yaw
        )

    env = at_milestone("CokeInFridge", 3)
    assert perform(env, 2, robot_0="expert") == outcome(3)
    assert perform(env, 9, robot_1=beside) == outcome(3)
    assert env.simulation.world.resting_on("can", "fridge")


def push_on(me, beyond_m=1.43):
    yield from push(me, "bed", me.pose_of("doorway").moved(beyond_m))


def test_the_bed_is_heavy_and_ramming_the_shut_door_fails():
    def ram(me):
        yield from take_handle(me, "bed/handle")
        yield from push_on(me)

    env = mate_envs.parallel_env("PushHospitalBed")
    env.reset(seed=0)
    env.data.joint("robot_0/floating_base_joint").qpos[1] = -2
    assert env.model.body("bed").subtreemass == pytest.approx(35)
    assert perform(env, 25, robot_1=ram) == outcome(0, "door_rammed")


def test_a_released_door_swings_into_the_bed_before_it_is_through():
    env = at_milestone("PushHospitalBed", 1)
    perform(env, 2, robot_0="expert")
    assert perform(env, 15, robot_0=let_the_door_go, robot_1=hurrying(push_on)) == outcome(
        1, "door_rammed"
    )
    assert env.simulation.world.relative("bed/front", "doorway")[0, 0] < 0


def test_a_bed_that_stops_with_its_end_in_the_doorway_is_not_through():
    def nearly(me):
        yield from push_on(me, 1.0)
        yield from pause(me, 1)

    env = at_milestone("PushHospitalBed", 2)
    assert perform(env, 11, robot_0="expert", robot_1=nearly) == outcome(2)
    assert env.simulation.world.still("bed") & np.isclose(
        env.simulation.world.relative("bed", "doorway")[:, 0], 1, atol=0.1
    )


def test_a_bed_that_is_backed_only_half_through_is_not_through():
    env = at_milestone("PushHospitalBed", 2)
    env.data.joint("robot_1/floating_base_joint").qpos[0] -= 1.5
    env.data.joint("bed").qpos = (0.8, -0.1, 0, 0, 0, 0, 1)
    env.data.joint("bed").qvel = 0
    assert perform(env, 2, robot_0="expert") == outcome(2)
    assert env.simulation.world.relative("bed/rear_left", "doorway")[0, 0] > 0.2
