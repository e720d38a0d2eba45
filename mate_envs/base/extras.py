"""Checks that the packages of an optional extra are installed, without importing them."""

import json
import shlex
import sys
from importlib.metadata import distribution
from importlib.util import find_spec
from urllib.parse import urlsplit

from mate_envs.base.errors import SetupError

DISTRIBUTION = "mate-humanoid"


def _pip_arguments(extra: str) -> list[str]:
    """They take MATE from where it came before: a git URL, a folder or a wheel."""
    origin = json.loads(distribution(DISTRIBUTION).read_text("direct_url.json") or "{}")
    requirement = f"{DISTRIBUTION}[{extra}]"
    url = origin.get("url")
    vcs = origin.get("vcs_info")
    if vcs:
        return [f"{requirement} @ {vcs['vcs']}+{url}@{vcs['commit_id']}"]
    if not url:
        return [requirement]
    if not url.startswith("file:"):
        return [f"{requirement} @ {url}"]

    from urllib.request import url2pathname  # slow to import

    local = f"{url2pathname(urlsplit(url).path)}[{extra}]"
    is_editable = origin.get("dir_info", {}).get("editable", False)
    return ["-e", local] if is_editable else [local]


def how_to_install(extra: str) -> str:
    """Returns a sentence with the command that installs `extra`, such as `"ray"`."""
    return f"Run `pip install {shlex.join(_pip_arguments(extra))}`."


def missing(extra: str, purpose: str, *modules: str) -> str:
    """Say which modules are not installed.

    Args:
        extra: The extra that provides the modules.
        purpose: What needs them, as the subject of a sentence.
        *modules: Their import names.

    Returns:
        What is missing and how to install it, or `""` if nothing is.
    """
    absent = [name for name in modules if not find_spec(name)]
    if not absent:
        return ""
    return f"{purpose} needs {', '.join(absent)}. {how_to_install(extra)}"


def require(extra: str, purpose: str, *modules: str) -> None:
    """Raise `SetupError`, with the install command, unless the modules are installed.

    Args:
        extra: The extra that provides the modules.
        purpose: What needs them, as the subject of a sentence.
        *modules: Their import names.
    """
    advice = missing(extra, purpose, *modules)
    if advice:
        raise SetupError(advice)


def missing_lerobot() -> str:
    """Returns how to get the `lerobot` extra, or `""` if it is installed."""
    if sys.version_info < (3, 12):
        return "LeRobot needs Python 3.12 or later. Install MATE there, with its `lerobot` extra."
    return missing("lerobot", "Working with LeRobot", "lerobot", "datasets")


def require_lerobot() -> None:
    """Raise `SetupError`, with the install command, unless the `lerobot` extra is installed."""
    advice = missing_lerobot()
    if advice:
        raise SetupError(advice)
