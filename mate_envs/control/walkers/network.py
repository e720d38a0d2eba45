"""A small fully connected network, and the check of layers that come from a file."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.compiled import compiled
from mate_envs.base.dispatch import dispatched
from mate_envs.base.errors import InputError

_LARGEST_WEIGHT = 6e4


class Activation(IntEnum):
    """The function that follows a hidden layer."""

    SILU = 0
    ELU = 1


class Layer(NamedTuple):
    """A linear layer.

    Attributes:
        weight: Of shape (inputs, outputs).
        bias: Of shape (outputs,).
    """

    weight: Array
    bias: Array


class Network:
    """A multilayer perceptron in float32.

    Each row of a batch is computed alone and in a fixed order. Its result therefore does not depend
    on the size of the batch, as it would with a matrix product.

    Args:
        layers: The layers, from first to last.
        activation: It follows every layer but the last.
        inputs: How many numbers the network must take.
        outputs: How many numbers it must give.

    Raises:
        InputError: If the layers do not fit together, or hold anything but finite numbers.
    """

    def __init__(
        self,
        layers: Sequence[Layer],
        activation: Activation,
        inputs: int,
        outputs: int,
    ) -> None:
        _check(layers, inputs, outputs)
        self._inputs = inputs
        self._outputs = outputs
        self._activation = activation.value
        self.weights = tuple(np.array(layer.weight, np.float32, order="C") for layer in layers)
        self.biases = tuple(np.array(layer.bias, np.float32) for layer in layers)

    def __call__(self, inputs: Array) -> Array:
        """Returns the outputs (batch, outputs) for `inputs` of shape (batch, inputs)."""
        values = np.ascontiguousarray(inputs, np.float32, like=inputs)
        if values.shape[1] != self._inputs:  # compiled loops do not check their indices
            raise ValueError(f"The network takes {self._inputs} numbers, not {values.shape[1]}.")
        outputs = np.empty((len(values), self._outputs), np.float32, like=values)
        write_outputs(values, self.weights, self.biases, self._activation, outputs)
        return outputs


def _check(layers: Sequence[Layer], inputs: int, outputs: int) -> None:
    width = inputs
    for number, (weight, bias) in enumerate(layers):
        if weight.ndim != 2 or len(weight) != width or bias.shape != weight.shape[1:]:
            raise InputError(
                f"layer {number} has the shapes {weight.shape} and {bias.shape}, for {width} inputs"
            )
        if not _is_plausible(weight) or not _is_plausible(bias):
            raise InputError(
                f"layer {number} holds something other than finite numbers of a usual size"
            )
        width = len(bias)
    if width != outputs:
        raise InputError(f"a network ends in {width} numbers, not {outputs}")


def _is_plausible(values: Array) -> bool:
    return values.dtype.kind == "f" and bool((np.abs(values) < _LARGEST_WEIGHT).all())


@compiled
def forward(
    inputs: Array,
    weights: tuple[Array, ...],
    biases: tuple[Array, ...],
    activation: int,
    outputs: Array,
) -> None:
    """Run the `weights`, `biases` and `activation` of a `Network` from `inputs` to `outputs`."""
    last = len(weights) - 1
    for sample in range(len(inputs)):
        values = inputs[sample]
        for layer in range(last):
            values = _linear(values, weights[layer], biases[layer])
            _activate(values, activation)
        values = _linear(values, weights[last], biases[last])
        for unit in range(len(values)):
            outputs[sample, unit] = values[unit]


write_outputs = dispatched(forward)


@compiled
def _linear(inputs: Array, weight: Array, bias: Array) -> Array:
    outputs = bias.copy()
    # Each pass over the outputs adds four inputs, since loads and stores are most of the cost.
    in_fours = len(inputs) - len(inputs) % 4
    for first in range(0, in_fours, 4):
        a, b, c, d = inputs[first : first + 4]
        for unit in range(len(outputs)):
            total = outputs[unit] + a * weight[first, unit]
            total += b * weight[first + 1, unit]
            total += c * weight[first + 2, unit]
            outputs[unit] = total + d * weight[first + 3, unit]
    for feature in range(in_fours, len(inputs)):
        value = inputs[feature]
        for unit in range(len(outputs)):
            outputs[unit] += value * weight[feature, unit]
    return outputs


@compiled
def _activate(values: Array, activation: int) -> None:
    for unit in range(len(values)):
        x = values[unit]
        if activation == Activation.SILU.value:
            values[unit] = x / (np.float32(1) + np.exp(-x))
        elif x < 0:
            values[unit] = np.expm1(x)
