"""What both PPO examples share: an adapter for Stable-Baselines3, training, and a held-out test."""

import argparse
import time

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecEnv, VecMonitor, VecNormalize

import mate_envs

HELD_OUT_SEED = 2**32  # resets without a seed sample theirs below this
CONTROL_HZ = 5
POSTURE_RATE = 0.15  # at their full rate, exploring arms would only flail


class FirstMilestone(VecEnv):
    """MATE's vector environment for Stable-Baselines3. Episodes end at the first milestone.

    Stable-Baselines3 sees each of your robots as one environment, so the robots share a policy.
    The order is: the first robot of every scene, then the second robot of every scene, and so on.

    Args:
        task: The id of the task.
        num_scenes: How many scenes run at once.
        targets: For each robot that you drive, the frame that it should go to. The robot observes
            its `agent_pos`, and the true state of itself and of that frame.
        seconds: The length of an episode.
    """

    def __init__(self, task, num_scenes, targets, seconds):
        self.num_scenes = num_scenes
        self.robots = list(targets)
        self.drives_all = len(targets) > 1
        envs = gym.make_vec(
            task,
            num_scenes,
            agent="all" if self.drives_all else self.robots[0],
            autoreset_mode="Disabled",
            control_hz=CONTROL_HZ,
            max_cycles=CONTROL_HZ * seconds,
            reward_mode="dense",
        )
        self.envs = mate_envs.RelativeActions(envs)

        self.state_columns = {}
        for robot, target in targets.items():
            names = envs.observation_names(robot)["environment_state"]
            self.state_columns[robot] = columns_of(names, robot) + columns_of(names, target)

        layout = envs.layout
        self.action_scale = np.full(layout.size, POSTURE_RATE)
        self.action_scale[layout.velocity] = 1
        self.action_scale[layout.hands] = 1

        observations, _ = self.envs.reset()
        observation_size = self._stack(observations).shape[1]
        observation_space = gym.spaces.Box(-np.inf, np.inf, (observation_size,))
        action_space = gym.spaces.Box(-1, 1, (layout.size,))
        super().__init__(num_scenes * len(self.robots), observation_space, action_space)

    def _stack(self, observations):
        """MATE's observations as one array, with a row for each robot of each scene."""
        blocks = []
        for robot in self.robots:
            own = observations[robot] if self.drives_all else observations
            state = own["environment_state"][:, self.state_columns[robot]]
            blocks.append(np.hstack([own["agent_pos"], state]))
        return np.vstack(blocks)

    def _per_robot(self, per_scene):
        return np.tile(per_scene, len(self.robots))

    def reset(self):
        """Start all scenes again, with the seed that `seed` has set."""
        seed = self._seeds[0]
        self._reset_seeds()
        observations, _ = self.envs.reset(seed=seed)
        return self._stack(observations)

    def step_async(self, actions):
        """Keep the actions for `step_wait`."""
        self._actions = actions * self.action_scale
        if self.drives_all:
            by_robot = np.split(self._actions, len(self.robots))
            self._actions = dict(zip(self.robots, by_robot, strict=True))

    def step_wait(self):
        """Step all scenes, and reset those that have ended."""
        observations, rewards, terminated, truncated, team_infos = self.envs.step(self._actions)
        reached = team_infos["milestone"] > 0
        done = terminated | truncated | reached

        infos = []
        for number, observation in enumerate(self._stack(observations)):
            scene = number % self.num_scenes
            info = {
                "terminal_observation": observation,
                "is_success": reached[scene],
                "TimeLimit.truncated": truncated[scene] and not reached[scene],
            }
            infos.append(info)

        if done.any():
            observations, _ = self.envs.reset(options={"reset_mask": done})
        return self._stack(observations), self._per_robot(rewards), self._per_robot(done), infos

    def close(self):
        """Close MATE's environment."""
        self.envs.close()

    def get_attr(self, attr_name, indices=None):
        """All robots share the attributes of MATE's environment."""
        return [getattr(self.envs, attr_name)] * self.num_envs

    def env_is_wrapped(self, wrapper_class, indices=None):
        """No robot has a wrapper of its own."""
        return [False] * self.num_envs

    def set_attr(self, *arguments, **keywords):
        """Stable-Baselines3 requires this method and `env_method`, but PPO calls neither."""
        raise NotImplementedError("The robots are not separate environments.")

    env_method = set_attr


def columns_of(names, frame):
    """The indices of the entries that describe a frame."""
    return [index for index, name in enumerate(names) if name.startswith(frame)]


def score(env, policy):
    """On how many held-out seeds the policy reaches the milestone. Each scene plays one seed."""
    env.seed(HELD_OUT_SEED)
    observations = env.reset()
    first_outcomes = {}
    while len(first_outcomes) < env.num_scenes:
        observations, _, done, infos = env.step(policy(observations))
        for scene in np.flatnonzero(done[: env.num_scenes]):
            first_outcomes.setdefault(scene, infos[scene]["is_success"])
    return sum(first_outcomes.values())


def train(env, steps, seed):
    """Train PPO for a number of robot steps, and return the model."""
    model = PPO(
        "MlpPolicy",
        env,
        learning_rate=5e-4,
        n_steps=32,
        batch_size=256,
        gamma=0.9,
        gae_lambda=0.8,
        policy_kwargs={"net_arch": [128, 128], "log_std_init": -0.9},
        seed=seed,
        verbose=1,
    )
    return model.learn(steps, log_interval=5)


def compare(model, normaliser, test_env):
    """Print the scores of the trained policy, of zero actions and of random actions."""
    rng = np.random.default_rng(0)
    action_shape = (test_env.num_envs, *test_env.action_space.shape)

    def trained(observations):
        actions, _ = model.predict(normaliser.normalize_obs(observations), deterministic=True)
        return actions

    policies = {
        "trained": trained,
        "zero": lambda observations: np.zeros(action_shape),
        "random": lambda observations: rng.uniform(-1, 1, action_shape),
    }
    for name, policy in policies.items():
        successes = score(test_env, policy)
        print(f"{name}: {successes} of {test_env.num_scenes} held-out seeds", flush=True)


def train_and_test(task, targets, seconds, steps):
    """Read the command line, train and test. `FirstMilestone` explains the first arguments."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--steps", type=int, default=steps, help="robot steps to train for")
    parser.add_argument("--envs", type=int, default=32)
    parser.add_argument("--test-seeds", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    torch.set_num_threads(1)  # the cores are for the physics

    start = time.monotonic()
    env = FirstMilestone(task, arguments.envs, targets, seconds)
    env = VecNormalize(VecMonitor(env), gamma=0.9)
    model = train(env, arguments.steps, arguments.seed)
    print(f"Trained for {(time.monotonic() - start) / 60:.1f} minutes.")

    compare(model, env, FirstMilestone(task, arguments.test_seeds, targets, seconds))
