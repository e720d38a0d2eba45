"""Finds an OpenGL back end that works here. `MUJOCO_GL` is respected, and never set."""

import contextlib
import functools
import importlib
import os
import subprocess
import sys
import threading
import warnings
from collections.abc import Iterator
from typing import Protocol

import mujoco

from mate_envs.base.errors import SetupError
from mate_envs.rendering.classic.forks import FORKED, refuse_inherited_driver
from mate_envs.rendering.classic.llvm import load_triton_first

INSTALL_HINT = "On Debian or Ubuntu: `apt-get install libegl1 libegl-mesa0 libgl1-mesa-dri`."

_DISABLED = ("disable", "disabled", "off", "false", "0")
#: The values of `MUJOCO_GL`, and the modules of `mujoco` that serve them.
_MODULES = {
    "egl": "egl",
    "osmesa": "osmesa",
    "cgl": "cgl",
    "glfw": "glfw",
    "glx": "glfw",
    "wgl": "glfw",
}

_opening = threading.RLock()
# A forked child gets a whole context or none, and never a lock that nobody will release.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_opening.acquire, after_in_parent=_opening.release, after_in_child=_opening.release
    )


class _GLContext(Protocol):
    """What the contexts of MuJoCo's back ends have in common."""

    def as_current(self) -> contextlib.AbstractContextManager[object]: ...


class SharedContext:
    """An OpenGL context that the threads of one process use in turn.

    Between turns, it is current in no thread.

    Args:
        context: A `GLContext` of one of MuJoCo's back ends.
    """

    def __init__(self, context: _GLContext) -> None:
        self._context = context
        self._pid = os.getpid()
        self._turn = threading.RLock()  # the garbage collector may free a renderer during a turn

    @contextlib.contextmanager
    def as_current(self) -> Iterator[None]:
        """Wait for the context, and make it current in this thread for a `with` block.

        Raises:
            SetupError: This process is a forked child of the one that made the context.
        """
        if os.getpid() != self._pid:
            raise SetupError(FORKED)
        with self._turn, self._context.as_current():
            yield


def _open(backend: str) -> SharedContext:
    """Raises whatever the back end raises if it does not work."""
    load_triton_first()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # GLFW warns before it fails
        module = importlib.import_module(f"mujoco.{backend}")
        context = SharedContext(module.GLContext(64, 64))
        empty_model = mujoco.MjModel.from_xml_string("<mujoco/>")
        with context.as_current():
            mujoco.MjrContext(empty_model, mujoco.mjtFontScale.mjFONTSCALE_50).free()
    return context


def _candidates() -> list[str]:
    """The back ends to try, best first."""
    if sys.platform == "darwin":
        return ["cgl", "glfw"]
    if sys.platform != "linux":
        return ["glfw"]
    return ["egl", "glfw", "osmesa"] if has_display() else ["egl", "osmesa"]


def _works(backend: str) -> bool:
    """Try a back end in another process.

    One that fails leaves its library loaded, and MuJoCo would then insist on it.
    """
    trial = f"import mujoco.{backend} as gl; gl.GLContext(64, 64).make_current()"
    try:
        result = subprocess.run(
            [sys.executable, "-P", "-c", trial], capture_output=True, timeout=60
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return result.returncode == 0


def shared_context() -> tuple[str, SharedContext | None]:
    """Find OpenGL, once per process.

    Returns:
        The back end's name and the process's one context, or `("none", None)` without OpenGL.

    Raises:
        SetupError: `MUJOCO_GL` names a back end that does not work, or this process was forked
            from one that had used OpenGL.
    """
    with _opening:
        return _find_context()


@functools.cache
def _find_context() -> tuple[str, SharedContext | None]:
    chosen = os.environ.get("MUJOCO_GL", "").strip().lower()
    if chosen in _DISABLED:
        return "none", None
    refuse_inherited_driver()
    if chosen in _MODULES:
        try:
            return chosen, _open(_MODULES[chosen])
        except Exception as error:
            raise SetupError(
                f"MUJOCO_GL={chosen} does not work here ({error}). "
                f"Unset it to let MATE choose. {INSTALL_HINT}"
            ) from error
    for backend in filter(_works, _candidates()):
        with contextlib.suppress(Exception):
            return backend, _open(backend)
    return "none", None


def has_display() -> bool:
    """Whether a window could be asked for."""
    if sys.platform != "linux":
        return True
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
