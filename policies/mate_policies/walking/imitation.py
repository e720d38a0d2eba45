"""A warm start by DAgger: the teacher labels every state, and drives less and less."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch

from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_HZ
from mate_envs.control.walkers.network import Network
from mate_envs.scene.build import SUBSTEPS
from mate_policies.walking.env import StepResult, TrainingEnv
from mate_policies.walking.learner import Learner, regress
from mate_policies.walking.networks import Agent
from mate_policies.walking.sampling import Sampler
from mate_policies.walking.settings import Settings
from mate_policies.walking.teacher import Teacher

_MAX_ROBOTS = 512
_DIFFICULTY = 0.2
_ACTION_NOISE = 0.2
_TICKS_PER_ROUND = 24
_ROUNDS_KEPT = 16
_LEARNING_RATE = 2e-3
_ESTIMATOR_BATCHES = 40
_ACTOR_BATCHES = 80
# The teacher drives every robot up to the first of these shares of the rounds, and no robot after
# the second.
_TEACHER_FADE = (0.13, 0.47)


class _Examples(NamedTuple):
    """The networks' inputs in one tick, and the outputs that they should give."""

    estimator_inputs: Array
    true_estimates: Array
    actor_inputs: Array
    teacher_actions: Array


def imitate(
    learner: Learner, network: Network, settings: Settings, rng: np.random.Generator
) -> Iterator[dict[str, float]]:
    """Train the estimator, and train the actor to do what the teacher does.

    Args:
        learner: The networks to train.
        network: The teacher's network.
        settings: The run's settings.
        rng: The source of all randomness.

    Yields:
        The figures of each round by name, for the log. `done` counts the steps.
    """
    count = min(settings.robots, _MAX_ROBOTS)
    agent = learner.agent
    sampler = Sampler(rng)
    env = TrainingEnv(replace(settings, robots=count), SUBSTEPS // 2, _DIFFICULTY, rng)
    teacher = Teacher(network, env)
    examples: deque[_Examples] = deque(maxlen=_TICKS_PER_ROUND * _ROUNDS_KEPT)
    actor_optimizer = torch.optim.Adam(agent.actor.parameters(), fused=True)
    steps_per_round = _TICKS_PER_ROUND * count
    rounds = math.ceil(settings.imitation_steps / steps_per_round)

    for number in range(rounds):
        progress = number / rounds
        teacher_drives = sampler.chance(np.interp(progress, _TEACHER_FADE, (1, 0)), (count, 1))
        new_examples, results = _collect(agent, teacher, env, teacher_drives, sampler)
        examples.extend(new_examples)

        fields = [np.concatenate(field) for field in zip(*examples, strict=True)]
        estimator_inputs, true_estimates, actor_inputs, labels = map(torch.from_numpy, fields)
        shape = (_ESTIMATOR_BATCHES + _ACTOR_BATCHES, 2 * count)
        batches = torch.from_numpy(rng.integers(len(labels), size=shape))
        estimator_loss = regress(
            agent.estimator,
            learner.estimator_optimizer,
            estimator_inputs,
            true_estimates,
            batches[:_ESTIMATOR_BATCHES],
        )
        actor_optimizer.param_groups[0]["lr"] = _LEARNING_RATE * min(1, 2 * (1 - progress))
        actor_loss = regress(
            agent.actor, actor_optimizer, actor_inputs, labels, batches[_ESTIMATOR_BATCHES:]
        )

        learner.steps += steps_per_round
        falls_per_tick = float(np.mean([result.fell for result in results]))
        yield {
            "done": (number + 1) * steps_per_round,
            "reward": float(np.mean([result.reward for result in results])),
            "falls_per_minute": 60 * TICK_HZ * falls_per_tick,
            "actor_loss": actor_loss,
            "estimator_loss": estimator_loss,
        }


def _collect(
    agent: Agent, teacher: Teacher, env: TrainingEnv, teacher_drives: Array, sampler: Sampler
) -> tuple[list[_Examples], list[StepResult]]:
    """Run the ticks of one round."""
    estimator = agent.estimator.frozen()
    actor = agent.actor.frozen()
    examples = []
    results = []
    for _ in range(_TICKS_PER_ROUND):
        seen = env.observe(estimator)
        label = teacher.label()
        examples.append(_Examples(seen.estimator, seen.true_estimate, seen.actor, label))
        action = np.where(teacher_drives, label, actor(seen.actor))
        action += sampler.uniform(-_ACTION_NOISE, _ACTION_NOISE, label.shape)
        teacher.remember(action)
        results.append(env.step(action))
    return examples, results
