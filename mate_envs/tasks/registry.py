"""The tasks that can be made, by name, in Gymnasium's and PettingZoo's registries."""

import functools
import importlib
import inspect
import os
import pkgutil
import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import gymnasium
import pettingzoo

from mate_envs.base.errors import InputError, unknown
from mate_envs.base.files import user_path
from mate_envs.sim.task import Task
from mate_envs.tasks.definition import definition_sha256

#: Each entry point names a module that registers tasks when it is imported.
ENTRY_POINT_GROUP = "mate_envs.tasks"
TASKS_VARIABLE = "MATE_TASKS"
_ID = re.compile(r"(?P<namespace>[A-Za-z_]\w*)/(?P<name>[A-Za-z]\w*)-v(?P<version>\d+)", re.ASCII)


@dataclass(frozen=True)
class Entry:
    """A registered task. ``expert`` maps role names to scripts, or names such a mapping as ``module:attribute``."""

    id: str
    declare: Callable[..., Task]
    expert: Mapping[str, Callable[..., Any]] | str | None
    #: Tells a user's task from its edited version. It is None for MATE's own, which get a new id when they change.
    task_sha256: str | None

    @functools.cached_property
    def expert_sha256(self) -> str | None:
        """As ``task_sha256``, for the expert."""
        if self.task_sha256 is None or self.expert is None:
            return None
        return definition_sha256(
            pkgutil.resolve_name(self.expert) if isinstance(self.expert, str) else self.expert
        )

    @property
    def name(self) -> str:
        return self.id.partition("/")[2].rpartition("-v")[0]

    @property
    def defaults(self) -> dict[str, Any]:
        """The task's own arguments."""
        return {
            name: argument.default
            for name, argument in inspect.signature(self.declare).parameters.items()
        }

    def task(self, options: Mapping[str, Any]) -> Task:
        for name in options.keys() - self.defaults.keys():
            raise unknown(f"option of {self.id}", name, self.defaults)
        return self.declare(**options)


_ENTRIES: dict[str, Entry] = {}


def register_task(
    task_id: str,
    declare: Callable[..., Task],
    expert: Mapping[str, Callable[..., Any]] | str | None = None,
) -> None:
    """Add a task to both registries, as ``package/Name-vN``.

    ``declare`` returns the ``Task``; its keyword arguments, which need defaults, become options of the environment.
    """
    if not _ID.fullmatch(task_id):
        raise InputError(f"A task's id has the form package/Name-v0, which {task_id!r} does not.")
    if task_id in _ENTRIES:
        raise InputError(f"{task_id} is registered already. A changed task needs a new version.")
    if not callable(declare) or not isinstance(task := declare(), Task):
        raise InputError(f"The declaration of {task_id} must be a function that returns a Task.")
    if not isinstance(expert, Mapping | str | None):
        raise InputError(f"The expert of {task_id} must be a dict from role names to scripts.")
    roles = [role.name for role in task.roles]
    if (
        isinstance(expert, Mapping) and expert and not expert.keys() & roles
    ):  # other options may have other roles
        raise unknown("role of an expert", next(iter(expert)), roles)
    is_built_in = task_id.startswith("mate_envs/") and declare.__module__.startswith("mate_envs.")
    entry = _ENTRIES[task_id] = Entry(
        task_id, declare, expert, None if is_built_in else definition_sha256(declare)
    )
    if isinstance(expert, Mapping):
        _ = entry.expert_sha256  # read its source before the file can be edited
    pettingzoo.register(
        "parallel", task_id, "mate_envs.envs.parallel:TeamEnv", kwargs={"task": task_id}
    )
    # No max_episode_steps: the environment truncates itself, and a TimeLimit would not follow set_state.
    gymnasium.register(
        task_id,
        "mate_envs.envs.view:GymView",
        vector_entry_point="mate_envs.vector.env:TeamVectorEnv",
        kwargs={"task": task_id},
    )


def task_files() -> list[Path]:
    """The Python files that ``$MATE_TASKS`` names."""
    return [
        user_path(name).resolve()
        for name in os.environ.get(TASKS_VARIABLE, "").split(os.pathsep)
        if name
    ]


@functools.cache
def _load_users_tasks() -> None:
    """Run what the user has installed or named. A task's id, which may come from a file, never causes an import."""
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        entry.load()
    for path in task_files():
        if path.suffix != ".py" or not path.is_file():
            raise InputError(f"{TASKS_VARIABLE} must name Python files, and {path} is not one.")
        if path == Path(getattr(sys.modules["__main__"], "__file__", None) or "").resolve():
            continue  # it is the running program
        sys.path.append(str(path.parent))
        if Path(importlib.import_module(path.stem).__file__ or "").resolve() != path:
            raise InputError(
                f"{path} has the name of another module, which Python imports instead. Rename it."
            )


def all_tasks() -> list[Entry]:
    _load_users_tasks()
    return list(_ENTRIES.values())


def _plain(name: str) -> str:
    return re.sub(r"[-_\s]", "", name).lower()


def find_task(name: str) -> Entry:
    """The task that ``name`` means: any letter case, with or without ``_``, ``-``, namespace and version."""
    namespace, _, rest = str(name).rpartition("/")
    entries = [
        e
        for e in all_tasks()
        if not namespace or _plain(e.id.partition("/")[0]) == _plain(namespace)
    ]
    matches = [
        e for e in entries if _plain(rest) in (_plain(e.name), _plain(e.id.partition("/")[2]))
    ]
    if not matches:
        error = unknown(
            "task", name, (entry.id.removeprefix("mate_envs/") for entry in _ENTRIES.values())
        )
        raise InputError(
            f"{error} For a task of your own, import its module or name its file in {TASKS_VARIABLE}."
        )
    if len({entry.id.partition("/")[0] for entry in matches}) > 1:
        raise InputError(
            f"{name!r} could be any of {', '.join(entry.id for entry in matches)}. Give the full id."
        )
    return max(matches, key=lambda entry: int(entry.id.rpartition("-v")[2]))
