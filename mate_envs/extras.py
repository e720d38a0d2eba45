"""Says which of the package's extras something needs, without importing it."""

from importlib.util import find_spec

from mate_envs.errors import SetupError


def how_to_install(extra: str) -> str:
    return f'In MATE\'s folder, run `pip install ".[{extra}]"`.'


def require(extra: str, purpose: str, *modules: str) -> None:
    if missing := [name for name in modules if not find_spec(name)]:
        raise SetupError(f"{purpose} needs {', '.join(missing)}. {how_to_install(extra)}")
