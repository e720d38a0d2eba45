"""The versions that a job's result may depend on."""

import functools
import platform
from importlib.metadata import version

_LIBRARIES = ("mate-humanoid", "mujoco", "numpy", "mink", "gymnasium", "pettingzoo")


@functools.cache
def library_versions() -> dict[str, str]:
    """Returns the version of each library and of Python, and the kind of CPU."""
    versions = {name: version(name) for name in _LIBRARIES}
    versions["python"] = platform.python_version()
    versions["cpu"] = platform.machine()
    return versions
