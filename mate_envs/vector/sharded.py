"""Objects that live beside the environments of each shard, wherever that shard runs."""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

from typing_extensions import override

from mate_envs.base.arrays import Array

T = TypeVar("T", covariant=True)
Result = TypeVar("Result")
#: One entry for each environment of all shards.
PerEnv = Sequence[object] | Array


class Sharded(Protocol[T]):
    """One object for each shard, such as its experts. A single environment is one shard."""

    @property
    def here(self) -> T:
        """The object itself. This raises an `InputError` if it is in a worker process."""

    def call(self, function: Callable[..., Result], *per_env: PerEnv) -> list[Result]:
        """Run a function for each shard, side by side.

        Args:
            function: It gets the shard's object, and the shard's part of each of `per_env`. For
                workers, it is pickled, as are its arguments and its result.
            *per_env: Further arguments, each with one entry per environment.

        Returns:
            The result for each shard, in the order of the environments.
        """

    def derive(self, make: Callable[..., Result], *per_env: PerEnv) -> "Sharded[Result]":
        """As `call`, but the results of `make`, for the arguments `per_env`, stay in the shards."""

    @property
    def is_closed(self) -> bool:
        """Whether the objects are gone, because their workers have ended."""


class Here(Sharded[T]):
    """The object of the only shard, in this process.

    Args:
        value: The object.
    """

    def __init__(self, value: T) -> None:
        self._value = value

    @property
    @override
    def here(self) -> T:
        return self._value

    @override
    def call(self, function: Callable[..., Result], *per_env: PerEnv) -> list[Result]:
        return [function(self._value, *per_env)]

    @override
    def derive(self, make: Callable[..., Result], *per_env: PerEnv) -> "Here[Result]":
        return Here(make(self._value, *per_env))

    @property
    @override
    def is_closed(self) -> bool:
        return False
