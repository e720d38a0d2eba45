import numpy as np
import pytest

import mate_envs
from mate_envs.drivers.experts import handling
from mate_envs.drivers.experts.hauling import push, take_handle
from mate_envs.drivers.experts.skills import head_for, pause, together
from tests.helpers import at_milestone, outcome, perform

pytestmark = pytest.mark.slow


def test_the_cart_weighs_15_kg_and_rolls_forward_but_not_sideways():
    def coasted(direction):
        env = mate_envs.parallel_env("BottleIntoCart")
        env.reset(seed=0)
        start = env.simulation.world.position("cart/axle")
        axes = env.simulation.world.rotation("cart")[0]
        env.data.joint("cart").qvel[:3] = 0.4 * axes[:, direction]
        perform(env, 3)
        assert env.model.body("cart").subtreemass == pytest.approx(15)
        return abs((env.simulation.world.position("cart/axle") - start)[0] @ axes[:, direction])

    assert coasted(0) > 0.3 > 0.05 > coasted(1)


def test_a_cart_that_stops_short_is_not_parked():
    def short(me):
        yield from take_handle(me, "cart/handle")
        yield from push(me, "cart", me.pose_of("parking_spot").moved(-0.3))

    env = mate_envs.parallel_env("BottleIntoCart")
    env.reset(seed=0)
    assert perform(env, 18, robot_0=short, robot_1="expert") == outcome(2)
    assert env.simulation.world.distance("cart", "parking_spot") < 0.45


def test_loading_the_cart_before_it_is_parked_fails():
    def impatient(me):
        yield from handling.fetch(me, "bottle/grip", "pickup_table")
        beside = me.pose_of("cart").moved(0, 0.9, -np.pi / 2)
        yield from head_for(me, beside)
        yield from handling.put(
            me, "bottle", me.position("cart/tray") + me.rotation("cart") @ (0, 0.1, 0), beside.yaw
        )

    env = mate_envs.parallel_env("BottleIntoCart")
    env.reset(seed=0)
    assert perform(env, 25, robot_1=impatient) == outcome(0, "loaded_too_early")


def test_the_loader_may_not_push_the_cart():
    def drive(me):
        yield from take_handle(me, "cart/handle")
        yield from push(me, "cart", me.pose_of("parking_spot"))

    env = mate_envs.parallel_env(
        "BottleIntoCart", layout={"robot_1": (-3.1, -0.4, 0), "robot_0": (-0.9, 1.1, 90)}
    )
    env.reset(seed=0)
    assert perform(env, 12, robot_1=drive) == outcome(0, "out_of_turn")


def test_a_bottle_that_is_still_held_in_the_cart_is_not_loaded(monkeypatch):
    env = at_milestone("BottleIntoCart", 3)
    monkeypatch.setattr(handling, "let_go", lambda me, side: pause(me, 1))
    assert perform(env, 9, robot_1="expert") == outcome(3)
    assert env.simulation.world.touching("bottle", "cart")


def test_a_bottle_that_lies_in_the_cart_is_knocked_over():
    env = at_milestone("BottleIntoCart", 3)
    env.data.joint("bottle").qpos = [
        *env.simulation.world.position("cart/tray")[0] + (0, 0, 0.031),
        0.7071,
        0,
        0.7071,
        0,
    ]
    env.data.joint("bottle").qvel = 0
    assert perform(env, 2) == outcome(3, "bottle_knocked_over")


def test_the_driver_may_park_and_let_go_before_the_loader_has_begun():
    def park_and_leave(me):
        yield from take_handle(me, "cart/handle")
        yield from push(me, "cart", me.pose_of("parking_spot"))
        yield from together(handling.let_go(me, "left"), handling.let_go(me, "right"))

    env = mate_envs.parallel_env("BottleIntoCart")
    env.reset(seed=0)
    perform(env, 19, robot_0=park_and_leave)
    assert env.simulation.world.released("cart")
    assert perform(env, 20, robot_1="expert")["is_success"]
