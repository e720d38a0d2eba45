"""A hash of the user's code behind a task or an expert, which changes when that code is edited.

It covers the functions themselves, and the functions, classes and constants that they use, in any
of the user's modules. Comments, docstrings, layout, the rest of the file and the code of libraries
do not count. `mate_envs` counts as a library, so the hash does not depend on MATE's version.

Episodes store this hash. Any change to the text that is hashed would make them look edited.
"""

import ast
import dataclasses
import functools
import hashlib
import linecache
import os
import sys
from collections.abc import Iterator, Mapping
from types import CodeType, FunctionType, MethodType, ModuleType

import numpy as np

from mate_envs.tasks import source


def definition_sha256(thing: object) -> str:
    """Hash a user's code. Call it soon after the import, because it reads the source files.

    Args:
        thing: A function, or a mapping of functions.

    Returns:
        The SHA-256 in hexadecimal.
    """
    functions = thing.values() if isinstance(thing, Mapping) else [thing]
    describer = _Describer({_package_of(function) for function in functions})
    return hashlib.sha256(describer.describe(thing).encode()).hexdigest()


def _package(module_name: str) -> str:
    return module_name.partition(".")[0]


def _package_of(function: object) -> str:
    function = getattr(function, "func", function)  # it may be a functools.partial
    return _package(getattr(function, "__module__", ""))


def _nested(code: CodeType) -> Iterator[CodeType]:
    """A function's code, and that of the functions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _names_used_by(code: CodeType) -> set[str]:
    """The names of the global variables and the attributes that a function uses."""
    return {name for inner in _nested(code) for name in inner.co_names if not name.startswith("__")}


def _changed_fields(value: object, fields: tuple[dataclasses.Field, ...]) -> dict[str, object]:
    """Without the defaults, so that a field which a later MATE adds changes nothing."""
    changed = {}
    for field in sorted(fields, key=lambda field: field.name):
        given = getattr(value, field.name)
        factory = field.default_factory
        default = field.default if factory is dataclasses.MISSING else factory()
        if repr(given) != repr(default):
            changed[field.name] = given
    return changed


class _Describer:
    """Describes a value as text that changes when its behaviour may have.

    Args:
        packages: Packages that count as the user's even if they are installed.
    """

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
        self._seen[id(value)] = value  # kept alive, so that no other value gets its id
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
        if isinstance(value, FunctionType):
            module_name = value.__globals__.get("__name__", "")
            if self._is_users(module_name):
                return self._function(value)
        if isinstance(value, type) and self._is_users(value.__module__):
            return self._class(value)
        if self._is_users(type(value).__module__):
            return self.describe((type(value), getattr(value, "__dict__", {})))
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            return self.describe(_changed_fields(value, dataclasses.fields(value)))
        if callable(value) and hasattr(value, "__wrapped__"):
            return self.describe(value.__wrapped__)
        return "library"

    def _is_users(self, module_name: str) -> bool:
        if _package(module_name) == "mate_envs":
            return False
        if _package(module_name) in self._packages:
            return True
        file = getattr(sys.modules.get(module_name), "__file__", None)
        return file is not None and not source.is_library_file(file)

    def _class(self, cls: type) -> str:
        # A dataclass's __init__ is generated, so the user's code is in __post_init__.
        constructor = "__post_init__" if dataclasses.is_dataclass(cls) else "__init__"
        members = {
            name: getattr(member, "fget", member)  # a property's function
            for name, member in vars(cls).items()
            if name in (constructor, "__call__") or not name.startswith("__")
        }
        return self.describe((cls.__bases__, members))

    def _function(self, function: FunctionType) -> str:
        code = function.__code__
        names = _names_used_by(code)
        module = self._module_of(function)
        definitions = source.functions_at(module, code.co_firstlineno)
        if definitions:
            variables = names & source.names_in(definitions)
            lines = [source.syntax(definitions), *source.statements_behind(variables, module)]
            package = function.__globals__.get("__package__")
            for imported in source.modules_imported_by(definitions, package):
                lines += source.statements_behind(names, imported)
        else:  # it was typed at a prompt, so there is only its bytecode
            variables = names
            lines = [
                self.describe((inner.co_code, inner.co_names, inner.co_consts))
                for inner in _nested(code)
            ]
        closure = [cell.cell_contents for cell in function.__closure__ or ()]
        used_globals = self._values(function.__globals__, variables, names)
        values = (function.__defaults__, function.__kwdefaults__, closure, used_globals)
        return "\n".join([*lines, self.describe(values)])

    def _module_of(self, function: FunctionType) -> ast.Module:
        file = function.__code__.co_filename
        if file not in self._modules:
            linecache.checkcache(file)
            lines = linecache.getlines(file, function.__globals__)
            self._modules[file] = ast.parse("".join(lines))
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
