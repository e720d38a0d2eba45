"""The networks with their optimisers: all that passes from one run to the next."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from mate_policies.walking.networks import Agent, MirrorNetwork

_FIRST_LEVEL = 0.3


def descend(optimizer: torch.optim.Optimizer, loss: Tensor) -> None:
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
    """One step for each batch of row numbers. Returns the last loss."""
    for rows in batches:
        error = (
            network(inputs.index_select(0, rows)) - labels.index_select(0, rows)
        ) * network.output_scale
        loss = torch.nn.functional.smooth_l1_loss(error, torch.zeros_like(error), beta=0.3)
        descend(optimizer, loss)
    return loss.item()


class Learner:
    def __init__(self, rng: np.random.Generator) -> None:
        self.agent = agent = Agent(rng)
        self.actor_optimizer = torch.optim.Adam(
            [*agent.actor.parameters(), agent.log_std], 1e-4, fused=True
        )
        self.critic_optimizer = torch.optim.Adam(agent.critic.parameters(), 1e-3, fused=True)
        self.estimator_optimizer = torch.optim.Adam(
            agent.estimator.parameters(), 1.5e-3, fused=True
        )
        self._parts = {
            name: part for name, part in vars(self).items() if hasattr(part, "state_dict")
        }
        #: The steps of all runs so far, and the difficulty that they have reached.
        self.steps, self.level = 0, _FIRST_LEVEL

    def state(self) -> dict[str, Any]:
        return {name: part.state_dict() for name, part in self._parts.items()} | {
            "steps": self.steps,
            "level": self.level,
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        for name, part in self._parts.items():
            part.load_state_dict(state[name])
        self.steps, self.level = int(state["steps"]), float(state["level"])
