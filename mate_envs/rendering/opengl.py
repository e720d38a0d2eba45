"""Finds an OpenGL back end that works here. ``MUJOCO_GL`` is respected, and never set."""

import contextlib
import functools
import importlib
import os
import subprocess
import sys
import threading
import warnings
from collections.abc import Iterator
from typing import Any

import mujoco

from mate_envs.base.errors import SetupError
from mate_envs.rendering.forks import FORKED, refuse_inherited_driver
from mate_envs.rendering.llvm import load_triton_first

INSTALL_HINT = "On Debian or Ubuntu: `apt-get install libegl1 libegl-mesa0 libgl1-mesa-dri`."


_opening = threading.RLock()
if hasattr(
    os, "register_at_fork"
):  # a child gets a whole context or none, and never a lock that nobody will release
    os.register_at_fork(
        before=_opening.acquire, after_in_parent=_opening.release, after_in_child=_opening.release
    )


class SharedContext:
    """An OpenGL context that the threads of one process take in turns. Between turns, it is current in none."""

    def __init__(self, context: Any) -> None:
        self._context = context
        self._pid = os.getpid()
        self._turn = threading.RLock()  # the garbage collector may free a renderer during a turn

    @contextlib.contextmanager
    def as_current(self) -> Iterator[None]:
        """Wait for the context, and make it current in this thread. Raises ``SetupError`` in a forked child."""
        if os.getpid() != self._pid:
            raise SetupError(FORKED)
        with self._turn, self._context.as_current():
            yield


def _open(backend: str) -> SharedContext:
    """Raises whatever the back end raises if it does not work."""
    load_triton_first()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # GLFW warns before it fails
        context = SharedContext(importlib.import_module(f"mujoco.{backend}").GLContext(64, 64))
        with context.as_current():
            mujoco.MjrContext(
                mujoco.MjModel.from_xml_string("<mujoco/>"), mujoco.mjtFontScale.mjFONTSCALE_50
            ).free()
    return context


def _candidates() -> list[str]:
    if sys.platform != "linux":
        return ["cgl", "glfw"] if sys.platform == "darwin" else ["glfw"]
    return ["egl", *(["glfw"] if has_display() else []), "osmesa"]


def _works(backend: str) -> bool:
    """Tried in another process: a failed back end leaves its library loaded, and MuJoCo would then insist on it."""
    trial = f"import mujoco.{backend} as gl; gl.GLContext(64, 64).make_current()"
    try:
        return (
            subprocess.run(
                [sys.executable, "-P", "-c", trial], capture_output=True, timeout=60
            ).returncode
            == 0
        )
    except (OSError, subprocess.TimeoutExpired):
        return False


def shared_context() -> tuple[str, SharedContext | None]:
    """The back end's name and this process's one context; ``("none", None)`` if there is no OpenGL."""
    with _opening:
        return _find_context()


@functools.cache
def _find_context() -> tuple[str, SharedContext | None]:
    chosen = os.environ.get("MUJOCO_GL", "").strip().lower()
    if chosen in ("disable", "disabled", "off", "false", "0"):
        return "none", None
    refuse_inherited_driver()
    if chosen in ("egl", "osmesa", "cgl", "glfw", "glx", "wgl"):
        try:
            return chosen, _open("glfw" if chosen in ("glx", "wgl") else chosen)
        except Exception as error:
            raise SetupError(
                f"MUJOCO_GL={chosen} does not work here ({error}). Unset it to let MATE choose. {INSTALL_HINT}"
            ) from error
    for backend in filter(_works, _candidates()):
        with contextlib.suppress(Exception):
            return backend, _open(backend)
    return "none", None


def has_display() -> bool:
    """Whether a window could be asked for."""
    return sys.platform != "linux" or bool(
        os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    )
