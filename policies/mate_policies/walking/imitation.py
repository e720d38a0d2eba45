"""A warm start by DAgger: the teacher labels every state, and drives less and less."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch

from mate_envs.base.clock import TICK_HZ
from mate_envs.control.walkers.network import Network
from mate_envs.scene.build import SUBSTEPS
from mate_policies.walking.env import TrainingEnv
from mate_policies.walking.learner import Learner, regress
from mate_policies.walking.rows import Dice
from mate_policies.walking.settings import Settings
from mate_policies.walking.teacher import Teacher

_MOST_ROBOTS, _LEVEL, _NOISE = 512, 0.2, 0.2
_TICKS, _ROUNDS_KEPT, _RATE = 24, 16, 2e-3
_ESTIMATOR_BATCHES, _ACTOR_BATCHES = 40, 80
#: The teacher drives every robot until this share of the rounds, and none from the second on.
_HANDING_OVER = (0.13, 0.47)


def imitate(
    learner: Learner, network: Network, settings: Settings, rng: np.random.Generator
) -> Iterator[dict[str, float]]:
    """Yields the figures of each round."""
    count, agent, dice = min(settings.robots, _MOST_ROBOTS), learner.agent, Dice(rng)
    env = TrainingEnv(replace(settings, robots=count), SUBSTEPS // 2, _LEVEL, rng)
    teacher, examples = (
        Teacher(network, env),
        deque[tuple[np.ndarray, ...]](maxlen=_TICKS * _ROUNDS_KEPT),
    )
    optimizer = torch.optim.Adam(agent.actor.parameters(), fused=True)
    rounds = math.ceil(settings.imitation_steps / (_TICKS * count))
    for number in range(rounds):
        estimator, actor, outcomes = agent.estimator.frozen(), agent.actor.frozen(), []
        taught = dice.chance(np.interp(number / rounds, _HANDING_OVER, (1, 0)), count, 1)
        for _ in range(_TICKS):
            seen, label = env.observe(estimator), teacher.label()
            examples.append((seen.history, seen.truth, seen.actor, label))
            action = np.where(taught, label, actor(seen.actor)) + dice(
                -_NOISE, _NOISE, *label.shape
            )
            teacher.take_note(action)
            outcomes.append(env.step(action))
        history, truth, inputs, labels = (
            torch.from_numpy(np.concatenate(each)) for each in zip(*examples, strict=True)
        )
        batches = torch.from_numpy(
            rng.integers(len(labels), size=(_ESTIMATOR_BATCHES + _ACTOR_BATCHES, 2 * count))
        )
        optimizer.param_groups[0]["lr"] = _RATE * min(1, 2 * (1 - number / rounds))
        misfit = regress(
            agent.estimator,
            learner.estimator_optimizer,
            history,
            truth,
            batches[:_ESTIMATOR_BATCHES],
        )
        loss = regress(agent.actor, optimizer, inputs, labels, batches[_ESTIMATOR_BATCHES:])
        learner.steps += _TICKS * count
        reward, falls, _ = np.mean(outcomes, axis=(0, 2)).tolist()
        figures = {"reward": reward, "falls_per_minute": 60 * TICK_HZ * falls, "actor_loss": loss}
        yield {"done": (number + 1) * _TICKS * count, **figures, "estimator_loss": misfit}
