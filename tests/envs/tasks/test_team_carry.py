import minari
import numpy as np
import pytest

import mate_envs
from mate_data import EpisodeStore
from mate_data.exports.to_minari import export_minari
from mate_data.exports.view import View
from mate_data.playback.replay import frames
from mate_data.recording.collect import Setting, collect
from mate_data.store.selection import Selection
from mate_envs.drivers.experts.carrying import carry_load, lift_load, lower_load
from mate_envs.drivers.experts.handling import raised
from mate_envs.drivers.experts.hauling import take_handle
from mate_envs.drivers.experts.skills import grip, pause, reach, together
from mate_envs.robot import g1
from mate_envs.suite.experts.team_carry import team_of
from mate_envs.tasks.team_rules import leg_clearance
from tests.helpers import at_milestone, outcome, perform

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("count", "carrier"), [(2, 0), (3, 0), (3, 1), (4, 2)])
def test_one_robot_cannot_get_the_table_off_the_floor(count, carrier):
    def heave(me):
        yield from take_handle(me, f"table/handle_{carrier}")
        held.append(True)
        for _ in together(
            *(reach(me, side, raised(me.aim(side), 0.35), 3) for side in g1.SIDES), pause(me, 4)
        ):
            heights.append(
                (leg_clearance(me.world, "table")[0], me.position(f"table/handle_{carrier}")[2])
            )
            yield

    env = mate_envs.parallel_env("TeamCarry", num_robots=count)
    held = []
    heights = []
    env.reset(seed=0)
    assert env.model.body("table").subtreemass == pytest.approx(4 * count)
    perform(env, 11, **{f"robot_{carrier}": heave})
    assert held
    assert len(heights) > 50
    lowest_leg, own_handle = np.max(heights, axis=0)
    assert own_handle > 0.95
    assert lowest_leg < 0.01
    assert sum(leg > 0.005 for leg, _ in heights) < 5  # its far legs skid and hop as it tips over


def test_the_table_comes_down_when_one_robot_lets_go():
    env = at_milestone("TeamCarry", 2)
    info = perform(
        env,
        3,
        robot_0="expert",
        robot_1=lambda me: together(*(grip(me, side, 0, 0.1) for side in g1.SIDES)),
    )
    assert (
        info["milestone"],
        info["failure"] in ("table_dropped", "table_grounded", "let_go"),
    ) == (2, True)


def test_setting_it_down_on_the_way_fails():
    lower = dict.fromkeys(("robot_0", "robot_1"), lambda me: lower_load(me, team_of(me)))
    assert perform(at_milestone("TeamCarry", 2), 4, **lower) == outcome(2, "table_grounded")


def test_lifting_it_only_near_the_goal_does_not_count():
    env = at_milestone("TeamCarry", 1)
    env.data.mocap_pos[0] += (
        env.simulation.world.position("table")[0]
        - env.simulation.world.position("lane/goal")[0]
        + (1, 0, 0)
    )
    env.simulation.sense()
    lift = dict.fromkeys(("robot_0", "robot_1"), lambda me: lift_load(me, team_of(me)))
    assert perform(env, 3, **lift) == outcome(1)
    assert not env.simulation.world.supported("table")


def test_a_table_that_stands_on_the_mat_but_is_still_held_is_not_set_down():
    def keep_hold(me):
        yield from carry_load(me, team_of(me), me.pose_of("lane/goal"))
        yield from lower_load(me, team_of(me))

    env = at_milestone("TeamCarry", 3)
    assert perform(env, 7, robot_0=keep_hold, robot_1=keep_hold) == outcome(3)
    assert env.simulation.world.supported("table")


def test_the_table_travels_two_metres_and_turns():
    start = at_milestone("TeamCarry", 2).simulation.world
    end = at_milestone("TeamCarry", 3).simulation.world
    assert np.linalg.norm(end.position("table") - start.position("table")) > 2
    assert abs(end.yaw("table") - start.yaw("table")) > np.radians(30)


def test_three_robots_are_stored_drawn_and_exported():
    store = EpisodeStore("store")
    list(collect(Setting("TeamCarry", {"num_robots": 3, "max_cycles": 10}), store, 1))
    export_minari(store, "carry-v0", View("all", "state"), Selection())
    dataset = minari.load_dataset("carry-v0")
    assert (
        list(dataset[0].actions)
        == list(dataset.recover_environment().action_space)
        == ["robot_0", "robot_1", "robot_2"]
    )
    assert next(frames(next(iter(store)), [0], 64)).shape == (48, 128, 3)


def test_the_team_goes_round_obstacles_and_touches_none():
    env = mate_envs.parallel_env("TeamCarry", obstacles=3, num_robots=4)
    env.reset(seed=5)
    expert = mate_envs.expert(env)
    obstacles = [f"obstacle_{number}" for number in range(3)]
    while env.agents:
        env.advance(expert.act())
        world = env.simulation.world
        assert not any(world.touching(each, *obstacles) for each in ("table", *env.agents))
    assert env.info()["is_success"]
