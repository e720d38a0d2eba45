"""The estimator, the actor and the critic. Each is exactly left-right symmetric."""

import io
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from mate_envs.base.arrays import Array
from mate_policies.walking import signals
from mate_policies.walking.signals import Signal

_Layers = list[tuple[Tensor, Tensor]]
#: How much a standing robot explores, and a stepping one.
_EXPLORATION_SHARES = (0.6, 1.0)


def _run(layers: _Layers, x: Tensor) -> Tensor:
    for weight, bias in layers[:-1]:
        x = nn.functional.silu(nn.functional.linear(x, weight, bias))
    return nn.functional.linear(x, *layers[-1])


class MirrorNetwork(nn.Module):
    """f(mirror x) = mirror f(x): mirroring swaps the halves of each hidden layer. It works in physical units."""

    def __init__(
        self, inputs: Signal, hidden: Sequence[int], outputs: Signal, rng: np.random.Generator
    ) -> None:
        super().__init__()
        stages = [inputs, *(signals.paired((1,) * (width // 2)) for width in hidden), outputs]
        self._twins = [torch.tensor(np.abs(stage.mirror).argmax(1)) for stage in stages]
        self._signs = [torch.tensor(stage.mirror.sum(1)).float() for stage in stages]
        self._input_scale, self.output_scale = (
            torch.tensor(inputs.scale).float(),
            torch.tensor(outputs.scale).float(),
        )
        linear = [nn.Linear(len(before), len(after)) for before, after in pairwise(self._signs)]
        for layer in linear:
            spread = (0.2 if layer is linear[-1] else 1.7) / layer.in_features**0.5
            layer.weight.data = torch.tensor(rng.normal(0, spread, layer.weight.shape)).float()
            nn.init.zeros_(layer.bias)
        self.layers, self._linear = nn.ModuleList(linear), linear

    def plain_layers(self) -> _Layers:
        """The same function as an ordinary network: each weight averaged with its twin, and the scales folded in."""
        layers = []
        for layer, (ins, outs), (in_signs, out_signs) in zip(
            self._linear, pairwise(self._twins), pairwise(self._signs), strict=True
        ):
            twin = layer.weight.index_select(0, outs).index_select(1, ins) * torch.outer(
                out_signs, in_signs
            )
            layers.append(
                ((layer.weight + twin) / 2, (layer.bias + layer.bias[outs] * out_signs) / 2)
            )
        layers[0] = layers[0][0] * self._input_scale, layers[0][1]
        layers[-1] = layers[-1][0] / self.output_scale[:, None], layers[-1][1] / self.output_scale
        return layers

    def forward(self, x: Tensor) -> Tensor:
        return _run(self.plain_layers(), x)

    def frozen(self) -> Callable[[Array], Array]:
        """A NumPy function with the present weights."""
        layers = [(weight.detach(), bias.detach()) for weight, bias in self.plain_layers()]
        return lambda x: _run(layers, torch.from_numpy(x)).numpy()


class Agent(nn.Module):
    def __init__(self, rng: np.random.Generator) -> None:
        super().__init__()
        self.estimator = MirrorNetwork(signals.ESTIMATOR_INPUT, (192, 96), signals.ESTIMATE, rng)
        self.actor = MirrorNetwork(signals.ACTOR_INPUT, (256, 128, 64), signals.ACTION, rng)
        self.critic = MirrorNetwork(signals.CRITIC_INPUT, (256, 128), signals.VALUE, rng)
        #: Standing and stepping, for one leg.
        self.log_std = nn.Parameter(torch.zeros(2, len(signals.ACTION.scale) // 2))

    def std(self, exploration: float, stepping: Tensor) -> Tensor:
        """The noise on each robot's action. Its size follows a schedule, and its split over the joints is learned."""
        split = (
            (self.log_std - self.log_std.mean(1, keepdim=True)).clamp(-0.7, 0.7).exp().repeat(1, 2)
        )
        standing_std, stepping_std = (
            exploration * split * torch.tensor(_EXPLORATION_SHARES)[:, None]
        )
        return torch.lerp(standing_std, stepping_std, stepping[:, None])

    def walker_file(self) -> bytes:
        """What ``walker=PATH`` loads."""
        arrays = {}
        for name, network in (("estimator", self.estimator), ("actor", self.actor)):
            for number, (weight, bias) in enumerate(network.plain_layers()):
                arrays[f"{name}_w{number}"] = weight.detach().T.contiguous().numpy()
                arrays[f"{name}_b{number}"] = bias.detach().numpy()
        np.savez(packed := io.BytesIO(), allow_pickle=False, **arrays)
        return packed.getvalue()
