"""`DeviceArray`: NumPy code, such as a task's rules, runs on it as it is written."""

import functools
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import SimpleNamespace
from typing import TypeGuard, TypeVar, cast

import numpy as np
import torch
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike
from torch import Tensor

from mate_envs.base.arrays import Array
from mate_envs.warp.arrays.functions import FUNCTIONS
from mate_envs.warp.arrays.tensors import Operand, Unsupported, dtype_of, tensor_of, torch_dtype
from mate_envs.warp.arrays.ufuncs import apply_ufunc

#: The methods of an array that are NumPy's functions of the same name.
_METHODS = {"clip", "copy", "ravel", "repeat", "take"}
_METHODS |= {"all", "any", "argmax", "argmin", "max", "mean", "min", "sum"}
T = TypeVar("T")


class DeviceArray(NDArrayOperatorsMixin):
    """A tensor that behaves as a NumPy array.

    An operation stays on the device if it can. Any other gets a copy on the host, so its result is
    right, but it waits for the device.

    Args:
        tensor: Its memory, which is shared.

    Attributes:
        copies_to_host: How many such copies all arrays have made so far.
    """

    copies_to_host = 0

    def __init__(self, tensor: Tensor) -> None:
        self.tensor = tensor

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis."""
        return tuple(self.tensor.shape)

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return self.tensor.ndim

    @property
    def dtype(self) -> np.dtype:
        """NumPy's type of its entries."""
        return dtype_of(self.tensor)

    @property
    def flags(self) -> SimpleNamespace:
        """`carray` says whether its entries lie next to each other."""
        return SimpleNamespace(carray=self.tensor.is_contiguous())

    @property
    def T(self) -> "DeviceArray":
        """A view with the axes reversed."""
        return DeviceArray(self.tensor.permute(*reversed(range(self.ndim))))

    @property
    def mT(self) -> "DeviceArray":
        """A view with the last two axes swapped."""
        return DeviceArray(self.tensor.mT)

    def reshape(self, *shape: int) -> "DeviceArray":
        """Returns its entries in another `shape`."""
        return DeviceArray(self.tensor.reshape(*shape))

    def astype(self, dtype: DTypeLike) -> "DeviceArray | Array":
        """Returns a copy with that `dtype`."""
        try:
            return DeviceArray(self.tensor.to(torch_dtype(dtype), copy=True))
        except Unsupported:
            return np.asarray(self).astype(dtype)

    def setflags(self, write: bool) -> None:
        """Ignore `write`, since a tensor cannot be read-only. Rules are tried on the host first."""

    def __len__(self) -> int:
        return len(self.tensor)

    def __iter__(self) -> Iterator["DeviceArray"]:
        return map(DeviceArray, self.tensor)

    def __repr__(self) -> str:
        return f"DeviceArray({self.tensor})"

    def __getitem__(self, key: object) -> "DeviceArray | Array":
        try:
            return DeviceArray(self.tensor[self._index(key)])
        except Unsupported:
            return np.asarray(self)[cast(Array, _on_host(key))]

    def __setitem__(self, key: object, value: object) -> None:
        # A copy, since PyTorch refuses a source that overlaps its target.
        values = tensor_of(_operand(value), self.tensor.device, self.dtype).clone()
        if _is_mask(key) and values.ndim <= self.ndim - key.ndim:
            mask = key.tensor.reshape(key.shape + (1,) * (self.ndim - key.ndim))
            self.tensor.copy_(torch.where(mask, values, self.tensor))
            return
        try:
            self.tensor[self._index(key)] = values
        except Unsupported:
            written = np.asarray(self)
            written[cast(Array, _on_host(key))] = cast(Array, _on_host(value))
            self.tensor.copy_(torch.from_numpy(written))

    def _index(self, key: object) -> tuple[Tensor | slice | int | None, ...]:
        """PyTorch's form of an index. A mask has none, since the result's size depends on it."""
        parts = key if isinstance(key, tuple) else (key,)
        if all(map(_is_basic, parts)):
            return parts
        index = []
        for part in parts:
            if isinstance(part, int | np.integer):
                part = [part]  # beside arrays, NumPy counts it as one, which orders the axes
            if not _is_basic(part):
                part = self._places(part)
            index.append(part)
        return tuple(index)

    def _places(self, part: object) -> Tensor:
        if isinstance(part, slice):
            raise Unsupported
        places = tensor_of(_operand(part), self.tensor.device)
        if places.dtype == torch.bool or not places.ndim:
            raise Unsupported
        return places.long()

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *inputs: object, **options: object
    ) -> object:
        (out,) = cast(tuple[object], options.get("out", (None,)))[:1]
        is_plain = method == "__call__" and options.keys() <= {"out"}
        try:
            if not is_plain or isinstance(out, np.ndarray):
                raise Unsupported
            result = apply_ufunc(ufunc, self.tensor.device, *map(_operand, inputs))
        except Unsupported:
            return _call_on_host(getattr(ufunc, method), inputs, options)
        if isinstance(out, DeviceArray):
            out.tensor.copy_(result)
            return out
        return DeviceArray(result)

    def __array_function__(
        self,
        function: Callable[..., object],
        types: object,
        arguments: Sequence[object],
        options: Mapping[str, object],
    ) -> object:
        operands = [self.tensor.device, *map(_operand, arguments)]
        named = {name: _operand(value) for name, value in options.items()}
        if named.get("device") is None:  # NumPy passes this default on
            named.pop("device", None)
        try:
            return DeviceArray(_form_of(function, len(operands), *named)(*operands, **named))
        except Unsupported:
            return _call_on_host(function, arguments, options)

    def __getattr__(self, name: str) -> object:
        if name in _METHODS:
            return functools.partial(getattr(np, name), self)
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"An array has no attribute {name!r}.")
        copy = np.asarray(self)
        copy.setflags(write=False)  # a method that works in place must not seem to succeed
        return getattr(copy, name)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        DeviceArray.copies_to_host += 1
        return np.array(self.tensor.cpu().numpy(), dtype)

    def __bool__(self) -> bool:
        return bool(np.asarray(self))

    def __float__(self) -> float:
        return float(np.asarray(self))

    def __int__(self) -> int:
        return int(np.asarray(self))


def _is_basic(part: object) -> bool:
    if isinstance(part, slice):
        return part.step is None or part.step > 0
    return part is None or part is Ellipsis or type(part) is int or isinstance(part, np.integer)


def _is_mask(key: object) -> TypeGuard[DeviceArray]:
    return isinstance(key, DeviceArray) and key.tensor.dtype == torch.bool


def _operand(value: object) -> Operand:
    if isinstance(value, DeviceArray):
        return value.tensor
    if isinstance(value, list | tuple):
        return cast(Operand, tuple(map(_operand, value)))
    return cast(Operand, value)


@functools.cache
def _form_of(
    function: Callable[..., object], positional: int, *names: str
) -> Callable[..., Tensor]:
    try:
        form = FUNCTIONS[function]
        inspect.signature(form).bind(*range(positional), **dict.fromkeys(names))
    except (KeyError, TypeError):
        raise Unsupported from None
    return form


def _on_host(value: T) -> T:
    if isinstance(value, DeviceArray):
        return cast(T, np.asarray(value))
    if isinstance(value, list | tuple):
        return cast(T, type(value)(map(_on_host, value)))
    return value


def _call_on_host(
    function: Callable[..., object], arguments: Sequence[object], options: Mapping[str, object]
) -> object:
    """Call NumPy's own function with copies. What it writes to a copy goes to the device too."""
    given = [*arguments, *options.values()]
    copies = [_on_host(value) for value in given]
    result = function(
        *copies[: len(arguments)], **dict(zip(options, copies[len(arguments) :], strict=True))
    )
    _write_back(given, copies)
    return result


def _write_back(original: object, copy: object) -> None:
    if isinstance(original, list | tuple):
        for pair in zip(original, cast(Sequence[object], copy), strict=True):
            _write_back(*pair)
    elif isinstance(original, DeviceArray):
        written = cast(Array, copy)
        if written.tobytes() != np.asarray(original).tobytes():
            original.tensor.copy_(torch.from_numpy(written))


def as_array(tensor: Tensor) -> Array:
    """Returns a view of the `tensor` for code that is written for NumPy's arrays."""
    return cast(Array, DeviceArray(tensor))


def as_tensor(array: Array) -> Tensor:
    """Returns the tensor behind an `array` that is on a device."""
    return cast(DeviceArray, array).tensor


def upload(values: Array, like: Array) -> Array:
    """Returns a copy of the host's `values` on the device of the array `like`."""
    return as_array(torch.tensor(values, device=as_tensor(like).device))
