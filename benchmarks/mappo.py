"""Trains the MAPPO example, and scores it on whole episodes of Team Carry.

python -m benchmarks.mappo
"""

import argparse

import torch
from torchrl.envs import ExplorationType, set_exploration_type

from examples import mappo_torchrl as mappo
from mate_envs.base.seeds import EVALUATION_SEEDS
from mate_envs.tasks.registry import find_task


@torch.no_grad()
def milestones_reached(env, policy, seed, steps):
    with set_exploration_type(ExplorationType.DETERMINISTIC):
        start = env.reset(seed=EVALUATION_SEEDS[seed])
        rollout = env.rollout(steps, policy, tensordict=start, auto_reset=False)
    return int(rollout["next", "robot", "info", "milestone"][-1, 0])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--iterations", type=int, default=30)
    parser.add_argument("--steps", type=int, default=600, help="of each iteration")
    parser.add_argument("--episodes", type=int, default=50)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(0)

    training_env = mappo.make_env()
    policy = mappo.make_policy(training_env)
    critic = mappo.make_critic(training_env)
    training_env.set_seed(0)
    mappo.train(training_env, policy, critic, arguments.iterations, arguments.steps)

    task = find_task("TeamCarry").task({})
    steps = round(task.time_limit_s * mappo.CONTROL_HZ)
    env = mappo.make_env(steps)
    env.reset()  # the normaliser has no statistics to replace until then
    env.transform.load_state_dict(training_env.transform.state_dict())
    env.transform.freeze()
    reached = [milestones_reached(env, policy, seed, steps) for seed in range(arguments.episodes)]
    for index, milestone in enumerate(task.milestones):
        print(f"{milestone.name}: {sum(count > index for count in reached)} of {len(reached)}")


if __name__ == "__main__":
    main()
