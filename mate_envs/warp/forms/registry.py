"""How a device form is tied to its loop, and the arrays of records that some loops take."""

from collections.abc import Callable

import numpy as np

from mate_envs.base.arrays import Array, as_records
from mate_envs.base.dispatch import FORMS, Function
from mate_envs.warp.arrays.array import DeviceArray


class Records:
    """The columns of a device array by name, in place of a NumPy array of records.

    Args:
        values: One row per record.
        dtype: It names the columns.
    """

    def __init__(self, values: Array, dtype: np.dtype) -> None:
        self._columns = dict(zip(dtype.names or (), values.T, strict=True))

    def __getitem__(self, name: str) -> Array:
        return self._columns[name]

    def __setitem__(self, name: str, values: Array) -> None:
        self._columns[name][:] = values


def form_of(
    loop: Callable[..., object], first_argument: type = DeviceArray
) -> Callable[[Function], Function]:
    """Returns a decorator for the form that `loop` takes with that type of `first_argument`."""

    def register(form: Function) -> Function:
        FORMS[loop][first_argument] = form
        return form

    return register


form_of(as_records)(Records)
