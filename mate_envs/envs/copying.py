"""Copies and pickles of environments.

MuJoCo's arrays are views of its own memory, and cannot be copied one by one. So a copy is built
again from the original's arguments, and is then given its state.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar

from mate_envs.envs.edits import ModelEdits, edit_model, model_edits
from mate_envs.envs.snapshot import EnvSnapshot
from mate_envs.envs.sub_env import SubEnv

Env = TypeVar("Env")
#: What `__reduce__` returns: a function, its arguments, and the argument of `__setstate__`.
Reduced = tuple[Callable[..., object], tuple[object, ...], object]


def rebuilt(kind: type[Env], base: type, arguments: Mapping[str, object]) -> Env:
    """Build an environment again.

    Args:
        kind: Its class, which may be a user's subclass with other arguments.
        base: MATE's class, whose constructor sets it up.
        arguments: That constructor's arguments.

    Returns:
        The environment, before its first reset.
    """
    env = kind.__new__(kind)
    base.__init__(env, **arguments)  # type: ignore[misc]
    return env


class SubEnvCopy(NamedTuple):
    """A snapshot of one environment, with what the user has changed in the environment itself."""

    snapshot: EnvSnapshot
    model_edits: ModelEdits
    was_started: bool

    @classmethod
    def of(cls, env: SubEnv) -> "SubEnvCopy":
        """Returns all that a copy of `env` needs."""
        edits = model_edits(env.simulation.model, env.simulation.source)
        return cls(env.get_state(), edits, env.starts > 0)

    def apply(self, env: SubEnv) -> None:
        """Make the newly built `env` go on as the original does."""
        env.load_scene(self.snapshot["randomization"])
        edit_model(env.simulation.model, self.model_edits)
        # Libraries fill a vector with copies of one new environment. Those must not all play the
        # same episodes, so each keeps its own seeds.
        if self.was_started:
            env.set_state(self.snapshot)


class KeepsAttributes:
    """Tells the attributes that a constructor makes from those that a user or a subclass adds."""

    def _begin_building(self) -> None:
        self._built = frozenset(vars(self))

    def _end_building(self) -> None:
        self._built = frozenset(vars(self)) - self._built

    def _attributes(self, *changeable: str) -> dict[str, object]:
        """The added attributes, and the named ones, which a user may have changed."""
        unchanged = self._built.difference(changeable)
        return {name: value for name, value in vars(self).items() if name not in unchanged}
