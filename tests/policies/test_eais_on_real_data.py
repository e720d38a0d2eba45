"""What teleoperated datasets of other robots have: drift, blocked fingers, and other layouts."""

import json
import warnings

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mate_data.datasets.tables import Tables
from mate_data.eais.stored import DatasetWeights
from mate_policies import eais_weights
from tests.helpers import mate_here

FPS = 30
STEPS = 12
EPISODES = 12
#: It waits at home, reaches, closes its hand, pauses, carries, and waits.
KNOTS = np.cumsum([0, 90, 40, 20, 60, 40, 50])
FRAMES = KNOTS[-1]
AT_HOME = slice(10, 70)
REACHING = slice(95, 115)
PAUSING = slice(155, 195)
NUMBERS = np.arange(EPISODES * FRAMES) // FRAMES


def through(points):
    return np.column_stack([np.interp(np.arange(FRAMES), KNOTS, each) for each in points.T])


def picking(rng, drift=0.0):
    """The actions and states of an arm with four joints and two fingers, which an object stops."""
    above, away = rng.normal(0, 0.5, (2, 4))
    home = np.zeros(4)
    arm = through(np.array([home, home, above, above, above, away, away]))
    arm += np.cumsum(rng.normal(0, drift, arm.shape), axis=0)
    shut = rng.uniform(0.4, 1, 2)
    fingers = through(np.array([0 * shut] * 3 + [shut] * 4))
    measured = np.minimum(fingers, rng.uniform(0.1, 0.5, 2))
    return np.hstack([arm, fingers]), np.hstack([arm, measured])


def recorded(drift=0.0):
    rng = np.random.default_rng(0)
    actions, states = zip(*(picking(rng, drift) for _ in range(EPISODES)), strict=True)
    return np.concatenate(actions), np.concatenate(states)


def weigh(action, state):
    with warnings.catch_warnings(action="error"):
        weights = eais_weights(action, state, n_action_steps=STEPS, fps=FPS, episode=NUMBERS)
    return weights.reshape(EPISODES, FRAMES)


@pytest.mark.parametrize("drift", [0, 0.006])
def test_a_pause_with_blocked_fingers_weighs_little_also_if_the_arm_drifts(drift):
    action, state = recorded(drift)
    assert np.corrcoef(action[:, 4], state[:, 4])[0, 1] < 0.9
    weights = weigh(action, state)
    assert weights[:, REACHING].mean() > 4 * weights[:, PAUSING].mean()
    assert weights[:, REACHING].mean() > 4 * weights[:, AT_HOME].mean()


def test_targets_that_no_state_measures_are_not_taken_for_speeds():
    action, _ = recorded()
    weights = weigh(action, None)
    assert weights[:, REACHING].mean() > 4 * weights[:, PAUSING].mean()


def test_driving_counts_although_the_state_does_not_show_it():
    action, state = recorded()
    speed = np.zeros((EPISODES, FRAMES))
    speed[::2, PAUSING] = np.array([0.5, -0.4, 0.3, 0.6, -0.3, 0.4])[:, None]
    weights = weigh(np.column_stack([action, speed.ravel()]), state)
    steady = slice(PAUSING.start, PAUSING.stop - STEPS)
    assert weights[::2, steady].min() > 4 * weights[1::2, steady].max()


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda noise: noise, "looks like jitter"),
        (lambda noise: np.cumsum(noise, axis=0), "as much as its busiest"),
    ],
)
def test_it_says_when_it_cannot_tell_idle_from_busy(make, reason):
    action = make(np.random.default_rng(0).normal(size=(3000, 20)))
    with pytest.warns(UserWarning, match=f"cannot tell idle from busy.*{reason}"):
        eais_weights(action, action, n_action_steps=STEPS, fps=FPS)


def test_it_says_so_for_episodes_of_one_frame():
    action = np.random.default_rng(0).normal(size=(50, 3))
    with pytest.warns(UserWarning, match="cannot tell"):
        eais_weights(action, n_action_steps=STEPS, fps=FPS, episode=np.arange(50))


def write(root, vectors, **counters):
    """A dataset with a file for each episode. Only the vectors are listed as features."""
    features = {key: {"dtype": "float32", "shape": [len(vectors[key][0])]} for key in vectors}
    (root / "meta").mkdir(parents=True)
    (root / "meta/info.json").write_text(json.dumps({"fps": FPS, "features": features}))
    (root / "data/chunk-000").mkdir(parents=True)
    table = pa.table({key: values.tolist() for key, values in (vectors | counters).items()})
    for number in range(EPISODES):
        part = table.slice(number * FRAMES, FRAMES)
        pq.write_table(part, root / f"data/chunk-000/episode_{number:06d}.parquet")
    return root


def layouts():
    action, state = recorded()
    standard = {"action": action, "observation.state": state}
    index = np.arange(len(action))
    in_parts = {
        "action.arm": action[:, :4],
        "action.hand": action[:, 4:],
        "observation.state.arm": state[:, :4],
        "observation.state.hand": state[:, 4:],
    }
    return {
        "openpi's names": ({"actions": action, "state": state}, {"episode_index": NUMBERS}),
        "vectors in parts": (in_parts, {"episode_index": NUMBERS, "index": index}),
        "numbers with gaps": (standard, {"episode_index": 40 + 3 * NUMBERS, "index": 7 + index}),
        "an index per episode": (standard, {"episode_index": NUMBERS, "index": index % FRAMES}),
        "one number": (standard, {"episode_index": 0 * NUMBERS, "frame_index": index % FRAMES}),
    }


@pytest.mark.parametrize("layout", layouts())
def test_other_names_layouts_and_numbers_give_the_same_weights(layout, tmp_path):
    vectors, counters = layouts()[layout]
    done = mate_here("eais", write(tmp_path, vectors, **counters), "--json")
    result = json.loads(done.stdout)
    assert result["doubt"] == ""
    stored = DatasetWeights(Tables(tmp_path), STEPS).stored()
    np.testing.assert_allclose(stored, weigh(*recorded()).ravel())


def test_columns_with_names_of_their_own_are_asked_for_and_then_remembered(tmp_path):
    action, state = recorded()
    write(tmp_path, {"leader": action, "follower": state}, episode_index=NUMBERS)
    assert "--action. The columns of numbers are: leader" in mate_here("eais", tmp_path).stderr
    assert "'leeder'" in mate_here("eais", tmp_path, "--action", "leeder").stderr
    assert mate_here("eais", tmp_path, "--action", "leader", "--state", "follower").returncode == 0
    stored = DatasetWeights(Tables(tmp_path), STEPS).stored()
    np.testing.assert_allclose(stored, weigh(action, state).ravel())
    assert DatasetWeights(Tables(tmp_path), 3).keys == ["leader", "follower"]


def test_a_stray_file_among_the_frames_is_named(tmp_path):
    write(tmp_path, {"action": recorded()[0]}, episode_index=NUMBERS)
    pq.write_table(pa.table({"t": [0.0]}), tmp_path / "data/chunk-000/raw.parquet")
    assert "raw.parquet has no column action" in mate_here("eais", tmp_path).stderr


def test_weights_that_name_no_columns_came_from_the_standard_ones(tmp_path):
    action, state = recorded()
    write(tmp_path, {"action": action, "state": state}, episode_index=NUMBERS)
    tables = Tables(tmp_path)
    del tables.features["state"]  # as the first release read this dataset
    earlier = DatasetWeights(tables, STEPS)
    earlier.store(earlier.computed())
    table = pq.read_table(earlier.path)
    note = json.loads(table.schema.metadata[b"mate.eais"])
    del note["columns"]
    pq.write_table(table.replace_schema_metadata({"mate.eais": json.dumps(note)}), earlier.path)
    assert DatasetWeights(Tables(tmp_path), STEPS).stored().tolist() == table["weight"].to_pylist()
