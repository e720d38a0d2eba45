"""The programs in examples/ run, and a task from outside the package works everywhere."""

import json
from importlib.util import find_spec
from pathlib import Path

import pytest

from mate_envs.base.cache import cache_folder
from mate_envs.base.extras import missing_lerobot
from tests.helpers import PRIVATE_NETWORK, ROOT, has_private_network, mate, need, need_extra, python

pytestmark = pytest.mark.slow

EXAMPLE = ROOT / "examples/serve_a_drink.py"
KNOWN = {"env": {"MATE_TASKS": str(EXAMPLE)}}


@pytest.fixture(scope="module")
def drinks(tmp_path_factory):
    store = tmp_path_factory.mktemp("drinks")
    line = ("collect", "serve_a_drink", "--episodes", 2, "--workers", 2)
    line += ("-o", "table_height=0.75", "--json")
    assert json.loads(mate(*line, "--out", store, **KNOWN).stdout)["successes"] == 2
    return store


def test_the_example_is_short_and_runs():
    assert len(EXAMPLE.read_text().splitlines()) < 100
    assert "'is_success': True" in python(str(EXAMPLE), command="-I", **KNOWN).stdout


def test_a_users_task_verifies_and_exports_to_minari(drinks):
    assert mate("verify", drinks, **KNOWN).stdout == "2 of 2 episodes verified.\n"
    assert mate("export", "minari", drinks, "--id", "drinks-v0", **KNOWN).returncode == 0
    code = (
        "import minari\n"
        "env = minari.load_dataset('drinks-v0').recover_environment()\n"
        "print(env.spec.kwargs['table_height'])"
    )
    assert python(code, **KNOWN).stdout == "0.75\n"


def test_a_users_task_exports_to_lerobot(drinks):
    need(not missing_lerobot(), missing_lerobot())
    result = mate(
        "export", "lerobot", drinks, "--out", "out", "--fps", 5, "--image-size", 64, **KNOWN
    )
    assert "Wrote 2 episodes" in result.stdout, result.stderr


def test_an_episode_never_imports_its_task_but_still_plays_back(drinks):
    how = {"env": {"PYTHONPATH": str(EXAMPLE.parent)}}
    assert "MATE_TASKS" in mate("verify", drinks, **how).stderr
    small = ("--fps", 5, "--width", 64)
    replay = mate("replay", drinks, "ServeADrink-000000", "--out", "a.mp4", *small, **how)
    assert replay.returncode == 0, replay.stderr


def test_an_installed_package_adds_its_tasks_by_entry_point(tmp_path):
    (tmp_path / "drinks-1.dist-info").mkdir()
    (tmp_path / "drinks-1.dist-info/METADATA").write_text("Name: drinks\nVersion: 1\n")
    (tmp_path / "drinks-1.dist-info/entry_points.txt").write_text(
        "[mate_envs.tasks]\ndrinks = serve_a_drink\n"
    )
    assert (
        "serve_a_drink/ServeADrink-v0"
        in mate("list", env={"PYTHONPATH": f"{tmp_path}:{EXAMPLE.parent}"}).stdout
    )


@pytest.mark.parametrize("name", ["ppo_one_robot", "ppo_all_robots"])
def test_a_ppo_example_trains_and_scores(name):
    need(find_spec("stable_baselines3"), "needs Stable-Baselines3")
    small = ("--envs", 2, "--steps", 64, "--test-seeds", 2)
    result = python(str(ROOT / f"examples/{name}.py"), *small, command="-u")
    assert result.returncode == 0, result.stderr
    assert "zero: 0 of 2 held-out seeds" in result.stdout
    assert "trained: " in result.stdout


def test_the_mappo_example_trains_and_scores():
    need(find_spec("torchrl"), "needs TorchRL")
    small = ("--iterations", 2, "--steps", 40, "--test-seeds", 1)
    result = python(str(ROOT / "examples/mappo_torchrl.py"), *small, command="-u")
    assert result.returncode == 0, result.stderr
    labels = [line.partition(":")[0] for line in result.stdout.splitlines()]
    assert labels == ["untrained", "iteration 0", "iteration 1", "trained"]
    assert "nan" not in result.stdout


def test_the_ray_example_collects_in_other_processes_with_the_newest_weights():
    need_extra("ray", "torchrl")
    need(has_private_network(), "needs ip and a network namespace")
    # TorchRL sends weights from the address of the host's name, which must be in the namespace.
    as_localhost = ("unshare", "--uts", "sh", "-c", 'hostname localhost && exec "$@"', "sh")
    variables = {"PYTHONPATH": str(ROOT), "MATE_CACHE": str(cache_folder())}
    prefix = (*PRIVATE_NETWORK, *as_localhost)
    result = python("tests.on_ray_torchrl", command="-m", prefix=prefix, env=variables)
    assert result.returncode == 0, result.stderr
    assert "iteration 2: 40 steps" in result.stdout
    assert "nan reward" not in result.stdout

    seen = json.loads(Path("seen.json").read_text())
    first, second, third = seen["batches"]
    assert len({seen["learner"], *(each["process"] for each in first["collectors"])}) == 3
    # An episode has at most 30 steps, so both collectors have begun another by the end.
    assert len({each["seed"] for each in first["collectors"] + third["collectors"]}) == 4
    assert first["noise"][0] != pytest.approx(first["noise"][1], abs=1e-3)
    observations, actions = first["shapes"]
    assert (observations[:3], actions) == ([2, 20, 2], [2, 20, 2, 21])
    for batch in (first, second, third):
        assert max(batch["from_newest_weights"]) < 1e-4
    assert min(second["from_first_weights"] + third["from_first_weights"]) > 1e-2


def test_the_joints_example_falls_without_its_feedback_and_stands_with_it():
    result = python(str(ROOT / "examples/balance_with_joints.py"), command="-u")
    assert result.returncode == 0, result.stderr
    without, with_feedback = (float(line.split()[-2]) for line in result.stdout.splitlines())
    assert without < 5
    assert with_feedback == 10
