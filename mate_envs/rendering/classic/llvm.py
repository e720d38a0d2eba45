"""Avoids a crash: Mesa and PyTorch's Triton each bring their own LLVM.

If Mesa's is loaded first, importing Triton crashes Python.
"""

import contextlib
import ctypes
import importlib.util
import os
import sys
from pathlib import Path


def load_triton_first() -> None:
    """Load Triton's library, if it is installed, without importing PyTorch."""
    if sys.platform != "linux" or "triton" in sys.modules:
        return
    triton = importlib.util.find_spec("triton")
    if triton is None:
        return
    with contextlib.suppress(OSError):
        if b"libLLVM" in Path("/proc/self/maps").read_bytes():
            return  # too late: Mesa's is loaded
        for folder in triton.submodule_search_locations or []:
            for library in Path(folder).glob("_C/libtriton*.so"):
                ctypes.CDLL(str(library))


# With this setting, importing mujoco already loads Mesa.
if os.environ.get("MUJOCO_GL", "").strip().lower() == "osmesa":
    load_triton_first()
