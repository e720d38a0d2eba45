"""The networks with their optimisers: all that passes from one run to the next."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor
from torch.optim import Adam

from mate_policies.walking.checkpoints import Checkpoint
from mate_policies.walking.networks import Agent, MirrorNetwork

_FIRST_DIFFICULTY = 0.3


def gradient_step(optimizer: torch.optim.Optimizer, loss: Tensor) -> None:
    """Let `optimizer` take one step down `loss`, with the gradient's norm clipped to 1."""
    optimizer.zero_grad()
    loss.backward()
    torch.nn.utils.clip_grad_norm_(optimizer.param_groups[0]["params"], 1)
    optimizer.step()


def regress(
    network: MirrorNetwork,
    optimizer: torch.optim.Optimizer,
    inputs: Tensor,
    labels: Tensor,
    batches: Iterable[Tensor],
) -> float:
    """Fit a network to examples, with one gradient step for each batch.

    Args:
        network: The network.
        optimizer: The optimiser of its weights.
        inputs: The inputs of all examples.
        labels: The outputs that they should give.
        batches: The indices of the examples in each batch.

    Returns:
        The loss of the last batch.
    """
    for batch in batches:
        outputs = network(inputs.index_select(0, batch))
        error = (outputs - labels.index_select(0, batch)) * network.output_scale
        loss = torch.nn.functional.smooth_l1_loss(error, torch.zeros_like(error), beta=0.3)
        gradient_step(optimizer, loss)
    return loss.item()


class Learner:
    """The agent and an optimiser for each of its networks.

    Args:
        rng: The source of the first weights.

    Attributes:
        steps: The steps of all runs so far.
        difficulty: The difficulty that they have reached, from 0 to 1.
    """

    def __init__(self, rng: np.random.Generator) -> None:
        agent = Agent(rng)
        self.agent = agent
        self.actor_optimizer = Adam([*agent.actor.parameters(), agent.log_std], 1e-4, fused=True)
        self.critic_optimizer = Adam(agent.critic.parameters(), 1e-3, fused=True)
        self.estimator_optimizer = Adam(agent.estimator.parameters(), 1.5e-3, fused=True)
        self.steps = 0
        self.difficulty = _FIRST_DIFFICULTY

    def checkpoint(self) -> Checkpoint:
        """Returns all that `restore` needs."""
        return Checkpoint(
            agent=self.agent.state_dict(),
            actor_optimizer=self.actor_optimizer.state_dict(),
            critic_optimizer=self.critic_optimizer.state_dict(),
            estimator_optimizer=self.estimator_optimizer.state_dict(),
            steps=self.steps,
            level=self.difficulty,
        )

    def restore(self, checkpoint: Checkpoint) -> None:
        """Take on the weights, the optimisers' states and the progress of `checkpoint`."""
        self.agent.load_state_dict(checkpoint["agent"])
        self.actor_optimizer.load_state_dict(checkpoint["actor_optimizer"])
        self.critic_optimizer.load_state_dict(checkpoint["critic_optimizer"])
        self.estimator_optimizer.load_state_dict(checkpoint["estimator_optimizer"])
        self.steps = int(checkpoint["steps"])
        self.difficulty = float(checkpoint["level"])
