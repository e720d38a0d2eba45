"""What both PPO examples share: MATE's vector environment for Stable-Baselines3, training, and a held-out test."""

import argparse
import time

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecEnv, VecMonitor, VecNormalize

import mate_envs

HELD_OUT_SEED = 2**32  # resets without a seed draw theirs below this
SCALE = np.array(
    [1] * 3 + [0.15] * 16 + [1] * 2
)  # at their full rate, exploring arms would only flail


class FirstMilestone(VecEnv):
    """Episodes end at the first milestone. Each robot that you drive is one row, so that robots share a policy.

    A robot is told its ``agent_pos``, and of the true state what concerns itself and the frame ``targets[robot]``.
    """

    def __init__(self, task, count, targets, seconds):
        self.joint, self.robots = len(targets) > 1, list(targets)
        options = {
            "agent": "all" if self.joint else self.robots[0],
            "control_hz": 5,
            "max_cycles": 5 * seconds,
        }
        envs = gym.make_vec(task, count, autoreset_mode="Disabled", reward_mode="dense", **options)
        self.envs, self.told = mate_envs.RelativeActions(envs), {}
        for robot, target in targets.items():
            names = envs.observation_names(robot)["environment_state"]
            self.told[robot] = [
                i
                for start in (robot, target)
                for i, name in enumerate(names)
                if name.startswith(start)
            ]
        size = self._rows(self.envs.reset()[0]).shape[1]
        spaces = gym.spaces.Box(-np.inf, np.inf, (size,)), gym.spaces.Box(-1, 1, (21,))
        super().__init__(count * len(self.robots), *spaces)

    def _rows(self, observations):
        seen = {robot: observations[robot] if self.joint else observations for robot in self.robots}
        return np.vstack(
            [
                np.hstack([o["agent_pos"], o["environment_state"][:, self.told[r]]])
                for r, o in seen.items()
            ]
        )

    def reset(self):
        seed = self._seeds[0]
        self._reset_seeds()
        return self._rows(self.envs.reset(seed=seed)[0])

    def step_async(self, actions):
        by_robot = np.split(actions * SCALE, len(self.robots))
        self._actions = dict(zip(self.robots, by_robot, strict=True)) if self.joint else by_robot[0]

    def step_wait(self):
        observations, rewards, terminated, truncated, infos = self.envs.step(self._actions)
        reached, copies = infos["milestone"] > 0, len(self.robots)
        done, last = terminated | truncated | reached, self._rows(observations)
        if done.any():
            observations = self.envs.reset(options={"reset_mask": done})[0]
        endings = zip(
            last, np.tile(reached, copies), np.tile(truncated & ~reached, copies), strict=True
        )
        infos = [
            {"terminal_observation": o, "is_success": won, "TimeLimit.truncated": cut}
            for o, won, cut in endings
        ]
        return self._rows(observations), np.tile(rewards, copies), np.tile(done, copies), infos

    def close(self):
        self.envs.close()

    def get_attr(self, attr_name, indices=None):
        return [getattr(self.envs, attr_name)] * self.num_envs

    def env_is_wrapped(self, wrapper_class, indices=None):
        return [False] * self.num_envs

    def set_attr(self, *arguments, **keywords):
        raise NotImplementedError("The rows are not separate environments.")

    env_method = set_attr


def score(env, policy):
    """On how many held-out seeds the policy reaches the milestone. Each environment plays one."""
    env.seed(HELD_OUT_SEED)
    observations, outcomes = env.reset(), {}
    while len(outcomes) < env.envs.num_envs:
        observations, _, done, infos = env.step(policy(observations))
        for row in np.flatnonzero(done[: env.envs.num_envs]):
            outcomes.setdefault(row, infos[row]["is_success"])
    return sum(outcomes.values())


def train_and_test(task, targets, seconds, steps):
    """``seconds`` is the length of an episode, in training and in the test."""
    parser = argparse.ArgumentParser()
    parser.add_argument(
        "--steps", type=int, default=steps, help="how many robot steps to train for"
    )
    parser.add_argument("--envs", type=int, default=32)
    parser.add_argument("--test-seeds", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    arguments, start = parser.parse_args(), time.monotonic()
    torch.set_num_threads(1)  # the cores are for the physics

    env = VecNormalize(
        VecMonitor(FirstMilestone(task, arguments.envs, targets, seconds)), gamma=0.9
    )
    network = {"net_arch": [128, 128], "log_std_init": -0.9}
    model = PPO(
        "MlpPolicy",
        env,
        5e-4,
        32,
        256,
        gamma=0.9,
        gae_lambda=0.8,
        policy_kwargs=network,
        seed=arguments.seed,
        verbose=1,
    )
    model.learn(arguments.steps, log_interval=5)
    print(f"Trained for {(time.monotonic() - start) / 60:.1f} minutes.")

    test, rng = (
        FirstMilestone(task, arguments.test_seeds, targets, seconds),
        np.random.default_rng(0),
    )
    policies = {
        "trained": lambda seen: model.predict(env.normalize_obs(seen), deterministic=True)[0],
        "zero": lambda seen: np.zeros((len(seen), 21)),
        "random": lambda seen: rng.uniform(-1, 1, (len(seen), 21)),
    }
    for name, policy in policies.items():
        print(f"{name}: {score(test, policy)} of {arguments.test_seeds} held-out seeds", flush=True)
