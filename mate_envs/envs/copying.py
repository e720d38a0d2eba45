"""A copy or a pickle of an environment is built again from its arguments, since MuJoCo's arrays are views."""

from collections.abc import Mapping
from typing import Any, TypeVar

Env = TypeVar("Env")


def rebuilt(kind: type[Env], base: Any, arguments: Mapping[str, Any]) -> Env:
    """An instance of ``kind``, set up by ``base``, since a user's subclass may take other arguments."""
    env = kind.__new__(kind)
    base.__init__(env, **arguments)
    return env


class KeepsAttributes:
    """Tells the attributes that building an environment makes from those that a user or a subclass adds."""

    def _begin_building(self) -> None:
        self._built = frozenset(vars(self))

    def _end_building(self) -> None:
        self._built = frozenset(vars(self)) - self._built

    def _attributes(self, *changeable: str) -> dict[str, Any]:
        """The added attributes, and the named ones, which may have changed since they were built."""
        return {
            name: value
            for name, value in vars(self).items()
            if name in changeable or name not in self._built
        }
