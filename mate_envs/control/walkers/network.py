"""A small SiLU network, arranged to run in few NumPy calls, and the check of layers from a file."""

from collections.abc import Sequence

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError

#: Each layer's weights (inputs, outputs) and bias.
Layers = Sequence[tuple[Array, Array]]
_SATURATED = 32.0  # tanh of this is exactly 1


def checked_layers(layers: Layers, inputs: int, outputs: int) -> Layers:
    """As float32. Raises unless they lead from that many inputs to that many outputs."""
    for number, (weight, bias) in enumerate(layers):
        if weight.ndim != 2 or len(weight) != inputs or bias.shape != weight.shape[1:]:
            raise InputError(
                f"layer {number} has the shapes {weight.shape} and {bias.shape}, for {inputs} inputs"
            )
        if not all(
            each.dtype.kind == "f" and (np.abs(each) < 6e4).all() for each in (weight, bias)
        ):
            raise InputError(
                f"layer {number} holds something other than finite numbers of a usual size"
            )
        inputs = len(bias)
    if inputs != outputs:
        raise InputError(f"a network ends in {inputs} numbers, not {outputs}")
    return [
        (np.ascontiguousarray(weight, np.float32), bias.astype(np.float32))
        for weight, bias in layers
    ]


class Network:
    """Takes float32 rows that end in an extra 1. A row's result does not depend on the other rows.

    SiLU(2h) = h + h tanh(h), so the hidden layers' weights are halved. Each also gets a unit that is always 1,
    which carries the next layer's bias.
    """

    def __init__(self, layers: Layers) -> None:
        self._hidden, one = [], 1.0
        for weight, bias in layers[:-1]:
            matrix = np.zeros((len(weight) + 1, len(bias) + 1), np.float32)
            matrix[:-1, :-1], matrix[-1, :-1], matrix[-1, -1] = (
                weight / 2,
                bias / 2 / one,
                _SATURATED / one,
            )
            self._hidden.append(matrix)
            one = 2 * _SATURATED
        self._last = np.vstack([layers[-1][0], layers[-1][1] / one], dtype=np.float32)

    def __call__(self, x: Array) -> Array:
        for matrix in self._hidden:
            half = np.vecmat(x, matrix)
            x = np.tanh(half)
            x *= half
            x += half
        return np.vecmat(x, self._last)
