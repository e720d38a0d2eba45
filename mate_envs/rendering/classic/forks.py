"""Notices a fork that OpenGL does not survive.

A forked child that renders would wait for ever for the driver's threads, which it does not have.
"""

import contextlib
import os
import sys
from pathlib import Path

from mate_envs.base.errors import SetupError

FORKED = (
    "This process was forked after its parent had used OpenGL, and OpenGL does not survive that. "
    "Start workers with 'spawn', as in AsyncVectorEnv(..., context='spawn')."
)
_driver_pid: int | None = None


def _driver_is_running() -> bool:
    """Whether anything has started it: MATE, `mujoco.Renderer` or another environment."""
    if getattr(sys.modules.get("mujoco.egl"), "EGL_DISPLAY", None) is not None:
        return True
    with contextlib.suppress(OSError):  # a thread may end meanwhile
        thread_names = Path("/proc/self/task").glob("*/comm")
        return any(name.read_bytes().startswith(b"llvmpipe") for name in thread_names)
    return False


def _note_driver() -> None:
    global _driver_pid
    if _driver_pid is None and _driver_is_running():
        _driver_pid = os.getpid()


def refuse_inherited_driver() -> None:
    """Raise `SetupError` if this process was forked from one that ran an OpenGL driver."""
    if _driver_pid not in (None, os.getpid()):
        raise SetupError(FORKED)


if sys.platform == "linux":
    os.register_at_fork(before=_note_driver)
