"""Says what teleoperation lacks here. It imports none of that itself."""

from importlib.util import find_spec
from pathlib import Path

from mate_envs.base.errors import SetupError
from mate_envs.base.extras import how_to_install, require


def require_extra() -> None:
    require("teleop", "Teleoperation", "cryptography", "msgspec", "segno")


def require_openxr() -> None:
    if not find_spec("xr"):
        raise SetupError(
            f"The OpenXR client needs pyopenxr, on Windows or Linux. {how_to_install('teleop')}"
        )


def page_folder() -> Path:
    """In a wheel it is inside the package, and in a clone beside it."""
    package = Path(__file__).parent
    for folder in (package / "web", package.parent / "web"):
        if (folder / "vendor" / "three.module.js").is_file():
            return folder
    raise SetupError(
        "The page lacks three.js, which npm fetches while MATE is installed. Install Node.js with npm, and check that "
        f"`npm view three version` answers. Then install MATE again. {how_to_install('teleop')}"
    )
