"""The recipes `pi05` and `groot`, on LeRobot's own code with tiny networks."""

import math
from pathlib import Path

import numpy as np
import pytest

from mate_data.datasets.tables import ACTION, STATE, Tables
from mate_data.exports.to_lerobot import export_lerobot
from mate_data.exports.view import View
from mate_data.store.selection import Selection
from mate_envs import InputError
from mate_envs.robot.actions import STANDARD
from mate_policies import Checkpoint, evaluate
from mate_policies.training.recipe import read_recipe
from mate_policies.training.run import complete, train
from tests.policies import tiny_models

pytestmark = pytest.mark.slow

SHORT = {"steps": 1, "batch_size": 8, "num_workers": 0, "policy.device": "cpu"}


@pytest.fixture(scope="module")
def dataset(lerobot, collected, tmp_path_factory):
    root = tmp_path_factory.mktemp("whole") / "data"
    view = View("robot_1", "pixels", image_size=64)
    export_lerobot(collected, root, view, Selection(outcome="success"), fps=5)
    return root


@pytest.fixture
def settings(recipe, dataset, tmp_path, monkeypatch):
    start = getattr(tiny_models, recipe)(tmp_path, monkeypatch)
    return complete(read_recipe(recipe) | start | SHORT, dataset)


@pytest.mark.parametrize("recipe", ["pi05", "groot"])
def test_every_frames_arms_are_learned_as_offsets_and_come_back_absolute(
    recipe, settings, dataset, seen, monkeypatch
):
    tables = Tables(dataset)
    columns = tables.arrays([ACTION, STATE])
    frames = len(columns[ACTION])
    settings["batch_size"] = 16
    del settings["sample_weighting.type"]  # so that one epoch has each frame once
    train(settings, Path("run"))
    train(settings | {"steps": math.ceil(frames / 16)}, Path("run"))  # to the end of the epoch
    result = evaluate("BottleRelay", "run", 1, options={"max_cycles": 6})
    assert result["failures"] == {"time_limit": 1}

    indices = np.concatenate([batch["index"] for batch in seen])
    targets = np.concatenate([batch[ACTION][:, :4, :21] for batch in seen])
    if recipe == "groot":
        states = np.concatenate([batch["state"][:, 0, :24] for batch in seen])
    else:
        states = np.concatenate([batch[STATE] for batch in seen])
    assert sorted(indices) == list(range(frames))
    assert max(np.abs(targets).max(), np.abs(states).max()) <= 5.001
    assert np.abs(states[:, -1]).max() < 1  # gravity_z is near -1, and is not clipped

    # A network that gives its training target must give the dataset's actions.
    policy = Checkpoint("run")
    network = policy._model._policy
    is_arm = np.zeros(21)
    is_arm[STANDARD.arms] = 1
    image = np.zeros((48, 64, 3), np.uint8)
    for frame, target in zip(indices, targets, strict=True):
        answer = seen[0][ACTION].new_tensor(target[None])
        monkeypatch.setattr(network, "predict_action_chunk", lambda *_, answer=answer, **__: answer)
        shift = np.float32(frame % 2 / 2)
        policy.reset(0)
        chunk = policy.chunk(
            {"agent_pos": columns[STATE][frame] + shift, "pixels": {"head": image}}
        )
        expected = columns[ACTION][frame : frame + 4] + shift * is_arm
        np.testing.assert_allclose(chunk[: len(expected)], expected, atol=1e-4)


@pytest.mark.parametrize("recipe", ["pi05"])
def test_weights_that_lerobot_cannot_load_are_refused_and_not_left_random(settings):
    from safetensors.torch import load_file, save_file

    weights = train(settings, Path("run")) / "model.safetensors"
    tensors = load_file(weights)
    del tensors["model.action_out_proj.weight"]
    save_file({name: tensor.clone() for name, tensor in tensors.items()}, weights)
    with pytest.raises(InputError, match="do not fit the network"):
        Checkpoint("run").load()

    base = Path(settings["policy.pretrained_path"], "model.safetensors")
    base.write_bytes(base.read_bytes()[:1000])
    with pytest.raises(InputError, match="cannot be read"):
        train(settings, Path("other"))
