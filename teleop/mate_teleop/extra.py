"""Checks that what teleoperation needs is installed, without importing any of it."""

from importlib.util import find_spec

from mate_envs.base.errors import SetupError
from mate_envs.base.extras import how_to_install, require


def require_extra() -> None:
    """Raise a `SetupError` with the install command if the extra `teleop` is missing."""
    require("teleop", "Teleoperation", "cryptography", "msgspec", "segno")


def require_openxr() -> None:
    """Raise a `SetupError` with the install command if pyopenxr is missing."""
    if not find_spec("xr"):
        raise SetupError(
            f"The OpenXR client needs pyopenxr, on Windows or Linux. {how_to_install('teleop')}"
        )
