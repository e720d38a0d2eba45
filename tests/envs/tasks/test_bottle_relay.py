"""Bottle Relay's rules against near misses, each acted out in the physics."""

import numpy as np
import pytest

import mate_envs
from mate_envs.drivers.experts import handling
from mate_envs.drivers.experts.grasping import grasp_pose
from mate_envs.drivers.experts.handling import approach, pick_up, place, raised, stance
from mate_envs.drivers.experts.skills import grip, pause, reach, step_back, walk_to
from mate_envs.robot import g1
from mate_envs.suite.experts import bottle_relay as expert
from tests.helpers import at_milestone, expert_states, perform

pytestmark = pytest.mark.slow

NORTH = np.pi / 2


@pytest.fixture
def receiver_holds(env):
    env.set_state(expert_states("BottleRelay")[3])
    return env


def to_the_goal(me):
    yield from reach(me, "right", me.ahead(0.3, -0.13, 0.96, 0.2))
    me.hands.clear()
    yield from step_back(me)
    yield from approach(me, "goal_table")
    yield from walk_to(me, stance(me.position("goal_spot"), NORTH))


def test_a_bottle_that_is_let_fall_onto_the_goal_is_dropped(receiver_holds):
    def drop(me):
        yield from to_the_goal(me)
        yield from reach(
            me,
            "right",
            handling.standing_at(me, "bottle", me.position("goal_spot") + (0, 0, 0.15), "right"),
        )
        yield from grip(me, "right", 0, 0.1)

    assert perform(receiver_holds, 20, robot_1=drop) == {
        "is_success": False,
        "milestone": 3,
        "failure": "bottle_dropped",
    }


def test_a_throw_that_would_land_upright_on_the_goal_fails(receiver_holds):
    bottle = receiver_holds.data.joint("bottle")
    goal = receiver_holds.data.body("goal_spot").xpos
    bottle.qpos = [goal[0], goal[1] - 0.03, goal[2] + 0.01, 1, 0, 0, 0]
    bottle.qvel = [0, 0.1, 0.9, 0, 0, 0]
    assert perform(receiver_holds, 2)["failure"] == "bottle_dropped"


def test_a_bottle_that_stands_on_the_goal_but_is_still_held_is_no_success(
    receiver_holds, monkeypatch
):
    def keep_hold(me):
        yield from to_the_goal(me)
        yield from handling.set_down(me, "bottle", me.position("goal_spot"))

    monkeypatch.setattr(handling, "let_go", lambda me, side: pause(me, 1))
    info = perform(receiver_holds, 16, robot_1=keep_hold)
    world = receiver_holds.simulation.world
    assert (
        world.at("bottle", "goal_spot")
        & world.touching("bottle", "goal_table")
        & world.held_by("bottle", "robot_1")
    )
    assert info == {"is_success": False, "milestone": 3, "failure": ""}


def test_a_bottle_beside_the_goal_is_no_success(receiver_holds):
    def miss(me):
        yield from to_the_goal(me)
        yield from handling.set_down(me, "bottle", me.position("goal_spot") + (0.09, 0, 0))

    info = perform(receiver_holds, 18, robot_1=miss)
    assert receiver_holds.simulation.world.resting_on("bottle", "goal_table")
    assert info == {"is_success": False, "milestone": 3, "failure": ""}


def test_a_bottle_that_is_knocked_over_fails(env):
    def swipe(me):
        yield from pause(me, 0.5)
        yield from grip(me, "right", 0)
        yield from reach(me, "right", handling.backed_off(me.aim("right"), "right"))
        top = raised(grasp_pose(me, me.position("bottle/grip"), "right"), 0.1)
        yield from reach(me, "right", handling.backed_off(top, "right"))
        yield from reach(
            me, "right", top._replace(position=top.position + top.rotation @ (0, 0.15, 0)), 0.4
        )

    env.set_state(expert_states("BottleRelay")[2])
    assert perform(env, 8, robot_0=swipe)["failure"] == "bottle_knocked_over"


def test_one_robot_cannot_carry_it_all_the_way(env):
    def alone(me):
        yield from approach(me, "pickup_table")
        yield from pick_up(me, "bottle/grip", NORTH)
        yield from step_back(me)
        yield from approach(me, "goal_table")
        yield from place(me, "bottle/grip", "goal_spot", NORTH)

    info = perform(env, 26, robot_0=alone)
    assert env.simulation.world.at("bottle", "goal_spot") & env.simulation.world.resting_on(
        "bottle", "goal_table"
    )
    assert info == {"is_success": False, "milestone": 1, "failure": ""}


def test_the_sender_may_not_take_the_second_leg(env):
    def again(me):
        yield from handling.let_go(me, "right")
        yield from pick_up(me, "bottle/grip", 0)

    env.set_state(expert_states("BottleRelay")[2])
    assert perform(env, 12, robot_0=again)["failure"] == "out_of_turn"


def test_a_missed_grasp_is_tried_again(env):
    def misses_once(me):
        for _ in expert.sender(me):
            if me.layout.grip(me.action, "right") > 0 and not moved:
                moved.append(env.data.time)
                env.data.joint("bottle").qpos[0] -= 0.12
            yield

    moved = []
    assert perform(env, 16, robot_0=misses_once)["milestone"] == 1
    assert moved


def test_the_receiver_waits_for_a_late_sender_and_can_see_its_cue():
    def late(me):
        yield from pause(me, 6)
        yield from expert.sender(me)

    def watched(me):
        for _ in expert.receiver(me):
            if me.action[:3].any() and me.world.milestone[0] == 2 and not seen:
                seen.append(env.renderer().pixels_of("robot_1/head", (168, 224), "bottle"))
            yield

    env = mate_envs.parallel_env("BottleRelay")
    seen = []
    env.reset(seed=3)
    assert perform(env, 60, robot_0=late, robot_1=watched)["is_success"]
    assert seen[0] > 200


@pytest.mark.parametrize("table_height", [0.7, 0.78, 0.86])
def test_the_waiting_receiver_sees_the_place_where_the_sender_holds_the_bottle(table_height):
    """Otherwise a policy could not tell when the bottle is free."""
    world = at_milestone("BottleRelay", 2, table_height=table_height).simulation.world
    grip_point = world.relative("bottle/grip", "robot_1/torso")[0]
    assert g1.CAMERAS["head"].covers(grip_point)
