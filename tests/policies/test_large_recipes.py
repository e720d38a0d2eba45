"""The recipes `pi05` and `groot`, on LeRobot's own code with tiny networks."""

from pathlib import Path

import numpy as np
import pytest

from mate_data.datasets.tables import ACTION, STATE, Tables
from mate_data.exports.to_lerobot import export_lerobot
from mate_data.exports.view import View
from mate_data.store.selection import Selection
from mate_policies import Checkpoint, evaluate
from mate_policies.training.recipe import read_recipe
from mate_policies.training.run import complete, train
from tests.policies import tiny_models

pytestmark = pytest.mark.slow

SHORT = {"steps": 1, "batch_size": 8, "num_workers": 0, "policy.device": "cpu"}


@pytest.fixture(scope="module")
def dataset(lerobot, collected, tmp_path_factory):
    """A whole episode, since GR00T takes its statistics from chunks of 40 frames."""
    root = tmp_path_factory.mktemp("whole") / "data"
    view = View("robot_1", "pixels", image_size=64)
    export_lerobot(collected, root, view, Selection(outcome="success"), fps=5)
    return root


@pytest.mark.parametrize("recipe", ["pi05", "groot"])
def test_the_arms_are_learned_as_offsets_and_come_back_absolute(
    recipe, dataset, seen, tmp_path, monkeypatch
):
    start = getattr(tiny_models, recipe)(tmp_path, monkeypatch)
    settings = complete(read_recipe(recipe) | start | SHORT, dataset)
    train(settings, Path("run"))
    train(settings | {"steps": 2}, Path("run"))
    assert evaluate("BottleRelay", "run", 1, options={"max_cycles": 6})["failures"] == {
        "time_limit": 1
    }

    tables = Tables(dataset)
    columns = tables.arrays([ACTION, STATE])
    is_arm = np.array(
        ["shoulder" in n or "elbow" in n or "wrist" in n for n in tables.names(ACTION)]
    )
    policy = Checkpoint("run")
    policy.load()
    network = type(policy._model._policy)
    assert len(seen) == 2
    for batch in seen:  # the second is from after the resume
        states = batch["state"][:, 0, :24] if recipe == "groot" else batch[STATE]
        assert batch[ACTION].abs().max() <= 5.001 and states.abs().max() <= 5.001
        assert states[:, -1].abs().max() < 1  # gravity_z is near -1, and is not clipped

        # A network that gives its training target must give the dataset's actions.
        frame = int(batch["index"].min())
        target = batch[ACTION][batch["index"].argmin()][None, :4, :21]
        monkeypatch.setattr(network, "predict_action_chunk", lambda *_, target=target, **__: target)
        for shift in (0, 0.5):
            policy.reset(0)
            state = columns[STATE][frame] + np.float32(shift)
            image = np.zeros((48, 64, 3), np.uint8)
            chunk = policy.chunk({"agent_pos": state, "pixels": {"head": image}})
            expected = columns[ACTION][frame : frame + 4] + shift * is_arm
            np.testing.assert_allclose(chunk, expected, atol=1e-4)
