"""The networks with their optimisers: all that passes from one run to the next."""

import io
from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor
from torch.optim import Adam

from mate_envs.control.walkers.own import BENT_PREFIX
from mate_policies.walking import signals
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
        The loss of the last batch, or 0 without one.
    """
    loss = torch.zeros(())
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
        whole_body: Whether the agent is the one that squats and leans.

    Attributes:
        agent: The networks that learn.
        upright: For a whole-body walker, the networks that walk. They do not learn.
        steps: The steps of all runs so far.
        difficulty: The difficulty that they have reached, from 0 to 1.
    """

    def __init__(self, rng: np.random.Generator, whole_body: bool = False) -> None:
        agent = Agent(rng, signals.BENT if whole_body else signals.UPRIGHT)
        self.agent = agent
        self.upright = Agent(rng) if whole_body else None
        self.actor_optimizer = Adam([*agent.actor.parameters(), agent.log_std], 1e-4, fused=True)
        self.critic_optimizer = Adam(agent.critic.parameters(), 1e-3, fused=True)
        self.estimator_optimizer = Adam(agent.estimator.parameters(), 1.5e-3, fused=True)
        self.steps = 0
        self.difficulty = _FIRST_DIFFICULTY

    def checkpoint(self) -> Checkpoint:
        """Returns all that `restore` needs."""
        checkpoint = Checkpoint(
            agent=self.agent.state_dict(),
            actor_optimizer=self.actor_optimizer.state_dict(),
            critic_optimizer=self.critic_optimizer.state_dict(),
            estimator_optimizer=self.estimator_optimizer.state_dict(),
            steps=self.steps,
            level=self.difficulty,
        )
        if self.upright:
            checkpoint["upright"] = self.upright.state_dict()
        return checkpoint

    def walker_file(self) -> bytes:
        """Returns the content of the .npz file that the option `walker=PATH` loads."""
        if self.upright:
            arrays = self.upright.arrays() | self.agent.arrays(BENT_PREFIX)
        else:
            arrays = self.agent.arrays()
        file = io.BytesIO()
        np.savez(file, allow_pickle=False, **arrays)
        return file.getvalue()

    def restore(self, checkpoint: Checkpoint) -> None:
        """Take on the weights, the optimisers' states and the progress of `checkpoint`.

        If it holds only an upright walker, the bent networks begin as copies of that one's.
        """
        if self.upright:
            self.upright.load_state_dict(checkpoint.get("upright", checkpoint["agent"]))
            if "upright" not in checkpoint:
                self.agent.start_from(self.upright)
                return
        self.agent.load_state_dict(checkpoint["agent"])
        self.actor_optimizer.load_state_dict(checkpoint["actor_optimizer"])
        self.critic_optimizer.load_state_dict(checkpoint["critic_optimizer"])
        self.estimator_optimizer.load_state_dict(checkpoint["estimator_optimizer"])
        self.steps = int(checkpoint["steps"])
        self.difficulty = float(checkpoint["level"])
