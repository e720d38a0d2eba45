"""Reads the source of a user's functions, in a form without comments, docstrings or layout."""

import ast
import importlib.util
import sysconfig
from collections.abc import Iterable, Iterator
from importlib.machinery import PathFinder
from pathlib import Path

_LIBRARY_FOLDERS = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
_DEFINITIONS = (ast.FunctionDef, ast.ClassDef)
_ASSIGNMENTS = (ast.Assign, ast.AnnAssign, ast.AugAssign)


def is_library_file(file: str) -> bool:
    """Whether `file` belongs to Python or to an installed package."""
    return file.startswith(_LIBRARY_FOLDERS)


def syntax(node: object) -> str:
    """Write a syntax tree as text, as `ast.dump` does.

    Args:
        node: A node, a list of nodes, or the value of a node's field.

    Returns:
        The text, without docstrings, and without the empty fields that differ between Python's
        versions.
    """
    if isinstance(node, list):
        return ",".join(syntax(item) for item in node if not _is_docstring(item))
    if not isinstance(node, ast.AST):
        return repr(node)
    fields = [
        f"{name}={syntax(value)}"
        for name, value in ast.iter_fields(node)
        if value not in (None, [])
    ]
    return f"{type(node).__name__}({';'.join(fields)})"


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _walk(roots: Iterable[ast.AST]) -> Iterator[ast.AST]:
    for root in roots:
        yield from ast.walk(root)


def names_in(roots: Iterable[ast.AST]) -> set[str]:
    """Returns the names of the variables that the syntax trees `roots` read or write."""
    return {node.id for node in _walk(roots) if isinstance(node, ast.Name)}


def _first_line(node: ast.FunctionDef | ast.Lambda) -> int:
    decorators = node.decorator_list if isinstance(node, ast.FunctionDef) else []
    return min([node.lineno, *(decorator.lineno for decorator in decorators)])


def functions_at(module: ast.Module, line: int) -> list[ast.AST]:
    """Returns the functions and lambdas of `module` that begin on `line`, with any decorators."""
    return [
        node
        for node in ast.walk(module)
        if isinstance(node, ast.FunctionDef | ast.Lambda) and _first_line(node) == line
    ]


def _defines(statement: ast.stmt, names: set[str]) -> bool:
    if isinstance(statement, _DEFINITIONS):
        return statement.name in names
    if not isinstance(statement, _ASSIGNMENTS):
        return False
    return any(
        isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and node.id in names
        for node in ast.walk(statement)
    )


def statements_behind(names: set[str], module: ast.Module) -> list[str]:
    """Find the top-level statements that define some names, and all that those need in turn.

    Args:
        names: The names.
        module: The module to look in.

    Returns:
        The `syntax` of each statement, sorted.
    """
    statements = [statement for statement in module.body if _defines(statement, names)]
    used = names_in(statements)
    if used <= names:
        return sorted(map(syntax, statements))
    return statements_behind(names | used, module)


def _imported_names(node: ast.AST, package: str | None) -> list[str]:
    """The full names of all that may be a module in an import statement."""
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        relative_name = "." * node.level + (node.module or "")
        origin = importlib.util.resolve_name(relative_name, package)
        return [origin, *(f"{origin}.{alias.name}" for alias in node.names)]
    return []


def _users_file(module_name: str) -> str | None:
    """Where a module's source is, if it is neither a library's nor MATE's."""
    top, *submodules = module_name.split(".")
    if top in ("mate_envs", "__main__"):
        return None
    spec = importlib.util.find_spec(top)
    for name in submodules:
        if spec is None:
            return None
        spec = PathFinder.find_spec(name, list(spec.submodule_search_locations or ()))
    file = spec.origin if spec else None
    if file and file.endswith(".py") and not is_library_file(file):
        return file
    return None


def modules_imported_by(functions: Iterable[ast.AST], package: str | None) -> Iterator[ast.Module]:
    """Parse the user's modules that are imported inside functions.

    They are not imported here, because they may import the caller's module in turn.

    Args:
        functions: The functions' syntax trees.
        package: The package that relative imports start from.

    Yields:
        Each module's syntax tree.
    """
    for node in _walk(functions):
        for name in _imported_names(node, package):
            file = _users_file(name)
            if file:
                yield ast.parse(Path(file).read_bytes())
