"""The tasks that can be made, by name, in Gymnasium's and PettingZoo's registries."""

import functools
import importlib
import inspect
import os
import pkgutil
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path

import gymnasium
import pettingzoo

from mate_envs.base.errors import InputError, unknown
from mate_envs.base.files import user_path
from mate_envs.base.json_types import JsonObject
from mate_envs.base.options import plain
from mate_envs.sim.task import Task
from mate_envs.tasks.definition import definition_sha256
from mate_envs.tasks.meshes import located, meshes_of

#: Each entry point names a module that registers tasks when it is imported.
ENTRY_POINT_GROUP = "mate_envs.tasks"
TASKS_VARIABLE = "MATE_TASKS"
_ID = re.compile(r"(?P<namespace>[A-Za-z_]\w*)/(?P<name>[A-Za-z]\w*)-v(?P<version>\d+)", re.ASCII)

#: An expert's script for each role's name.
Scripts = Mapping[str, Callable[..., Iterator[None]]]


@dataclass(frozen=True)
class Entry:
    """A registered task.

    Attributes:
        id: Its id, as `package/Name-vN`.
        declaration: The function that takes its options and returns the `Task`, or its place as
            `module:attribute`.
        expert: Its expert's scripts, their place as `module:attribute`, or None.
        task_sha256: The hash of a user's task, which changes when its code is edited. It is None
            for MATE's own tasks, which get a new id when they change.
        added_options: The options that episodes leave out while they have their default.
    """

    id: str
    declaration: Callable[..., Task] | str
    expert: Scripts | str | None
    task_sha256: str | None
    added_options: tuple[str, ...] = ()

    @functools.cached_property
    def declare(self) -> Callable[..., Task]:
        """The function of its `declaration`."""
        if isinstance(self.declaration, str):
            return pkgutil.resolve_name(self.declaration)
        return self.declaration

    @functools.cached_property
    def scripts(self) -> Scripts | None:
        """The scripts of its `expert`."""
        return pkgutil.resolve_name(self.expert) if isinstance(self.expert, str) else self.expert

    @functools.cached_property
    def expert_sha256(self) -> str | None:
        """As `task_sha256`, for the expert."""
        if self.task_sha256 is None or self.scripts is None:
            return None
        return definition_sha256(self.scripts)

    def portable(self) -> "Entry":
        """Returns itself, once it holds what another process could not read from a notebook."""
        _ = self.expert_sha256  # this caches it and `scripts`, and a pickle takes both along
        return self

    @property
    def namespace(self) -> str:
        """The `package` of its id."""
        return self.id.partition("/")[0]

    @property
    def name(self) -> str:
        """The `Name` of its id."""
        return self.id.partition("/")[2].rpartition("-v")[0]

    @property
    def version(self) -> int:
        """The `N` of its id."""
        return int(self.id.rpartition("-v")[2])

    @property
    def defaults(self) -> JsonObject:
        """The task's own options, with their defaults."""
        parameters = inspect.signature(self.declare).parameters
        return {name: parameter.default for name, parameter in parameters.items()}

    def recorded_options(self, options: Mapping[str, object]) -> JsonObject:
        """Returns the task's arguments with these `options`, as episodes and results hold them."""
        defaults = plain(self.defaults)
        return {
            name: value
            for name, value in (defaults | plain(options)).items()
            if name not in self.added_options or value != defaults[name]
        }

    def task(self, options: Mapping[str, object]) -> Task:
        """Returns the task with `options`, which are some of `defaults`."""
        valid = self.defaults
        for name in options:
            if name not in valid:
                raise unknown(f"option of {self.id}", name, valid)
        with self.naming_text_options(options):
            task = self.declare(**options)
        if not isinstance(task, Task) or not meshes_of(task):
            return task
        typed = {
            name: value for name, value in options.items() if plain(value) != plain(valid[name])
        }
        return located(task, self._folder, typed)

    @property
    def _folder(self) -> Path:
        """The folder of its source file. A task that was typed at a prompt has the working one."""
        function = getattr(self.declare, "func", self.declare)  # it may be a functools.partial
        variables = getattr(inspect.unwrap(function), "__globals__", {})
        return Path(variables.get("__file__", "")).parent

    @contextmanager
    def naming_text_options(self, options: Mapping[str, object]) -> Iterator[None]:
        """If the task's code fails on one of the `options` that is text, such as `0,7`, say so."""
        try:
            yield
        except TypeError as error:
            for name, default in self.defaults.items():
                if isinstance(default, int | float) and isinstance(options.get(name), str):
                    raise InputError(
                        f"{name} must be like its default, {default}, not {options[name]!r}."
                    ) from error
            raise


_ENTRIES: dict[str, Entry] = {}


def _check_registration(
    task_id: str, declare: Callable[..., Task], expert: Scripts | str | None
) -> None:
    if not _ID.fullmatch(task_id):
        raise InputError(f"A task's id has the form package/Name-v0, which {task_id!r} does not.")
    if task_id in _ENTRIES:
        raise InputError(f"{task_id} is registered already. A changed task needs a new version.")
    task = declare() if callable(declare) else None
    if not isinstance(task, Task):
        raise InputError(f"The declaration of {task_id} must be a function that returns a Task.")
    if not isinstance(expert, Mapping | str | None):
        raise InputError(f"The expert of {task_id} must be a dict from role names to scripts.")
    roles = [role.name for role in task.roles]
    # One known role is enough, because the task may have other roles with other options.
    if isinstance(expert, Mapping) and expert and expert.keys().isdisjoint(roles):
        raise unknown("role of an expert", next(iter(expert)), roles)


def register_task(
    task_id: str,
    declare: Callable[..., Task],
    expert: Scripts | str | None = None,
    *,
    added_options: Sequence[str] = (),
) -> None:
    """Add a task to Gymnasium's and PettingZoo's registries.

    Call it when your module is imported. The `mate` command and worker processes find that module
    through `MATE_TASKS`, or through the entry point group `mate_envs.tasks`.

    Args:
        task_id: A new id of the form `package/Name-v0`.
        declare: A function that returns the `Task`. Its keyword arguments become options of the
            environment. They need defaults, and their values must be JSON.
        expert: A script for each role's name. A script is a generator function that takes a
            `Robot`. The dict may also be named as `"module:attribute"`, to import it on first use.
        added_options: Options that the task got after episodes of it were recorded. While such an
            option has its default, it is not part of an episode's id or of a result.

    Example:
        ```python
        mate_envs.register_task("my_tasks/Lift-v0", lift_the_can, expert={"lifter": lifter})
        env = mate_envs.parallel_env("Lift")
        ```
    """
    _check_registration(task_id, declare, expert)
    entry = Entry(task_id, declare, expert, definition_sha256(declare), tuple(added_options))
    if isinstance(expert, Mapping):
        _ = entry.expert_sha256  # read its source before the file can be edited
    _register(entry)


def register_built_in(task_id: str, module: str, added_options: Sequence[str] = ()) -> None:
    """Add a task of `mate_envs.suite`. It is imported on first use, since IK is slow to import.

    Args:
        task_id: Its id.
        module: The name of its file in `suite` and in `suite/experts`, and of its function.
        added_options: As in `register_task`.
    """
    declaration = f"mate_envs.suite.{module}:{module}"
    expert = f"mate_envs.suite.experts.{module}:SCRIPTS"
    _register(Entry(task_id, declaration, expert, None, tuple(added_options)))


def register_copy(entry: Entry) -> None:
    """Make the `entry` that another process has sent known here, unless an import has done so."""
    known = {each.id: each for each in all_tasks()}.get(entry.id)
    if known is None:
        _register(entry)
    elif (known.task_sha256, known.expert_sha256) != (entry.task_sha256, entry.expert_sha256):
        raise InputError(
            f"The file of {entry.id} has changed since this program imported it, so worker "
            "processes would run another task. Start the program again, or use num_workers=0."
        )


def _register(entry: Entry) -> None:
    task_id = entry.id
    _ENTRIES[task_id] = entry
    pettingzoo.register(
        "parallel", task_id, "mate_envs.envs.parallel:TeamEnv", kwargs={"task": task_id}
    )
    # No max_episode_steps: the environment truncates itself, and a TimeLimit wrapper would not
    # follow set_state.
    gymnasium.register(
        task_id,
        "mate_envs.envs.view:GymView",
        vector_entry_point="mate_envs.back_ends:make_vector_env",
        kwargs={"task": task_id},
    )


def task_files() -> list[Path]:
    """Returns the Python files that `$MATE_TASKS` names."""
    names = os.environ.get(TASKS_VARIABLE, "").split(os.pathsep)
    return [user_path(name).resolve() for name in names if name]


def _is_file_of(module: object, path: Path) -> bool:
    return Path(getattr(module, "__file__", None) or "").resolve() == path


@functools.cache
def _load_users_tasks() -> None:
    """Run what the user has installed or named.

    A task's id may come from a file, so it never causes an import.
    """
    for entry_point in entry_points(group=ENTRY_POINT_GROUP):
        entry_point.load()
    for path in task_files():
        if not path.exists():
            raise InputError(f"{TASKS_VARIABLE} names {path}, which does not exist.")
        if path.suffix != ".py" or not path.is_file():
            raise InputError(f"{TASKS_VARIABLE} must name Python files, and {path} is not one.")
        if _is_file_of(sys.modules["__main__"], path):
            continue  # it is the running program
        sys.path.append(str(path.parent))
        module = importlib.import_module(path.stem)
        if not _is_file_of(module, path):
            raise InputError(
                f"{path} has the name of another module, which Python imports instead. Rename it."
            )


def all_tasks() -> list[Entry]:
    """Returns the built-in tasks and the user's, in the order of their registration."""
    _load_users_tasks()
    return list(_ENTRIES.values())


def _normalized(name: str) -> str:
    return re.sub(r"[-_\s]", "", name).lower()


def _matches(entry: Entry, name: str) -> bool:
    namespace, _, rest = name.rpartition("/")
    if namespace and _normalized(namespace) != _normalized(entry.namespace):
        return False
    with_version = entry.id.partition("/")[2]
    return _normalized(rest) in (_normalized(entry.name), _normalized(with_version))


def find_task(name: str) -> Entry:
    """Look up a task.

    Args:
        name: Its id in any letter case, with or without `_`, `-`, the namespace and the version.

    Returns:
        The task, in its latest version unless one is named.

    Raises:
        InputError: No task has that name, or tasks of several namespaces do.
    """
    entries = all_tasks()
    matches = [entry for entry in entries if _matches(entry, str(name))]
    if not matches:
        error = unknown("task", name, (entry.id.removeprefix("mate_envs/") for entry in entries))
        raise InputError(
            f"{error} For a task of your own, import its module or name its file in "
            f"{TASKS_VARIABLE}."
        )
    if len({entry.namespace for entry in matches}) > 1:
        ids = ", ".join(entry.id for entry in matches)
        raise InputError(f"{name!r} could be any of {ids}. Give the full id.")
    return max(matches, key=lambda entry: entry.version)
