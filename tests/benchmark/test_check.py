"""`mate benchmark check` confirms an honest result, and catches each way to improve one."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from mate_data.episode.codec import EpisodeFile, encode, read_episode
from mate_envs.tasks import registry
from mate_envs.tasks.registry import find_task, register_task
from mate_policies.benchmark.check_episode import Claim, episode_problem
from mate_policies.benchmark.entrant import Entrant
from mate_policies.benchmark.suites import Case
from mate_policies.benchmark.trial import Trial
from mate_policies.evaluation.runner import Runner
from tests.benchmark.conftest import TASK, benchmark, read
from tests.helpers import mate_here

pytestmark = pytest.mark.slow
TASK_ID = f"mate_envs/{TASK}-v0"
CASE = Case(TASK_ID)


def check(folder):
    done = mate_here("benchmark", "check", folder, "--json")
    verdict = json.loads(done.stdout)
    assert done.returncode == (not verdict["confirmed"])
    return verdict


def changed(folder, place, value):
    content = read(folder)
    *parents, key = place
    inner = content
    for parent in parents:
        inner = inner[parent]
    if value is None:
        del inner[key]
    else:
        inner[key] = value
    (folder / "benchmark.json").write_text(json.dumps(content))


def test_results_are_confirmed_without_their_policies(of_expert, of_ram):
    assert check(of_expert) == {"confirmed": True, "episodes": 5, "problems": []}
    assert check(shutil.copytree(of_ram, "elsewhere"))["confirmed"]


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        (("cases", TASK, "successes"), 1, f"{TASK}.successes is 1, but the episodes give 2"),
        (("cases", TASK, "ci95", 0), 0.9, "ci95[0] is 0.9"),
        (("cases", TASK, "attempts", 1), None, "attempts is 1"),
        (("cases", TASK, "phases", "shelved", "successes"), 0, "shelved.successes"),
        (("cases", TASK, "between_robots", "collisions"), 1, "collisions is 1"),
        (("cases", TASK, "conditions", "options", "table_height"), 0.7, "table_height = 0.7"),
        (("cases", TASK, "conditions", "track"), "pixels", "track = 'pixels'"),
        (("cases", TASK), None, f"{TASK} is missing"),
        (("cases", TASK), 7, "is damaged"),
        (("suites", "paper-v1", "complete"), True, "complete is True"),
        (("versions", "mujoco"), "2.0", "versions.mujoco = '2.0'"),
        (("protocol", "episodes"), 1, "seed-1.h5: it is stored, but the result leaves it out"),
        (("protocol", "episodes"), 3, "seed-2.h5: it is missing"),
        (("protocol", "tasks"), [], "BottleRelay is missing"),
        (("not_run", TASK), "No time.", "the result leaves it out"),
    ],
)
def test_a_changed_figure_or_condition_is_rejected(result, place, value, message):
    changed(result, place, value)
    assert message in " ".join(check(result)["problems"])


def test_a_missing_a_damaged_and_a_repeated_seed_are_rejected(result):
    first, second = (result / f"episodes/{TASK}/seed-{seed}.h5" for seed in (0, 1))
    second.unlink()
    assert check(result)["problems"] == [f"{TASK}/seed-1.h5: it is missing."]
    second.write_bytes(first.read_bytes()[:1000])
    assert "seed-1.h5" in check(result)["problems"][0]
    shutil.copy(first, second)
    assert "attempts[1].seed is 1" in " ".join(check(result)["problems"])


def test_a_result_without_any_episode_is_rejected(result):
    shutil.rmtree(result / "episodes")
    changed(result, ("cases", TASK), None)
    changed(result, ("not_run", TASK), "No time.")
    assert check(result)["problems"] == ["The result has no case that was run."]


def test_an_own_task_is_kept_apart_and_is_checked_against_its_code(own_registry, own_cache):
    declare = find_task(TASK).declare
    register_task("lab/Fridge-v0", lambda: declare())
    flags = ("--task", "lab/Fridge", "--agent", "all", "--episodes", 1, "--videos", 0)
    result = benchmark("--policy", "zero", *flags, "--out", "own")
    assert result["cases"]["lab-Fridge-v0"]["phases"] == {}  # it has no expert
    assert "### other tasks under the rules of paper-v1" in mate_here("leaderboard", "own").stdout
    del registry._ENTRIES["lab/Fridge-v0"]
    assert "MATE_TASKS" in mate_here("leaderboard", "own").stderr
    register_task("lab/Fridge-v0", lambda: declare(table_height=0.7))
    assert "Rejected" in mate_here("leaderboard", "own").stderr


def problem_of(episode, case=CASE, trial=None):
    file = EpisodeFile(Path("seed-0.h5"), encode(episode))
    return episode_problem((Claim(case, trial or Trial(0)), file))


def with_note(episode, part, **changes):
    episode.provenance["benchmark"][part] |= changes
    return episode


@pytest.fixture
def success(of_expert):
    return read_episode(of_expert / f"episodes/{TASK}/seed-0.h5")


@pytest.fixture
def failure(of_ram):
    return read_episode(of_ram / f"episodes/{TASK}/seed-0.h5")


def test_an_episode_that_was_rewritten_as_a_success_is_rejected(failure):
    with_note(failure, "outcome", success=True, failure="")
    assert "success should be False" in problem_of(failure)
    assert "the rules give" in problem_of(
        replace(failure, success=True, failure="", terminated=True)
    )


@pytest.mark.parametrize(("key", "less"), [("peak_force_n", 15), ("collisions", 1)])
def test_hidden_contacts_are_rejected(failure, key, less):
    failure.provenance["benchmark"]["outcome"][key] -= less
    assert f"{key} should be" in problem_of(failure)


def test_an_episode_of_another_seed_is_rejected_also_with_that_seed_written_into_it(success):
    assert "its seed should be" in problem_of(success, trial=Trial(1))
    success.provenance["seed"] += 1
    assert "does not begin at its seed's start" in problem_of(success, trial=Trial(1))


def test_an_episode_of_an_easier_case_is_rejected(success):
    assert "its look should be" in problem_of(success, Case(TASK_ID, "", {"look": "unseen"}))
    assert "its options should be" in problem_of(success, Case(TASK_ID, "", {"object": "unseen"}))
    assert "driver of robot_0 should be" in problem_of(success, Case(TASK_ID, partner="sloppy"))


def test_a_changed_scene_is_rejected(success):
    mjcf = success.scene.mjcf.replace("<option ", '<option density="1" ')
    assert "scene is not the task's" in problem_of(
        replace(success, scene=replace(success.scene, mjcf=mjcf))
    )


def test_an_episode_with_another_time_limit_is_rejected():
    runner = Runner(Entrant("zero", observations={"max_cycles": 20}).setup(CASE))
    episode = read_episode(Path("seed-0.h5"), Trial(0).run(runner).content)
    assert "its ending should be ('time_limit', 3500)" in problem_of(episode)


def test_the_leaderboard_keeps_tracks_and_seeds_apart_and_takes_only_what_is_confirmed(
    of_expert, of_ram, result, own_cache
):
    changed(result, ("name",), "expert")
    board = mate_here("leaderboard", of_expert, of_ram, result).stdout
    learned, scripted = board.split("### ")[1:]
    assert "robot_1, scripted, seeds 0 to 1" in scripted and "| expert | expert (2) |" in scripted
    assert "| 100 (34 to 100) | 100 (34 to 100) |" in scripted and "| 0 (0 to 79) |" in learned
    assert "<script>" not in learned and learned.splitlines()[2].count("|") == 3

    changed(result, ("cases", TASK, "successes"), 1)
    refused = mate_here("leaderboard", of_expert, result)
    assert (refused.returncode, refused.stdout) == (1, "") and "Rejected" in refused.stderr
