import mujoco
import numpy as np
import pytest

import mate_envs
from mate_data import EpisodeStore, Record, verify
from mate_envs.authoring import fetch, grip, take_over
from mate_envs.robot import g1
from tests.helpers import at_milestone, outcome, perform

pytestmark = pytest.mark.slow

#: Two lifts, four handovers, two bottles under way at once, and two filled spots.
STEPS = 9
UPRIGHT = (1, 0, 0, 0)


def done(env):
    """The names of the steps that have counted."""
    names = env.observation_names("robot_0")["environment_state"]
    values = env.observer.vectors()["environment_state"][0, 0]
    flags = zip(names, values, strict=True)
    return {name.removesuffix(".done") for name, is_set in flags if ".done" in name and is_set}


def stand(env, bottle, frame, offset=(0, 0, 0)):
    env.simulation.place(bottle, env.simulation.world.position(frame)[0] + offset, UPRIGHT)
    env.simulation.sense()


@pytest.mark.parametrize(
    ("velocity", "axis", "edge_m"), [((-0.4, 0, 0), 0, 0.55), ((0, 0.3, 0), 1, 0.75)]
)
def test_a_robot_fails_where_it_leaves_its_zone(velocity, axis, edge_m):
    def wander(me):
        while True:
            me.action[me.layout.velocity] = velocity
            yield

    env = at_milestone("PassAlong", 0)
    assert perform(env, 8, robot_1=wander) == outcome(0, "robot_1_left_zone")
    from_middle_m = env.simulation.world.relative("robot_1", "zone_1")[0, axis]
    assert abs(from_middle_m) == pytest.approx(edge_m, abs=0.02)


def test_a_passer_that_opens_its_hand_drops_the_bottle():
    def open_hand(me):
        yield from grip(me, "right", 0, 0.1)

    env = at_milestone("PassAlong", 2)
    assert env.simulation.world.held_by("bottle_0", "robot_1")
    assert perform(env, 3, robot_1=open_hand) == outcome(2, "bottle_0_dropped")


def test_a_thrown_bottle_fails_in_the_air_before_anyone_can_catch_it():
    env = at_milestone("PassAlong", 1)
    stand(env, "bottle_0", "zone_0", (0.4, 0, 1))
    env.data.joint("bottle_0").qvel[:3] = (1.5, 0, 1.5)
    assert perform(env, 1) == outcome(1, "bottle_0_dropped")
    assert env.simulation.world.velocity("bottle_0")[0, 2] > 0


@pytest.mark.parametrize(
    ("frame", "offset"), [("pickup_table", (0, 0, 0)), ("goal_spot_0", (0, 0.1, 0))]
)
def test_both_bottles_must_stand_on_their_spots_at_the_end(frame, offset):
    assert perform(at_milestone("PassAlong", STEPS), 1)["is_success"]
    env = at_milestone("PassAlong", STEPS)
    stand(env, "bottle_0", frame, offset)
    assert perform(env, 2) == outcome(STEPS)


def test_bottles_that_have_not_gone_through_every_hand_are_no_success():
    env = at_milestone("PassAlong", 0)
    stand(env, "bottle_0", "goal_spot_1")
    stand(env, "bottle_1", "goal_spot_0")
    assert perform(env, 3) == outcome(2)
    assert done(env) == {"goal_spot_0_filled", "goal_spot_1_filled"}


def test_the_second_bottle_must_set_out_while_the_first_is_under_way():
    assert "two_under_way" in done(at_milestone("PassAlong", STEPS))
    env = at_milestone("PassAlong", 2)
    stand(env, "bottle_0", "goal_spot_0")

    def lift_the_second(me):
        yield from fetch(me, "bottle_1/low", "pickup_table")

    assert not perform(env, 14, robot_0=lift_the_second)["failure"]
    assert "bottle_1_lifted" in done(env)
    assert "two_under_way" not in done(env)


def test_two_stretched_arms_and_a_bottle_do_not_span_a_zone():
    env = at_milestone("PassAlong", 0)
    model, data = env.model, env.data
    arm = env.simulation.index.joint_qpos[0, g1.ARMS][7:]
    data.qpos[arm] = (0, -np.pi / 2, 0, np.pi / 2, 0, 0, 0)
    mujoco.mj_kinematics(model, data)
    finger = model.body("robot_0/right_hand_index_1_link").geomadr[0]
    to_finger = data.geom_xpos[finger] - data.body("robot_0/pelvis").xpos
    reach_m = np.hypot(*to_finger[:2]) + model.geom_rbound[finger]
    gap_m = env.simulation.world.distance("zone_0", "zone_2")[0] - 1.1
    assert 1.2 < 2 * reach_m < gap_m - 0.28


def test_a_missed_grasp_is_tried_again_while_the_giver_keeps_holding():
    env = mate_envs.parallel_env("PassAlong", control_hz=10, max_cycles=300)
    env.reset(seed=0)
    expert = mate_envs.expert(env)
    right_grip = mate_envs.ACTION_NAMES.index("right_grip")
    closed = []
    while env.agents and "bottle_0_handed_to_robot_1" not in done(env):
        actions = expert.act()
        closed.append(actions["robot_1"][right_grip] > 0.01)
        if np.count_nonzero(np.diff(closed)) < 2:
            actions["robot_1"][right_grip] = 0
        env.advance(actions)
    assert "bottle_0_handed_to_robot_1" in done(env)
    assert np.count_nonzero(np.diff(closed)) == 3


def test_take_over_names_a_site_that_leaves_no_room_for_a_second_hand():
    with pytest.raises(mate_envs.InputError, match="'bottle_0/high', not 'bottle_0/grip'"):
        perform(
            at_milestone("PassAlong", 0),
            1,
            robot_1=lambda me: take_over(me, "bottle_0/grip", "robot_0"),
        )


def test_eight_robots_hand_a_bottle_on_and_their_episode_is_small_and_verifies(tmp_path):
    team = mate_envs.parallel_env("PassAlong", num_robots=8, randomize=2, max_cycles=1000)
    env = Record(team, tmp_path)
    env.reset(seed=0)
    expert = mate_envs.expert(env)
    while env.agents:
        env.step(expert.act())
    assert "bottle_0_handed_to_robot_1" in done(team)
    store = EpisodeStore(tmp_path)
    (episode,) = store
    assert (len(episode.agents), episode.failure) == (8, "time_limit")
    assert store.summaries()[episode.id].path.stat().st_size / len(episode) <= 750 * 8
    assert verify(episode).problem == ""


@pytest.mark.parametrize(
    ("name", "value"),
    [("num_robots", 2), ("num_robots", 9), ("num_objects", 1), ("num_objects", 5)],
)
def test_a_wrong_size_is_refused(name, value):
    with pytest.raises(mate_envs.InputError, match=name):
        mate_envs.parallel_env("PassAlong", **{name: value})
