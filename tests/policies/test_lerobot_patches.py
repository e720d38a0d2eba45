"""Each patch of LeRobot: what the real LeRobot does without it, and what it does with it.

If the first half of a test fails with a new LeRobot, that patch may have become needless.
"""

import contextlib
import importlib
import json
import pkgutil
import types
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

from mate_data.exports.lerobot.patches import exporting
from mate_envs import MateError
from mate_policies.training.recipe import read_recipe
from mate_policies.training.run import complete, train
from tests.policies.conftest import FAMILIES, write_foreign
from tests.policies.test_training import TINY

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("lerobot")]
SCRIPT = "lerobot.scripts.lerobot_train"
ONE_STEP = TINY | {"steps": 1}
FRAMES_PER_EPISODE = 40


@contextlib.contextmanager
def without_patch(owner_name, name):
    """Puts LeRobot's own function back, and leaves the other patches in place."""
    from mate_policies.plugin import hooks

    hooks.install(importlib.import_module(SCRIPT))
    owner = pkgutil.resolve_name(owner_name)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, name, getattr(owner, name).__wrapped__)
        yield


def run(name, dataset, changes=None):
    return train(complete(ONE_STEP | (changes or {}), dataset), Path(name).resolve())


@pytest.fixture
def resnet():
    """Writes `resnet.safetensors`, and returns the weights of its first layer."""
    import torchvision
    from safetensors.torch import save_file

    weights = torchvision.models.resnet18().state_dict()
    save_file(weights, "resnet.safetensors")
    return weights["conv1.weight"]


def test_an_export_does_not_search_every_frame_for_images(monkeypatch, tmp_path):
    from lerobot.datasets import io_utils

    embed = io_utils.embed_table_storage
    searched = []

    def count_and_embed(table):
        searched.append(len(table))
        return embed(table)

    monkeypatch.setattr(io_utils, "embed_table_storage", count_and_embed)
    plain = write_foreign(Path("plain"), ["a"])
    assert len(searched) >= FRAMES_PER_EPISODE

    searched.clear()
    with exporting(tmp_path / "cache"):
        patched = write_foreign(Path("patched"), ["a"])
    assert not searched
    table = "data/chunk-000/file-000.parquet"
    assert pq.read_table(patched / table).equals(pq.read_table(plain / table))


def test_an_export_computes_none_of_lerobots_statistics(monkeypatch, tmp_path):
    from lerobot.datasets.compute_stats import RunningQuantileStats

    from mate_data.exports.lerobot.v3_writer import new_writer

    widths = set()
    count = RunningQuantileStats._update_histograms

    def note_and_count(statistics, batch):
        widths.add(batch.shape[-1])
        count(statistics, batch)

    def write(name):
        image = {"dtype": "video", "shape": (32, 32, 3), "names": ["height", "width", "channels"]}
        features = {"action": {"dtype": "float32", "shape": (5,), "names": None}, "image": image}
        writer = new_writer("some/arm", tmp_path / name, 10, features)
        for level in range(3):
            frame = np.full(image["shape"], level, np.uint8)
            writer.add_frame({"action": np.zeros(5, np.float32), "image": frame, "task": "go"})
        writer.save_episode()
        writer.finalize()
        (video,) = (tmp_path / name).rglob("*.mp4")
        return video.read_bytes()

    monkeypatch.setattr(RunningQuantileStats, "_update_histograms", note_and_count)
    with exporting(tmp_path / "cache"):
        patched = write("patched")
    assert not widths
    assert write("plain") == patched
    assert widths >= {3, 5}  # of the images and of the actions


def test_an_export_leaves_no_copy_in_the_hugging_face_cache(foreign, tmp_path):
    import datasets
    from lerobot.datasets import LeRobotDataset

    def copy_of_the_frames():
        (file,) = LeRobotDataset("some/arm", foreign).hf_dataset.cache_files
        return Path(file["filename"]).resolve()

    assert copy_of_the_frames().is_relative_to(Path(datasets.config.HF_DATASETS_CACHE).resolve())
    with exporting(tmp_path / "cache"):
        assert copy_of_the_frames().is_relative_to(tmp_path / "cache")


def test_frames_are_sampled_by_weight(foreign, seen):
    frame_count = len(FAMILIES) * FRAMES_PER_EPISODE
    one_epoch = {"batch_size": frame_count}
    with without_patch(SCRIPT, "make_dataloaders"):
        run("plain", foreign, one_epoch)
        with pytest.raises(MateError, match="EAIS sampler was not installed"):
            run("dropped", foreign, {"mate.eais": True})
    run("patched", foreign, one_epoch | {"mate.eais": True, "mate.in_memory": True})
    plain, patched = seen
    assert len(plain["index"].unique()) == frame_count
    assert len(patched["index"].unique()) < 0.7 * frame_count


def test_the_sample_weighting_eais_is_accepted(foreign, seen):
    unpatched = without_patch("lerobot.utils.sample_weighting", "make_sample_weighter")
    with unpatched, pytest.raises(MateError, match="Unknown sample weighting type"):
        run("plain", foreign, {"mate.eais": True})
    run("patched", foreign, {"mate.eais": True})
    assert len(seen) == 1


def test_no_family_is_on_both_sides_of_the_split(foreign, seen):
    def trained_families():
        return {FAMILIES[episode] for episode in seen.pop()["episode_index"].tolist()}

    split = {"dataset.eval_split": 0.1, "batch_size": 100}  # the last episode, of family c
    with without_patch(SCRIPT, "make_train_eval_datasets"):
        run("plain", foreign, split)
    assert trained_families() == {"a", "b", "c"}
    run("patched", foreign, split)
    assert trained_families() == {"a", "b"}


def test_a_policy_gets_steps_for_relative_actions(foreign):
    def relative_steps(model):
        steps = json.loads((model / "policy_preprocessor.json").read_text())["steps"]
        return [
            step
            for step in steps
            if "relative" in step["registry_name"] and step["config"]["enabled"]
        ]

    relative = {"mate.relative_actions": ["elbow"]}
    with without_patch(SCRIPT, "make_pre_post_processors"):
        assert not relative_steps(run("plain", foreign, relative))
    (step,) = relative_steps(run("patched", foreign, relative))
    assert step["config"]["exclude_joints"] == ["shoulder", "gripper"]


def test_a_policy_is_built_on_the_recipes_backbone(pixel_dataset, resnet):
    import torch
    from safetensors.torch import load_file

    def has_the_backbone(name):
        changes = {
            "steps": 1,
            "batch_size": 2,
            "mate.backbone": "resnet.safetensors",
            "policy.pretrained_backbone_weights": None,
        }
        model = train(complete(read_recipe("act-cpu") | changes, pixel_dataset), Path(name))
        first_layer = load_file(model / "model.safetensors")["model.backbone.conv1.weight"]
        return torch.allclose(first_layer, resnet, atol=1e-3)

    with without_patch(SCRIPT, "make_policy"):
        assert not has_the_backbone("plain")
    assert has_the_backbone("patched")


def test_a_backbone_takes_weights_from_a_file(resnet):
    import torch
    from lerobot.configs import FeatureType, PolicyFeature
    from lerobot.policies.act.configuration_act import ACTConfig
    from lerobot.policies.act.modeling_act import ACT

    from mate_policies.plugin.backbone import pretrained

    config = ACTConfig(
        input_features={"observation.images.head": PolicyFeature(FeatureType.VISUAL, (3, 32, 32))},
        output_features={"action": PolicyFeature(FeatureType.ACTION, (3,))},
        pretrained_backbone_weights="resnet.safetensors",
        dim_model=16,
        device="cpu",
    )
    with pytest.raises(KeyError, match=r"resnet\.safetensors"):
        ACT(config)
    with pretrained("resnet18", "resnet.safetensors"):
        assert torch.equal(ACT(config).backbone.conv1.weight, resnet)


def test_a_runs_configuration_has_no_path_and_comes_with_a_contract(foreign, tmp_path):
    with without_patch("lerobot.configs.train:TrainPipelineConfig", "_save_pretrained"):
        plain = run("plain", foreign)
    assert str(tmp_path) in (plain / "train_config.json").read_text()
    assert not (plain / "mate.json").exists()

    patched = run("patched", foreign)
    assert str(tmp_path) not in (patched / "train_config.json").read_text()
    assert json.loads((patched / "mate.json").read_text())["control_hz"] == 10


def test_a_policys_configuration_does_not_say_where_its_first_weights_lay(foreign, tmp_path):
    tuning = {"policy.path": str(run("start", foreign))}
    with without_patch("lerobot.configs:PreTrainedConfig", "_save_pretrained"):
        assert str(tmp_path) in (run("plain", foreign, tuning) / "config.json").read_text()
    assert str(tmp_path) not in (run("patched", foreign, tuning) / "config.json").read_text()


def test_a_lerobot_that_the_patches_do_not_fit_is_refused():
    from mate_policies.plugin import hooks

    script = types.ModuleType("other")
    with pytest.raises(MateError, match="has no make_dataloaders"):
        hooks.install(script)
    script.make_dataloaders = lambda dataset, cfg: None
    with pytest.raises(MateError, match="make_dataloaders takes other arguments"):
        hooks.install(script)
