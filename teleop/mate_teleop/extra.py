"""Checks that what teleoperation needs is installed, without importing any of it."""

from importlib.util import find_spec
from pathlib import Path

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


def page_folder() -> Path:
    """Returns the web page's folder: inside the package in a wheel, and beside it in a clone."""
    package = Path(__file__).parent
    for folder in (package / "web", package.parent / "web"):
        if (folder / "vendor" / "three.module.js").is_file():
            return folder
    raise SetupError(
        "The page lacks three.js, which npm fetches while MATE is installed. "
        "Install Node.js with npm, and check that `npm view three version` answers. "
        f"Then install MATE again. {how_to_install('teleop')}"
    )
