"""One policy per robot, and one for all robots, from the task to the score."""

import copy
import json
import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import mate_envs
from mate_data.datasets.tables import Tables
from mate_envs import InputError
from mate_envs.drivers.group import DriverGroup
from mate_policies import Checkpoint, evaluate
from mate_policies.drivers.model import Model
from tests.helpers import ROOT, mate_here

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("lerobot")]
TASK = "CokeInFridge"
TINY = ("--demonstrations.episodes=1", "--steps=2", "--batch_size=4", "--policy.width=16")
SHORT = {"max_cycles": 5}
ROBOTS = ["robot_0", "robot_1"]
BASELINES = sorted([*ROOT.glob("policies/*-state"), *ROOT.glob("policies/*-pixels")])


def train(out, *flags):
    done = mate_here(
        "train", "team-state", "--task", TASK, *TINY, "--workers", 1, *flags, "--out", out
    )
    assert done.returncode == 0, done.stderr
    return out


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    return train(tmp_path_factory.mktemp("teams") / "team")


@pytest.fixture(scope="module")
def central(tmp_path_factory):
    return train(tmp_path_factory.mktemp("teams") / "central", "--agent", "all")


def names(result):
    return [driver.get("name", "expert") for driver in result["drivers"].values()]


def test_a_team_drives_every_robot_unless_it_is_given_one_or_a_partner(team):
    def run(policy=team, **flags):
        return evaluate(TASK, policy, 1, options=SHORT, **flags)

    whole = run()
    assert (whole["agent"], whole["pairing"]) == ("all", "learned")
    assert names(whole) == ["team/robot_0", "team/robot_1"]
    assert names(run(agent="robot_0")) == ["team/robot_0", "expert"]
    assert names(run(partner="expert")) == ["expert", "team/robot_1"]
    assert names(run(partner="sloppy")) == ["expert", "team/robot_1"]
    assert names(run("expert", partner=team)) == ["team/robot_0", "expert"]


def test_a_checkpoint_that_holds_its_partner_drives_both_only_if_asked_to(team):
    shutil.copytree(team / "robot_1/pretrained_model", "both")
    shutil.copytree(team / "robot_0/pretrained_model", "both/robot_0")
    assert names(evaluate(TASK, "both", 1, options=SHORT)) == ["expert", "both"]
    assert names(evaluate(TASK, "both", 1, options=SHORT, agent="all")) == ["both/robot_0", "both"]


def test_one_robot_is_trained_again_without_the_other(team):
    again = shutil.copytree(team, Path("again"), symlinks=True)
    shutil.rmtree(again / "robot_0/pretrained_model")
    train(again)
    log = (again / "train.log").read_text()
    assert (log.count("robot_0/pretrained_model: done"), log.count("robot_1/controller: done")) == (
        2,
        1,
    )


def test_its_weights_are_stored_in_16_bits(team):
    from safetensors.numpy import load_file

    stored = load_file(team / "robot_1/pretrained_model/model.safetensors")
    trained = load_file(
        team / "robot_1/controller/checkpoints/last/pretrained_model/model.safetensors"
    )
    for name, values in trained.items():
        np.testing.assert_array_equal(stored[name], values.astype(np.float16), strict=True)


def test_a_team_is_refused_where_one_robots_checkpoint_is_needed(team):
    with pytest.raises(InputError, match="holds a team"):
        Checkpoint(team)
    shutil.copytree(team / "robot_1/pretrained_model", "half/robot_1")
    with pytest.raises(InputError, match="for robot_1, but not robot_0"):
        evaluate(TASK, "half", 1, options=SHORT)


def test_a_centralised_policy_gets_the_joint_export_and_each_robot_its_part(central):
    env = mate_envs.parallel_env(TASK, control_hz=10)
    drivers = DriverGroup(env, ROBOTS, str(central))
    env.reset(seed=0)  # the start of its one demonstration
    drivers.reset()
    env.advance({}, drivers)

    keys = ["observation.state", "observation.environment_state"]
    columns = Tables(central / "dataset").arrays(keys)
    model = Model(central / "pretrained_model", None)
    expected = model.predict({key: columns[key][0] for key in keys}, "", 0)[0]
    executed = np.concatenate([drivers.actions[robot] for robot in ROBOTS])
    low, high = np.tile([env.layout.low, env.layout.high], 2)
    np.testing.assert_allclose(executed, expected.clip(low, high), atol=1e-5)


def test_each_robots_arm_is_predicted_relative_to_its_own_joints(central):
    import torch
    from lerobot.configs import PreTrainedConfig
    from lerobot.policies import make_pre_post_processors

    folder = central / "pretrained_model"
    before, after = make_pre_post_processors(PreTrainedConfig.from_pretrained(folder), folder)
    tables = Tables(central / "dataset")
    states, actions = tables.names("observation.state"), tables.names("action")

    def action_at(state):
        seen = before({"observation.state": state[None]})["observation.state"][0]
        return seen, after(torch.zeros(1, len(actions)))[0]

    state = torch.zeros(len(states))
    seen, action = action_at(state)
    state[states.index("robot_1.right_elbow")] = 0.5
    seen_moved, moved = action_at(state)
    assert (seen_moved != seen).nonzero().tolist() == [[states.index("robot_1.right_elbow")]]
    assert (moved != action).nonzero().tolist() == [[actions.index("robot_1.right_elbow")]]


def test_a_centralised_policy_is_scored_as_such_also_on_workers(central):
    result = evaluate(TASK, central, 2, options=SHORT, workers=2)
    assert (result["agent"], result["track"], result["pairing"]) == ("all", "state", "learned")
    assert all(driver["centralised"] for driver in result["drivers"].values())


def test_a_centralised_partner_goes_with_a_copy_of_its_environment(central):
    env = gym.make(f"mate_envs/{TASK}-v0", partner=str(central), control_hz=5)
    env.reset(seed=0)
    twin = copy.deepcopy(env)
    for _ in range(4):
        for each in (env, twin):
            each.step(env.unwrapped.team.layout.ready())
    np.testing.assert_array_equal(env.unwrapped.state(), twin.unwrapped.state())


def test_a_centralised_policy_refuses_another_number_of_robots(central):
    with pytest.raises(InputError, match="robot_0 and robot_1, and not robot_2"):
        evaluate("TeamCarry", central, 1, options={"num_robots": 3}, allow=["task"])


def test_a_centralised_policy_sees_every_robots_cameras(central):
    flags = ("--agent", "all", "--fps", 5, "--image-size", 64, "--cameras", "head")
    assert (
        mate_here("export", "lerobot", central / "episodes", "--out", "data", *flags).returncode
        == 0
    )
    flags = ("--steps", 1, "--batch_size=2", "--policy.width=16", "--out", "run")
    assert mate_here("train", "compact-pixels", "--dataset", "data", *flags).returncode == 0
    contract = json.loads(next(Path("run").rglob("mate.json")).read_text())
    assert contract["cameras"] == ["robot_0_head", "robot_1_head"]
    result = evaluate(TASK, "run", 1, options=SHORT)
    assert result["track"] == "pixels"
    assert [driver["cameras"] for driver in result["drivers"].values()] == [["head"], ["head"]]


@pytest.mark.parametrize("folder", BASELINES, ids=lambda folder: folder.name)
def test_each_baseline_fits_its_task_and_the_present_walker(folder):
    task = folder.name.rpartition("-")[0]
    result = evaluate(task, folder, 1, options={"max_cycles": 1})
    assert result["track"] == folder.name.rpartition("-")[2]


def test_the_baseline_from_state_does_its_task():
    assert evaluate(TASK, ROOT / "policies/coke-in-fridge-state", 2, seed=1000)["successes"] >= 1
