"""The estimator, the actor and the critic. Each is exactly left-right symmetric."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from typing_extensions import override

from mate_envs.base.arrays import Array
from mate_policies.walking import signals
from mate_policies.walking.signals import Signal

# How much a standing robot explores, and how much a stepping one does.
_EXPLORATION_SHARES = (0.6, 1.0)
_HIDDEN_GAIN = 1.7
_OUTPUT_GAIN = 0.2


class PlainLayer(NamedTuple):
    """A linear layer's weight, of shape (outputs, inputs), and its bias."""

    weight: Tensor
    bias: Tensor


class _Mirror(NamedTuple):
    """In a mirror image, entry `i` of a vector is `signs[i] * vector[twins[i]]`."""

    twins: Tensor
    signs: Tensor


def _mirror_of(signal: Signal) -> _Mirror:
    twins = np.abs(signal.mirror).argmax(axis=1)
    signs = signal.mirror.sum(axis=1)
    return _Mirror(torch.tensor(twins), torch.tensor(signs).float())


def _random_layer(inputs: int, outputs: int, gain: float, rng: np.random.Generator) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    weight = rng.normal(0, gain / inputs**0.5, (outputs, inputs))
    layer.weight.data = torch.tensor(weight).float()
    nn.init.zeros_(layer.bias)
    return layer


def _symmetrized(layer: nn.Linear, inputs: _Mirror, outputs: _Mirror) -> PlainLayer:
    """Each weight averaged with its twin in the mirror image."""
    twin_weight = layer.weight.index_select(0, outputs.twins).index_select(1, inputs.twins)
    twin_weight = twin_weight * torch.outer(outputs.signs, inputs.signs)
    weight = (layer.weight + twin_weight) / 2
    bias = (layer.bias + layer.bias[outputs.twins] * outputs.signs) / 2
    return PlainLayer(weight, bias)


def _run(layers: Sequence[PlainLayer], x: Tensor) -> Tensor:
    for weight, bias in layers[:-1]:
        x = nn.functional.silu(nn.functional.linear(x, weight, bias))
    return nn.functional.linear(x, layers[-1].weight, layers[-1].bias)


class MirrorNetwork(nn.Module):
    """A perceptron with f(mirror(x)) = mirror(f(x)). Its inputs and outputs have physical units.

    Mirroring the input swaps the two halves of each hidden layer.

    Args:
        inputs: What it takes.
        hidden: The widths of its hidden layers, which are even.
        outputs: What it gives.
        rng: The source of its first weights.

    Attributes:
        output_scale: The factors that bring its outputs to a size of about 1.
    """

    def __init__(
        self, inputs: Signal, hidden: Sequence[int], outputs: Signal, rng: np.random.Generator
    ) -> None:
        super().__init__()
        hidden_signals = [signals.paired((1,) * (width // 2)) for width in hidden]
        all_signals = [inputs, *hidden_signals, outputs]
        self._mirrors = [_mirror_of(signal) for signal in all_signals]
        self._input_scale = torch.tensor(inputs.scale).float()
        self.output_scale = torch.tensor(outputs.scale).float()
        self._linear: list[nn.Linear] = []  # a ModuleList forgets the type of its items
        for before, after in pairwise(all_signals):
            gain = _OUTPUT_GAIN if after is outputs else _HIDDEN_GAIN
            self._linear.append(_random_layer(before.size, after.size, gain, rng))
        self.layers = nn.ModuleList(self._linear)

    def plain_layers(self) -> list[PlainLayer]:
        """Returns the layers of an ordinary SiLU network that computes the same function."""
        layers = []
        for layer, (inputs, outputs) in zip(self._linear, pairwise(self._mirrors), strict=True):
            layers.append(_symmetrized(layer, inputs, outputs))
        first = layers[0]
        layers[0] = PlainLayer(first.weight * self._input_scale, first.bias)
        last = layers[-1]
        scale = self.output_scale
        layers[-1] = PlainLayer(last.weight / scale[:, None], last.bias / scale)
        return layers

    @override
    def forward(self, x: Tensor) -> Tensor:
        return _run(self.plain_layers(), x)

    def frozen(self) -> Callable[[Array], Array]:
        """Returns a function of float32 NumPy arrays that keeps the present weights."""
        with torch.no_grad():
            layers = self.plain_layers()
        return lambda x: _run(layers, torch.from_numpy(x)).numpy()


class Agent(nn.Module):
    """The three networks, and the noise with which the actor explores.

    Args:
        rng: The source of the first weights.
        inputs: What the networks take.
    """

    def __init__(self, rng: np.random.Generator, inputs: signals.Inputs = signals.UPRIGHT) -> None:
        super().__init__()
        self.estimator = MirrorNetwork(inputs.estimator, (192, 96), signals.ESTIMATE, rng)
        self.actor = MirrorNetwork(inputs.actor, (256, 128, 64), signals.ACTION, rng)
        self.critic = MirrorNetwork(inputs.critic, (256, 128), signals.VALUE, rng)
        # For the joints of one leg, standing and stepping.
        self.log_std = nn.Parameter(torch.zeros(2, signals.ACTION.size // 2))

    def std(self, exploration: float, stepping: Tensor) -> Tensor:
        """The noise on each robot's action. How it is split over the joints is learned.

        Args:
            exploration: The overall size of the noise, which follows a schedule.
            stepping: 1 for a robot that steps, and 0 for the others.

        Returns:
            The standard deviations, of shape (robots, 12).
        """
        centred = self.log_std - self.log_std.mean(dim=1, keepdim=True)
        one_leg = centred.clamp(-0.7, 0.7).exp()
        both_legs = one_leg.repeat(1, 2)
        shares = torch.tensor(_EXPLORATION_SHARES)[:, None]
        standing_std, stepping_std = exploration * both_legs * shares
        return torch.lerp(standing_std, stepping_std, stepping[:, None])

    def start_from(self, other: "Agent") -> None:
        """Take on the weights of `other`. Inputs that it lacks come last, and have no effect."""
        for own, theirs in zip(self.parameters(), other.parameters(), strict=True):
            missing_inputs = own.shape[-1] - theirs.shape[-1]
            own.data = nn.functional.pad(theirs.data, (0, missing_inputs)).clone()

    def arrays(self, prefix: str = "") -> dict[str, Array]:
        """Returns the estimator and the actor for a walker's file. Names start with `prefix`."""
        arrays = {}
        for name, network in (("estimator", self.estimator), ("actor", self.actor)):
            for number, (weight, bias) in enumerate(network.plain_layers()):
                arrays[f"{prefix}{name}_w{number}"] = weight.detach().T.contiguous().numpy()
                arrays[f"{prefix}{name}_b{number}"] = bias.detach().numpy()
        return arrays
