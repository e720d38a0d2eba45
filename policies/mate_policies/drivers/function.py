"""A user's Python function as a policy, and the import of one by its name."""

import contextlib
import functools
import hashlib
import importlib
import os
import re
import runpy
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeAlias, TypeGuard

from numpy.typing import ArrayLike
from typing_extensions import override

from mate_envs.base.errors import InputError
from mate_envs.base.files import user_path
from mate_envs.base.json_types import JsonObject
from mate_envs.drivers.interface import SENSING, Driver
from mate_envs.observations.spaces import Observation
from mate_policies.drivers.chunks import ChunkDriver

#: `package.module:name` or `path/to/file.py:name`.
NAME = re.compile(r"(?P<source>\w[\w.]*|.+\.py):(?P<name>[^\W\d]\w*)")

#: It returns one action, or a chunk of shape (steps, action size).
PolicyFunction: TypeAlias = Callable[[Observation], ArrayLike]


class Actor(Protocol):
    """A `Driver`, or any other object that has its method `act`."""

    def act(self, observation: Observation) -> ArrayLike:
        """Returns the action for `observation`."""


def is_actor(policy: object) -> TypeGuard[Actor]:
    """Whether `policy` has a method `act`."""
    return hasattr(policy, "act")


class FunctionDriver(ChunkDriver):
    """A function as a driver. By default, it observes pixels.

    Args:
        function: The policy. It may have a driver's attributes, such as `obs_mode`, and `reset`.
        allow: The differences that the user accepts. Only `"rendering"` applies to a function.
    """

    obs_mode = "pixels"

    def __init__(self, function: PolicyFunction, allow: Collection[str] = ()) -> None:
        name = getattr(function, "__name__", type(function).__name__)
        super().__init__(name, allow=allow)
        self._function = function
        for attribute in (*SENSING, "action_mode"):
            if hasattr(function, attribute):
                setattr(self, attribute, getattr(function, attribute))

    @override
    def reset(self, seed: int) -> None:
        super().reset(seed)
        reset_function = getattr(self._function, "reset", None)
        if reset_function:
            reset_function(seed)

    @override
    def predict(self, observation: Observation, seed: int) -> ArrayLike:
        return self._function(observation)


def as_driver(policy: Actor | PolicyFunction, allow: Collection[str] = ()) -> Actor:
    """Returns `policy` if it has `act`, and otherwise a `FunctionDriver` with `allow`."""
    if is_actor(policy):
        return policy
    if not callable(policy):
        raise InputError(f"A policy must be a function or have a method act, not {policy!r:.60}.")
    return FunctionDriver(policy, allow)


def import_policy(source: str, name: str, allow: Collection[str] = ()) -> Actor:
    """Import a policy from a user's module or file.

    Args:
        source: A module's name, or the path of a `.py` file.
        name: A function, a driver or a class in it. A class is instantiated, so that each robot
            gets its own object.
        allow: The differences that the user accepts.

    Returns:
        A driver whose description includes `source_sha256`, the hash of its code.
    """
    try:
        namespace = _load(source)
    except (ImportError, OSError, SyntaxError) as error:
        raise InputError(f"The policy {source}:{name} cannot be imported: {error}") from error
    found = namespace.get(name)
    if isinstance(found, type):
        try:
            policy = found()
        except TypeError as error:
            raise InputError(
                f"The class {source}:{name} cannot be made without arguments: {error}"
            ) from error
    elif callable(found) or is_actor(found):
        policy = found
    else:
        raise InputError(f"{source} has no function or driver named {name}.")
    driver = as_driver(policy, allow)

    # A package may only pass on what one of its modules defines, so both files count.
    defining_module = sys.modules.get(getattr(found, "__module__", ""))
    files = [namespace.get("__file__"), getattr(defining_module, "__file__", None)]
    _add_source_hash(driver, [str(file) for file in dict.fromkeys(files) if file])
    return driver


def _load(source: str) -> Mapping[str, object]:
    """Run a file or import a module. Returns what it defines, by name."""
    if source.endswith(".py"):
        path = user_path(source)
        sys.path.append(str(path.resolve().parent))
        return runpy.run_path(os.fspath(path), run_name=path.stem)
    sys.path.append(str(Path.cwd()))
    return vars(importlib.import_module(source))


@dataclass(frozen=True)
class _DescribeWithHash:
    """A driver's `describe`, with the hash of its code added. Unlike a closure, it pickles."""

    describe: Callable[[], JsonObject]
    sha256: str

    def __call__(self) -> JsonObject:
        return self.describe() | {"source_sha256": self.sha256}


def _add_source_hash(driver: Actor, files: Sequence[str]) -> None:
    """Make a driver's description differ from that of another policy with the same name.

    The method is replaced on the object itself. A wrapper would hide the object's class, and
    would keep from it the rate and the observations that a command sets on its driver.
    """
    describe = getattr(driver, "describe", None)
    if isinstance(describe, _DescribeWithHash):  # its module was imported before
        describe = describe.describe
    elif describe is None:
        describe = functools.partial(Driver.describe, driver)  # type: ignore[arg-type]
    # It goes without a hash if its code lies in an archive, or if its class has slots.
    with contextlib.suppress(OSError, AttributeError):
        code = b"".join(Path(file).read_bytes() for file in files)
        with_hash = _DescribeWithHash(describe, hashlib.sha256(code).hexdigest())
        object.__setattr__(driver, "describe", with_hash)  # also for a frozen dataclass
