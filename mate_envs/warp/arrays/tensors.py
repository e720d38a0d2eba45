"""Turns the operands of a NumPy call into tensors on one device."""

import functools
from typing import TypeGuard

import numpy as np
import torch
from numpy.typing import ArrayLike, DTypeLike
from torch import Tensor

#: A tensor on the device, or numbers on the host.
Operand = Tensor | ArrayLike

_DTYPE_NAMES = ("bool", "uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64")
TORCH_DTYPES: dict[np.dtype, torch.dtype] = {
    np.dtype(name): getattr(torch, name) for name in _DTYPE_NAMES
}
NUMPY_DTYPES = {theirs: ours for ours, theirs in TORCH_DTYPES.items()}
_SMALL_BYTES = 4096


class Unsupported(Exception):
    """An operation has no counterpart that stays on the device."""


def torch_dtype(dtype: DTypeLike) -> torch.dtype:
    """Returns PyTorch's name for NumPy's `dtype`."""
    try:
        return TORCH_DTYPES[np.dtype(dtype)]
    except KeyError:
        raise Unsupported from None


def tensor_of(value: Operand, device: torch.device, dtype: DTypeLike | None = None) -> Tensor:
    """Get an operand as a tensor.

    Args:
        value: A tensor, or a constant such as a threshold or some indices.
        device: Where a constant is put. That happens once, since each upload waits for the GPU.
        dtype: By default, its own.

    Returns:
        A tensor that may be shared, so do not write to it.
    """
    if isinstance(value, Tensor):
        wanted = value.dtype if dtype is None else torch_dtype(dtype)
        return value if value.dtype is wanted else value.to(wanted)
    if is_weak(value):
        return _number(value, np.dtype(type(value) if dtype is None else dtype), device)
    if isinstance(value, list | tuple) and any(isinstance(each, Tensor) for each in value):
        common = common_dtype(*value) if dtype is None else dtype
        return torch.stack([tensor_of(each, device, common) for each in value])
    values = np.asarray(value, dtype)
    upload = _upload_small if values.nbytes <= _SMALL_BYTES else _upload_large
    return upload(values.tobytes(), values.dtype, values.shape, device)


@functools.lru_cache(maxsize=4096, typed=True)
def _number(value: float, dtype: np.dtype, device: torch.device) -> Tensor:
    return tensor_of(np.asarray(value, dtype), device)


def _upload(
    content: bytes, dtype: np.dtype, shape: tuple[int, ...], device: torch.device
) -> Tensor:
    wanted = torch_dtype(dtype)
    return torch.tensor(np.frombuffer(content, dtype).reshape(shape), dtype=wanted, device=device)


_upload_small = functools.lru_cache(maxsize=4096)(_upload)
# A rule that works on the host brings new arrays in every tick, each as long as the batch.
_upload_large = functools.lru_cache(maxsize=64)(_upload)


def dtype_of(value: Operand) -> np.dtype:
    """Returns NumPy's dtype of a `value`."""
    if isinstance(value, Tensor):
        return NUMPY_DTYPES[value.dtype]
    if isinstance(value, list | tuple) and any(isinstance(each, Tensor) for each in value):
        return common_dtype(*value)
    return np.asarray(value).dtype


def is_weak(value: Operand) -> TypeGuard[float]:
    """Whether `value` is one of Python's own numbers, which take on the dtype of an array."""
    return type(value) in (int, float)


def common_dtype(*values: Operand) -> np.dtype:
    """Returns the dtype in which NumPy would combine the `values`."""
    return np.result_type(*(value if is_weak(value) else dtype_of(value) for value in values))


def alike(device: torch.device, *values: Operand) -> list[Tensor]:
    """Returns the `values` as tensors of their common dtype on the `device`."""
    dtype = common_dtype(*values)
    return [tensor_of(value, device, dtype) for value in values]
