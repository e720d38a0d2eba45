import importlib
import json
import os
import re
import shutil
import subprocess
import sys
import types
from pathlib import Path

import numpy as np
import pytest

from mate_data.datasets.tables import Tables
from mate_data.eais.stored import DatasetWeights, StaleWeights
from mate_data.exports.to_lerobot import export_lerobot
from mate_data.exports.view import View
from mate_data.store.locks import lock_beside, locked
from mate_data.store.selection import Selection
from mate_envs import InputError, MateError
from mate_policies import Checkpoint, evaluate
from mate_policies.training.recipe import (
    built_in,
    flags_of,
    has_detector,
    read_recipe,
    without_pipeline,
)
from mate_policies.training.run import PLUGIN, complete, describe, train
from tests.helpers import REFERENCE, RELEASED, mate_here
from tests.policies.conftest import write_foreign

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("lerobot")]
TINY = {
    "policy.type": "mate_compact",
    "policy.device": "cpu",
    "policy.width": 16,
    "policy.blocks": 1,
    "policy.scheduler_warmup_steps": 1,
    "num_workers": 0,
    "batch_size": 16,
    "steps": 2,
    "save_freq": 100,
}


def stock(command, *flags):
    line = [Path(sys.executable).with_name(command), *flags]
    # Rounding depends on the number of threads, which an earlier test may have set in this process.
    threads = {"OMP_NUM_THREADS": str(importlib.import_module("torch").get_num_threads())}
    return subprocess.run(
        line, env=os.environ | threads, capture_output=True, text=True, timeout=600, check=False
    )


def test_samples_match_the_weights_within_a_subset_and_outside_the_validation_families(
    foreign, seen
):
    changes = {
        "dataset.episodes": [1, 2, 3, 4, 5],
        "dataset.eval_split": 0.2,
        "eval_steps": 75,
        "steps": 75,
    }
    train(
        complete(
            TINY | changes | {"mate.eais": True, "mate.in_memory": True, "batch_size": 80}, foreign
        ),
        Path("run"),
    )
    counts = np.bincount(np.concatenate([batch["index"] for batch in seen]), minlength=240)
    # LeRobot alone would hold out episode 5, but not the rest of its family.
    assert counts[:40].sum() == counts[120:].sum() == 0
    weights = DatasetWeights(Tables(foreign), 4).computed().product[40:120]
    expected = counts.sum() * weights / weights.sum()
    assert expected.max() > 10 * expected.min()
    assert (np.abs(counts[40:120] - expected) < 5 * np.sqrt(expected)).all()


def test_stock_lerobot_train_resumes_mid_epoch_to_the_same_model_and_never_drops_eais(foreign):
    settings = complete(
        TINY | {"mate.eais": True, "steps": 20, "save_freq": 7, "dataset.eval_split": 0.2}, foreign
    )
    whole = train(settings, Path("whole"))
    shutil.copytree("whole/checkpoints/000007", "cut/checkpoints/000007")
    flags = (
        "--config_path=cut/checkpoints/000007/pretrained_model",
        "--resume=true",
        "--output_dir=cut",
    )
    resumed = stock("lerobot-train", f"--env.discover_packages_path={PLUGIN}", *flags)
    assert "effective sample size" in resumed.stderr and resumed.returncode == 0, resumed.stderr
    for name in ("model.safetensors", "mate.json"):
        assert (
            Path("cut/checkpoints/last/pretrained_model", name).read_bytes()
            == (whole / name).read_bytes()
        )
    uniform = train(
        complete(TINY | {"steps": 20, "dataset.eval_split": 0.2}, foreign), Path("uniform")
    )
    assert (uniform / "model.safetensors").read_bytes() != (
        whole / "model.safetensors"
    ).read_bytes()


def test_ignored_entries_of_the_state_are_found_by_name(foreign, pixel_dataset, caplog):
    def ignored(settings, dataset):
        return complete(settings, dataset)["policy.ignored_state"]

    released = json.loads((RELEASED / "config.json").read_text())
    assert ignored(read_recipe("compact-pixels"), pixel_dataset) == released["ignored_state"]
    assert ignored({"policy.ignored_state": ["gripper", 0, "gyro_x"]}, foreign) == [2, 0]
    assert "ignored_state has 'gyro_x'" in caplog.text


def test_stale_weights_stop_training(foreign):
    source = DatasetWeights(Tables(foreign), 4)
    source.store(source.computed())
    info = foreign / "meta/info.json"
    info.write_text(json.dumps(json.loads(info.read_text()) | {"fps": 5}))
    with pytest.raises(StaleWeights):
        train(complete(TINY | {"mate.eais": True}, foreign), Path("run"))


def test_a_run_resumes_with_more_steps_but_not_with_other_settings(foreign, seen):
    for steps in (2, 5):
        train(complete(TINY | {"steps": steps}, foreign), Path("my rün"))
    assert len(seen) == 5
    with pytest.raises(InputError, match="batch_size is 16, not 8"):
        train(complete(TINY | {"batch_size": 8}, foreign), Path("my rün"))
    with pytest.raises(InputError, match="data_sha256"):
        train(complete(TINY, write_foreign(Path("other"), ["a"])), Path("my rün"))
    with pytest.raises(InputError, match="holds no checkpoint"):
        train(complete(TINY, foreign), foreign)


def test_the_same_actions_with_other_images_are_other_data(short_store):
    for name, look in (("a", "robot"), ("b", "robot"), ("c", "hidden")):
        view = View("robot_1", "pixels", image_size=64, partner_look=look)
        export_lerobot(short_store, Path(name), view, Selection(), fps=5)
    assert Tables("a").fingerprint() == Tables("b").fingerprint() != Tables("c").fingerprint()


def test_the_dataset_in_memory_gives_lerobots_own_batches(pixel_dataset):
    import torch
    from lerobot.datasets.lerobot_dataset import LeRobotDataset

    from mate_policies.plugin.memory import InMemory

    times = {
        "action": [0, 0.1, 0.2],
        "observation.images.head": [-0.1, 0],
        "observation.state": [0],
    }
    for deltas, episodes, rows in ((times, None, [0, 29, 30, 44, 59]), (None, [1], [7, 0])):
        dataset = LeRobotDataset(
            "a/b",
            pixel_dataset,
            episodes,
            None,
            None,
            deltas,
            video_backend="pyav",
            return_uint8=True,
        )
        theirs, ours = (
            torch.utils.data.default_collate(dataset.__getitems__(rows)),
            InMemory(dataset).__getitems__(rows),
        )
        assert {key for key in theirs if key.startswith(("observation", "action"))} <= ours.keys()
        for key, values in ours.items():
            assert values == theirs[key] if key == "task" else torch.equal(values, theirs[key]), key


def test_relative_actions_are_learned_as_offsets_and_come_back_absolute(pixel_dataset, seen):
    from lerobot.configs import PreTrainedConfig
    from lerobot.policies import make_pre_post_processors
    from safetensors.numpy import load_file

    extras = {"mate.relative_actions": ["elbow"], "mate.in_memory": True}
    folder = train(
        complete(TINY | extras | {"batch_size": 60, "steps": 1}, pixel_dataset), Path("run")
    )
    columns, batch = Tables(pixel_dataset).arrays(["action", "observation.state"]), seen[0]
    assert (
        batch["action"].mean((0, 1)).abs().max() < 1e-3
        and batch["observation.state"].abs().max() < 8
    )
    saved = load_file(next(folder.glob("policy_preprocessor*_normalizer_processor.safetensors")))
    assert saved["observation.state.std"].min() == pytest.approx(0.02)  # it is the default
    before, after = make_pre_post_processors(PreTrainedConfig.from_pretrained(folder), folder)
    state = batch["action"].new_tensor(columns["observation.state"][batch["index"]])
    before({"observation.state": state + 0.5})
    moved = after(batch["action"])[:, 0].numpy() - columns["action"][batch["index"]]
    elbows = ["elbow" in name for name in Tables(pixel_dataset).names("action")]
    np.testing.assert_allclose(moved, np.tile(0.5 * np.array(elbows), (60, 1)), atol=1e-4)
    tuning = TINY | {"policy.path": str(folder), "steps": 1, "batch_size": 60}
    train(complete(tuning, pixel_dataset), Path("tuned"))
    # It keeps the statistics of the offsets.
    assert seen[1]["action"].mean((0, 1)).abs().max() < 1e-3
    with pytest.raises(InputError, match="forward_speed cannot be relative"):
        train(complete(TINY | {"mate.relative_actions": ["speed"]}, pixel_dataset), Path("other"))


@pytest.mark.parametrize(
    ("recipe", "changes"),
    [
        ("act-cpu", {}),
        ("diffusion-cpu", {}),
        ("diffusion-cpu", {"policy.n_obs_steps": 2, "mate.relative_actions": []}),
    ],
)
def test_lerobots_own_policies_train_on_a_given_backbone_and_drive(recipe, changes, pixel_dataset):
    import torch
    import torchvision
    from safetensors.torch import load_file, save_file

    resnet = torchvision.models.resnet18().state_dict()
    save_file(resnet, "resnet.safetensors")
    short = {"steps": 1, "batch_size": 2, "mate.backbone": "resnet.safetensors"}
    folder = train(complete(read_recipe(recipe) | changes | short, pixel_dataset), Path("run"))
    first = next(
        each
        for each in load_file(folder / "model.safetensors").values()
        if each.shape == (64, 3, 7, 7)
    )
    assert torch.allclose(first, resnet["conv1.weight"], atol=1e-3)
    result = evaluate("BottleRelay", "run", 1, options={"max_cycles": 6})
    assert (result["track"], result["failures"]) == ("pixels", {"time_limit": 1})
    (folder / "mate.json").unlink()  # as after stock training without the plug-in
    assert Checkpoint("run").env_options["image_size"] == [48, 64]


@pytest.mark.parametrize("recipe", built_in())
def test_lerobot_accepts_every_recipe_and_uploads_nothing(recipe, foreign):
    import draccus
    from lerobot.configs.train import TrainPipelineConfig

    from mate_policies.pipeline.keypoints.plan import make_keypoint_plans
    from mate_policies.training.checks import check

    for module in (PLUGIN, "lerobot.policies"):  # they register the types that recipes name
        importlib.import_module(module)
    settings = read_recipe(recipe)
    if has_detector(settings):
        settings = make_keypoint_plans(settings, {}, "BottleRelay")[0].controller
    check(settings := complete(without_pipeline(settings), foreign))
    config = draccus.parse(TrainPipelineConfig, args=flags_of(settings))
    assert not (config.policy.push_to_hub or config.trackio.enable or config.save_checkpoint_to_hub)
    assert config.policy.n_action_steps < len(config.policy.action_delta_indices)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"stpes": 3}, "Did you mean 'steps'"),
        ({"policy.n_action_step": 3}, "Did you mean 'policy.n_action_steps'"),
        ({"policy.type": "difusion"}, "Did you mean 'diffusion'"),
        ({"mate.eias": True}, "Did you mean 'mate.eais'"),
        ({"mate.eais": "yes"}, "must be True or False"),
        ({"eval_steps": 5}, "LeRobot stopped: eval_steps"),
    ],
)
def test_a_wrong_setting_is_named(change, message, foreign):
    with pytest.raises(MateError, match=message):
        train(complete(TINY | change, foreign), Path("run"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_recipe_is_read_as_editors_save_it(encoding):
    Path("mine.toml").write_bytes('steps = 9 # né\r\n[policy]\r\ntype = "act"\r\n'.encode(encoding))
    assert read_recipe("mine.toml") == {"steps": 9, "policy.type": "act"}


def test_a_character_that_looks_right_but_is_not_is_shown():
    Path("mine.toml").write_text("seed = 1\nsteps =\xa09\n", encoding="utf-8")
    with pytest.raises(InputError, match=r"line 2.*'steps =\\xa09'"):
        read_recipe("mine.toml")


def test_a_dry_run_prints_the_recipe_with_the_flags_and_checks_its_keys(foreign):
    Path("mine.toml").write_text('steps = 9\n[policy]\ntype = "act"\n')
    line = mate_here(
        "train",
        "mine.toml",
        "--dataset",
        foreign,
        "--seed",
        4,
        "--eais",
        "--batch_size=3",
        "--dry-run",
    ).stdout
    assert all(
        flag in line
        for flag in ("--steps=9", "--seed=4", "--batch_size=3", "type=eais", "=runs/mine")
    )
    with pytest.raises(InputError, match="Did you mean 'steps'"):
        describe(complete(TINY | {"stpes": 3}, foreign), Path("run"))


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--validation=1.5", "eval_split must be"),
        ("--policy.n_action_steps=99", "n_action_steps must be from 1 to chunk_size"),
        ("--batch_size=big", "`batch_size`: .*big"),
    ],
)
def test_a_wrong_value_is_refused_with_its_reason_also_in_a_dry_run(foreign, flag, message):
    for dry in ([], ["--dry-run"]):
        result = mate_here("train", "compact-state", "--dataset", foreign, flag, *dry)
        assert result.returncode == 1
        assert re.search(message, result.stderr.splitlines()[-1])


def test_a_wrong_value_for_a_pretrained_policy_is_refused_with_its_reason(foreign):
    with pytest.raises(InputError, match="n_action_steps must be from 1 to chunk_size"):
        train(
            complete(TINY | {"policy.path": str(REFERENCE), "policy.n_action_steps": 99}, foreign),
            Path("run"),
        )


@pytest.mark.parametrize(
    ("version", "message"), [("v2.1", "v21_to_v30 converts"), ("v4.0", "has the format v4.0")]
)
def test_a_dataset_of_another_format_is_refused(foreign, version, message):
    info = Path(shutil.copytree(foreign, "other"), "meta/info.json")
    info.write_text(json.dumps(json.loads(info.read_text()) | {"codebase_version": version}))
    with pytest.raises(InputError, match=message):
        train(complete(TINY, "other"), Path("run"))


def test_stock_lerobot_eval_runs_the_reference_in_two_asynchronous_environments():
    flags = [
        f"--env.discover_packages_path={PLUGIN}",
        "--env.type=mate",
        f"--policy.path={REFERENCE}",
    ]
    flags += [
        "--eval.batch_size=2",
        "--eval.n_episodes=2",
        "--eval.use_async_envs=true",
        "--output_dir=out",
    ]
    result = stock("lerobot-eval", *flags)
    assert result.returncode == 0, result.stderr
    overall = json.loads(Path("out/eval_info.json").read_text())["overall"]
    assert overall["n_episodes"] == 2 and overall["n_success"] >= 1


def test_lerobots_environment_refuses_another_rate_than_the_checkpoints(monkeypatch):
    from mate_policies.plugin.env import MateEnvConfig

    monkeypatch.setattr(sys, "argv", ["lerobot-eval", f"--policy.path={REFERENCE}"])
    assert MateEnvConfig().sim_settings()["fps"] == 10
    with pytest.raises(InputError, match="control_hz=10, but this has 50"):
        MateEnvConfig(fps=50)


@pytest.mark.parametrize("recipe", ["compact-state", "walker"])
def test_a_run_that_another_command_writes_to_is_refused(recipe, foreign):
    data = ("--dataset", foreign) if recipe != "walker" else ()
    with locked(Path("run"), lock_beside(Path("run"))):
        assert (
            "Another command is writing to run"
            in mate_here("train", recipe, *data, "--out", "run").stderr
        )


def test_a_users_own_recipe_json_is_not_cleared_away(foreign):
    Path("run").mkdir()
    Path("run/recipe.json").write_text("{}")
    with pytest.raises(InputError, match="holds no checkpoint"):
        train(complete(TINY, foreign), Path("run"))
    assert Path("run/recipe.json").read_text() == "{}"


def test_a_run_resumes_on_a_machine_that_knows_none_of_its_paths(foreign, own_cache, seen):
    from mate_policies.plugin.checkpoint_paths import reveal_paths

    start = train(complete(TINY, foreign), Path("start").resolve())
    for steps in (1, 2):
        last = train(
            complete(TINY | {"policy.path": str(start), "steps": steps}, foreign),
            Path("run").resolve(),
        )
        shutil.rmtree(own_cache)
    assert len(seen) == 4
    config = json.loads((last / "train_config.json").read_text())
    with pytest.raises(InputError, match="Give --output_dir"):
        reveal_paths(types.SimpleNamespace(**config))
