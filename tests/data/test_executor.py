import json
import multiprocessing
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from mate_data import EpisodeStore
from mate_data.jobs.executor import Executor
from mate_envs import InputError, MateError
from mate_envs.base.cache import cache_folder
from tests.data import jobs
from tests.helpers import PRIVATE_NETWORK, ROOT, has_private_network, mate, need, python

pytestmark = pytest.mark.slow

SCRIPT_WITH_A_TASK = """
import mate_envs
from mate_data import EpisodeStore
from mate_data.jobs.executor import Executor
from mate_data.recording.collect import Setting, collect
from mate_envs.authoring import Role, Room, Rule, Start, Task


def walk():
    return Task(
        roles=[Role("walker", "Walk.")],
        props=[Room()],
        starts={"robot_0": Start((-0.2, 0), (-0.2, 0.2))},
        milestones=[Rule("walked", lambda world: world.position("robot_0")[:, 0] > 0.5)],
        failures=[],
        time_limit_s=1,
    )


mate_envs.register_task("mine/Mine-v0", walk)

if __name__ == "__main__":
    setting = Setting("Mine", {"max_cycles": 2}, "zero")
    for outcome in collect(setting, EpisodeStore("store"), 2, executor=Executor(2)):
        print(outcome.task)
"""


@pytest.mark.parametrize("workers", [1, 2])
def test_results_keep_their_order_and_jobs_are_taken_as_needed(workers):
    taken = []
    results = Executor(workers).map(abs, (taken.append(number) or -number for number in range(50)))
    assert next(results) == 0
    assert len(taken) <= 2 * workers
    assert list(results) == list(range(1, 50))


def test_workers_that_are_kept_open_serve_one_map_after_another():
    with Executor(2).kept_open() as kept:
        assert multiprocessing.active_children() == []
        assert list(kept.map(abs, [-1, -2])) == [1, 2]
        workers = set(multiprocessing.active_children())
        with kept.kept_open() as again:
            assert list(again.map(abs, [-3])) == [3]
        assert len(workers) == 2
        assert set(multiprocessing.active_children()) == workers
    assert multiprocessing.active_children() == []


def test_a_killed_worker_costs_no_result(tmp_path):
    work = jobs.Fatal(tmp_path, fatal={3: 1, 7: 1})
    assert list(Executor(2).map(work, range(10))) == list(range(10))
    assert len(list(tmp_path.glob("death-*"))) == 2


def test_a_job_that_always_kills_its_worker_is_given_up(tmp_path):
    with pytest.raises(MateError, match="died 3 times"):
        list(Executor(2).map(jobs.Fatal(tmp_path, fatal={0: 99}), range(1)))


def test_a_caller_that_stops_does_not_wait_for_jobs_in_progress():
    results = Executor(2).map(time.sleep, [0, 10**6, 10**6, 10**6])
    next(results)
    results.close()
    assert multiprocessing.active_children() == []


def test_workers_know_a_task_that_the_main_script_registers():
    Path("main.py").write_text(SCRIPT_WITH_A_TASK)
    result = subprocess.run([sys.executable, "main.py"], capture_output=True, text=True, check=True)
    assert result.stdout.split() == ["mine/Mine-v0", "mine/Mine-v0"]


def test_a_jobs_error_arrives_as_it_was_raised():
    with pytest.raises(InputError, match=r"^No 2\.$"):
        list(Executor(2).map(jobs.refuse_two, range(4)))


@pytest.fixture
def needs_ray():
    need(find_spec("ray") and has_private_network(), "needs Ray, ip and a network namespace")


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("127.0.0.1:6379", "No Ray cluster answers at"),
        ("ray://127.0.0.1:10001", "No Ray cluster answers at"),
        ("local", "is HOST:PORT, ray://"),
    ],
)
def test_a_wrong_ray_address_is_refused(needs_ray, address, message):
    result = mate(
        "collect", "BottleRelay", "--out", "store", "--ray", address, prefix=PRIVATE_NETWORK
    )
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert message in result.stderr


def test_rays_client_gives_the_same_episodes_and_outlives_a_killed_server_and_worker(
    needs_ray, short_store
):
    variables = {"PYTHONPATH": str(ROOT), "MATE_CACHE": str(cache_folder())}
    result = python("tests.data.on_ray_client", command="-m", prefix=PRIVATE_NETWORK, env=variables)
    assert result.returncode == 0, result.stderr
    seen = json.loads(Path("seen.json").read_text())
    assert seen["killed_server"]
    assert (seen["results"], seen["deaths"]) == ([0, 1, 2], 1)
    assert "died 3 times" in seen["hopeless"]
    on_ray = EpisodeStore("on-ray")
    for episode in short_store:
        np.testing.assert_array_equal(on_ray[episode.id].qpos, episode.qpos)


def test_ray_gives_the_same_episodes_and_exports_and_outlives_a_killed_worker(
    needs_ray, short_store
):
    need(find_spec("lerobot"), "needs LeRobot")
    result = python(
        "tests.data.on_ray",
        command="-m",
        prefix=PRIVATE_NETWORK,
        env={"PYTHONPATH": str(ROOT), "MATE_CACHE": str(cache_folder())},
    )
    assert result.returncode == 0, result.stderr
    seen = json.loads(Path("seen.json").read_text())
    assert seen["killed"] == {"results": list(range(6)), "deaths": 1}
    assert "died 3 times" in seen["hopeless"]
    assert seen["refused"] == "No 2."
    assert seen["collect"]["new"] == seen["verify"]["episodes"] == seen["export"]["episodes"] == 4
    assert seen["killed_collecting"] > 0
    assert (seen["eval"]["episodes"], seen["eval"]["failures"]) == (3, {"time_limit": 3})
    assert seen["benchmark"]["cases"]["CokeInFridge"]["successes"] == seen["check"]["episodes"] == 1
    assert seen["check"]["confirmed"]
    on_ray = EpisodeStore("on-ray")
    for episode in short_store:
        np.testing.assert_array_equal(on_ray[episode.id].qpos, episode.qpos)

    line = (
        "export",
        "lerobot",
        "on-ray",
        "--out",
        "local",
        "--outcome",
        "all",
        "--fps",
        10,
        "--image-size",
        64,
    )
    assert (
        mate(*line, env={"MALLOC_PERTURB_": "85"}).returncode == 0
    )  # what memory held before must not matter
    files = [
        path.relative_to("local")
        for path in Path("local").rglob("*")
        if path.suffix in (".mp4", ".parquet")
    ]
    assert len(files) >= 3
    assert not [
        name
        for name in files
        if Path("local", name).read_bytes() != Path("exported", name).read_bytes()
    ]
