import json
import shutil
from dataclasses import replace

import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from mate_data.datasets.tables import Tables
from mate_data.eais import weights as formula
from mate_data.eais.recording import Recording
from mate_data.eais.signals import Scales
from mate_data.eais.stored import DatasetWeights, StaleWeights
from mate_data.eais.weights import FLOOR, dataset_weights, effective_sample_size, window_weights
from mate_envs import InputError
from mate_policies import eais_weights
from tests.helpers import mate_here
from tests.policies.conftest import slide, write_foreign

SEEDS = st.integers(0, 2**32)
PREFIXES = st.integers(1, 9)


def wandering(rng, frames=80):
    """Bursts of movement between rests: three measured targets, a speed and a grip."""
    moving = np.repeat(rng.random(frames // 10) < 0.6, 10)[:, None]
    targets = np.cumsum(np.repeat(rng.normal(size=(frames // 10, 3)), 10, axis=0) * moving, axis=0)
    speed = np.repeat(rng.normal(size=frames // 20), 20)[:, None]
    grip = np.repeat(rng.normal(size=frames // 20), 20)[:, None]
    objects = np.cumsum(rng.normal(size=(frames, 2)) * moving, axis=0)
    events = rng.random((frames, 2)) < 0.03
    return Recording.checked(
        np.hstack([targets, speed * moving, grip > 0]), np.roll(targets, 1, axis=0), objects, events
    )


def joined(episodes):
    parts = (
        [getattr(each, name) for each in episodes]
        for name in ("action", "state", "objects", "events")
    )
    numbers = np.repeat(np.arange(len(episodes)), [len(each.action) for each in episodes])
    return Recording.checked(*map(np.concatenate, parts), numbers)


@given(SEEDS, PREFIXES, st.integers(0, 60))
def test_a_change_after_the_executed_prefix_leaves_a_weight_alone(seed, steps, t):
    rng = np.random.default_rng(seed)
    episode = wandering(rng)
    other = wandering(rng)
    scales = Scales.of(episode, steps, 10)
    kept = {
        "action": t + steps,
        "events": t + steps,
        "state": t + steps + 1,
        "objects": t + steps + 1,
    }
    changed = replace(
        episode,
        **{
            name: np.vstack([getattr(episode, name)[:n], getattr(other, name)[n:] + 1])
            for name, n in kept.items()
        },
    )
    before = window_weights(episode, scales).product
    after = window_weights(changed, scales).product
    np.testing.assert_array_equal(before[: t + 1], after[: t + 1])
    assert (before[t + 1 :] != after[t + 1 :]).any()


@given(SEEDS, PREFIXES)
def test_windows_never_cross_episodes(seed, steps):
    rng = np.random.default_rng(seed)
    episodes = [wandering(rng).select(slice(frames)) for frames in (80, 1, 3, 50)]
    scales = Scales.of(joined(episodes), steps, 10)
    alone = np.concatenate([window_weights(each, scales).product for each in episodes])
    np.testing.assert_allclose(window_weights(joined(episodes), scales).product, alone, atol=1e-9)


@given(SEEDS, PREFIXES)
def test_units_and_origins_do_not_matter(seed, steps):
    rng = np.random.default_rng(seed)
    data = joined([wandering(rng) for _ in range(3)])

    def converted(values):
        size = values.shape[1]
        return (
            (values + rng.normal(size=size))
            * rng.choice([-1, 1], size)
            * 10 ** rng.uniform(-4, 4, size)
        )

    other = replace(
        data, **{name: converted(getattr(data, name)) for name in ("action", "state", "objects")}
    )
    np.testing.assert_allclose(
        *(dataset_weights(each, steps, 10).product for each in (data, other)), atol=1e-3
    )


def test_blocks_of_a_large_dataset_give_the_same_weights(monkeypatch):
    data = joined([wandering(np.random.default_rng(seed)) for seed in range(7)])
    whole = dataset_weights(data, 4, 10).product
    monkeypatch.setattr(formula, "_BLOCK_FRAMES", 100)
    np.testing.assert_allclose(dataset_weights(data, 4, 10).product, whole, atol=1e-9)


def test_idling_and_jitter_get_the_floor_and_a_grip_more_than_plain_motion():
    rng = np.random.default_rng(0)
    action, state = map(np.concatenate, zip(*(slide(rng) for _ in range(20)), strict=True))
    for jitter in (0, 0.003):
        shaky = np.hstack(
            [state + rng.normal(0, jitter, state.shape), rng.normal(size=(len(state), 1))]
        )
        weights = eais_weights(
            action, shaky, n_action_steps=4, fps=10, episode=np.arange(800) // 40
        ).reshape(20, 40)
        waiting = weights[:, :5].mean()
        moving = weights[:, 12:15].mean()
        gripping = weights[:, 23:25].mean()
        assert weights.min() >= FLOOR and waiting < 1.1 * FLOOR
        assert 0.9 < moving < 1.3 and gripping > 1.9


def test_a_dataset_in_which_nothing_happens_is_sampled_uniformly():
    with pytest.warns(UserWarning, match="the robot never moves"):
        weights = eais_weights(np.full((30, 2), 0.1), np.ones((30, 4)), n_action_steps=5, fps=30)
    assert (set(weights), effective_sample_size(weights)) == ({FLOOR}, pytest.approx(30))


def test_on_a_real_episode_walking_counts_and_events_raise_the_grasp(episode):
    action = episode.intended_actions["robot_1"]
    state = episode.observations["robot_1"]["agent_pos"][:-1]
    events = np.zeros(len(action))
    ticks = {each.kind: each.tick for each in reversed(episode.events) if each.agent == "robot_1"}
    events[ticks["grasp"] - 1] = 1
    plain = eais_weights(action, state, n_action_steps=20, fps=50)
    informed = eais_weights(action, state, n_action_steps=20, fps=50, events=events)
    assert plain[action[:, 0] > 0.4].mean() > 5 * np.median(plain[300:600])
    before_grasp = slice(ticks["grasp"] - 20, ticks["grasp"])
    assert (informed[before_grasp] > 1.4 * plain[before_grasp]).all()
    assert (informed != plain).sum() == 20


def test_bad_numbers_are_named():
    action = np.zeros((5, 2))
    with pytest.raises(InputError, match="5 rows of numbers as state"):
        eais_weights(action, np.zeros((4, 2)), n_action_steps=2, fps=10)
    with pytest.raises(InputError, match="n_action_steps must be"):
        eais_weights(action, n_action_steps=0, fps=10)
    action[3, 1] = np.nan
    with pytest.raises(InputError, match="action of frame 3 is not finite"):
        eais_weights(action, n_action_steps=2, fps=10)


def test_the_command_stores_and_plots_the_weights_of_any_dataset(foreign):
    result = json.loads(
        mate_here("eais", foreign, "--policy", "act-cpu", "--episode", 2, "--json").stdout
    )
    assert (result["frames"], result["n_action_steps"], result["columns"]) == (
        240,
        4,
        ["action", "observation.state"],
    )
    weights = pq.read_table(result["weights"])["weight"].to_numpy()
    assert result["effective_sample_size"] == pytest.approx(weights.sum() ** 2 / (weights**2).sum())
    assert weights[0] == FLOOR and weights[24] > 1
    heights = (np.asarray(Image.open(result["plot"])) == (0, 0x79, 0x8C)).all(axis=2).sum(axis=0)
    drawn = heights[heights > 0]
    assert np.corrcoef(drawn[len(drawn) * np.arange(1, 80, 2) // 80], weights[80:120])[0, 1] > 0.999
    assert "fits the dataset" in mate_here("eais", foreign, "--check").stdout
    for line, message in (
        ((foreign, "--episode", 6), "no episode 6"),
        ((foreign, "--check", "--n-action-steps", 5), "no weights for n_action_steps 5"),
        (("nowhere",), "no LeRobot dataset"),
    ):
        failed = mate_here("eais", *line)
        assert (
            failed.returncode == 1 and message in failed.stderr and "Traceback" not in failed.stderr
        )


def test_weights_are_stale_after_a_merge_and_beside_other_frames_of_the_same_number(
    foreign, tmp_path
):
    from lerobot.datasets.aggregate import aggregate_datasets

    source = DatasetWeights(Tables(foreign), 4)
    assert source.stored() is None
    source.store(source.computed())
    np.testing.assert_array_equal(
        DatasetWeights(Tables(foreign), 4).stored(), source.computed().product
    )
    other = write_foreign(tmp_path / "other", seed=1)
    aggregate_datasets(["some/arm"] * 2, "some/arm", [foreign, other], tmp_path / "merged")
    for changed in (other, tmp_path / "merged"):
        shutil.copy(source.path, changed / "meta")
        with pytest.raises(StaleWeights, match="stale"):
            DatasetWeights(Tables(changed), 4).stored()
    source.path.write_bytes(b"cut")
    with pytest.raises(StaleWeights, match="damaged"):
        source.stored()


def test_training_may_leave_out_the_interaction_weight_but_keeps_edited_weights(foreign, lerobot):
    from mate_policies.plugin.sampler import training_weights

    source = DatasetWeights(Tables(foreign), 4)
    weights = source.computed()
    assert (weights.interaction > 1).any()
    assert training_weights(source, with_interaction=False) == pytest.approx(weights.progress)
    source.store(weights)
    assert training_weights(source, with_interaction=False) == pytest.approx(weights.progress)
    assert training_weights(source, with_interaction=True) == pytest.approx(weights.product)
    table = pq.read_table(source.path)
    pq.write_table(table.set_column(1, "weight", [np.full(len(table), 2.0)]), source.path)
    assert set(training_weights(source, with_interaction=False)) == {2}


def test_the_command_replaces_its_own_weights_but_not_edited_ones(foreign):
    path = json.loads(mate_here("eais", foreign, "--json").stdout)["weights"]
    assert mate_here("eais", foreign).returncode == 0
    table = pq.read_table(path)
    pq.write_table(table.set_column(1, "weight", [np.full(len(table), 2.0)]), path)
    assert "weights of your own" in mate_here("eais", foreign).stderr
    assert set(pq.read_table(path)["weight"].to_pylist()) == {2}
    assert mate_here("eais", foreign, "--overwrite").returncode == 0
