"""Converts the arrays of observations, infos and actions, which may be nested in dicts."""

from collections.abc import Callable, Mapping
from typing import TypeVar, cast

import torch
from torch import Tensor

from mate_envs.base.arrays import Array
from mate_envs.warp.arrays.array import DeviceArray

Nested = TypeVar("Nested")
Leaf = TypeVar("Leaf")


def _converted(values: Nested, kind: type[Leaf], convert: Callable[[Leaf], object]) -> Nested:
    if isinstance(values, Mapping):
        return cast(Nested, {key: _converted(each, kind, convert) for key, each in values.items()})
    return cast(Nested, convert(values)) if isinstance(values, kind) else values


def as_arrays(values: Nested) -> Nested:
    """Returns the `values`, with a `DeviceArray` around each tensor."""
    return _converted(values, Tensor, DeviceArray)


def as_tensors(values: Nested) -> Nested:
    """Returns the `values`, with each `DeviceArray` as its tensor."""
    return _converted(values, DeviceArray, lambda array: array.tensor)


def on_host(values: Nested) -> Nested:
    """Returns the `values`, with each tensor as a NumPy array."""
    return _converted(values, Tensor, _as_numpy)


def _as_numpy(tensor: Tensor) -> Array:
    if tensor.dtype == torch.bfloat16:  # a policy gives these under autocast, and NumPy has none
        tensor = tensor.float()
    return tensor.numpy(force=True)
