"""`mate train robust-pixels`, at the smallest size that has every stage."""

import json
import shutil
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from mate_data import EpisodeStore
from mate_data.datasets.tables import Tables
from mate_envs.tasks.registry import find_task
from mate_policies import Checkpoint, evaluate
from mate_policies.pipeline import stages
from mate_policies.pipeline.demonstrations import Demonstrations
from tests.helpers import REFERENCE, RELEASED, ROOT, mate, mate_here

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("lerobot")]
COMMAND = ("train", "robust-pixels", "--workers", 1)
RELAY = ("--task", "BottleRelay")
TINY = (
    "--demonstrations.episodes=2",
    "--detector.rooms=2",
    "--detector.images_per_room=4",
    "--detector.steps=2",
    "--detector.batch_size=2",
    "--detector.backbone=",
)
FROM_NOTHING = (*TINY, "--detector.image_size=64", "--steps=3", "--batch_size=8", "--log_freq=1")


def weights(model, part):
    from safetensors.numpy import load_file

    arrays = load_file(Checkpoint(model).folder / "model.safetensors")
    return np.concatenate([arrays[name].ravel() for name in sorted(arrays) if part in name])


def train(out, *flags):
    return mate_here(*COMMAND, *RELAY, *FROM_NOTHING, "--out", out, *flags)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    out = tmp_path_factory.mktemp("pipeline") / "my rün"
    result = train(out)
    assert result.returncode == 0, result.stderr
    assert "[7/7] pretrained_model: done" in result.stderr
    return out


@pytest.fixture
def run(finished):
    return Path(shutil.copytree(finished, "run", symlinks=True))


def test_it_makes_a_policy_for_the_head_camera_with_eais_and_logs_each_stage(finished):
    contract = Checkpoint(finished).contract
    assert (contract.cameras, contract.image_size) == (["head"], [48, 64])
    assert (contract.agent, contract.looks) == ("robot_1", ["plain", "random"])
    assert not contract.environment_state_names
    result = evaluate("BottleRelay", finished, 1, options={"max_cycles": 5, "look": "kitchen"})
    assert result["track"] == "pixels"

    log = (finished / "train.log").read_text(encoding="utf-8")
    assert log.count(": done, in") == 7
    assert "EAIS with n_action_steps 4" in log and "loss:" in log
    assert "acquire lock" not in log
    for file in (finished / "pretrained_model").glob("*.json"):
        assert str(finished.parent) not in file.read_text(encoding="utf-8")


def test_each_frame_of_the_dataset_has_the_detections_of_its_own_moment(finished):
    from mate_policies.perception.detections import DATASET_FILE, Detections

    tables = Tables(finished / "dataset")
    milestone = tables.arrays(["privileged.milestone"])["privileged.milestone"][:, 0]
    labels = Detections.read(tables.root / DATASET_FILE).labels.astype(float)
    names = Checkpoint(finished).detector().names
    grip, hand = (labels[:, names.index(name)] for name in ("bottle/grip", "robot_1/right_hand"))
    starts_to_carry = np.flatnonzero(np.diff(milestone) * (milestone[1:] == 3) > 0) + 1
    assert len(labels) == len(milestone) and len(starts_to_carry) == 2
    assert np.abs(grip - hand)[starts_to_carry].max() < 0.2
    assert np.abs(grip[milestone == 0]).max(axis=1).min() > 1  # the bottle is out of view then


def test_a_stopped_run_resumes_to_the_same_policy(finished, run, monkeypatch):
    from mate_policies.perception import detections

    for stage in ("detections", "controller", "pretrained_model"):
        shutil.rmtree(run / stage)
    render = detections._render
    calls = []

    def stop_at_the_second(*arguments):
        calls.append(arguments)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return render(*arguments)

    monkeypatch.setattr(detections, "_render", stop_at_the_second)
    assert train(run).returncode != 0
    assert "detections: stopped" in (run / "train.log").read_text(encoding="utf-8")
    resumed = train(run)
    assert resumed.returncode == 0, resumed.stderr
    assert len(calls) == 3 and "episodes:" not in resumed.stderr
    np.testing.assert_array_equal(weights(run, ""), weights(finished, ""))


@pytest.mark.parametrize(
    ("flags", "stage", "setting"),
    [
        (["-o", "table_height=0.8"], "episodes", "options"),
        (["--look", "lab"], "images", "look"),
        (["--detector.steps=3"], "detector", "detector.steps"),
        (["--no-eais"], "controller", "mate.eais"),
    ],
)
def test_other_settings_name_the_first_stage_that_they_concern(run, flags, stage, setting):
    before = (run / "stages.json").read_bytes()
    assert f"{run / stage} was made with {setting} =" in train(run, *flags).stderr
    assert (run / "stages.json").read_bytes() == before


def test_a_stage_is_not_made_again_under_those_that_came_from_it(run):
    shutil.rmtree(run / "detector")
    assert "was made from detector, which is gone" in train(run).stderr


def test_progress_is_logged_twice_a_minute_with_the_time_left_at_the_present_pace(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: now_s)
    monkeypatch.setattr(stages, "time", clock)
    now_s = 0.0
    run = stages.Stages(Path("run"), {"work": {}})
    with run.logging_to_file(), run.running("work"):
        for done in range(1, 1201):
            now_s += 0.5 if done > 1000 else 0  # the first thousand were there already
            run.report(done, 2000)
    lines = Path("run/train.log").read_text().splitlines()
    assert [line.partition("work: ")[2] for line in lines] == [
        "begins",
        "1060 of 2000, 8 min left",
        "1120 of 2000, 7 min left",
        "1180 of 2000, 7 min left",
        "done, in 1.7 min",
    ]


def test_a_folder_with_other_files_is_left_alone():
    Path("mine").mkdir()
    Path("mine/notes.txt").write_text("keep")
    assert "holds no run to resume" in train("mine").stderr
    assert [path.name for path in Path("mine").iterdir()] == ["notes.txt"]


def test_a_lab_fine_tunes_the_references_detector_on_its_photograph_and_keeps_the_controller():
    noise = np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8)
    Image.fromarray(noise).save("table.jpg")
    Path("lab.toml").write_text('base = "lab"\ntables = "table.jpg"')
    flags = ("--look", "lab.toml", "--from", REFERENCE, "--out", "tuned")
    result = mate_here(*COMMAND, *RELAY, *TINY, "--demonstrations.episodes=1", *flags)
    assert result.returncode == 0, result.stderr
    np.testing.assert_array_equal(weights("tuned", "blocks."), weights(REFERENCE, "blocks."))
    before, after = (weights(model, "detector.fine.0") for model in (REFERENCE, "tuned"))
    assert 0 < np.abs(after - before).max() < 0.01
    assert any("table.jpg" in look for look in Checkpoint("tuned").contract.looks)
    assert not Path("tuned/controller").exists()


def test_it_learns_a_users_own_task_with_the_camera_that_the_role_needs():
    result = mate(
        *COMMAND,
        *("--task", "ServeAGuest", "--agent", "robot_0", "--out", "run", *FROM_NOTHING),
        env={"MATE_TASKS": str(ROOT / "examples/serve_a_guest.py")},
    )
    assert result.returncode == 0, result.stderr
    assert "the task has no object, object_scale to vary" in result.stderr
    policy = Checkpoint("run")
    assert policy.contract.cameras == ["head_wide"] and "can/grip" in policy.detector().names
    assert len(EpisodeStore("run/episodes")) == 2


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ((), "Name the task"),
        ((*RELAY, "--dataset", "data"), "makes its own data"),
        ((*RELAY, "--look", "unseen"), "kept for testing"),
        ((*RELAY, "-o", "object=unseen"), "kept for testing"),
        ((*RELAY, "-o", "renderer=filament"), "does not take the option renderer"),
        ((*RELAY, "--out", "runs/a[1]"), "reads a path as a pattern"),
        ((*RELAY, "--from", REFERENCE, "--steps", 9), "--detector.steps"),
        ((*RELAY, "--agent", "robot_7"), "Unknown agent"),
        ((*RELAY, "-o", "look=lab"), "Give --look"),
        ((*RELAY, "-o", "table_height=2"), "table_height"),
        ((*RELAY, "--detector.romos=3"), "Did you mean 'detector.rooms'"),
        ((*RELAY, "--detector.image_size=100"), "multiple of 16"),
        ((*RELAY, "--policy.widht=3"), "Did you mean 'policy.width'"),
        ((*RELAY, '--demonstrations.options={"object": "random"}'), "a list of values, or a range"),
        ((*RELAY, '--demonstrations.options={"table_height": [2]}'), "table_height"),
        ((*RELAY, "--from", RELEASED), "a policy that this recipe has made"),
        ((*RELAY, "--from", REFERENCE, "--agent", "robot_0"), "keeps the controller"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_is_written(flags, message):
    result = mate_here(*COMMAND, "--detector.backbone=", *flags)
    assert result.returncode == 1 and message in result.stderr
    assert not Path("runs/robust-pixels").exists()


def test_an_edited_expert_is_another_setting_of_the_episodes():
    task_file = Path(shutil.copy(ROOT / "examples/serve_a_guest.py", "my_task.py"))

    def settings():
        line = (*COMMAND, "--task", "ServeAGuest", "--detector.backbone=", "--dry-run")
        return json.loads(mate(*line, env={"MATE_TASKS": str(task_file)}).stdout)["episodes"]

    before = settings()
    task_file.write_text(task_file.read_text().replace("uniform(0.0, 3.0)", "uniform(0.0, 1.25)"))
    assert settings()["expert_sha256"] != before["expert_sha256"]


def test_another_recipe_refuses_the_flags_that_it_would_ignore():
    assert "--look is for a recipe" in mate_here("train", "compact-pixels", "--look", "lab").stderr


def test_a_dry_run_prints_the_settings_of_fine_tuning_with_those_that_were_typed():
    flags = ("--from", REFERENCE, "--detector.steps=7", "--dry-run")
    planned = json.loads(mate_here(*COMMAND, *RELAY, *flags).stdout)
    assert list(planned) == ["episodes", "images", "detector", "pretrained_model"]
    assert planned["detector"]["detector.steps"] == 7
    assert planned["episodes"]["demonstrations.episodes"] < 100


def test_episodes_vary_within_their_ranges_and_a_longer_plan_begins_with_the_same_ones():
    options = {"table_height": {"low": 0.7, "high": 0.8}, "object": ["random"], "doors": [1]}

    def wanted(episodes):
        plan = Demonstrations(episodes, options=options)
        return list(plan.wanted(find_task("BottleRelay"), ["robot_1"], {"object": "jam_jar"}))

    settings, seeds = zip(*wanted(1000), strict=True)
    assert wanted(12) == wanted(1000)[:12] and seeds == tuple(range(1000))
    heights = Counter(setting.options.get("table_height") for setting in settings)
    assert 150 < heights.pop(None) < 350
    assert 0.7 <= min(heights) < 0.71 and 0.79 < max(heights) <= 0.8
    assert {setting.options["object"] for setting in settings} == {"jam_jar"}
    assert all(
        "veer" in each.driver["robot_1"] and "doors" not in each.options for each in settings
    )
