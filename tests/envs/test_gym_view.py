import os
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

import mate_envs
from mate_envs.envs.view import GymView
from mate_envs.robot.actions import STANDARD
from tests.helpers import ROOT, python

TASK = "mate_envs/BottleRelay-v0"


@pytest.mark.filterwarnings("ignore:.*symmetric and normalized")
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"agent": "robot_0", "obs_mode": "proprio", "control_hz": 10},
        {"agent": "all"},
        {"obs_mode": "pixels", "depth": True, "image_size": 32, "render_mode": "rgb_array"},
    ],
)
def test_gymnasiums_checker_passes(options):
    with gym.make(TASK, **options) as env:
        check_env(
            env.unwrapped, skip_render_check=True
        )  # that part opens a window: see test_rendering


@pytest.mark.parametrize("agent", ["robot_0", "robot_1"])
def test_one_robot_at_10_hz_finishes_with_an_expert_partner(agent):
    env = gym.make(TASK, agent=agent, control_hz=10)
    env.reset(seed=1)
    expert, total, done = mate_envs.expert(env), 0, False
    while not done:
        _, reward, terminated, truncated, info = env.step(expert.act())
        total, done = total + reward, terminated or truncated
    assert (info, total, terminated) == (
        {"is_success": True, "milestone": 4, "failure": ""},
        4,
        True,
    )


def test_a_partner_is_asked_at_its_own_rate_for_its_own_observation():
    class Partner(mate_envs.Driver):
        obs_mode, cameras, image_size, control_hz = "pixels", ("left_wrist",), 16, 25

        def reset(self, seed):
            self.seed, self.seen = seed, []

        def act(self, observation):
            self.seen.append(observation)
            return STANDARD.ready()

    partner = Partner()
    env = gym.make(TASK, partner=partner, control_hz=5).unwrapped
    partner = env.team.partners.drivers["robot_0"]
    observation, _ = env.reset(seed=7)
    env.step(STANDARD.ready())
    assert (partner.seed, len(partner.seen)) == (7, 5)
    assert partner.seen[0]["pixels"]["left_wrist"].shape == (12, 16, 3)
    assert "environment_state" in observation.keys() - partner.seen[0].keys()


def test_a_function_is_a_partner_and_its_mistakes_are_named():
    env = gym.make(TASK, partner=lambda observation: observation["agent_pos"])
    env.reset(seed=0)
    with pytest.raises(mate_envs.InputError, match=r"robot_0 has shape \(24,\)"):
        env.step(STANDARD.ready())


def test_another_package_adds_driver_names_by_entry_point(tmp_path):
    (tmp_path / "plug-1.dist-info").mkdir()
    (tmp_path / "plug-1.dist-info/METADATA").write_text("Name: plug\nVersion: 1\n")
    (tmp_path / "plug-1.dist-info/entry_points.txt").write_text(
        "[mate_envs.drivers]\nplug = plug:resolve\n"
    )
    (tmp_path / "plug.py").write_text(
        "def resolve(name, env, agent):\n"
        "    return (lambda _: [0.25] * 21) if name == 'plug://a' else None\n"
    )
    code = f"""
import gymnasium as gym
env = gym.make("mate_envs:{TASK}", partner="plug://a")
env.reset()
env.step(env.action_space.sample())
print(env.unwrapped.team.partners.actions["robot_0"][0])
gym.make("{TASK}", partner="plug://b")
"""
    result = python(code, env={"PYTHONPATH": f"{tmp_path}{os.pathsep}{ROOT}"})
    assert result.stdout == "0.25\n"
    assert "No driver 'plug://b' for robot_0" in result.stderr


def test_a_snapshot_includes_the_expert_partner():
    def run(env):
        return [env.step(STANDARD.ready()) for _ in range(20)]

    env = gym.make(TASK, control_hz=5).unwrapped
    env.reset(seed=0)
    run(env)  # the partner is reaching for the bottle now
    state, twin = env.get_state(), pickle.loads(pickle.dumps(env))
    expected = run(env)
    assert expected[-1][-1]["milestone"] == 1
    env.reset(seed=1)
    env.set_state(state)
    assert data_equivalence(run(env), expected, exact=True)
    assert data_equivalence(run(twin), expected, exact=True)


def test_make_vec_gives_each_seed_its_own_episode():
    envs = gym.make_vec(TASK, num_envs=2)
    envs.reset(seed=3)
    batch = envs.step(np.array([STANDARD.ready()] * 2))[0]
    single = gym.make(TASK)
    single.reset(seed=4)
    np.testing.assert_array_equal(
        batch["environment_state"][1], single.step(STANDARD.ready())[0]["environment_state"]
    )


def test_any_object_with_a_drivers_methods_is_one():
    class Counter:
        def reset(self, seed):
            self.count = 0

        def act(self, observation):
            self.count += 1
            self.intended_action = np.zeros(21)
            return STANDARD.ready()

        def get_state(self):
            return self.count

        def set_state(self, count):
            self.count = count

    env = GymView(TASK, partner=(counter := Counter()))
    env.reset(seed=0)
    state = env.get_state()
    env.step(STANDARD.ready())
    assert (counter.count, env.team.partners.intended["robot_0"].any()) == (1, False)
    env.set_state(state)
    assert counter.count == 0


def test_set_state_rewinds_the_time_limit():
    env = gym.make(TASK, partner="zero", max_cycles=2)
    env.reset(seed=0)
    state = env.unwrapped.get_state()
    for _ in range(3):
        env.unwrapped.set_state(state)
        assert [env.step(STANDARD.ready())[3] for _ in range(2)] == [False, True]
    assert (env.spec.max_episode_steps, env.get_wrapper_attr("_max_episode_steps")) == (None, 2)
