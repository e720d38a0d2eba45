"""An action that also says what was meant by it, so that an episode can store both."""

import numpy as np

from mate_envs.base.arrays import Array


class NoisyAction(np.ndarray):
    """An action with noise on it, as `mate_envs.expert` returns it. It is a NumPy array.

    An episode stores its noise-free value as the intended action. An array that you have changed,
    or rebuilt from its numbers, is your own action, and counts as intended as it is.
    """

    _issued: Array | None = None
    _noise_free: Array | None = None

    @classmethod
    def of(cls, action: Array, noise_free: Array) -> "NoisyAction":
        """Returns a copy of `action` that remembers its `noise_free` value, of the same shape."""
        noisy = action.copy().view(cls)
        noisy._issued = action.copy()
        noisy._noise_free = noise_free.copy()
        return noisy

    def __array_finalize__(self, source: object) -> None:
        # Copies keep the two values, as wrappers that clip or convert an action make copies.
        if isinstance(source, NoisyAction) and source.shape == self.shape:
            self._issued = source._issued
            self._noise_free = source._noise_free

    @property
    def intended(self) -> Array:
        """The action without its noise. In a batch, each environment's counts by itself."""
        values = np.asarray(self)
        if self._issued is None or self._noise_free is None:
            return values
        is_unchanged = (values == self._issued).all(axis=-1, keepdims=True)
        return np.where(is_unchanged, self._noise_free, values)
