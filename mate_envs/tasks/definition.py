"""A hash of the user's code behind a task or an expert, which tells an edited one from the original.

It covers the functions themselves, and the functions, classes and constants that they use, in any of the user's
modules. Comments, docstrings, layout, the rest of the file and the code of libraries do not count.
"""

import ast
import dataclasses
import functools
import hashlib
import importlib.util
import linecache
import os
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping
from importlib.machinery import PathFinder
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType

import numpy as np

_LIBRARY_FOLDERS = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
_DEFINITIONS = (ast.FunctionDef, ast.ClassDef)
_ASSIGNMENTS = (ast.Assign, ast.AnnAssign, ast.AugAssign)


def definition_sha256(thing: object) -> str:
    """The hash of a function, or of a mapping of functions. Call it soon after the import, as it reads the source."""
    roots = thing.values() if isinstance(thing, Mapping) else [thing]
    reader = _Reader(
        {_package(getattr(getattr(root, "func", root), "__module__", "")) for root in roots}
    )
    return hashlib.sha256(reader.describe(thing).encode()).hexdigest()


def _package(module_name: str) -> str:
    return module_name.partition(".")[0]


def _syntax(node: object) -> str:
    """As ``ast.dump``, but without docstrings, and without the empty fields that differ between Python's versions."""
    if isinstance(node, list):
        return ",".join(_syntax(item) for item in node if not _is_docstring(item))
    if not isinstance(node, ast.AST):
        return repr(node)
    fields = (
        f"{name}={_syntax(value)}"
        for name, value in ast.iter_fields(node)
        if value not in (None, [])
    )
    return f"{type(node).__name__}({';'.join(fields)})"


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _first_line(node: ast.FunctionDef | ast.Lambda) -> int:
    return min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])


def _binds(statement: ast.stmt, names: set[str]) -> bool:
    if isinstance(statement, _DEFINITIONS):
        return statement.name in names
    if not isinstance(statement, _ASSIGNMENTS):
        return False
    stored = (
        node
        for node in ast.walk(statement)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    )
    return any(node.id in names for node in stored)


def _statements_behind(names: set[str], module: ast.Module) -> list[str]:
    """The module's top-level statements that define these names, and those that these statements need."""
    statements = [statement for statement in module.body if _binds(statement, names)]
    used = {
        node.id
        for statement in statements
        for node in ast.walk(statement)
        if isinstance(node, ast.Name)
    }
    if used <= names:
        return sorted(map(_syntax, statements))
    return _statements_behind(names | used, module)


def _modules_imported_by(functions: Iterable[ast.AST], package: str | None) -> Iterator[ast.Module]:
    """The user's modules that are imported inside these functions. They are only read, as they may import back."""
    for node in (node for function in functions for node in ast.walk(function)):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            origin = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            names = [origin, *(f"{origin}.{alias.name}" for alias in node.names)]
        else:
            continue
        for file in filter(None, map(_users_file, names)):
            yield ast.parse(Path(file).read_bytes())


def _users_file(module_name: str) -> str | None:
    """Where a module's source is, if it is neither a library's nor MATE's."""
    top, *inner = module_name.split(".")
    spec = None if top in ("mate_envs", "__main__") else importlib.util.find_spec(top)
    for name in inner:
        spec = (
            PathFinder.find_spec(name, list(spec.submodule_search_locations or ()))
            if spec
            else None
        )
    file = spec.origin if spec else None
    return file if file and file.endswith(".py") and not file.startswith(_LIBRARY_FOLDERS) else None


class _Reader:
    """Describes a value as text that changes when its behaviour may have."""

    def __init__(self, packages: set[str]) -> None:
        self._packages = packages
        self._seen: dict[int, object] = {}
        self._modules: dict[str, ast.Module] = {}

    def describe(self, value: object) -> str:
        if isinstance(value, str) and os.path.isabs(value):  # noqa: PTH117, it may be any text
            return "path"  # the same code in another folder is the same task
        if isinstance(value, np.ndarray | np.generic):
            return self.describe(value.tolist())
        if isinstance(value, float):
            return f"{value:.9g}"  # CPUs round differently
        if value is None or isinstance(value, int | str | bytes):
            return repr(value)
        if isinstance(value, tuple):
            return f"({','.join(map(self.describe, value))})"
        if id(value) in self._seen:
            return "again"
        self._seen[id(value)] = value
        return self._describe_parts(value)

    def _describe_parts(self, value: object) -> str:
        if isinstance(value, list):
            return self.describe(tuple(value))
        if isinstance(value, set | frozenset):
            return self.describe(tuple(sorted(value, key=repr)))
        if isinstance(value, Mapping):
            return self.describe(tuple(value.items()))
        if isinstance(value, functools.partial):
            return self.describe((value.func, value.args, value.keywords))
        if isinstance(value, classmethod | staticmethod):
            return self.describe(value.__func__)
        if isinstance(value, functools.cached_property):
            return self.describe(value.func)
        if isinstance(value, MethodType):
            return self.describe((value.__func__, value.__self__))
        if isinstance(value, FunctionType) and self._is_users(
            value.__globals__.get("__name__", "")
        ):
            return self._function(value)
        if isinstance(value, type) and self._is_users(value.__module__):
            return self._class(value)
        if self._is_users(type(value).__module__):
            return self.describe((type(value), getattr(value, "__dict__", {})))
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            # Without the defaults, so that a field which a later MATE adds changes nothing.
            given = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
            defaults = {field.name: repr(field.default) for field in dataclasses.fields(value)}
            return self.describe(
                {name: each for name, each in sorted(given.items()) if repr(each) != defaults[name]}
            )
        if callable(value) and hasattr(value, "__wrapped__"):
            return self.describe(value.__wrapped__)
        return "library"

    def _is_users(self, module_name: str) -> bool:
        if _package(module_name) == "mate_envs":
            return False
        if _package(module_name) in self._packages:
            return True
        file = getattr(sys.modules.get(module_name), "__file__", None)
        return file is not None and not file.startswith(_LIBRARY_FOLDERS)

    def _class(self, kind: type) -> str:
        special = (
            {"__post_init__", "__call__"}
            if dataclasses.is_dataclass(kind)
            else {"__init__", "__call__"}
        )
        members = {
            name: each
            for name, each in vars(kind).items()
            if name in special or not name.startswith("__")
        }
        functions = {name: getattr(each, "fget", each) for name, each in members.items()}
        return self.describe((kind.__bases__, functions))

    def _function(self, function: FunctionType) -> str:
        code = function.__code__
        names = {
            name for each in _nested(code) for name in each.co_names if not name.startswith("__")
        }
        module = self._module_of(function)
        nodes = [
            node
            for node in ast.walk(module)
            if isinstance(node, ast.FunctionDef | ast.Lambda)
            and _first_line(node) == code.co_firstlineno
        ]
        if nodes:
            variables = names & {
                each.id for node in nodes for each in ast.walk(node) if isinstance(each, ast.Name)
            }
            source = [_syntax(nodes), *_statements_behind(variables, module)]
            for imported in _modules_imported_by(nodes, function.__globals__.get("__package__")):
                source += _statements_behind(names, imported)
        else:  # it was typed at a prompt
            variables = names
            source = [
                self.describe((each.co_code, each.co_names, each.co_consts))
                for each in _nested(code)
            ]
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
        used = self._values(function.__globals__, variables, names)
        return "\n".join(
            [*source, self.describe((function.__defaults__, function.__kwdefaults__, cells, used))]
        )

    def _module_of(self, function: FunctionType) -> ast.Module:
        file = function.__code__.co_filename
        if file not in self._modules:
            linecache.checkcache(file)
            self._modules[file] = ast.parse("".join(linecache.getlines(file, function.__globals__)))
        return self._modules[file]

    def _values(
        self, namespace: Mapping[str, object], variables: set[str], attributes: set[str]
    ) -> dict[str, object]:
        """The variables' values. Of a user's module, only the attributes that are named count."""
        values = {name: namespace[name] for name in sorted(variables) if name in namespace}
        for name, value in values.items():
            if isinstance(value, ModuleType) and self._is_users(value.__name__):
                others = attributes - {name}
                values[name] = self._values(vars(value), others, others)
        return values
