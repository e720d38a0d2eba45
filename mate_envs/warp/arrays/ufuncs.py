"""NumPy's element-wise functions on tensors. The results have NumPy's dtypes."""

import functools
from collections.abc import Callable, Hashable
from typing import cast

import numpy as np
import torch
from torch import Tensor

from mate_envs.warp.arrays.tensors import Operand, Unsupported, dtype_of, is_weak, tensor_of

_SAME_NAMES = """
    absolute add arccos arcsin arctan arctan2 bitwise_and bitwise_or bitwise_xor ceil copysign cos
    deg2rad divide exp expm1 floor floor_divide greater greater_equal hypot isfinite isinf isnan
    less less_equal log log1p logical_and logical_not logical_or logical_xor matmul maximum minimum
    multiply negative not_equal rad2deg remainder sign sin sqrt square subtract tan tanh
"""
_UFUNCS: dict[np.ufunc, Callable[..., Tensor]] = {
    **{getattr(np, name): getattr(torch, name) for name in _SAME_NAMES.split()},
    np.degrees: torch.rad2deg,
    np.radians: torch.deg2rad,
    np.equal: torch.eq,
    np.invert: torch.bitwise_not,
    np.power: torch.pow,
    np.right_shift: torch.bitwise_right_shift,
    np.rint: torch.round,
    # For millions of tiny vectors, a GPU does this faster than a matrix product.
    np.vecdot: lambda first, second: (first * second).sum(-1),
    np.vecmat: lambda vector, matrix: (vector[..., :, None] * matrix).sum(-2),
    np.matvec: lambda matrix, vector: (matrix * vector[..., None, :]).sum(-1),
}


def apply_ufunc(ufunc: np.ufunc, device: torch.device, *operands: Operand) -> Tensor:
    """Returns NumPy's `ufunc` of the `operands`, on the `device`."""
    given = [type(each) if is_weak(each) else dtype_of(each) for each in operands]
    function, dtypes = _resolved(ufunc, *cast(list[Hashable], given))
    pairs = zip(operands, dtypes, strict=True)
    return function(*[tensor_of(each, device, dtype) for each, dtype in pairs])


@functools.lru_cache(maxsize=None, typed=True)
def _resolved(
    ufunc: np.ufunc, *given: np.dtype | type
) -> tuple[Callable[..., Tensor], list[np.dtype]]:
    """PyTorch's function, and the dtypes in which NumPy would compute with the `given` ones."""
    if ufunc not in _UFUNCS:
        raise Unsupported
    *dtypes, _ = ufunc.resolve_dtypes((*given, None))
    if ufunc is np.matmul and dtypes[0].kind != "f":  # CUDA multiplies only matrices of floats
        raise Unsupported
    return _UFUNCS[ufunc], dtypes
