"""One new file in the folder of action modes is all that a second layout needs."""

import json
from pathlib import Path

import gymnasium as gym
import minari
import numpy as np
import pytest

import mate_data
import mate_envs
from mate_envs.base.extras import missing_lerobot
from mate_envs.robot.actions import action_layout, modes
from tests.helpers import REFERENCE, mate_here, need

pytestmark = pytest.mark.slow

MODE = "three_fingers"
OPTION = ("-o", f"action_mode={MODE}")


@pytest.fixture(autouse=True)
def layout(monkeypatch):
    folder = Path(__file__).with_name("action_modes")
    monkeypatch.setattr(modes, "__path__", [*modes.__path__, str(folder)])
    return action_layout(MODE)


def run(*arguments):
    result = mate_here(*arguments, "--json")
    assert result.returncode == 0, result.stdout + result.stderr
    return json.loads(result.stdout)


def test_each_finger_follows_its_own_entry(layout):
    envs = gym.make_vec("mate_envs/BottleRelay-v0", 2, action_mode=MODE, control_hz=5)
    envs = mate_envs.RelativeActions(envs)
    envs.reset(seed=0)
    actions = np.zeros((2, 25))
    actions[1, layout.names.index("right_index")] = 1
    for _ in range(4):
        observations = envs.step(actions)[0]
    assert observations in envs.observation_space
    assert observations["agent_pos"].shape == (2, 28)
    angles = dict(zip(mate_envs.JOINT_NAMES, observations["joint_pos"].T, strict=True))
    np.testing.assert_allclose(angles["right_hand_index_0"], [0, 1], atol=0.05)
    np.testing.assert_allclose(angles["right_hand_middle_0"], [0, 0], atol=0.05)


def test_from_the_experts_to_a_scored_checkpoint(layout):
    need(not missing_lerobot(), missing_lerobot())
    run("collect", "BottleRelay", "--out", "store", "--episodes", 1, *OPTION)
    assert run("augment", "store", "--variants", 1)["variants"] == 1
    assert run("verify", "store")["failed"] == 0
    for episode in mate_data.EpisodeStore("store"):
        assert episode.success
        assert episode.action_names == layout.names

    run("export", "minari", "store", "--id", "mate/fingers-v0")
    recovered = minari.load_dataset("mate/fingers-v0").recover_environment()
    assert recovered.unwrapped.layout is layout

    run("export", "lerobot", "store", "--out", "data", "--obs-mode", "state", "--fps", 5)
    features = json.loads(Path("data/meta/info.json").read_text())["features"]
    assert features["action"]["names"] == list(layout.names)
    weights = run("eais", "data")
    assert 0 < weights["effective_sample_size"] < weights["frames"]
    small = ("--steps", 2, "--batch_size=8", "--policy.scheduler_warmup_steps=1")
    trained = mate_here("train", "compact-state", "--dataset", "data", "--out", "run", *small)
    assert trained.returncode == 0, trained.stderr

    short = ("--episodes", 1, "-o", "max_cycles=20")
    assert run("eval", "BottleRelay", "--policy", "run", *short, *OPTION)["episodes"] == 1
    for policy, option in (("run", "action_mode=standard"), (REFERENCE, OPTION[1])):
        refused = mate_here("eval", "BottleRelay", "--policy", policy, *short, "-o", option)
        assert refused.returncode != 0
        assert "another action layout" in refused.stderr
