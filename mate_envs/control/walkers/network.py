"""A small fully connected network, and the check of layers that come from a file."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError

_LARGEST_WEIGHT = 6e4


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
        activation: `silu` or `elu`. It follows every layer but the last.
        inputs: How many numbers the network must take.
        outputs: How many numbers it must give.

    Raises:
        InputError: If the layers do not fit together, or hold anything but finite numbers.
    """

    def __init__(
        self,
        layers: Sequence[Layer],
        activation: Callable[[Array], None],
        inputs: int,
        outputs: int,
    ) -> None:
        _check(layers, inputs, outputs)
        self._inputs = inputs
        self._activation = activation
        *self._hidden, self._last = [
            Layer(np.array(weight, np.float32, order="C"), np.array(bias, np.float32))
            for weight, bias in layers
        ]

    def __call__(self, inputs: Array) -> Array:
        """Returns the outputs (batch, outputs) for `inputs` of shape (batch, inputs)."""
        values = np.ascontiguousarray(inputs, np.float32)
        if values.shape[1] != self._inputs:  # compiled loops do not check their indices
            raise ValueError(f"The network takes {self._inputs} numbers, not {values.shape[1]}.")
        for weight, bias in self._hidden:
            values = _linear(values, weight, bias)
            self._activation(values)
        return _linear(values, self._last.weight, self._last.bias)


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


@njit(cache=True)
def _linear(inputs: Array, weight: Array, bias: Array) -> Array:
    outputs = np.empty((len(inputs), len(bias)), np.float32)
    for sample in range(len(inputs)):
        for unit in range(len(bias)):
            outputs[sample, unit] = bias[unit]
        for feature in range(len(weight)):
            value = inputs[sample, feature]
            for unit in range(len(bias)):
                outputs[sample, unit] += value * weight[feature, unit]
    return outputs


@njit(cache=True, error_model="numpy")
def silu(values: Array) -> None:
    """Apply `x * sigmoid(x)` in place to float32 `values` of shape (batch, units)."""
    for sample in range(values.shape[0]):
        for unit in range(values.shape[1]):
            x = values[sample, unit]
            values[sample, unit] = x / (np.float32(1) + np.exp(-x))


@njit(cache=True)
def elu(values: Array) -> None:
    """Replace each negative `x` by `exp(x) - 1` in float32 `values` of shape (batch, units)."""
    for sample in range(values.shape[0]):
        for unit in range(values.shape[1]):
            if values[sample, unit] < 0:
                values[sample, unit] = np.expm1(values[sample, unit])
