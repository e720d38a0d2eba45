import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from mate_data import EpisodeStore
from mate_data.jobs.executor import Executor
from mate_data.recording.collect import Setting, collect
from mate_envs import InputError
from tests.helpers import mate, need

pytestmark = pytest.mark.slow

SHORT = Setting("BottleRelay", {"max_cycles": 150})
COMMAND = ("collect", "BottleRelay", "--episodes", "8", "-o", "max_cycles=150", "--json", "--out")


def seeds(store):
    return [summary.provenance["seed"] for summary in store.summaries().values()]


def test_episodes_do_not_depend_on_the_number_of_workers(collected):
    store = EpisodeStore("store")
    for outcome in collect(SHORT, store, 2, seed=1, executor=Executor(2)):
        np.testing.assert_array_equal(store[outcome.id].qpos, collected[outcome.id].qpos)
    assert seeds(store) == [1, 2]


@pytest.mark.parametrize("workers", [1, 2])
def test_sigkill_costs_only_the_episode_in_progress(tmp_path, workers):
    store = EpisodeStore(tmp_path / "store")
    line = [sys.executable, "-m", "mate_cli", *COMMAND, store.folder, "--workers", str(workers)]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and len(store) < 2:
            time.sleep(0.02)
        process.kill()
        process.communicate(timeout=60)  # the pipe closes only when the workers have ended too
    kept = {summary.path: summary.checksum for summary in store.summaries().values()}
    assert 2 <= len(kept) < 8
    assert json.loads(mate(*COMMAND, store.folder).stdout)["new"] == 8 - len(kept)
    assert (seeds(store), store.scan()[1]) == (list(range(8)), {})
    assert (
        kept.items()
        <= {summary.path: summary.checksum for summary in store.summaries().values()}.items()
    )


def test_ctrl_c_leaves_no_worker_behind_and_prints_no_traceback(tmp_path):
    store = EpisodeStore(tmp_path / "store")
    line = [sys.executable, "-m", "mate_cli", *COMMAND, store.folder, "--workers", "2"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(line, **pipes, text=True, start_new_session=True) as process:
        while process.poll() is None and len(store) < 2:
            time.sleep(0.02)
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        _, errors = process.communicate(timeout=60)  # the workers hold the pipes too
    assert process.returncode != 0
    assert "Traceback" not in errors
    assert "Warning" not in errors
    assert 2 <= len(store) < 8


def test_a_full_disk_costs_only_the_episode_in_progress(tmp_path):
    private = ("unshare", "--map-root-user", "--mount")
    need(
        shutil.which("unshare") and subprocess.run([*private, "true"], check=False).returncode == 0,
        "needs a mount namespace",
    )
    script = (
        'mkdir small && mount -t tmpfs -o size=700k tmpfs small && "$@"; '
        "code=$?; cp -a small kept; exit $code"
    )
    result = mate(*COMMAND, "small", prefix=(*private, "sh", "-c", script, "sh"))
    assert result.returncode == 1
    assert result.stderr == (
        "Error: Cannot write to small: No space left on device. Episodes already there are whole.\n"
    )
    store = EpisodeStore("kept")
    assert 0 < len(store) == len(list(store.folder.iterdir())) < 8
    list(collect(SHORT, store, 8))
    assert seeds(store) == list(range(8))


def test_a_damaged_episode_is_collected_again_and_its_file_is_kept(short_store):
    damaged = next(iter(short_store.summaries().values())).path
    damaged.write_bytes(b"broken")
    with pytest.warns(UserWarning, match=damaged.name):
        assert [outcome.new for outcome in collect(SHORT, short_store, 2, seed=1)] == [False, True]
    assert (seeds(short_store), damaged.read_bytes()) == ([1, 2], b"broken")


def test_the_experts_act_at_the_asked_rate_and_it_is_part_of_the_id():
    store = EpisodeStore("store")
    slow, fast = (
        next(collect(Setting("BottleRelay", {"max_cycles": 4, "control_hz": hz}), store, 1))
        for hz in (5, 50)
    )
    assert (len(store[slow.id]), len(store[fast.id])) == (40, 4)
    assert len(np.unique(store[slow.id].actions["robot_0"], axis=0)) == 4


def test_a_function_whose_weights_have_changed_is_not_taken_as_done():
    Path("mine.py").write_text(
        "def act(seen): return [float(open('weights').read())] * 21\nact.obs_mode = 'proprio'"
    )
    setting, store = (
        Setting("BottleRelay", {"max_cycles": 3}, {"robot_1": "mine.py:act"}),
        EpisodeStore("store"),
    )
    Path("weights").write_text("0")
    assert [[each.new for each in collect(setting, store, count)] for count in (1, 2)] == [
        [True],
        [False, True],
    ]
    Path("weights").write_text("0.1")
    for first_seed in (0, 5):
        with pytest.raises(InputError, match="weights may have changed"):
            list(collect(setting, store, 3, first_seed))
    assert seeds(store) == [0, 1]
