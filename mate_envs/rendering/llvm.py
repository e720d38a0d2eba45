"""Mesa and PyTorch's Triton each bring an LLVM. If Mesa's is loaded first, importing Triton crashes Python."""

import contextlib
import ctypes
import importlib.util
import os
import sys
from pathlib import Path


def load_triton_first() -> None:
    """Load Triton's library, if it is installed and it is not too late. PyTorch itself is not imported."""
    triton = (
        importlib.util.find_spec("triton")
        if sys.platform == "linux" and "triton" not in sys.modules
        else None
    )
    with contextlib.suppress(OSError):
        if triton is not None and b"libLLVM" not in Path("/proc/self/maps").read_bytes():
            for folder in triton.submodule_search_locations or []:
                for library in Path(folder).glob("_C/libtriton*.so"):
                    ctypes.CDLL(str(library))


if (
    os.environ.get("MUJOCO_GL", "").strip().lower() == "osmesa"
):  # then importing mujoco loads Mesa already
    load_triton_first()
