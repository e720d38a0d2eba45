import io
from pathlib import Path

import numpy as np
import pytest

from mate_envs.control.walkers.finding import shipped_walker
from mate_envs.robot import g1
from mate_policies.walking import signals
from mate_policies.walking.env import TrainingEnv
from mate_policies.walking.robots import JOINTS
from mate_policies.walking.settings import Settings
from tests.helpers import ROOT, changed_walker, need_teacher, python

pytestmark = pytest.mark.slow


def environment(robots, level, **settings):
    return TrainingEnv(
        Settings(robots=robots, threads=1, **settings), 4, level, np.random.default_rng(0)
    )


def played(env, agent, act, ticks):
    """The mean reward, the number of falls, and what was seen."""
    estimator, seen, outcomes = agent.estimator.frozen(), [], []
    for _ in range(ticks):
        seen.append(env.observe(estimator))
        outcomes.append(env.step(act(seen[-1].actor)))
    rewards, falls, _ = np.moveaxis(outcomes, 1, 0)
    return rewards.mean(), falls.sum(), seen


@pytest.mark.parametrize(
    ("name", "folder"), [("mate", "walker"), ("whole_body", "walker-whole-body")]
)
def test_a_committed_checkpoint_is_its_shipped_walker(name, folder):
    from mate_policies.walking.checkpoints import read_checkpoint
    from mate_policies.walking.learner import Learner

    learner = Learner(np.random.default_rng(0), whole_body=name == "whole_body")
    learner.restore(read_checkpoint(ROOT / "policies" / folder))
    made, shipped = (
        dict(np.load(io.BytesIO(each)))
        for each in (learner.walker_file(), shipped_walker(name).content)
    )
    assert made.keys() == shipped.keys()
    for array, values in shipped.items():
        assert made[array] == pytest.approx(values, abs=1e-4)


@pytest.mark.parametrize(
    ("name", "inputs", "outputs"),
    [
        ("estimator", signals.ESTIMATOR_INPUT, signals.ESTIMATE),
        ("actor", signals.ACTOR_INPUT, signals.ACTION),
        ("critic", signals.CRITIC_INPUT, signals.VALUE),
    ],
)
def test_a_network_answers_a_mirror_image_with_the_mirror_image(trained, name, inputs, outputs):
    network = getattr(trained.agent, name).frozen()
    x = (np.random.default_rng(0).normal(size=(20, len(inputs.scale))) / inputs.scale).astype(
        np.float32
    )
    assert network((x @ inputs.mirror).astype(np.float32)) == pytest.approx(
        network(x) @ outputs.mirror, abs=1e-3
    )


def test_the_mirror_of_the_sensors_is_that_of_a_mirrored_robot():
    env = environment(2, 0)
    other_side = [
        name.replace("left", "#").replace("right", "left").replace("#", "right")
        for name in g1.JOINT_NAMES
    ]
    twins = [JOINTS.index(g1.JOINT_NAMES.index(other_side[joint])) for joint in JOINTS]
    signs = np.array(
        [
            1 if g1.JOINT_NAMES[joint].endswith(("pitch", "knee", "elbow")) else -1
            for joint in JOINTS
        ]
    )
    rng, qpos, qvel = np.random.default_rng(0), env.robots.qpos, env.robots.qvel
    qpos[0, 3:], qvel[0] = rng.normal(size=qpos.shape[1] - 3), rng.normal(size=qvel.shape[1])
    qpos[0, 3:7] /= np.linalg.norm(qpos[0, 3:7])
    qpos[1, 3:] = np.r_[qpos[0, 3:7] * (1, -1, 1, -1), qpos[0, 7:][twins] * signs]
    qvel[1] = np.r_[qvel[0, :6] * (1, -1, 1, -1, 1, -1), qvel[0, 6:][twins] * signs]
    env._commands.walking[:] = 0
    env._noise_scale[:] = 0
    env._bias[:] = 0
    env.measure()
    history = env.observe(lambda rows: np.zeros((2, 12))).estimator
    assert history[1] == pytest.approx(history[0] @ signals.ESTIMATOR_INPUT.mirror, abs=1e-5)


def test_the_shipped_networks_are_at_home_in_the_training_environment(trained):
    agent = trained.agent
    reward, falls, seen = played(environment(24, 1), agent, agent.actor.frozen(), 250)
    assert reward > 6.5 and falls <= 1
    truth, history, critic = (
        np.concatenate([getattr(each, name) for each in seen])
        for name in ("true_estimate", "estimator", "critic")
    )
    unexplained = (agent.estimator.frozen()(history) - truth).var(0) / truth.var(0)
    assert unexplained.max() < 0.8
    assert agent.critic.frozen()(critic).mean() + 5 == pytest.approx(reward, abs=0.5)
    limp_reward, limp_falls, _ = played(
        environment(24, 1), agent, lambda rows: np.zeros((24, 12), np.float32), 150
    )
    assert limp_reward < reward - 2 and limp_falls > 12


def test_the_teacher_walks_under_our_gains(trained):
    need_teacher()
    from mate_policies.walking.teacher import Teacher, read_teacher

    env, speeds = environment(16, 0), []
    teacher = Teacher(read_teacher(""), env)

    def act(_):
        teacher.remember(action := teacher.label())
        speeds.append((env.gait.forward, env.truth.twist[:, 0]))
        return action

    assert played(env, trained.agent, act, 200)[1] == 0
    told, walked = np.mean(speeds, 0)  # of each robot: within a step, the speed swings
    assert np.corrcoef(told, walked)[0, 1] > 0.9


def test_the_payload_settings_reach_the_robots():
    light, heavy = (
        environment(200, 1, payload_kg=kg, backpack_kg=kg).robots.weight_n for kg in (0, 8)
    )
    assert (heavy - light).mean() / 9.81 == pytest.approx(8 / 2 + 2 * 0.25 * 8 / 2, rel=0.15)


def test_advantages_are_those_of_the_definition():
    import torch

    from mate_policies.walking.ppo import advantages

    reward, value = np.random.default_rng(0).uniform(0, 7, (2, 7))
    fell, timed_out = np.eye(7)[[2, 4]]
    deltas = 0.02 * reward[:-1] + 0.98 * value[1:] * (1 - fell[:-1]) - value[:-1]
    episodes = ([0, 1, 2], [3], [], [5])  # the tick that timed out counts for nothing
    expected = {
        t: sum(deltas[k] * (0.98 * 0.92) ** (k - t) for k in ticks if k >= t)
        for ticks in episodes
        for t in ticks
    }
    found = advantages(*(torch.tensor(each) for each in (reward, value, fell, timed_out)))
    assert found.tolist() == pytest.approx([expected.get(tick, 0) for tick in range(6)])


def test_the_benchmark_passes_the_shipped_walker_and_not_a_broken_one():
    broken = changed_walker("limp.npz", actor_w3=np.zeros((64, 12)))
    rows = ("--workers", 1, "--row", 1, "--row", 9)
    good, bad = (
        python("benchmarks.walker", each, *rows, command="-m", cwd=ROOT)
        for each in ("mate", Path.cwd() / broken)
    )
    assert (good.returncode, bad.returncode) == (0, 1), good.stdout + good.stderr
    assert bad.stdout.count("failed (missed)") == 2
