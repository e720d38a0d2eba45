"""The samplers and the statistics of the EAIS study."""

from types import SimpleNamespace

import numpy as np

from benchmarks.eais_study import records, report, samplers
from mate_data.eais.recording import Recording
from mate_envs.robot.actions import STANDARD


def test_drop_idle_keeps_only_the_windows_that_walk_or_reach():
    action = np.zeros((20, STANDARD.size))
    action[5, 0] = 0.3  # one step forwards
    action[10:, -1] = 1  # the next episode begins with a closed hand
    action[16:, -1] = 0
    episode = np.repeat([0, 1], 10)
    recording = Recording.checked(action, None, None, None, episode)
    weights = samplers.drop_idle(SimpleNamespace(recording=recording, n_action_steps=3))
    assert np.flatnonzero(weights.product > 1e-9).tolist() == [3, 4, 5, 14, 15]


def test_the_interval_pairs_the_training_seeds():
    uniform = np.tile([0.0, 20, 40, 60, 0, 20, 40, 60], (3, 1))
    gain = np.array([5.0, 15] * 4)  # its standard error is 1.89, and t is 2.365
    assert report.difference(uniform + gain, uniform) == "+10.0 (+5.5 to +14.5)"


def test_a_stored_run_gives_its_success_rate(tmp_path):
    run = records.Run("BottleRelay", 800, "eais", 3)
    failures = ["", "time_limit", "", ""]
    records.append(tmp_path, run, [{"seed": i, "failure": each} for i, each in enumerate(failures)])
    assert records.success_rates(tmp_path) == {run: 0.75}
