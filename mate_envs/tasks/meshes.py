"""Where the `Mesh` props of a task get their models: from a file, or by hash."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from mate_envs.base.errors import InputError, unknown
from mate_envs.base.files import user_path
from mate_envs.base.json_types import Json, JsonObject
from mate_envs.scene.models.mesh import Mesh
from mate_envs.scene.models.solid import Solid, find_solid
from mate_envs.sim.task import Task

#: The option of an environment that gives `Mesh` props their models by hash, in place of files.
MESH_OPTION = "mesh_sha256"


def meshes_of(task: Task) -> list[Mesh]:
    """Returns the props of `task` that are made from files."""
    return [prop for prop in task.props if isinstance(prop, Mesh)]


def _with_meshes(task: Task, change: Callable[[Mesh], Mesh]) -> Task:
    if not meshes_of(task):
        return task
    props = [change(prop) if isinstance(prop, Mesh) else prop for prop in task.props]
    return replace(task, props=props)


def _absolute(path: str | os.PathLike[str]) -> str:
    return os.path.abspath(user_path(path))  # noqa: PTH100, pathlib's would follow links


def _paths_in(value: object) -> Iterator[str]:
    """Whatever may be a path in an option's value."""
    if isinstance(value, str | os.PathLike):
        yield _absolute(value)
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _paths_in(item)


def is_named_by(mesh: Mesh, options: Mapping[str, object]) -> bool:
    """Whether the file of `mesh` is one of the `options`, or a part of one."""
    return _absolute(mesh.file) in _paths_in(options)


def located(task: Task, folder: Path, typed: Mapping[str, object]) -> Task:
    """Make the paths of a task's models absolute. No file is opened.

    Args:
        task: The task.
        folder: The folder of its source file, where the paths in its code start.
        typed: The options that differ from their defaults. Their paths start at the working folder.

    Returns:
        The task with those paths.
    """

    def locate(mesh: Mesh) -> Mesh:
        path = mesh.file if is_named_by(mesh, typed) else folder / user_path(mesh.file)
        return replace(mesh, file=_absolute(path))

    return _with_meshes(task, locate)


def without_folders(options: JsonObject, defaults: Mapping[str, object], task: Task) -> JsonObject:
    """Prepare a task's options for a record that others may get.

    Args:
        options: The task's options.
        defaults: Their defaults. A relative path in one is a part of the task's code, and stays.
        task: The task with those options.

    Returns:
        The options, with only the name of each file that is one of the task's models.
    """
    files = {_absolute(mesh.file) for mesh in meshes_of(task)}

    def shortened(value: Json, is_default: bool) -> Json:
        if isinstance(value, Mapping):
            return {key: shortened(item, is_default) for key, item in value.items()}
        if isinstance(value, list):
            return [shortened(item, is_default) for item in value]
        if not isinstance(value, str | os.PathLike) or _absolute(value) not in files:
            return value
        return value if is_default and not user_path(value).is_absolute() else Path(value).name

    return {name: shortened(value, value == defaults[name]) for name, value in options.items()}


def read_solids(task: Task, given: object = None) -> dict[str, Solid]:
    """Get the model of each `Mesh` of a task.

    Args:
        task: The task.
        given: The option `mesh_sha256`: by prop, the hash of a model that this machine has used
            before, or the `Solid` itself. The files of the other props are read.

    Returns:
        The models, by prop.
    """
    given = {} if given is None else given
    if not isinstance(given, Mapping):
        raise InputError(f"{MESH_OPTION} must be a dict of hashes by prop, not {given!r:.60}.")
    meshes = {mesh.name: mesh for mesh in meshes_of(task)}
    for name in given:
        if name not in meshes:
            raise unknown(f"Mesh in {MESH_OPTION}", name, meshes)
    return {
        name: _found(mesh, given[name]) if name in given else mesh.read()
        for name, mesh in meshes.items()
    }


def _found(mesh: Mesh, given: object) -> Solid:
    solid = given if isinstance(given, Solid) else find_solid(str(given))
    if solid is None:
        raise InputError(
            f"The model of {mesh.name} ({Path(mesh.file).name}, {given!s:.12}) has not been used "
            f"on this machine. Give its file, without the option {MESH_OPTION}."
        )
    return solid


def with_solids(task: Task, solids: Mapping[str, Solid]) -> Task:
    """Returns `task` with the `solids` in its `Mesh` props, which then never read their files."""
    return _with_meshes(task, lambda mesh: replace(mesh, solid=solids[mesh.name]))
