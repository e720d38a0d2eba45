import dataclasses
import json

import numpy as np
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

import mate_envs
from mate_data import EpisodeStore, verify
from mate_data.playback.replay import frames
from mate_data.recording.collect import Setting, collect
from mate_data.recording.recorder import Recorder
from mate_data.verification import TOLERANCE
from tests.helpers import mate, ready

pytestmark = pytest.mark.slow

#: Other BLAS and NumPy kernels round as another CPU would.
OTHER_CPU = {"OPENBLAS_CORETYPE": "Prescott", "NPY_DISABLE_CPU_FEATURES": "X86_V3"}


@pytest.fixture
def short(collected):
    return collected["BottleRelay-000001"]


def test_the_verdict_holds_under_other_rounding(collected):
    result = mate("verify", collected.folder, "--json", env=OTHER_CPU)
    assert result.returncode == 0, result.stderr
    assert (
        max(verdict["drift"] for verdict in json.loads(result.stdout)["verdicts"]) < TOLERANCE / 2
    )


def test_the_verdict_holds_when_every_window_starts_slightly_off(episode):
    noise = np.random.default_rng(0).normal(0, 1e-6, episode.snapshots["physics/qvel"].shape)
    episode.snapshots["physics/qvel"] += noise
    verdict = verify(episode)
    assert verdict.ok
    assert verdict.drift > 0


def bottle_x(episode):
    return episode.scene.qpos_addresses[episode.joint_names.index("bottle")]


def test_a_moved_bottle_names_the_tick_and_the_versions_that_differ(short):
    short.qpos[77:, bottle_x(short)] += 0.05
    short.provenance["versions"]["mujoco"] = "3.0"
    verdict = verify(short)
    assert verdict.first_bad_tick == 77
    assert "bottle is 0.05 from the physics" in verdict.problem
    assert "mujoco 3.0 then" in verdict.problem
    assert next(frames(short, [100], 64)).std() > 10  # it still plays back


def test_a_slow_slide_adds_up(short):
    short.qpos[51:, bottle_x(short)] += 0.001 * np.arange(100)
    assert 60 < verify(short).first_bad_tick < 80


def test_other_actions_do_not_verify(short):
    short.actions["robot_1"][60:70, 12] += 0.3
    assert 60 < verify(short).first_bad_tick < 70


def test_a_helper_force_does_not_verify():
    env, episodes = mate_envs.parallel_env("BottleRelay", max_cycles=40), []
    Recorder(
        env,
        {agent: {"kind": "scripted"} for agent in env.possible_agents},
        lambda: "pushed",
        episodes.append,
    )
    env.reset(seed=0)
    env.data.body("bottle").xfrc_applied[0] = 2
    while env.agents:
        env.step(ready(env))
    assert "bottle" in verify(episodes[0]).problem


def as_on_another_cpu(episode):
    speeds = episode.snapshots["physics/qvel"]
    speeds += np.random.default_rng(0).normal(0, 1e-6, speeds.shape)


@pytest.fixture(scope="module")
def noisy(tmp_path_factory):
    """With sensor noise, latency, action noise and the dense reward."""
    store = EpisodeStore(tmp_path_factory.mktemp("noisy"))
    setting = Setting(
        "BottleRelay",
        {"max_cycles": 60, "randomize": 2, "reward_mode": "dense"},
        "expert:noise=0.03",
    )
    list(collect(setting, store, 1))
    return store


@pytest.mark.parametrize("other_cpu", [False, True])
@pytest.mark.parametrize("key", ["agent_pos", "environment_state", "joint_pos", "joint_vel"])
@given(
    agent=st.sampled_from(["robot_0", "robot_1"]),
    row=st.integers(0, 60),
    entry=st.integers(-12, 23),
)
@example(agent="robot_1", row=33, entry=0)
@example(agent="robot_1", row=33, entry=-1)
@example(agent="robot_1", row=33, entry=-2)
@example(agent="robot_0", row=60, entry=-3)
@example(agent="robot_0", row=50, entry=-4)
@settings(max_examples=5, suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_one_wrong_number_in_any_row_of_any_observation_is_found(
    noisy, other_cpu, key, agent, row, entry
):
    (episode,) = noisy
    if other_cpu:
        as_on_another_cpu(episode)
    episode.observations[agent][key][row, entry] += 0.5
    verdict = verify(episode)
    assert (verdict.first_bad_tick, f"in {key} of {agent}" in verdict.problem) == (row, True)


@pytest.mark.parametrize("other_cpu", [False, True])
@pytest.mark.parametrize(
    ("rows_of", "message"),
    [
        (lambda e: e.qvel[:, 20], "the speed of"),
        (lambda e: e.rewards, "rewards add up"),
        (lambda e: e.milestones, "milestones are reached"),
        (lambda e: e.intended_actions["robot_1"][:, 8], "not the one that was recorded"),
        (lambda e: e.objects["bottle"][:, 4], "orientation of bottle"),
    ],
)
def test_one_wrong_number_in_another_column_is_found(noisy, other_cpu, rows_of, message):
    (episode,) = noisy
    if other_cpu:
        as_on_another_cpu(episode)
    assert verify(episode).ok
    rows = rows_of(episode)
    rows[33] += 1 if rows.dtype.kind == "i" else 0.5
    assert message in verify(episode).problem


@pytest.mark.parametrize("t", [0, 33, -1])
def test_a_wrong_pose_of_an_object_is_reported_at_its_tick_and_before_a_later_fault(short, t):
    short.objects["bottle"][t, 0] += 0.5
    if t >= 0:
        short.qpos[t + 1, 0] += 0.5
    verdict = verify(short)
    assert verdict.first_bad_tick == t % len(short.qpos)
    assert "position of bottle" in verdict.problem


def test_a_wrong_label_is_found_also_without_the_hash_of_the_actions(short):
    del short.provenance["actions_sha256"]
    short.intended_actions["robot_1"][33, 8] += 0.5
    assert verify(short).first_bad_tick == 33


def test_a_hand_that_is_said_to_hold_nothing_in_one_row_is_found_on_another_cpu(episode):
    names = mate_envs.parallel_env("BottleRelay").observation_names("robot_0")["environment_state"]
    state = episode.observations["robot_0"]["environment_state"]
    rows, entries = np.nonzero(state * [".holds_" in name for name in names])
    state[rows[60], entries[60]] = 0
    as_on_another_cpu(episode)
    assert verify(episode).first_bad_tick == rows[60]


def test_a_claimed_success_needs_the_rules_even_with_forged_snapshots(short):
    short.success, short.terminated, short.failure = True, True, ""
    short.snapshots["progress/milestone"][1:] = 4
    assert "stored as success, but the rules give no success" in verify(short).problem


def test_a_denied_success_is_found(episode):
    episode.success, episode.failure = False, "bottle_dropped"
    assert "but the rules give success" in verify(episode).problem


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda e: {"qpos": e.qpos[:-1]}, "qpos has 150 rows, not T + 1 = 151"),
        (lambda e: {"task": "gone/Task-v0"}, "gone/Task-v0 is not installed"),
        (lambda e: {"qvel": e.qvel * np.nan}, "tick 0"),
        (lambda e: {"rewards": e.rewards + 1}, "rewards add up to 1 here, not 0"),
        (
            lambda e: {"intended_actions": {"robot_0": e.actions["robot_0"] * np.nan}},
            "not a number",
        ),
        (
            lambda e: {
                "observations": dict(zip(e.agents, [e.observations["robot_0"]] * 2, strict=True))
            },
            "agent_pos",
        ),
        (lambda e: {"milestones": e.milestones + 1}, "0 milestones are reached, but 1 are stored"),
        (lambda e: {"objects": {"goal_spot": e.objects["midway_spot"]}}, "position of goal_spot"),
        (
            lambda e: {"snapshots": {key: rows[:1] for key, rows in e.snapshots.items()}},
            "tick 50: its snapshot is missing",
        ),
        (lambda e: {"provenance": {**e.provenance, "walker_sha256": "0"}}, "walker"),
        (
            lambda e: {"scene": dataclasses.replace(e.scene, mjcf=e.scene.mjcf + " ")},
            "scene is not the one",
        ),
    ],
)
def test_each_fault_is_named(short, change, message):
    assert message in verify(dataclasses.replace(short, **change(short))).problem


def test_an_episode_without_scene_state_is_stored_and_skips_the_physics(short):
    store = EpisodeStore("store")
    bare = dataclasses.replace(short, scene=None, snapshots={}, objects={})
    assert "has no scene" in verify(bare).problem
    store.add(bare := dataclasses.replace(bare, provenance=short.provenance | {"world": "standin"}))
    actions = short.actions | {"robot_0": np.nan * short.actions["robot_0"]}
    assert "not a number" in verify(dataclasses.replace(bare, actions=actions)).problem
    changed = store[short.id]
    changed.observations["robot_0"]["agent_pos"][33, 8] += 0.5
    assert verify(changed).first_bad_tick == 33
    verdict = verify(store[short.id])
    assert (verdict.ok, verdict.drift) == (True, None)
    np.testing.assert_array_equal(
        store[short.id].observations["robot_0"]["joint_pos"],
        short.observations["robot_0"]["joint_pos"],
    )
