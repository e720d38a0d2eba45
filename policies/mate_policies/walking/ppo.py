"""One iteration of PPO, with the estimator fitted alongside."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mate_envs.base.clock import TICK_HZ
from mate_policies.walking.env import TrainingEnv
from mate_policies.walking.learner import Learner, descend, regress
from mate_policies.walking.networks import Agent
from mate_policies.walking.settings import TICKS

_DISCOUNT, _LAMBDA, _CLIP, _EPOCHS, _BATCHES = 0.98, 0.92, 0.2, 2, 12
#: The critic predicts the discounted mean reward, less this.
_USUAL_REWARD = 5


class Rollout(NamedTuple):
    """Each has the shape (ticks, robots, ...)."""

    history: Tensor
    truth: Tensor
    actor: Tensor
    critic: Tensor
    stepping: Tensor
    reward: Tensor
    fell: Tensor
    timed_out: Tensor
    mean: Tensor
    action: Tensor


@torch.no_grad()
def _roll_out(
    agent: Agent, env: TrainingEnv, exploration: float, rng: np.random.Generator
) -> Rollout:
    estimator, actor, ticks = agent.estimator.frozen(), agent.actor.frozen(), []
    for _ in range(TICKS):
        seen = env.observe(estimator)
        mean, std = (
            actor(seen.actor),
            agent.std(exploration, torch.from_numpy(seen.stepping)).numpy(),
        )
        action = mean + std * rng.standard_normal(mean.shape, np.float32)
        ticks.append((*seen, *env.step(action), mean, action))
    return Rollout(
        *(torch.from_numpy(np.stack(each, dtype=np.float32)) for each in zip(*ticks, strict=True))
    )


def advantages(reward: Tensor, value: Tensor, fell: Tensor, timed_out: Tensor) -> Tensor:
    """Generalised advantage estimates. ``value`` has one more tick than the others, and is a mean reward.

    After a time-out the next state is another episode's, so that tick is taken to be as good as expected.
    """
    result = torch.zeros_like(value)
    for tick in reversed(range(len(value) - 1)):
        future = (value[tick + 1] + _LAMBDA * result[tick + 1]) * (1 - fell[tick])
        result[tick] = ((1 - _DISCOUNT) * reward[tick] + _DISCOUNT * future - value[tick]) * (
            1 - timed_out[tick]
        )
    return result[:-1]


def _log_density(action: Tensor, mean: Tensor, std: Tensor) -> Tensor:
    return (-0.5 * ((action - mean) / std) ** 2 - std.log()).sum(1)


def _improve_actor(
    learner: Learner, rows: Rollout, advantage: Tensor, exploration: float, batches: list[Tensor]
) -> float:
    """Returns how far the policy has moved, as a KL divergence."""
    agent, moved = learner.agent, []
    advantage = ((advantage - advantage.mean()) / (advantage.std() + 1e-9)).clamp(-6, 6)
    before = _log_density(rows.action, rows.mean, agent.std(exploration, rows.stepping).detach())
    for batch in batches:
        mean, std = (
            agent.actor(rows.actor.index_select(0, batch)),
            agent.std(exploration, rows.stepping[batch]),
        )
        ratio, gain = (
            (_log_density(rows.action[batch], mean, std) - before[batch]).clamp(max=2).exp(),
            advantage[batch],
        )
        descend(
            learner.actor_optimizer,
            -torch.minimum(ratio * gain, ratio.clamp(1 - _CLIP, 1 + _CLIP) * gain).mean(),
        )
        moved.append(0.5 * ((mean - rows.mean[batch]) / std).detach().square().sum(1).mean().item())
    return float(np.mean(moved[-4:]))


def _adapt_rates(learner: Learner, kl: float, target_kl: float) -> None:
    """The actor's keeps its steps at the target, and the other two slow down with it."""
    actor = learner.actor_optimizer.param_groups[0]
    actor["lr"] = float(
        np.clip(actor["lr"] * np.clip(target_kl / (kl + 1e-12), 0.5, 1.5) ** 0.3, 5e-6, 1e-3)
    )
    learner.critic_optimizer.param_groups[0]["lr"] = min(1e-3, 0.04 * target_kl)
    learner.estimator_optimizer.param_groups[0]["lr"] = min(5e-4, 0.02 * target_kl)


def iterate(
    learner: Learner,
    env: TrainingEnv,
    exploration: float,
    target_kl: float | None,
    rng: np.random.Generator,
) -> dict[str, float]:
    """Without a ``target_kl``, the actor stays as it is. Returns the iteration's figures."""
    agent, rollout = learner.agent, _roll_out(learner.agent, env, exploration, rng)
    with torch.no_grad():
        reached = torch.from_numpy(env.preview(agent.estimator.frozen()).critic)
        value = (
            torch.stack([agent.critic(tick)[:, 0] for tick in (*rollout.critic, reached)])
            + _USUAL_REWARD
        )
    advantage = advantages(rollout.reward, value, rollout.fell, rollout.timed_out).flatten()
    target = advantage + value[:-1].flatten() - _USUAL_REWARD
    rows = Rollout(*(each.flatten(0, 1) for each in rollout))
    batches = [
        batch
        for _ in range(_EPOCHS)
        for batch in torch.from_numpy(rng.permutation(len(target))).chunk(_BATCHES)
    ]
    for batch in batches:
        error = agent.critic(rows.critic.index_select(0, batch))[:, 0] - target[batch]
        descend(learner.critic_optimizer, error.square().mean())
    kl = 0.0
    if target_kl is not None:
        kl = _improve_actor(learner, rows, advantage, exploration, batches)
        _adapt_rates(learner, kl, target_kl)
    misfit = regress(
        agent.estimator,
        learner.estimator_optimizer,
        rows.history,
        rows.truth,
        batches[: _BATCHES * 2 // 3],
    )
    falls = 60 * TICK_HZ * rollout.fell.mean().item()
    return {
        "reward": rollout.reward.mean().item(),
        "falls_per_minute": falls,
        "kl": kl,
        "estimator_loss": misfit,
    }
