"""`mate benchmark`: its figures, its resuming, and what it refuses."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import mate_envs
from mate_data.episode.codec import read_episode
from mate_envs import InputError
from mate_policies import evaluate
from mate_policies.benchmark.contacts import Contacts, ForceLog
from mate_policies.benchmark.entrant import Entrant
from mate_policies.benchmark.suites import SUITES, TRAINED_APART, Case, find_suite
from tests.benchmark.conftest import SMALL, TASK, benchmark, read
from tests.helpers import RELEASED, ROOT, mate_here

pytestmark = pytest.mark.slow


def episodes(folder):
    return {path.name: path.read_bytes() for path in folder.glob("episodes/*/*.h5")}


def test_the_suites_have_their_cases_and_each_unseen_layout_can_begin():
    sizes = {suite.id: len(suite.cases()) for suite in SUITES}
    assert sizes == {
        "paper-v1": 5,
        "all-v1": 12,
        "generalise-v1": 24,
        "partners-v1": 20,
        "scale-v1": 6,
    }
    assert find_suite("paper") == find_suite("paper-v1")
    for case in find_suite("generalise").cases():
        assert len(case.changes) == (case.variation != "default")
        if "layout" in case.changes:
            env = mate_envs.parallel_env(case.task, **case.options)
            for seed in range(2**32, 2**32 + 100):
                env.begin(seed)


def test_its_attempts_are_those_of_mate_eval(of_expert):
    case = read(of_expert)["cases"][TASK]
    evaluated = evaluate(TASK, "expert", 2)
    for key in ("successes", "ci95", "reached", "median_success_s"):
        assert case[key] == evaluated[key]
    for attempt, expected in zip(case["attempts"], evaluated["attempts"], strict=True):
        assert attempt.items() >= expected.items()


def test_each_phase_begins_at_one_milestone_and_ends_at_the_next(of_expert):
    phases = read(of_expert)["cases"][TASK]["phases"]
    assert list(phases) == ["can_lifted", "door_opened", "can_inside", "shelved"]
    assert [phase["successes"] for phase in phases.values()] == [2, 1, 1, 1]
    for phase in (1, 2, 3):
        episode = read_episode(of_expert / f"episodes/{TASK}/phase-{phase}-seed-0.h5")
        assert set(episode.milestones[:-1]) == {phase} and episode.milestones[-1] == phase + 1


def test_a_part_of_a_suite_has_no_mean(of_expert):
    assert read(of_expert)["suites"] == {
        "paper-v1": {"cases": [TASK], "complete": False, "means": {}}
    }


def test_collisions_are_counted_for_a_robot_that_rams_and_not_for_experts(of_expert, of_ram):
    assert read(of_expert)["cases"][TASK]["between_robots"]["peak_force_n"] == 0
    contacts = read(of_ram)["cases"][TASK]["between_robots"]
    assert contacts["collisions"] >= 1 and contacts["peak_force_n"] > 20
    events = read_episode(of_ram / f"episodes/{TASK}/seed-0.h5").events
    assert any(event.kind == "contact_begin" and event.other == "robot_1" for event in events)


def test_the_force_between_robots_is_the_one_that_presses_them_together():
    """Two robots float without gravity, and opposite forces of 30 N act on them."""
    env = mate_envs.parallel_env(TASK)
    env.reset(seed=0)
    env.model.opt.gravity = 0
    for robot, (x, quat) in enumerate([(-0.15, (0, 0, 0, 1)), (0.15, (1, 0, 0, 0))]):
        env.simulation.place(f"robot_{robot}", np.array([x, -0.5, 1.3]), np.array(quat))
        env.data.body(f"robot_{robot}/pelvis").xfrc_applied[0] = -30 * np.sign(x)
    env.simulation.sense()
    log = ForceLog(env.simulation)
    for _ in range(150):
        env.simulation.integrate(4)
    assert log.forces_n[0] == 0 and np.median(log.forces_n[100:]) == pytest.approx(30, rel=0.25)


def test_a_flickering_contact_is_one_collision():
    forces = [0, 5, 0, 0, 9, *[0] * 30, 2]
    assert Contacts.of(forces) == (2, 0.06, 9)
    assert Contacts.of([0, 0]) == (0, 0, 0)


def test_a_stopped_run_resumes_on_workers_and_gives_the_same_result(of_expert, result):
    for name in ("benchmark.json", "table.tex", "index.html", f"episodes/{TASK}/seed-1.h5"):
        (result / name).unlink()
    kept = episodes(result)
    assert benchmark("--policy", "expert", *SMALL, "--workers", 2, "--out", result) == read(
        of_expert
    )
    assert episodes(result).items() > kept.items()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--policy", "sloppy"), "differs in its drivers"),
        (("--episodes", 1), "seed-1.h5, which this run would leave out"),
        (("--suite", "papre"), "Did you mean 'paper'"),
        (("--suite", "scale"), "no case for mate_envs/CokeInFridge-v0"),
        (("--variation", "defualt"), "Did you mean 'default'"),
        (("--policy", "runs/nothing"), "no such folder"),
        (("--episodes", 10_001), "episodes must be"),
    ],
)
def test_another_run_is_refused_and_the_result_stays(result, flags, message):
    before = episodes(result), read(result)
    done = mate_here("benchmark", "--policy", "expert", *SMALL, "--out", result, *flags)
    assert done.returncode == 1 and message in done.stderr
    assert (episodes(result), read(result)) == before


def test_a_function_that_acts_differently_cannot_resume(of_ram, monkeypatch):
    out = shutil.copytree(of_ram, "out")
    flags = ("--task", TASK, "--episodes", 1, "--phase-episodes", 0, "--out", out)
    monkeypatch.setenv("RAM_SPEED", "0.7")
    done = mate_here("benchmark", "--policy", f"{of_ram.parent}/ram.py:Ram", *flags)
    assert "acts differently" in done.stderr


def test_overwrite_replaces_a_result_and_keeps_the_users_files(result):
    (result / f"episodes/{TASK}/mine.h5").write_text("mine")
    flags = ("--task", TASK, "--episodes", 1, "--phase-episodes", 0, "--overwrite")
    benchmark("--policy", "expert:pace=1.2", *flags, "--out", result)
    assert episodes(result).keys() == {"seed-0.h5", "mine.h5"}


@pytest.mark.parametrize("file", ["index.html", "table.tex", "episodes/seed-0.h5"])
def test_a_folder_of_the_users_own_is_left_alone(file):
    path = Path("paper", file)
    path.parent.mkdir(parents=True)
    path.write_text("mine")
    done = mate_here("benchmark", "--policy", "expert", *SMALL, "--out", "paper", "--overwrite")
    assert "left alone" in done.stderr and path.read_text() == "mine"


def test_an_edited_table_is_never_replaced(result):
    (result / "table.tex").write_text("mine")
    done = mate_here("benchmark", "--policy", "expert", *SMALL, "--out", result, "--overwrite")
    assert "table.tex was edited" in done.stderr and (result / "table.tex").read_text() == "mine"


def test_a_checkpoint_runs_the_cases_that_it_was_trained_for_and_names_the_others(lerobot):
    flags = ("--episodes", 1, "--phase-episodes", 0, "--videos", 0)
    done = benchmark("--policy", RELEASED, *flags, "--out", "out")
    assert list(done["cases"]) == ["BottleRelay"] and not done["suites"]["paper-v1"]["means"]
    assert "trained with the task mate_envs/BottleRelay-v0" in done["not_run"][TASK]
    assert str(RELEASED.parent) not in Path("out/benchmark.json").read_text()


def test_the_partners_suite_changes_only_the_partner():
    flags = ("--suite", "partners", "--task", TASK, "--episodes", 1, "--agent", "all")
    done = benchmark("--policy", "expert", *flags, "--partner", "expert:pace=1.3", "--out", "out")
    conditions = {case["variation"]: case["conditions"] for case in done["cases"].values()}
    paces = {name: each["drivers"]["robot_0"].get("pace") for name, each in conditions.items()}
    assert paces == {"expert": None, "sloppy": 0.75, "person": None, "trained apart": 1.3}
    assert {each["agent"] for each in conditions.values()} == {"robot_1"}
    assert conditions["person"]["changed_options"] == {"partner_look": "person"}
    assert mate_here("benchmark", "check", "out").returncode == 0


def test_a_name_stands_for_one_policy_per_task_and_team_size():
    entrant = Entrant("~/runs/{task}/{Task}-{robots}-act:allow=agent")
    case = Case("mate_envs/TeamCarry-v0", "3 robots", {"num_robots": 3})
    assert entrant.setup(case).policy == "~/runs/team-carry/TeamCarry-3-act:allow=agent"
    assert entrant.default_name == "*-*-act"
    assert Entrant("runs/mine/checkpoints/0100/pretrained_model").default_name == "mine"


def test_a_policys_own_team_does_not_count_as_trained_apart():
    case = Case(f"mate_envs/{TASK}-v0", partner=TRAINED_APART)
    team = f"{ROOT}/policies/{{task}}-state"
    for policy in (team, f"{team}/robot_1:allow=walker"):
        with pytest.raises(InputError, match="not trained apart"):
            Entrant(policy, partner=f"{team}/").setup(case)


def test_a_result_keeps_its_name_and_names_no_folder():
    flags = ("--suite", "partners", "--task", TASK, "--episodes", 1, "--out", "out")
    flags += ("--variation", "expert", "--variation", "trained apart")
    flags += ("--policy", "expert", "--partner", "/home/alice smith/team")
    benchmark(*flags, "--name", "Ours")
    again = benchmark(*flags)
    assert again["name"] == "Ours" and list(again["not_run"]) == [f"{TASK}-trained-apart"]
    assert "smith" not in Path("out/index.html").read_text() + str(again)
