import dataclasses
import json

import numpy as np
import pytest

import mate_envs
from mate_data import EpisodeStore, Record, verify
from mate_data.replay import frames
from mate_data.verification import TOLERANCE
from tests.helpers import mate, ready

#: Other BLAS and NumPy kernels round as another CPU would.
OTHER_CPU = {"OPENBLAS_CORETYPE": "Prescott", "NPY_DISABLE_CPU_FEATURES": "X86_V3"}


@pytest.fixture
def short(collected):
    return collected["BottleRelay-000001"]


def test_the_verdict_holds_under_other_rounding(collected):
    result = mate("verify", collected.folder, "--json", env=OTHER_CPU)
    assert result.returncode == 0, result.stderr
    assert max(verdict["drift"] for verdict in json.loads(result.stdout)["verdicts"]) < TOLERANCE / 2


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
    env = Record(mate_envs.parallel_env("BottleRelay", max_cycles=40), "store")
    env.reset(seed=0)
    env.data.body("bottle").xfrc_applied[0] = 2
    while env.agents:
        env.step(ready(env))
    assert "bottle" in verify(next(iter(EpisodeStore("store")))).problem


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
        (lambda e: {"rewards": e.rewards + 1}, "rewards add up to 150"),
        (lambda e: {"intended_actions": {"robot_0": e.actions["robot_0"] * np.nan}}, "not a number"),
        (lambda e: {"observations": dict(zip(e.agents, [e.observations["robot_0"]] * 2, strict=True))}, "agent_pos"),
        (lambda e: {"milestones": e.milestones + 1}, "0 milestones are reached, but 1 are stored"),
        (lambda e: {"objects": {"goal_spot": e.objects["midway_spot"]}}, "position of goal_spot"),
        (
            lambda e: {"snapshots": {key: rows[:1] for key, rows in e.snapshots.items()}},
            "tick 50: its snapshot is missing",
        ),
        (lambda e: {"provenance": {**e.provenance, "walker_sha256": "0"}}, "walker"),
        (lambda e: {"scene": dataclasses.replace(e.scene, mjcf=e.scene.mjcf + " ")}, "scene is not the one"),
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
    verdict = verify(store[short.id])
    assert (verdict.ok, verdict.drift) == (True, None)
    np.testing.assert_array_equal(
        store[short.id].observations["robot_0"]["joint_pos"], short.observations["robot_0"]["joint_pos"]
    )
