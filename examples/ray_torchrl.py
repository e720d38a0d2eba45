"""Collect with TorchRL on a Ray cluster, and learn here. Every machine needs MATE and TorchRL.

    ray start --head
    python examples/ray_torchrl.py --address auto

Each collector is a Ray actor with its own Team Carry. The robots share one policy, which learns by
REINFORCE. That keeps the example short: mappo_torchrl.py has a better learner.
"""

import argparse
import functools

import ray
import torch
from tensordict.nn import AddStateIndependentNormalScale, TensorDictModule
from torchrl.collectors.distributed import RayCollector
from torchrl.envs import PettingZooWrapper
from torchrl.modules import MLP, ProbabilisticActor, TanhNormal
from torchrl.objectives.value.functional import reward2go

import mate_envs

# TorchRL stacks robot_0, robot_1 and so on into one group.
OBSERVATION = ("robot", "observation")
ACTION = ("robot", "action")
REWARD = ("robot", "reward")
DONE = ("robot", "done")


def make_env(seed):
    """Team Carry. The seed decides its episodes, and all that PyTorch samples in this process."""
    torch.manual_seed(seed)
    team = mate_envs.parallel_env("TeamCarry", control_hz=5, max_cycles=30, reward_mode="dense")
    team = mate_envs.NumericInfos(mate_envs.FlatObservations(mate_envs.RelativeActions(team)))
    return PettingZooWrapper(team, seed=seed)


def make_policy(env):
    """Each robot acts on its own observation, with the same weights."""
    size = env.full_action_spec[ACTION].shape[-1]
    network = MLP(env.observation_spec[OBSERVATION].shape[-1], size, num_cells=[64, 64])
    noise = AddStateIndependentNormalScale(size, init_value=-1.2)
    keys = [("robot", "loc"), ("robot", "scale")]
    module = TensorDictModule(torch.nn.Sequential(network, noise), [OBSERVATION], keys)
    return ProbabilisticActor(module, keys, [ACTION], distribution_class=TanhNormal)


def make_collector(policy, collectors, steps, iterations):
    """Its batches have the shape (collectors, steps)."""
    seeds = torch.randint(2**31, [collectors]).tolist()
    collector = RayCollector(
        [functools.partial(make_env, seed) for seed in seeds],
        policy,
        frames_per_batch=collectors * steps,
        total_frames=iterations * collectors * steps,
        sync=True,
        remote_configs={"num_cpus": 1},
    )
    collector.update_policy_weights_()  # the first call connects to the collectors
    return collector


def learn(policy, optimiser, batch):
    """One step of REINFORCE."""
    returns = reward2go(batch["next", REWARD], batch["next", DONE], gamma=0.9, time_dim=1)
    advantages = (returns - returns.mean()).squeeze(-1) / (returns.std() + 1e-8)
    log_probabilities = policy.get_dist(batch.select(OBSERVATION)).log_prob(batch[ACTION])
    optimiser.zero_grad()
    (-log_probabilities * advantages).mean().backward()
    optimiser.step()


def train(collector, policy):
    """Learn from each batch, and send the new weights to the collectors. Yields the batches."""
    optimiser = torch.optim.Adam(policy.parameters(), 1e-3)
    for batch in collector:
        learn(policy, optimiser, batch)
        collector.update_policy_weights_()
        yield batch


def main():
    """Join the cluster, and train."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--address", default="auto", help="HOST:PORT of the cluster's head")
    parser.add_argument("--collectors", type=int, default=2, help="each takes one CPU")
    parser.add_argument("--steps", type=int, default=300, help="of each collector in an iteration")
    parser.add_argument("--iterations", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()

    ray.init(arguments.address)
    cpus = ray.cluster_resources().get("CPU", 0)
    if arguments.collectors > cpus:  # Ray would wait for more machines, without end
        parser.error(f"the cluster has {cpus:.0f} CPUs, so --collectors must not be more")
    policy = make_policy(make_env(arguments.seed))
    collector = make_collector(policy, arguments.collectors, arguments.steps, arguments.iterations)
    for iteration, batch in enumerate(train(collector, policy)):
        mean_reward = batch["next", REWARD].mean()
        print(f"iteration {iteration}: {batch.numel()} steps, {mean_reward:.4f} reward per step")


if __name__ == "__main__":
    main()
