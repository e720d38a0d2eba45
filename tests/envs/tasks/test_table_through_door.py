"""Table Through Door: near misses, and the team's planned path. All start from one episode."""

import numpy as np
import pytest

import mate_envs
from mate_envs.authoring import (
    Pose,
    Team,
    carry_load,
    grip,
    leg_clearance,
    lift_load,
    lower_load,
    pause,
    step_back,
    take_handle,
)
from mate_envs.suite.experts.table_through_door import TEAM
from tests.helpers import at_milestone, outcome, perform

pytestmark = pytest.mark.slow

TASK = "TableThroughDoor"
ALL_HOLD, LIFTED, DOOR_OPENED, IN_DOORWAY = range(1, 5)


def carriers(script):
    return dict.fromkeys(TEAM.holds, script)


def to_the_mat(me):
    yield from carry_load(me, TEAM, me.pose_of("mat"))


def past_the_wall_m(env):
    return env.simulation.world.relative("table", "doorway")[0, 0]


def without_the_opener(milestone):
    """The opener stands aside, and the door is shut."""
    env = at_milestone(TASK, milestone)
    env.data.joint("robot_2/floating_base_joint").qpos[:2] = (-1, 2)
    env.data.joint("door/hinge").qpos = 0
    env.simulation.sense()
    return env


def test_a_table_that_was_dragged_towards_the_door_does_not_count_as_lifted():
    def drag_then_lift(me):
        yield from carry_load(me, TEAM, me.pose_of("doorway").moved(-1.8), within=0.15)
        yield from lift_load(me, TEAM)

    env = at_milestone(TASK, ALL_HOLD)
    perform(env, 1.5, robot_0="expert", robot_2="expert")  # the fingers close
    assert perform(env, 12, robot_2="expert", **carriers(drag_then_lift)) == outcome(ALL_HOLD)
    assert leg_clearance(env.simulation.world, "table") > 0.03


def test_a_table_that_is_lifted_and_then_dragged_fails():
    def drag(me):
        yield from lower_load(me, TEAM)
        yield from to_the_mat(me)

    info = perform(at_milestone(TASK, DOOR_OPENED), 5, robot_2="expert", **carriers(drag))
    assert info == outcome(DOOR_OPENED, "table_grounded")


def test_carriers_that_push_at_the_shut_door_fail():
    def force(me):
        yield from carry_load(me, TEAM, lambda: me.pose_of("doorway"))

    env = without_the_opener(LIFTED)
    assert perform(env, 15, **carriers(force)) == outcome(LIFTED, "door_forced")
    assert env.simulation.world.joint("door/hinge") < 0.05


def test_passing_a_door_that_is_jammed_open_without_the_opener_does_not_count():
    def deliver(me):
        yield from to_the_mat(me)
        yield from lower_load(me, TEAM)

    env = without_the_opener(LIFTED)
    env.data.joint("door/hinge").qpos = 1.75
    env.model.joint("door/hinge").frictionloss = 1000
    assert perform(env, 35, **carriers(deliver)) == outcome(LIFTED, "table_grounded")
    assert env.simulation.world.at("table", "mat", 0.2)


def test_a_door_that_is_let_go_too_early_hits_the_team():
    def let_the_door_go(me):
        yield from grip(me, "right", 0, 0.3)
        yield from step_back(me, 0.1)

    env = at_milestone(TASK, IN_DOORWAY)
    info = perform(env, 6, robot_0="expert", robot_1="expert", robot_2=let_the_door_go)
    assert info == outcome(IN_DOORWAY, "door_forced")


def test_a_table_that_is_put_down_short_of_the_mat_fails():
    def stop_short(me):
        yield from carry_load(me, TEAM, me.pose_of("mat").moved(-0.35))
        yield from lower_load(me, TEAM)

    env = at_milestone(TASK, IN_DOORWAY)
    info = perform(env, 20, robot_2="expert", **carriers(stop_short))
    assert info == outcome(IN_DOORWAY, "table_grounded")
    assert env.simulation.world.distance("table", "mat") < 0.5


def test_the_rear_carrier_leaves_its_handle_alone_while_the_door_is_shut():
    env = at_milestone(TASK, 0)
    perform(env, 12, **carriers("expert"))
    world = env.simulation.world
    assert world.held_by("table", "robot_1")
    assert not world.touching("table", "robot_0")


def test_a_team_waits_while_there_is_no_way_and_then_goes_on():
    def open_after_two_seconds(me):
        yield from pause(me, 2)
        waited_at_m.append(past_the_wall_m(env))
        env.data.joint("door/hinge").qpos = 1.75
        env.model.joint("door/hinge").frictionloss = 1000

    env = without_the_opener(DOOR_OPENED)
    waited_at_m = []
    start_m = past_the_wall_m(env)
    perform(env, 6, robot_2=open_after_two_seconds, **carriers(to_the_mat))
    assert waited_at_m == [pytest.approx(start_m, abs=0.1)]
    assert past_the_wall_m(env) > start_m + 0.5


def test_a_team_goes_round_a_robot_although_its_members_begin_at_different_times():
    def carry_after(seconds):
        def script(me):
            yield from pause(me, seconds)
            for _ in carry_load(me, TEAM, goal):
                bumps.append(me.world.touching("robot_2", "table", *TEAM.holds)[0])
                yield

        return script

    env = mate_envs.parallel_env(TASK, layout={"doorway": (4.5, -0.8, 0)})
    env.reset(seed=0)

    def take(me):
        yield from take_handle(me, TEAM.holds[me.name])

    perform(env, 7, **carriers(take))
    perform(env, 3, **carriers(lambda me: lift_load(me, TEAM)))
    x, y, _ = env.simulation.world.position("table")[0]
    env.data.joint("robot_2/floating_base_joint").qpos[:2] = (x + 2, y)
    goal = Pose(x + 4, y, 0)
    bumps = []
    info = perform(env, 24, robot_0=carry_after(0), robot_1=carry_after(0.4))
    assert info == outcome(LIFTED)
    assert not any(bumps)
    assert np.abs(env.simulation.world.position("table")[0, :2] - goal[:2]).max() < 0.15


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (lambda me: carry_load(me, TEAM, "mat"), "takes a Pose"),
        (lambda me: lift_load(me, TEAM, height_m=2), "height_m"),
        (lambda me: lower_load(me, Team("table", {"robot_1": "table"})), "robot_0 is not in the"),
    ],
)
def test_a_wrong_argument_is_named(script, message):
    with pytest.raises(mate_envs.InputError, match=message):
        perform(at_milestone(TASK, 0), 0.1, robot_0=script)
