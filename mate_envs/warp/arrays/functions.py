"""NumPy's other functions on tensors. Each takes the device, and then NumPy's own arguments."""

import functools
from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import DTypeLike
from torch import Tensor

from mate_envs.warp.arrays.tensors import (
    Operand,
    Unsupported,
    alike,
    dtype_of,
    tensor_of,
)

_Axes = int | tuple[int, ...] | None
_Shape = int | Sequence[int]
_Device = torch.device


def _full(
    device: _Device,
    shape: _Shape,
    fill_value: Operand,
    dtype: DTypeLike | None = None,
    order: str = "C",
) -> Tensor:
    sizes = np.atleast_1d(shape).tolist()
    values = tensor_of(fill_value, device, dtype).expand(sizes)
    return values.clone(memory_format=torch.contiguous_format)


def _filled(
    value: float, device: _Device, shape: _Shape, dtype: DTypeLike | None = None, order: str = "C"
) -> Tensor:
    return _full(device, shape, value, np.dtype(dtype))


def _filled_like(
    value: float, device: _Device, a: Tensor, dtype: DTypeLike | None = None, order: str = "K"
) -> Tensor:
    return _full(device, a.shape, value, dtype_of(a) if dtype is None else dtype)


def _reduce(
    reduction: Callable[..., Tensor],
    device: _Device,
    a: Tensor,
    axis: _Axes = None,
    *,
    keepdims: bool = False,
) -> Tensor:
    return reduction(a, dim=tuple(range(a.ndim)) if axis is None else axis, keepdim=keepdims)


def _floats(values: Tensor) -> Tensor:
    return values if values.is_floating_point() else values.double()


def _mean(values: Tensor, dim: _Axes, keepdim: bool) -> Tensor:
    return _floats(values).mean(dim, keepdim)


def _argmax(device: _Device, a: Tensor, axis: int | None = None) -> Tensor:
    return _floats(a).argmax(axis)


def _argmin(device: _Device, a: Tensor, axis: int | None = None) -> Tensor:
    return _floats(a).argmin(axis)


def _norm(device: _Device, x: Tensor, *, axis: int, keepdims: bool = False) -> Tensor:
    return torch.linalg.vector_norm(_floats(x), dim=axis, keepdim=keepdims)


def _where(device: _Device, condition: Operand, x: Operand, y: Operand) -> Tensor:
    chosen, other = alike(device, x, y)
    return torch.where(tensor_of(condition, device, bool), chosen, other)


def _copyto(device: _Device, dst: Operand, src: Operand, *, where: Operand = True) -> Tensor:
    if not isinstance(dst, Tensor):
        raise Unsupported
    values = tensor_of(src, device, dtype_of(dst))
    return dst.copy_(torch.where(tensor_of(where, device), values, dst))


def _clip(
    device: _Device, a: Operand, min: Operand | None = None, max: Operand | None = None
) -> Tensor:
    clipped = a if min is None else torch.maximum(*alike(device, a, min))
    if max is not None:
        clipped = torch.minimum(*alike(device, clipped, max))
    return tensor_of(clipped, device)


def _stack(device: _Device, arrays: Sequence[Operand], axis: int = 0) -> Tensor:
    return torch.stack(alike(device, *arrays), axis)


def _concatenate(
    device: _Device, arrays: Sequence[Operand], axis: int = 0, *, dtype: DTypeLike | None = None
) -> Tensor:
    return tensor_of(torch.cat(alike(device, *arrays), axis), device, dtype)


def _take(device: _Device, a: Operand, indices: Operand, axis: int) -> Tensor:
    values = tensor_of(a, device)
    places = tensor_of(indices, device, np.int64)
    shape = (*values.shape[:axis], *places.shape, *values.shape[axis:][1:])
    return values.movedim(axis, 0)[places.flatten()].movedim(0, axis).reshape(shape).contiguous()


def _repeat(device: _Device, a: Tensor, repeats: int, axis: int | None = None) -> Tensor:
    if not isinstance(repeats, int):
        raise Unsupported
    return a.repeat_interleave(repeats, axis)


def _interp(device: _Device, x: Operand, xp: Operand, fp: Operand) -> Tensor:
    points = tensor_of(xp, device, float)
    values = tensor_of(fp, device, float)
    within = tensor_of(x, device, float).clamp(points[0], points[-1])
    lower = (within[..., None] >= points[1:-1]).sum(-1)
    start = points.take(lower)
    share = (within - start) / (points.take(lower + 1) - start)
    return values.take(lower).lerp(values.take(lower + 1), share)


def _isin(device: _Device, element: Operand, test_elements: Operand) -> Tensor:
    values, wanted = alike(device, element, test_elements)
    return (values[..., None] == wanted.flatten()).any(-1)


def _cross(device: _Device, a: Operand, b: Operand) -> Tensor:
    return torch.linalg.cross(*torch.broadcast_tensors(*alike(device, a, b)))


def _contiguous(device: _Device, a: Operand, dtype: DTypeLike | None = None) -> Tensor:
    return tensor_of(a, device, dtype).contiguous()


#: A function that is not here, or gets an argument that is not taken here, runs on the host.
FUNCTIONS: dict[Callable[..., object], Callable[..., Tensor]] = {
    np.full: _full,
    np.empty: functools.partial(_filled, 0),
    np.zeros: functools.partial(_filled, 0),
    np.ones: functools.partial(_filled, 1),
    np.empty_like: functools.partial(_filled_like, 0),
    np.zeros_like: functools.partial(_filled_like, 0),
    np.ones_like: functools.partial(_filled_like, 1),
    np.arange: lambda device, stop: torch.arange(stop, device=device),
    np.ascontiguousarray: _contiguous,
    np.copy: lambda device, a: a.clone(memory_format=torch.contiguous_format),
    np.copyto: _copyto,
    np.all: functools.partial(_reduce, torch.all),
    np.any: functools.partial(_reduce, torch.any),
    np.sum: functools.partial(_reduce, torch.sum),
    np.min: functools.partial(_reduce, torch.amin),
    np.max: functools.partial(_reduce, torch.amax),
    np.mean: functools.partial(_reduce, _mean),
    np.argmax: _argmax,
    np.argmin: _argmin,
    np.linalg.norm: _norm,
    np.where: _where,
    np.clip: _clip,
    np.interp: _interp,
    np.isin: _isin,
    np.cross: _cross,
    np.stack: _stack,
    np.concatenate: _concatenate,
    np.hstack: lambda device, tup: torch.hstack(alike(device, *tup)),
    np.column_stack: lambda device, tup: torch.column_stack(alike(device, *tup)),
    np.take: _take,
    np.repeat: _repeat,
    np.ravel: lambda device, a: a.flatten(),
}
