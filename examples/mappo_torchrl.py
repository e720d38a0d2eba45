"""MAPPO with TorchRL on Team Carry: the robots share a policy, and a critic sees the whole state.

pip install torchrl
python examples/mappo_torchrl.py
"""

import argparse

import torch
from tensordict.nn import AddStateIndependentNormalScale, TensorDictModule
from torchrl.collectors import Collector
from torchrl.envs import (
    ExplorationType,
    PettingZooWrapper,
    TransformedEnv,
    VecNormV2,
    set_exploration_type,
)
from torchrl.modules import MLP, ProbabilisticActor, TanhNormal
from torchrl.objectives import ClipPPOLoss

import mate_envs

# TorchRL stacks robot_0, robot_1 and so on into one group.
OBSERVATION = ("robot", "observation")
ACTION = ("robot", "action")
REWARD = ("robot", "reward")
VALUE = ("robot", "value")
DONE = ("robot", "done")
TERMINATED = ("robot", "terminated")

CONTROL_HZ = 5
EPISODE_STEPS = 30
EPOCHS = 5
MINIBATCHES = 4
HELD_OUT_SEED = 2**32  # resets without a seed sample theirs below this


def make_env(max_cycles=EPISODE_STEPS):
    """Team Carry for TorchRL, with normalised observations."""
    team = mate_envs.parallel_env(
        "TeamCarry", control_hz=CONTROL_HZ, max_cycles=max_cycles, reward_mode="dense"
    )
    team = mate_envs.NumericInfos(mate_envs.FlatObservations(mate_envs.RelativeActions(team)))
    normalise = VecNormV2(in_keys=[OBSERVATION, "state"], eps=0.05)
    return TransformedEnv(PettingZooWrapper(team, return_state=True), normalise)


def make_policy(env):
    """Each robot acts on its own observation, with the same weights."""
    size = env.full_action_spec[ACTION].shape[-1]
    network = MLP(env.observation_spec[OBSERVATION].shape[-1], size, num_cells=[128, 128])
    network[-1].weight.data *= 0.01  # begin by holding still
    network[-1].bias.data.zero_()
    spread = AddStateIndependentNormalScale(size, init_value=-1.2)
    keys = [("robot", "loc"), ("robot", "scale")]
    module = TensorDictModule(torch.nn.Sequential(network, spread), [OBSERVATION], keys)
    return ProbabilisticActor(
        module, keys, [ACTION], distribution_class=TanhNormal, return_log_prob=True
    )


def make_critic(env):
    """From the global state to a value for each robot."""
    robots = len(env.group_map["robot"])
    network = MLP(env.observation_spec["state"].shape[-1], (robots, 1), num_cells=[128, 128])
    return TensorDictModule(network, ["state"], [VALUE])


def train(env, policy, critic, iterations, steps):
    """Collect `steps` steps and learn from them, `iterations` times."""
    loss = ClipPPOLoss(policy, critic, entropy_bonus=False)
    loss.set_keys(action=ACTION, reward=REWARD, value=VALUE, done=DONE, terminated=TERMINATED)
    loss.make_value_estimator(gamma=0.9, lmbda=0.8)
    optimiser = torch.optim.Adam(loss.parameters(), 5e-4)
    collector = Collector(
        env,
        policy,
        frames_per_batch=steps,
        total_frames=iterations * steps,
        auto_register_policy_transforms=False,
    )
    for iteration, batch in enumerate(collector):
        with torch.no_grad():
            loss.value_estimator(batch, params=loss.critic_network_params)
        advantage = batch["advantage"]
        batch["advantage"] = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
        for _ in range(EPOCHS):
            for indices in torch.randperm(steps).chunk(MINIBATCHES):
                losses = loss(batch[indices])
                optimiser.zero_grad()
                (losses["loss_objective"] + losses["loss_critic"]).backward()
                optimiser.step()
        mean_reward = batch["next", REWARD].mean()
        print(f"iteration {iteration}: {mean_reward:.4f} reward per step", flush=True)


@torch.no_grad()
def mean_return(env, policy, episodes):
    """The team's return on held-out seeds, without exploration."""
    returns = []
    with set_exploration_type(ExplorationType.DETERMINISTIC):
        for episode in range(episodes):
            start = env.reset(seed=HELD_OUT_SEED + episode)
            rollout = env.rollout(EPISODE_STEPS, policy, tensordict=start, auto_reset=False)
            returns.append(rollout["next", REWARD][:, 0].sum())
    return torch.stack(returns).mean()


def main():
    """Score the policy before and after training."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--iterations", type=int, default=30)
    parser.add_argument(
        "--steps", type=int, default=600, help="how many steps to collect in each iteration"
    )
    parser.add_argument("--test-seeds", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(arguments.seed)

    env = make_env()
    policy = make_policy(env)
    critic = make_critic(env)
    print(f"untrained: mean return {mean_return(env, policy, arguments.test_seeds):.3f}")
    env.set_seed(arguments.seed)
    train(env, policy, critic, arguments.iterations, arguments.steps)
    env.transform.freeze()
    print(f"trained: mean return {mean_return(env, policy, arguments.test_seeds):.3f}")


if __name__ == "__main__":
    main()
