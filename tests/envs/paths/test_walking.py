"""Robots that walk round things and each other, in the simulation."""

import math

import numpy as np
import pytest

import mate_envs
from mate_envs.authoring import (
    Cart,
    Doorway,
    Pose,
    Role,
    Room,
    Rule,
    Start,
    Table,
    Task,
    push,
    step_back,
    take_handle,
    walk_to,
)
from mate_envs.motion.planning import navigator, pedestrian, traffic, trolley
from mate_envs.motion.steering import pose_of

pytestmark = pytest.mark.slow

WEST = Pose(-1.6, 0, 0)
EAST = Pose(1.6, 0, math.pi)
RELEASED = (
    "BottleRelay",
    "BottleHandoff",
    "CokeInFridge",
    "BottleIntoCart",
    "PushHospitalBed",
    "TeamCarry",
)


@pytest.fixture
def play(own_registry):
    """Runs scripts until they end. Returns the world, and whether anything was bumped into."""

    def run(props, poses, scripts, seconds):
        running = set(scripts)

        def ending(script):
            def wrapped(me):
                yield from script(me)
                running.remove(me.name)

            return wrapped

        task = Task(
            [Role(agent, "Walk.") for agent in scripts],
            [Room(9, 6), *props],
            {name: Start((0, 0), (0, 0), origin=pose) for name, pose in poses.items()},
            [Rule("never", lambda world: world.after(9))],
            [],
            seconds,
        )
        experts = {agent: ending(script) for agent, script in scripts.items()}
        mate_envs.register_task("tests/Walk-v0", lambda: task, expert=experts)
        env = mate_envs.parallel_env("tests/Walk-v0", control_hz=25)
        env.reset(seed=0)
        expert = mate_envs.expert(env)
        fixed = [prop.name for prop in props if prop.name not in poses]
        has_bumped = False
        while env.agents and running:
            env.step(expert.act())
            world = env.simulation.world
            has_bumped |= any(world.touching(mover, *fixed)[0] for mover in poses)
            has_bumped |= world.touching("robot_0", *task.agents[1:])[0]
        return world, has_bumped

    return run


def going_to(goal, **options):
    return lambda me: walk_to(me, goal, **options)


def is_at(world, frame, goal, within_m=0.08):
    error = goal.error_to(pose_of(world, frame))
    return np.hypot(*error[:2]) < within_m and abs(error[2]) < 0.2


def test_a_robot_walks_round_a_table(play):
    table = Table("table", Pose(0, 0, 0), width_m=1.6)
    world, has_bumped = play([table], {"robot_0": WEST}, {"robot_0": going_to(EAST)}, 20)
    assert is_at(world, "robot_0", EAST)
    assert not has_bumped


@pytest.mark.parametrize(
    ("props", "start", "goal"),
    [
        ([], EAST, WEST),
        ([], Pose(0, -1.6, math.pi / 2), Pose(0, 1.6, math.pi / 2)),
        ([Doorway("doorway", Pose(0, 0, 0), opening_m=1.0)], EAST, WEST),
    ],
    ids=["head on", "crossing", "in a doorway"],
)
def test_two_robots_pass_each_other(play, props, start, goal):
    scripts = {"robot_0": going_to(EAST), "robot_1": going_to(goal)}
    world, has_bumped = play(props, {"robot_0": WEST, "robot_1": start}, scripts, 35)
    assert is_at(world, "robot_0", EAST)
    assert is_at(world, "robot_1", goal)
    assert not has_bumped


def test_a_robot_without_a_way_waits_and_says_so(play, caplog):
    wall = Doorway("doorway", Pose(0, 0, 0), opening_m=0.3)
    world, _ = play([wall], {"robot_0": WEST}, {"robot_0": going_to(EAST)}, 7)
    assert is_at(world, "robot_0", WEST)
    assert caplog.text.count("robot_0 has no free way") == 1


def test_a_robot_walks_into_what_it_ignores(play):
    scripts = {"robot_0": going_to(EAST, ignore=["table"])}
    _, has_bumped = play([Table("table", Pose(0, 0, 0))], {"robot_0": WEST}, scripts, 4)
    assert has_bumped


def test_a_robot_steps_back_only_as_far_as_there_is_room(play):
    table = Table("table", WEST.moved(-0.6))
    world, has_bumped = play([table], {"robot_0": WEST}, {"robot_0": step_back}, 4)
    assert 0.05 < WEST.x - pose_of(world, "robot_0").x < 0.2
    assert not has_bumped


def test_a_cart_is_pushed_round_a_table(play):
    goal = Pose(2.8, 0, 0)

    def driver(me):
        yield from take_handle(me, "cart/handle")
        yield from push(me, "cart", goal)

    poses = {"robot_0": Pose(-3.7, 0, 0), "cart": Pose(-2.5, 0, 0)}
    props = [Table("table", Pose(0, 0.1, 0), width_m=0.6), Cart()]
    world, has_bumped = play(props, poses, {"robot_0": driver}, 60)
    assert is_at(world, "cart", goal, within_m=0.2)
    assert not has_bumped


@pytest.mark.parametrize("task", RELEASED)
def test_the_released_tasks_keep_to_their_straight_ways_by_a_wide_margin(task, monkeypatch):
    """Their episodes must not change. So no plan is made, even if robots need 0.1 m more room."""

    def refuse(*arguments):
        raise AssertionError("A robot has left its straight way.")

    def with_margin(self, start, end, spare_m):
        return self.room_on_line(start, end) > 0.1

    must_give_way = traffic.must_give_way
    monkeypatch.setattr(traffic, "must_give_way", lambda *given: must_give_way(*given) and refuse())
    monkeypatch.setattr(traffic, "_PASSING_M", traffic._PASSING_M + 0.1)
    monkeypatch.setattr(pedestrian.Pedestrian, "can_go_straight", with_margin)
    monkeypatch.setattr(pedestrian, "plan_path", refuse)
    monkeypatch.setattr(navigator.Navigator, "_wait", refuse)
    monkeypatch.setattr(trolley, "_LEAST_GAP_M", 0.1)
    monkeypatch.setattr(trolley, "plan_path", refuse)
    env = mate_envs.parallel_env(task)
    env.reset(seed=3)
    expert = mate_envs.expert(env)
    while env.agents:
        infos = env.step(expert.act())[-1]
    assert infos["robot_0"]["is_success"]
