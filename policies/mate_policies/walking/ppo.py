"""One iteration of PPO, with the estimator fitted alongside."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mate_envs.base.clock import TICK_HZ
from mate_policies.walking.env import TrainingEnv
from mate_policies.walking.learner import Learner, gradient_step, regress
from mate_policies.walking.networks import Agent
from mate_policies.walking.settings import TICKS

_DISCOUNT = 0.98
_GAE_LAMBDA = 0.92
_CLIP = 0.2
_EPOCHS = 2
_BATCHES_PER_EPOCH = 12
_ESTIMATOR_BATCHES = 8
# The critic predicts the discounted mean reward, less this.
_USUAL_REWARD = 5


class Rollout(NamedTuple):
    """The fields of `Observations` and of `StepResult`, then the actor's mean and the action.

    Each has the shape (ticks, robots, ...), or (samples, ...) after `flattened`.
    """

    estimator: Tensor
    true_estimate: Tensor
    actor: Tensor
    critic: Tensor
    stepping: Tensor
    in_control: Tensor
    reward: Tensor
    fell: Tensor
    timed_out: Tensor
    mean: Tensor
    action: Tensor

    def flattened(self) -> "Rollout":
        """Returns the same numbers with one axis for ticks and robots."""
        return Rollout(*[values.flatten(0, 1) for values in self])


def iterate(
    learner: Learner,
    env: TrainingEnv,
    exploration: float,
    target_kl: float | None,
    rng: np.random.Generator,
) -> dict[str, float]:
    """Run every robot for some ticks, and learn from them.

    Args:
        learner: The networks to improve.
        env: The robots.
        exploration: The size of the noise on the actions.
        target_kl: How far the policy should move. With None, the actor stays as it is.
        rng: The source of the noise and of the batches.

    Returns:
        The iteration's figures by name, for the log.
    """
    agent = learner.agent
    rollout = _roll_out(agent, env, exploration, rng)
    value = _values(agent, rollout, env)
    advantage = advantages(rollout.reward, value, rollout.fell, rollout.timed_out).flatten()
    critic_target = advantage + value[:-1].flatten() - _USUAL_REWARD
    samples = rollout.flattened()

    batches: list[Tensor] = []
    for _ in range(_EPOCHS):
        order = torch.from_numpy(rng.permutation(len(advantage)))
        batches.extend(order.chunk(_BATCHES_PER_EPOCH))

    for batch in batches:
        error = agent.critic(samples.critic.index_select(0, batch))[:, 0] - critic_target[batch]
        gradient_step(learner.critic_optimizer, error.square().mean())

    batches = [batch[samples.in_control[batch] > 0] for batch in batches]
    batches = [batch for batch in batches if len(batch)]
    kl = 0.0
    if target_kl is not None and batches:
        kl = _improve_actor(learner, samples, advantage, exploration, batches)
        _adapt_learning_rates(learner, kl, target_kl)
    estimator_loss = regress(
        agent.estimator,
        learner.estimator_optimizer,
        samples.estimator,
        samples.true_estimate,
        batches[:_ESTIMATOR_BATCHES],
    )
    return {
        "reward": rollout.reward.mean().item(),
        "falls_per_minute": 60 * TICK_HZ * rollout.fell.mean().item(),
        "kl": kl,
        "estimator_loss": estimator_loss,
    }


def advantages(reward: Tensor, value: Tensor, fell: Tensor, timed_out: Tensor) -> Tensor:
    """Compute generalised advantage estimates.

    After a time-out, the next state belongs to another episode. That tick is therefore taken to be
    as good as expected.

    Args:
        reward: Of shape (ticks, robots).
        value: The expected discounted *mean* reward, of shape (ticks + 1, robots).
        fell: 1 where an episode ended in a fall, of shape (ticks, robots).
        timed_out: 1 where an episode reached its time limit, of shape (ticks, robots).

    Returns:
        The advantages, of shape (ticks, robots).
    """
    advantage = torch.zeros_like(value)
    for t in reversed(range(len(value) - 1)):
        future = (value[t + 1] + _GAE_LAMBDA * advantage[t + 1]) * (1 - fell[t])
        mean_return = (1 - _DISCOUNT) * reward[t] + _DISCOUNT * future
        advantage[t] = (mean_return - value[t]) * (1 - timed_out[t])
    return advantage[:-1]


@torch.no_grad()
def _roll_out(
    agent: Agent, env: TrainingEnv, exploration: float, rng: np.random.Generator
) -> Rollout:
    estimator = agent.estimator.frozen()
    actor = agent.actor.frozen()
    ticks = []
    for _ in range(TICKS):
        observations = env.observe(estimator)
        mean = actor(observations.actor)
        std = agent.std(exploration, torch.from_numpy(observations.stepping)).numpy()
        action = mean + std * rng.standard_normal(mean.shape, np.float32)
        result = env.step(action)
        ticks.append((*observations, *result, mean, action))
    fields = [np.stack(field, dtype=np.float32) for field in zip(*ticks, strict=True)]
    return Rollout(*map(torch.from_numpy, fields))


@torch.no_grad()
def _values(agent: Agent, rollout: Rollout, env: TrainingEnv) -> Tensor:
    """The critic's value of each tick of the rollout, and of the state that it ended in."""
    final = torch.from_numpy(env.preview(agent.estimator.frozen()).critic)
    values = [agent.critic(inputs)[:, 0] for inputs in (*rollout.critic, final)]
    return torch.stack(values) + _USUAL_REWARD


def _log_density(action: Tensor, mean: Tensor, std: Tensor) -> Tensor:
    """Of a Gaussian, apart from a constant."""
    return (-0.5 * ((action - mean) / std) ** 2 - std.log()).sum(dim=1)


def _improve_actor(
    learner: Learner, samples: Rollout, advantage: Tensor, exploration: float, batches: list[Tensor]
) -> float:
    """Returns how far the policy has moved, as the mean KL divergence of the last batches."""
    agent = learner.agent
    normalized = (advantage - advantage.mean()) / (advantage.std() + 1e-9)
    normalized = normalized.clamp(-6, 6)
    old_std = agent.std(exploration, samples.stepping).detach()
    old_log_density = _log_density(samples.action, samples.mean, old_std)
    divergences = []
    for batch in batches:
        mean = agent.actor(samples.actor.index_select(0, batch))
        std = agent.std(exploration, samples.stepping[batch])
        log_ratio = _log_density(samples.action[batch], mean, std) - old_log_density[batch]
        ratio = log_ratio.clamp(max=2).exp()
        gain = normalized[batch]
        surrogate = torch.minimum(ratio * gain, ratio.clamp(1 - _CLIP, 1 + _CLIP) * gain)
        gradient_step(learner.actor_optimizer, -surrogate.mean())

        shift = ((mean - samples.mean[batch]) / std).detach()
        divergences.append(0.5 * shift.square().sum(dim=1).mean().item())
    return float(np.mean(divergences[-4:]))


def _adapt_learning_rates(learner: Learner, kl: float, target_kl: float) -> None:
    """The actor's rate keeps its steps near the target. The other rates fall with the target."""
    actor = learner.actor_optimizer.param_groups[0]
    factor = np.clip(target_kl / (kl + 1e-12), 0.5, 1.5) ** 0.3
    actor["lr"] = float(np.clip(actor["lr"] * factor, 5e-6, 1e-3))
    learner.critic_optimizer.param_groups[0]["lr"] = min(1e-3, 0.04 * target_kl)
    learner.estimator_optimizer.param_groups[0]["lr"] = min(5e-4, 0.02 * target_kl)
