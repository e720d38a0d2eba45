"""A policy gets the kind of image that it was trained on."""

import json
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import mate_envs
from mate_data.exports.to_lerobot import export_lerobot
from mate_data.exports.view import View
from mate_data.store.selection import Selection
from mate_envs import InputError
from mate_policies import LEROBOT_ENV_ID, Checkpoint, evaluate
from mate_policies.training.run import PLUGIN, complete, train
from tests.helpers import REFERENCE, mate_in_one_process, python
from tests.policies.test_checkpoint import RELAY, edited
from tests.policies.test_training import TINY

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("lerobot")]
NO_OPENGL = {"MUJOCO_GL": "disable"}


def test_without_opengl_no_policy_is_run_on_ray_cast_images_unasked():
    Path("mine.py").write_text("def act(seen): return [0] * 21")
    short = ("BottleRelay", "--episodes", 1, "-o", "max_cycles=1", "--json")
    line = ("eval", *short, "--policy", "mine.py:act", "--image-size", 32)
    *refusals, allowed, from_state = mate_in_one_process(
        ("eval", *short, "--policy", REFERENCE),
        ("eval", *short, "--policy", "mine.py:act"),
        ("collect", *short, "--driver", "robot_1=mine.py:act", "--out", "store"),
        (*line, "--allow", "rendering"),
        (*line, "--track", "state"),
        env=NO_OPENGL,
    )
    for refused in refusals:
        assert refused.returncode == 1
        assert "would get ray_casting" in refused.stderr and "--allow rendering" in refused.stderr
    assert json.loads(allowed.stdout)["rendering"] == "ray_casting"
    assert "rendering" not in json.loads(from_state.stdout)


def test_a_policy_from_ray_cast_images_is_refused_with_opengl_wherever_it_runs():
    folder = edited(renderings=["ray_casting"])
    policy = Checkpoint(folder)
    for run in (
        lambda: evaluate(RELAY, folder, 1),
        lambda: policy.check(gymnasium.make(RELAY, **policy.env_options)),
        lambda: gymnasium.make(RELAY, agent="robot_0", partner=str(folder)).reset(),
        lambda: gymnasium.make_vec(RELAY, 1, agent="robot_0", partner=str(folder)).reset(),
    ):
        with pytest.raises(InputError, match="kind ray_casting, but would get opengl"):
            run()
    assert (
        evaluate(RELAY, folder, 1, allow=["rendering"], options={"max_cycles": 1})["rendering"]
        == "opengl"
    )


def test_fine_images_depth_and_the_partners_look_last_from_the_export_to_every_evaluation(
    short_store,
):
    from lerobot.datasets.lerobot_dataset import LeRobotDataset

    view = View("robot_1", "pixels", image_size=64, depth=True, partner_look="person", fine=True)
    export_lerobot(short_store, Path("data"), view, Selection(outcome="all"), fps=5)
    folder = train(complete(TINY | {"steps": 1, "batch_size": 2}, "data"), Path("run"))
    result = evaluate(RELAY, folder, 1, options={"max_cycles": 1})
    assert result["rendering"] == "opengl_fine"
    assert result["changed_options"] == {
        "fine_images": True,
        "partner_look": "person",
        "max_cycles": 1,
    }
    with pytest.raises(InputError, match="fine_images=True"):
        evaluate(RELAY, folder, 1, options={"fine_images": False})

    flags = [f"--env.discover_packages_path={PLUGIN}", "--env.type=mate", f"--policy.path={folder}"]
    flags += [
        "--eval.batch_size=1",
        "--eval.n_episodes=1",
        '--env.options={"max_cycles":2}',
        "--output_dir=out",
    ]
    stock = python("lerobot.scripts.lerobot_eval", *flags, command="-m")
    assert stock.returncode == 0, stock.stderr

    env = gymnasium.make(LEROBOT_ENV_ID, task=RELAY, **Checkpoint(folder).env_options)
    observation = env.observation(env.unwrapped.reset(seed=1)[0])  # the export's first start
    stored = LeRobotDataset("a/b", "data", video_backend="pyav")[0][
        "observation.images.depth_head"
    ].numpy()
    assert stored.shape == observation["observation.images.depth_head"].shape
    assert np.median(np.abs(stored - observation["observation.images.depth_head"])) < 10  # mm


def test_lerobots_seeds_are_the_evaluation_seeds():
    theirs = gymnasium.make(LEROBOT_ENV_ID, task=RELAY).reset(seed=3)[0]
    ours = mate_envs.parallel_env(RELAY).reset(seed=2**32 + 3)[0]["robot_1"]
    np.testing.assert_array_equal(theirs["environment_state"], ours["environment_state"])


def test_lerobots_environment_never_guesses_the_rate(monkeypatch):
    from mate_policies.plugin.env import MateEnvConfig

    monkeypatch.setattr(sys, "argv", ["lerobot-train", "--dataset.repo_id=lab/data"])
    with pytest.raises(InputError, match=r"Give --env\.fps"):
        MateEnvConfig(task="BottleRelay")
