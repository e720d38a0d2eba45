"""The vector environment with worker processes."""

import copy
import gc
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import warnings
from contextlib import closing
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path

import gymnasium as gym
import loky
import numpy as np
import psutil
import pytest
from gymnasium.utils.env_checker import data_equivalence

import mate_data
import mate_envs
from mate_envs.authoring import Rule
from mate_envs.base.errors import InputError, MateError, ResetNeeded
from mate_envs.robot.actions import STANDARD
from mate_envs.suite.bottle_relay import bottle_relay
from mate_envs.vector.workers import start
from tests.helpers import python

pytestmark = pytest.mark.slow

TASK = "mate_envs/BottleRelay-v0"
STANDING = np.tile(STANDARD.ready(), (2, 1))


def same(first, second):
    return data_equivalence(first, second, exact=True)


def processes_of(envs):
    return [psutil.Process(pid) for pid in envs.sharded_envs.call(lambda _: os.getpid())]


def named_shared_memory():
    """Python's own blocks. Other tests make semaphores meanwhile."""
    return {*Path("/dev/shm").glob("psm_*"), *Path("/dev/shm").glob(f"pym-{os.getpid()}-*")}


def play(envs, steps):
    """Everything that a vector environment says in some steps with seeded random actions."""
    envs.action_space.seed(0)
    inner = envs.unwrapped
    said = []
    for _ in range(steps):
        said.append(envs.step(envs.action_space.sample()))
        said.append((inner.state(), inner.episode_seeds, inner.task_descriptions))
    return tuple(said)


def test_states_are_the_same_bit_for_bit_with_any_number_of_workers():
    options = {"randomize": 2, "partner": "sloppy", "reward_mode": "dense", "max_cycles": 12}
    results = []
    for workers in (0, 1, 3):
        with closing(gym.make_vec(TASK, 5, num_workers=workers, control_hz=10, **options)) as envs:
            assert len(processes_of(envs)) == max(workers, 1)
            first = envs.reset(seed=3)
            before = play(envs, 15)
            masked = envs.reset(options={"reset_mask": np.arange(5) % 2 == 1})
            results.append((first, before, masked, play(mate_envs.WristActions(envs), 3)))
    assert same(results[1], results[0])
    assert same(results[2], results[0])


def test_so_are_images_instructions_and_final_observations():
    options = {
        "agent": "all",
        "obs_mode": "pixels",
        "image_size": 32,
        "depth": True,
        "segmentation": True,
        "camera_info": True,
        "observe_instruction": True,
        "wording": "random",
        "randomize": 1,
        "max_cycles": 2,
        "render_mode": "rgb_array",
    }
    results = []
    for workers in (0, 2):
        envs = gym.make_vec(TASK, 3, num_workers=workers, autoreset_mode="SameStep", **options)
        with closing(envs):
            observations, _ = envs.reset(seed=0)
            results.append((observations, play(envs, 3), envs.render()))
    assert same(results[1], results[0])
    assert observations in envs.observation_space
    single, _ = gym.make(TASK, **options).reset(seed=0)
    assert list(observations["robot_1"]) == list(single["robot_1"])
    np.testing.assert_array_equal(
        observations["robot_1"]["pixels"]["head"][0], single["robot_1"]["pixels"]["head"]
    )


@pytest.fixture(scope="module")
def running():
    """Two workers that several tests use in turn."""
    options = {"partner": "expert:noise=0.02", "randomize": 2, "control_hz": 10, "max_cycles": 12}
    with closing(gym.make_vec(TASK, 2, num_workers=2, **options)) as envs:
        yield envs


def test_a_step_does_not_change_what_an_earlier_one_returned(running):
    running.reset(seed=0)
    first = running.step(STANDING)
    kept = copy.deepcopy(first)
    play(running, 12)
    assert same(first, kept)


def test_workers_may_work_on_all_of_the_callers_cores(running):
    cores = running.sharded_envs.call(lambda _: os.sched_getaffinity(0))
    assert cores == [os.sched_getaffinity(0)] * 2


def test_snapshots_and_copies_go_on_as_the_original_does(running):
    running.reset(seed=0)
    play(running, 4)
    states = running.get_state()
    with closing(copy.deepcopy(mate_envs.RelativeActions(running))) as twin:
        expected = play(mate_envs.RelativeActions(running), 10)
        assert same(play(twin, 10), expected)
    running.set_state(states)
    assert same(play(mate_envs.RelativeActions(running), 10), expected)

    before = running.state()
    with pytest.raises(InputError, match="set_state needs"):
        running.set_state([states[0], "no snapshot"])
    with pytest.raises(InputError, match="seed"):
        running.reset(seed=[1, -1])
    np.testing.assert_array_equal(running.state(), before)


def test_workers_drop_the_experts_that_the_caller_has_dropped(running):
    def count_experts(_):
        gc.collect()
        return sum(type(each).__name__ == "_ShardExperts" for each in gc.get_objects())

    kept = [mate_envs.expert(running) for _ in range(3)]
    assert running.sharded_envs.call(count_experts) == [3, 3]
    with pytest.raises(InputError, match="num_workers=0"):
        _ = kept[0].drivers
    kept.clear()
    gc.collect()
    assert running.sharded_envs.call(count_experts) == [0, 0]


def test_experts_and_record_work_through_workers_and_in_the_callers_folder(tmp_path, monkeypatch):
    stores = []
    for workers in (0, 2):
        envs = gym.make_vec(TASK, 2, num_workers=workers, randomize=2, control_hz=10, max_cycles=6)
        (tmp_path / str(workers)).mkdir()
        monkeypatch.chdir(tmp_path / str(workers))
        envs = mate_data.Record(envs, "store")
        monkeypatch.chdir(tmp_path)  # the store stays where it is
        expert = mate_envs.expert(envs, noise=0.05)
        with pytest.raises(ResetNeeded):
            expert.act()
        envs.reset(seed=4)
        for _ in range(9):
            envs.step(expert.act())
        envs.close()
        envs.close()
        episodes = mate_data.EpisodeStore(f"{workers}/store")
        stores.append(sorted(episodes, key=lambda episode: episode.provenance["seed"]))
    assert sorted(each.failure for each in stores[1]) == ["interrupted"] * 2 + ["time_limit"] * 2
    for here, there in zip(*stores, strict=True):
        assert mate_data.verify(there).problem == ""
        for field in ("qpos", "actions", "intended_actions", "observations", "snapshots"):
            np.testing.assert_equal(getattr(there, field), getattr(here, field))


class Moody(mate_envs.Driver):
    """A partner whose behaviour the episode's seed chooses."""

    class Odd(Exception):
        def __init__(self, first, second):
            super().__init__(f"{first} and {second}")

    def reset(self, seed):
        self.seed = seed

    def act(self, observation):
        if self.seed == 10:
            raise KeyError("no such joint")
        if self.seed == 20:
            raise self.Odd("this", "that")
        if self.seed == 30:
            warnings.warn("tired", UserWarning, stacklevel=1)
        if self.seed == 40:  # Ctrl-C in a terminal or a notebook reaches the workers too
            self.seed = 0
            threading.Event().wait(0.2)
            os.kill(os.getpid(), signal.SIGINT)
            os.kill(os.getppid(), signal.SIGINT)
            threading.Event().wait(0.2)
        return STANDARD.ready()


def test_a_partners_errors_and_warnings_reach_the_caller_who_can_go_on_also_after_ctrl_c():
    with closing(gym.make_vec(TASK, 2, num_workers=2, partner=Moody())) as envs:
        envs.reset(seed=0)
        expected = envs.step(STANDING)

        envs.reset(seed=[0, 10])
        with pytest.raises(KeyError, match="no such joint") as raised:
            envs.step(STANDING)
        assert "in act" in raised.value.__notes__[0]
        envs.reset(seed=[20, 0])
        with pytest.raises(MateError, match="Odd: this and that"):
            envs.step(STANDING)
        envs.reset(seed=[0, 30])
        with pytest.warns(UserWarning, match="tired"):
            envs.step(STANDING)
        envs.reset(seed=[0, 40])
        with pytest.raises(KeyboardInterrupt):
            envs.step(STANDING)

        envs.reset(seed=0)
        assert same(envs.step(STANDING), expected)


@pytest.mark.parametrize("method", ["send_bytes", "recv_bytes"])
def test_ctrl_c_in_the_middle_of_a_message_does_no_harm(running, method, monkeypatch):
    transfer = getattr(Connection, method)

    def interrupted(*arguments):
        result = transfer(*arguments)
        signal.raise_signal(signal.SIGINT)
        return result

    running.reset(seed=0)
    expected = running.step(STANDING)
    with monkeypatch.context() as patch:
        patch.setattr(Connection, method, interrupted)
        with pytest.raises(KeyboardInterrupt):
            running.step(STANDING)
    running.reset(seed=0)
    assert same(running.step(STANDING), expected)


@pytest.mark.parametrize("ending", ["envs.close()", ""])
def test_what_a_partner_has_logged_is_written_when_its_worker_ends(ending):
    Path("project").mkdir()
    Path("project/logging_partner.py").write_text("""
import numpy as np
LOG = open("log.txt", "w")

def partner(observation):
    print("acted", file=LOG)
    return np.zeros(21)
""")
    code = f"""
import os, gymnasium as gym, numpy as np, mate_envs.vector.env
os.chdir("project")  # as a notebook may, which then imports from there
from logging_partner import partner
envs = gym.make_vec("{TASK}", 1, num_workers=1, partner=partner)
envs.reset(seed=0)
envs.step(np.zeros((1, 21)))
{ending}
"""
    result = python(code)
    assert result.stderr == ""
    assert Path("project/log.txt").read_text() == "acted\n"


def test_a_worker_that_dies_is_named_and_leaves_nothing_behind(tmp_path):
    memory_before = named_shared_memory()
    envs = mate_data.Record(gym.make_vec(TASK, 4, num_workers=2), tmp_path)
    envs.reset(seed=0)
    workers = processes_of(envs.unwrapped)
    assert named_shared_memory() <= memory_before
    workers[1].kill()
    for _ in range(2):
        with pytest.raises(MateError, match="environments 2 to 3 was killed"):
            envs.step(np.zeros((4, 21)))
    assert not any(worker.is_running() for worker in workers)
    envs.close()


def test_workers_end_with_close_and_with_the_environment():
    closed = gym.make_vec(TASK, 1, num_workers=8)
    dropped = gym.make_vec(TASK, 1, num_workers=1)
    workers = processes_of(closed) + processes_of(dropped)
    assert len(workers) == 2
    closed.close()
    with pytest.raises(MateError, match="is closed"):
        closed.reset()
    del dropped
    gc.collect()
    assert not any(worker.is_running() for worker in workers)


def test_workers_end_when_the_caller_is_killed():
    code = """
import gymnasium as gym, mate_envs
envs = gym.make_vec("mate_envs/BottleRelay-v0", 1, num_workers=1)
print(flush=True)
input()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as caller:
        caller.stdout.readline()
        children = psutil.Process(caller.pid).children()
        caller.kill()
    _, alive = psutil.wait_procs(children, timeout=20)
    assert children
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []


def test_a_worker_ends_by_itself_while_a_fork_of_the_caller_lives():
    code = """
import multiprocessing, signal, gymnasium as gym, mate_envs
envs = gym.make_vec("mate_envs/BottleRelay-v0", 1, num_workers=1)
(worker,) = multiprocessing.active_children()
multiprocessing.get_context("fork").Process(target=signal.pause, daemon=True).start()
envs.close()
print(worker.exitcode)
"""
    result = python(code)
    assert result.stdout == "0\n", result.stderr


OWN_TASK = """
import dataclasses, gymnasium as gym, numpy as np, mate_data, mate_envs
from mate_envs import authoring
from mate_envs.suite.bottle_relay import bottle_relay

def rest():
    rested = authoring.Rule("rested", lambda world: ~world.fallen("robot_0"), hold_s=0.1)
    return dataclasses.replace(bottle_relay(), milestones=[rested])

def stand(me):
    while True:
        yield

SCRIPTS = {role.name: stand for role in rest().roles}
mate_envs.register_task("mine/Rest-v0", rest, expert=__name__ + ":SCRIPTS")
"""
RUN_OWN_TASK = """
print("the script runs")
for workers in (0, 1):
    envs = mate_data.Record(gym.make_vec("mine/Rest-v0", 1, num_workers=workers), "store")
    envs.reset(seed=0)
    print([bool(envs.step(np.zeros((1, 21)))[4]["is_success"][0]) for _ in range(5)])
    envs.close()
here, there = (episode.provenance for episode in mate_data.EpisodeStore("store"))
print([here[key] == there[key] for key in ("task_sha256", "expert_sha256")])
"""


@pytest.mark.parametrize("place", ["notebook", "script"])
def test_a_users_task_runs_in_workers_without_a_main_guard(place):
    Path("script.py").write_text(OWN_TASK + RUN_OWN_TASK)
    cells = f"""
from IPython.core.interactiveshell import InteractiveShell
for cell in {[OWN_TASK, RUN_OWN_TASK]!r}:
    InteractiveShell.instance().run_cell(cell).raise_error()
"""
    command = ["-c", cells] if place == "notebook" else ["script.py"]
    variables = {"MATE_TASKS": "script.py"} if place == "script" else {"IPYTHONDIR": "ipython"}
    result = subprocess.run(
        [sys.executable, *command], env=os.environ | variables, capture_output=True, text=True
    )
    successes = str([False] * 4 + [True])
    expected = ["the script runs", successes, successes, "[True, True]"]
    assert result.stdout.splitlines() == expected, result.stderr


def test_a_task_whose_file_has_changed_since_its_import_is_refused():
    Path("resting.py").write_text(OWN_TASK)
    code = """
import pathlib, gymnasium as gym, resting
gym.make_vec("mine/Rest-v0", 1, num_workers=1).reset()
print("made")
file = pathlib.Path("resting.py")
file.write_text(file.read_text().replace("hold_s=0.1", "hold_s=0.25"))
gym.make_vec("mine/Rest-v0", 1, num_workers=1)
"""
    result = python(code)
    assert result.stdout == "made\n", result.stderr
    assert "mine/Rest-v0 has changed since this program imported it" in result.stderr


def test_a_partner_that_cannot_be_copied_to_workers_is_explained():
    lock = threading.Lock()
    with pytest.raises(InputError, match=r"lock.*num_workers=0"):
        gym.make_vec(TASK, 1, num_workers=1, partner=lambda observation: lock)


def test_a_forked_child_is_refused_and_does_not_harm_the_workers():
    code = """
import multiprocessing, gymnasium as gym, mate_envs
envs = gym.make_vec("mate_envs/BottleRelay-v0", 1, num_workers=1)
envs.reset(seed=7)

def child():
    try:
        envs.reset()
    except mate_envs.MateError as error:
        print(error, flush=True)
    envs.close()

process = multiprocessing.get_context("fork").Process(target=child)
process.start()
process.join()
print(envs.episode_seeds)
"""
    result = python(code)
    assert result.stdout.endswith("in the process that steps it.\n[7]\n"), result.stderr


@pytest.mark.parametrize(
    ("cores", "num_envs", "partner", "workers"),
    [
        (64, 1024, "expert", 64),
        (64, 128, "expert:noise=0.02", 32),
        (2, 16, {"robot_0": "zero"}, 2),
        (64, 15, "expert", 0),
        (1, 128, "expert", 0),
        (64, 128, "runs/checkpoint", 0),
        (64, 128, {"robot_0": lambda observation: STANDARD.ready()}, 0),
    ],
)
def test_the_default_follows_the_cores_and_keeps_a_users_partner_in_the_caller(
    cores, num_envs, partner, workers, monkeypatch
):
    monkeypatch.setattr(loky, "cpu_count", lambda: cores)
    assert start.default_workers(TASK, num_envs, partner) == workers


def test_by_default_a_users_task_sees_what_its_program_changes(monkeypatch):
    curriculum = {"is_easy": False}

    def lesson():
        passed = Rule("passed", lambda world: ~world.fallen("robot_0") & curriculum["is_easy"])
        return replace(bottle_relay(), milestones=[passed])

    mate_envs.register_task("mine/Lesson-v0", lesson)
    monkeypatch.setattr(loky, "cpu_count", lambda: 2)
    with closing(gym.make_vec("mine/Lesson-v0", 16, partner="zero")) as envs:
        envs.reset(seed=0)
        assert not envs.step(np.zeros((16, 21)))[4]["is_success"].any()
        curriculum["is_easy"] = True
        assert envs.step(np.zeros((16, 21)))[4]["is_success"].all()


def test_a_deleted_working_folder_stops_only_new_workers(running, tmp_path, monkeypatch):
    monkeypatch.setattr(loky, "cpu_count", lambda: 2)
    (tmp_path / "gone").mkdir()
    monkeypatch.chdir(tmp_path / "gone")
    (tmp_path / "gone").rmdir()
    running.reset(seed=0)
    assert mate_envs.expert(running).act().shape == (2, 21)
    assert gym.make_vec(TASK, 16).num_workers == 0
    with pytest.raises(InputError, match="working folder has been deleted"):
        gym.make_vec(TASK, 2, num_workers=2)


def test_threads_or_a_daemon_process_mean_no_workers(monkeypatch):
    monkeypatch.setattr(loky, "cpu_count", lambda: 8)
    assert gym.make_vec(TASK, 16, agent="all", num_threads=2).num_workers == 0
    monkeypatch.setitem(multiprocessing.current_process()._config, "daemon", True)
    assert gym.make_vec(TASK, 16, agent="all").num_workers == 0
    with pytest.raises(InputError, match="daemon process"):
        gym.make_vec(TASK, 16, num_workers=2)


def test_a_script_that_a_new_process_imports_again_starts_no_workers_there():
    Path("script.py").write_text(f"""
import multiprocessing, loky

if __name__ == "__main__":
    multiprocessing.get_context("spawn").Process().start()
else:
    import gymnasium as gym, mate_envs
    loky.cpu_count = lambda: 2
    print(gym.make_vec("{TASK}", 16, agent="all").num_workers)
""")
    result = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert result.stdout == "0\n", result.stderr
