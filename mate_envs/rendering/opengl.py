"""Finds an OpenGL back end that works here. ``MUJOCO_GL`` is respected, and never set."""

import functools
import importlib
import os
import sys
import warnings
from typing import Any

import mujoco

from mate_envs.errors import SetupError

INSTALL_HINT = "On Debian or Ubuntu: `apt-get install libegl1 libegl-mesa0 libgl1-mesa-dri`."


def _open(backend: str) -> Any:
    """A current context. Raises whatever the back end raises if it does not work."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # GLFW warns before it fails
        context = importlib.import_module(f"mujoco.{backend}").GLContext(64, 64)
        context.make_current()
        mujoco.MjrContext(mujoco.MjModel.from_xml_string("<mujoco/>"), mujoco.mjtFontScale.mjFONTSCALE_50).free()
    return context


def _candidates() -> list[str]:
    if sys.platform != "linux":
        return ["cgl", "glfw"] if sys.platform == "darwin" else ["glfw"]
    return ["egl", *(["glfw"] if has_display() else []), "osmesa"]


def _try(backend: str) -> Any:
    """A context, or None. PyOpenGL binds to one platform as it is imported, so a failure is undone."""
    modules, platform = set(sys.modules), os.environ.get("PYOPENGL_PLATFORM")
    try:
        return _open(backend)
    except Exception:
        for name in set(sys.modules) - modules:
            if name.startswith(("OpenGL", "mujoco.egl", "mujoco.osmesa")):
                del sys.modules[name]
        if platform is None:
            os.environ.pop("PYOPENGL_PLATFORM", None)
        return None


@functools.cache
def shared_context() -> tuple[str, Any]:
    """The back end's name and this process's one context; ``("none", None)`` if there is no OpenGL."""
    chosen = os.environ.get("MUJOCO_GL", "").strip().lower()
    if chosen in ("disable", "disabled", "off", "false", "0"):
        return "none", None
    if chosen in ("egl", "osmesa", "cgl", "glfw", "glx", "wgl"):
        try:
            return chosen, _open("glfw" if chosen in ("glx", "wgl") else chosen)
        except Exception as error:
            raise SetupError(
                f"MUJOCO_GL={chosen} does not work on this machine ({error}). Unset it to let MATE choose. {INSTALL_HINT}"
            ) from error
    for backend in _candidates():
        if (context := _try(backend)) is not None:
            return backend, context
    return "none", None


def has_display() -> bool:
    """Whether a window could be asked for."""
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
