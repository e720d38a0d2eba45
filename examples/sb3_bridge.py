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


class FirstMilestone(VecEnv):
    """Episodes end at the first milestone. Each robot that you drive is one row, so that robots share a policy."""

    def __init__(self, task, count, **options):
        envs = gym.make_vec(task, count, autoreset_mode="Disabled", reward_mode="dense", control_hz=5, **options)
        self.envs, self.joint = mate_envs.RelativeActions(envs), options.get("agent") == "all"
        self.robots = list(envs.single_action_space) if self.joint else [None]
        size = self._rows(self.envs.reset()[0]).shape[1]
        spaces = gym.spaces.Box(-np.inf, np.inf, (size,)), gym.spaces.Box(-1, 1, (21,))
        super().__init__(count * len(self.robots), *spaces)

    def _rows(self, observations):
        rows = []
        for robot, name in zip(self.robots, np.eye(len(self.robots)), strict=True):
            seen = observations[robot] if self.joint else observations
            rows.append(
                np.hstack([seen["agent_pos"], seen["environment_state"], np.tile(name, (self.envs.num_envs, 1))])
            )
        return np.vstack(rows, dtype=np.float32)

    def reset(self):
        seed = self._seeds[0]
        self._reset_seeds()
        return self._rows(self.envs.reset(seed=seed)[0])

    def step_async(self, actions):
        self._actions = (
            dict(zip(self.robots, np.split(actions, len(self.robots)), strict=True)) if self.joint else actions
        )

    def step_wait(self):
        observations, rewards, terminated, truncated, infos = self.envs.step(self._actions)
        reached, copies = infos["milestone"] > 0, len(self.robots)
        done, last = terminated | truncated | reached, self._rows(observations)
        if done.any():
            observations = self.envs.reset(options={"reset_mask": done})[0]
        endings = zip(last, np.tile(reached, copies), np.tile(truncated & ~reached, copies), strict=True)
        infos = [{"terminal_observation": o, "is_success": won, "TimeLimit.truncated": cut} for o, won, cut in endings]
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


def train_and_test(task, seconds, steps, **options):
    """``seconds`` is the length of an episode, in training and in the test."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--steps", type=int, default=steps, help="how many robot steps to train for")
    parser.add_argument("--test-seeds", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    arguments, start = parser.parse_args(), time.monotonic()
    torch.set_num_threads(1)  # the cores are for the physics

    env = VecNormalize(VecMonitor(FirstMilestone(task, 32, max_cycles=5 * seconds, **options)), gamma=0.95)
    network = {"net_arch": [128, 128], "log_std_init": -1.2}
    model = PPO(
        "MlpPolicy",
        env,
        5e-4,
        32,
        256,
        gamma=0.95,
        gae_lambda=0.9,
        policy_kwargs=network,
        seed=arguments.seed,
        verbose=1,
    )
    model.learn(arguments.steps, log_interval=5)
    print(f"Trained for {(time.monotonic() - start) / 60:.1f} minutes.")

    test, rng = FirstMilestone(task, arguments.test_seeds, max_cycles=5 * seconds, **options), np.random.default_rng(0)
    policies = {
        "trained": lambda seen: model.predict(env.normalize_obs(seen), deterministic=True)[0],
        "zero": lambda seen: np.zeros((len(seen), 21)),
        "random": lambda seen: rng.uniform(-1, 1, (len(seen), 21)),
    }
    for name, policy in policies.items():
        print(f"{name}: {score(test, policy)} of {arguments.test_seeds} held-out seeds", flush=True)
