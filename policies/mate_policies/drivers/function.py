"""A user's Python function as a policy."""

import contextlib
import functools
import hashlib
import importlib
import os
import re
import runpy
import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mate_envs.base.errors import InputError
from mate_envs.base.files import user_path
from mate_envs.drivers.interface import SENSING, Driver
from mate_envs.observations.spaces import Observation
from mate_policies.drivers.chunks import ChunkDriver

#: ``package.module:name`` or ``path/to/file.py:name``.
NAME = re.compile(r"(?P<source>\w[\w.]*|.+\.py):(?P<name>[^\W\d]\w*)")


class Function(ChunkDriver):
    """It takes an observation, and returns one action or a chunk of them. It may have a driver's attributes."""

    obs_mode = "pixels"

    def __init__(self, function: Callable[[Observation], Any], allow: Collection[str] = ()) -> None:
        super().__init__(getattr(function, "__name__", type(function).__name__), allow=allow)
        self._function = function
        for name in SENSING:
            setattr(self, name, getattr(function, name, getattr(self, name)))

    def reset(self, seed: int) -> None:
        super().reset(seed)
        if reset := getattr(self._function, "reset", None):
            reset(seed)

    def predict(self, observation: Observation, seed: int) -> Any:
        return self._function(observation)


def as_driver(policy: Any, allow: Collection[str] = ()) -> Any:
    return policy if hasattr(policy, "act") else Function(policy, allow)


@dataclass(frozen=True)
class _Marked:
    """A driver's ``describe``, with the hash of its source. That tells it from another policy of the same name."""

    describe: Callable[[], dict[str, Any]]
    sha256: str

    def __call__(self) -> dict[str, Any]:
        return self.describe() | {"source_sha256": self.sha256}


def _marked(driver: Any, *files: str | None) -> Any:
    describe = getattr(driver, "describe", None) or functools.partial(Driver.describe, driver)
    with contextlib.suppress(
        OSError, AttributeError
    ):  # its source is in an archive, or it has slots
        sha256 = hashlib.sha256(
            b"".join(Path(file).read_bytes() for file in dict.fromkeys(files) if file)
        ).hexdigest()
        plain = describe.describe if isinstance(describe, _Marked) else describe
        object.__setattr__(driver, "describe", _Marked(plain, sha256))
    return driver


def imported(source: str, name: str, allow: Collection[str] = ()) -> Any:
    """What a module or a file calls ``name``, as a driver. A class is instantiated, so each robot gets its own."""
    try:
        if source.endswith(".py"):
            path = user_path(source)
            sys.path.append(str(path.resolve().parent))
            names = runpy.run_path(os.fspath(path), run_name=path.stem)
        else:
            sys.path.append(str(Path.cwd()))
            names = vars(importlib.import_module(source))
    except (ImportError, OSError, SyntaxError) as error:
        raise InputError(f"The policy {source}:{name} cannot be imported: {error}") from error
    if not (callable(found := names.get(name)) or hasattr(found, "act")):
        raise InputError(f"{source} has no function or driver named {name}.")
    try:
        made = found() if isinstance(found, type) else found
    except TypeError as error:
        raise InputError(
            f"The class {source}:{name} cannot be made without arguments: {error}"
        ) from error
    defined_in = getattr(sys.modules.get(getattr(found, "__module__", "")), "__file__", None)
    return _marked(as_driver(made, allow), names.get("__file__"), defined_in)
