"""The hook by which a recorder follows an environment."""

from typing import Protocol

from mate_envs.base.arrays import Array


class Listener(Protocol):
    """Follows an environment at 50 Hz, whatever its `control_hz`."""

    def on_start(self) -> None:
        """The state was reset or set."""

    def before_step(self) -> None:
        """A step is about to run. To refuse it, raise an `InputError`."""

    def on_tick(self, actions: Array, intended: Array, reward: float) -> None:
        """One tick has run.

        Args:
            actions: The executed actions, of shape (robots, action). Copy them to keep them.
            intended: The same, without any noise that their drivers added.
            reward: The tick's reward.
        """
