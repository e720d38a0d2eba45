import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import mate_envs
from mate_data import EpisodeStore, Record, verify
from mate_envs.authoring import (
    HandPose,
    approach,
    grip,
    pour,
    reach,
    step_back,
    walk_to,
)
from mate_envs.drivers.experts.skills import ease
from mate_envs.suite.pour_into_cup import BEADS
from tests.helpers import at_milestone, outcome, perform

pytestmark = pytest.mark.slow

TASK = "PourIntoCup"
BOTH_LIFTED = 2
POURING = 3
UPRIGHT = np.array([1.0, 0, 0, 0])
WRIST_ROLL = 4


def put(env, name, position, quat=UPRIGHT):
    env.simulation.place(name, np.array(position), quat)
    env.data.joint(name).qvel = 0
    env.simulation.sense()


def fill(env, vessel, beads):
    """Stack the beads in the vessel, two in each layer."""
    world = env.simulation.world
    for number, bead in enumerate(beads):
        offset = (0.008 * (-1) ** number, 0.001 * (number % 3), 0.01 + 0.015 * (number // 2))
        put(env, bead, world.position(f"{vessel}/floor")[0] + world.rotation(vessel)[0] @ offset)


def roll_wrist(angle_rad):
    def script(me):
        yield from ease(me, me.layout.arm["right"].start + WRIST_ROLL, angle_rad, 1.0)

    return script


def test_the_cup_stands_in_its_holder_and_topples_on_the_table():
    env = mate_envs.parallel_env(TASK)
    env.reset(seed=0)
    assert perform(env, 1) == outcome(0)
    assert env.simulation.world.resting_on("cup", "holder")
    almost_upright = Rotation.from_euler("x", 0.1, degrees=True).as_quat(scalar_first=True)
    put(env, "cup", env.simulation.world.position("cup_table")[0] + (0.35, 0, 0), almost_upright)
    assert perform(env, 2) == outcome(0, "cup_knocked_over")


@pytest.mark.parametrize(("spilt", "failure"), [(1, ""), (2, "beads_spilt")])
def test_one_bead_in_ten_may_be_spilt(spilt, failure):
    env = at_milestone(TASK, BOTH_LIFTED)
    fill(env, "cup", BEADS[spilt:])
    for number, bead in enumerate(BEADS[:spilt]):
        put(env, bead, (number, -2, 0.01))
    info = perform(env, 3)
    assert (info["is_success"], info["failure"]) == (not failure, failure)


def test_beads_that_stay_in_the_bottle_do_not_count():
    env = at_milestone(TASK, BOTH_LIFTED)
    fill(env, "cup", BEADS[2:])
    assert perform(env, 2.5) == outcome(POURING)


def test_a_full_bottle_that_stands_in_the_cup_does_not_count():
    env = at_milestone(TASK, BOTH_LIFTED)
    world = env.simulation.world
    put(env, "cup", world.position("bottle")[0] - (0, 0, 0.12))
    world = env.simulation.world
    assert world.count_inside(BEADS, "cup") >= 9
    assert not env.task.milestones[POURING - 1].condition(world)


def test_pouring_beside_the_cup_spills():
    env = at_milestone(TASK, BOTH_LIFTED)
    assert perform(env, 5, robot_1=roll_wrist(-1.9)) == outcome(BOTH_LIFTED, "beads_spilt")


def test_a_cup_that_leans_is_no_success():
    env = at_milestone(TASK, BOTH_LIFTED)
    perform(env, 1, robot_0=roll_wrist(-0.4))
    fill(env, "cup", BEADS)
    assert perform(env, 2) == outcome(POURING)
    assert env.simulation.world.count_inside(BEADS, "cup") == len(BEADS)


def test_pouring_into_the_cup_in_its_holder_fails():
    def pour_at_the_table(me):
        yield from step_back(me)
        yield from approach(me, "cup_table")
        yield from walk_to(me, me.pose_of("cup").moved(-0.38))
        yield from pour(me, "bottle", into="cup")

    env = mate_envs.parallel_env(TASK, layout={"robot_0": (-2, -1.5, 0)})
    env.reset(seed=0)
    perform(env, 8, robot_1="expert")
    assert perform(env, 25, robot_1=pour_at_the_table) == outcome(1, "cup_rested")


@pytest.mark.parametrize(("agent", "vessel"), [("robot_0", "cup"), ("robot_1", "bottle")])
def test_a_vessel_that_is_let_go_is_dropped_also_with_beads_in_it(agent, vessel):
    def open_hand(me):
        yield from reach(me, "right", me.ahead(0.3, -0.12, 1.1), 0.6)
        yield from grip(me, "right", 0, 0.1)

    env = at_milestone(TASK, BOTH_LIFTED)
    fill(env, "cup", BEADS[:5])
    assert perform(env, 3, **{agent: open_hand}) == outcome(POURING, f"{vessel}_dropped")


def test_the_bottle_may_rest_its_lip_on_the_cup_but_not_lie_on_the_table():
    def lean_on_the_cup(me):
        position, rotation = me.aim("right")
        yield from reach(me, "right", HandPose(position - (0, 0, 0.03), rotation), 0.4)

    env = at_milestone(TASK, POURING)
    fill(env, "cup", BEADS)
    assert perform(env, 2, robot_1=lean_on_the_cup)["is_success"]
    assert env.simulation.world.touching("bottle", "cup")

    env.reset(seed=0)
    lying = Rotation.from_euler("y", 90, degrees=True).as_quat(scalar_first=True)
    put(env, "bottle", env.simulation.world.position("bottle_table")[0] + (0.2, 0, 0.032), lying)
    assert perform(env, 1) == outcome(0, "bottle_knocked_over")


def test_a_pour_verifies_when_every_window_starts_slightly_off(tmp_path):
    env = Record(mate_envs.parallel_env(TASK), tmp_path)
    env.reset(seed=2)
    expert = mate_envs.expert(env)
    while env.agents:
        env.step(expert.act())
    (episode,) = EpisodeStore(tmp_path)
    assert verify(episode).drift == 0
    speeds = episode.snapshots["physics/qvel"]
    speeds += np.random.default_rng(0).normal(0, 1e-6, speeds.shape)
    verdict = verify(episode)
    assert verdict.problem == ""
    assert verdict.drift > 0
