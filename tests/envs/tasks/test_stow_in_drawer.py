"""Stow in Drawer: the drawer's physics, and near misses."""

from itertools import chain

import numpy as np
import pytest

import mate_envs
from mate_envs.authoring import (
    Cabinet,
    Drawer,
    Pose,
    grip,
    hang_arm,
    head_for,
    open_drawer,
    put,
    step_back,
    together,
    walk_to,
)
from mate_envs.base.errors import InputError
from mate_envs.drivers.experts.style import Style
from mate_envs.scene.bounds import prop_size
from tests.helpers import at_milestone, outcome, perform

pytestmark = pytest.mark.slow

TASK = "StowInDrawer"


def slide_m(env):
    return env.data.joint("drawer/slide").qpos[0]


def move(env, prop, frame, offset):
    """Put a prop upright and at rest, at an offset along the axes of a frame."""
    world = env.simulation.world
    position = world.position(frame)[0] + world.rotation(frame)[0] @ offset
    env.data.joint(prop).qpos = (*position, 1, 0, 0, 0)
    env.data.joint(prop).qvel = 0
    env.simulation.sense()


def jam(env, out_m):
    env.data.joint("drawer/slide").qpos = out_m
    env.data.joint("drawer/slide").qvel = 0
    env.model.joint("drawer/slide").frictionloss = 1000
    env.model.joint("drawer/slide").stiffness = 0
    env.simulation.sense()


def send_away(env, agent):
    env.data.joint(f"{agent}/floating_base_joint").qpos[:2] -= 1.5


def stowed_with_nobody_near(out_m):
    env = at_milestone(TASK, 3)
    for agent in env.agents:
        send_away(env, agent)
    jam(env, out_m)
    move(env, "wanted", "drawer/floor", (0, 0, 0))
    return env


@pytest.mark.parametrize(("pull_n", "out_m"), [(5, 0), (9, 0.26), (13, 0.52)])
def test_the_spring_pulls_with_6_to_12_newtons(pull_n, out_m):
    env = mate_envs.parallel_env(TASK)
    env.reset(seed=0)
    send_away(env, "robot_0")
    env.data.joint("drawer/slide").qpos = out_m
    env.data.joint("drawer/slide").qfrc_applied = pull_n
    perform(env, 1)
    assert slide_m(env) == pytest.approx(out_m, abs=0.003)


def test_a_released_drawer_shuts_in_the_time_that_its_spring_and_damper_give():
    env = mate_envs.parallel_env(TASK)
    env.reset(seed=0)
    send_away(env, "robot_0")
    env.data.joint("drawer/slide").qpos = 0.52
    while slide_m(env) > 0 and env.data.time < 5:
        perform(env, 0.04)
    # The spring's stretch decays from twice the travel to the travel.
    assert env.data.time == pytest.approx(40 / (6 / 0.52) * np.log(2), abs=0.1)


@pytest.mark.parametrize("stays_open", [False, True])
def test_a_robot_alone_gets_its_object_in_only_if_the_drawer_is_jammed(stays_open):
    """It holds the object already, has just let the handle go, and hurries to the side."""

    def to_the_handle(me):
        yield from step_back(me)
        yield from walk_to(me, cabinet.pose.moved(-1.08, -0.12), 0.05)

    def round_the_front(me):
        corner = cabinet.pose.moved(-0.7, -0.65, 0.8)
        point = np.array([*cabinet.pose.moved(-0.23, -0.1)[:2], cabinet.height_m])
        stow = put(me, "wanted", point, cabinet.pose.yaw + np.pi / 2)
        for _ in chain(together(head_for(me, corner), hang_arm(me, "left")), stow):
            me.style = Style(pace=1.5)
            yield

    env = at_milestone(TASK, 1)
    cabinet = env.task.props[2]
    send_away(env, "robot_0")
    env.simulation.sense()
    perform(env, 9, robot_1=to_the_handle)
    env.data.joint("drawer/slide").qpos = 0.52
    if stays_open:
        jam(env, 0.52)
    perform(env, 9, robot_1=round_the_front)
    assert env.simulation.world.inside("wanted", "drawer") == stays_open
    assert (slide_m(env) > 0.01) == stays_open


def test_an_object_in_the_drawer_counts_only_while_the_opener_holds_it():
    env = at_milestone(TASK, 2)
    for agent in env.agents:
        send_away(env, agent)
    jam(env, 0.5)
    move(env, "wanted", "drawer/floor", (0, 0, 0))
    assert perform(env, 1) == outcome(2)
    assert env.simulation.world.resting_on("wanted", "drawer")


def test_the_wrong_object_fails():
    env = at_milestone(TASK, 2)
    move(env, "other_2", "drawer/floor", (-0.1, 0, 0))
    assert perform(env, 1, robot_0="expert") == outcome(2, "wrong_object")


def test_a_second_object_fails_after_the_right_one_is_stowed():
    env = stowed_with_nobody_near(0)
    move(env, "other_1", "drawer/floor", (0, 0.15, 0))
    assert perform(env, 1) == outcome(3, "wrong_object")


def test_an_object_dropped_into_the_drawer_fails():
    env = at_milestone(TASK, 2)
    move(env, "wanted", "drawer/floor", (-0.1, 0, 0.1))
    assert perform(env, 1, robot_0="expert") == outcome(2, "wanted_dropped")


@pytest.mark.parametrize(("out_m", "is_success"), [(0.5, False), (0.02, False), (0.005, True)])
def test_a_drawer_that_is_left_open_is_no_success(out_m, is_success):
    info = perform(stowed_with_nobody_near(out_m), 1)
    assert (info["is_success"], info["failure"]) == (is_success, "")


@pytest.mark.parametrize("prop", ["wanted", "other_1"])
def test_a_shut_drawer_is_no_success_with_an_object_on_the_cabinet(prop):
    env = stowed_with_nobody_near(0)
    move(env, prop, "cabinet", (0.3, 0, env.task.props[2].headroom_m + 0.02))
    assert perform(env, 1) == outcome(3)


def test_the_opener_pulls_again_if_the_handle_slips():
    def butterfingers(me):
        has_slipped = False
        for _ in open_drawer(me, "drawer"):
            if not has_slipped and slide_m(env) > 0.2:
                has_slipped = True
                yield from grip(me, "right", 0, 0.1)
            if has_slipped:
                slides.append(slide_m(env))
            yield

    slides = []
    env = mate_envs.parallel_env(TASK)
    env.reset(seed=0)
    perform(env, 20, robot_0=butterfingers)
    assert min(slides) < 0.01
    assert slide_m(env) > 0.45


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Cabinet("chest", Pose(0, 0, 0), depth_m=0.05), "depth_m of chest"),
        (lambda: Drawer("top", Cabinet("chest", Pose(0, 0, 0)), closing_n=-1), "closing_n of top"),
        (lambda: Drawer("top", Pose(0, 0, 0)), "must be a Cabinet"),
        (lambda: mate_envs.parallel_env(TASK, object="mug.glb"), "must be of built-in kinds"),
    ],
)
def test_wrong_arguments_are_named(make, message):
    with pytest.raises(InputError, match=message):
        make()


@pytest.mark.parametrize(
    ("kinds", "seed"), [(None, 12), (["food_tin", "jam_jar", "coffee_cup"], 11)]
)
def test_the_experts_stow_an_object_that_is_lower_than_a_tenth_of_a_metre(kinds, seed):
    env = mate_envs.parallel_env(TASK, object=kinds, object_scale=0.8)
    env.reset(seed=seed)
    assert prop_size(env.model, "wanted")[2] < 0.1
    assert perform(env, 40, robot_0="expert", robot_1="expert")["is_success"]
