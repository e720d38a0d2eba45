"""Arrays that grow by one moment after another."""

import math
from collections.abc import Mapping

import numpy as np

from mate_envs.base.arrays import Array


class Series:
    """Named arrays over time. Each name has the same shape and dtype at every moment.

    They are packed as they come, so that the end of an episode takes no longer than any other tick.
    """

    def __init__(self) -> None:
        self._moments = 0
        self._shapes: dict[str, tuple[int, ...]] = {}
        self._dtypes: dict[str, np.dtype] = {}
        self._packed: dict[str, bytearray] = {}

    def add(self, moment: Mapping[str, Array]) -> None:
        """Add the arrays of one `moment`."""
        self.extend({name: values[None] for name, values in moment.items()})

    def extend(self, moments: Mapping[str, Array]) -> None:
        """Add several `moments`, whose arrays have time as their first axis."""
        if not self._moments:
            for name, values in moments.items():
                self._shapes[name] = values.shape[1:]
                self._dtypes[name] = values.dtype
                self._packed[name] = bytearray()
        for name, values in moments.items():
            self._packed[name] += values.tobytes()
        self._moments += len(next(iter(moments.values())))

    def arrays(self) -> dict[str, Array]:
        """Each with time as its first axis. Nothing is copied, so nothing can be added later."""
        arrays = {}
        for name, packed in self._packed.items():
            shape = (self._moments, *self._shapes[name])
            # Ctrl-C may have left a part of further moments.
            flat = np.frombuffer(packed, self._dtypes[name], count=math.prod(shape))
            arrays[name] = flat.reshape(shape)
        return arrays
