"""Says which of the package's extras something needs, without importing it."""

import json
import shlex
import sys
from importlib.metadata import distribution
from importlib.util import find_spec
from urllib.parse import urlsplit

from mate_envs.base.errors import SetupError

DISTRIBUTION = "mate-humanoid"


def how_to_install(extra: str) -> str:
    """The command takes MATE from where it came before: a folder, a wheel or a git URL."""
    origin = json.loads(distribution(DISTRIBUTION).read_text("direct_url.json") or "{}")
    url, words = origin.get("url"), [f"{DISTRIBUTION}[{extra}]"]
    if vcs := origin.get("vcs_info"):
        words = [f"{words[0]} @ {vcs['vcs']}+{url}@{vcs['commit_id']}"]
    elif url and url.startswith("file:"):
        from urllib.request import url2pathname

        words = ["-e"] * origin.get("dir_info", {}).get("editable", False)
        words.append(f"{url2pathname(urlsplit(url).path)}[{extra}]")
    elif url:
        words = [f"{words[0]} @ {url}"]
    return f"Run `pip install {shlex.join(words)}`."


def missing(extra: str, purpose: str, *modules: str) -> str:
    """What is missing and how to get it, or ``""``."""
    absent = [name for name in modules if not find_spec(name)]
    return f"{purpose} needs {', '.join(absent)}. {how_to_install(extra)}" if absent else ""


def require(extra: str, purpose: str, *modules: str) -> None:
    if advice := missing(extra, purpose, *modules):
        raise SetupError(advice)


def missing_lerobot() -> str:
    """How to get the ``lerobot`` extra, or ``""`` if it is installed."""
    if sys.version_info < (3, 12):
        return "LeRobot needs Python 3.12 or later. Install MATE there, with its `lerobot` extra."
    return missing("lerobot", "Working with LeRobot", "lerobot", "datasets")


def require_lerobot() -> None:
    if advice := missing_lerobot():
        raise SetupError(advice)
