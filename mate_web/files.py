"""Where the pages' files are."""

from pathlib import Path

from mate_envs.base.errors import SetupError

STATIC = Path(__file__).parent / "static"
_THREE_FILES = ("three.module.js", "OrbitControls.js")


def require_three() -> None:
    """Raise a `SetupError` if three.js, which renders in 3D, was not installed with MATE."""
    if not all((STATIC / "vendor" / name).is_file() for name in _THREE_FILES):
        raise SetupError(
            "The page lacks three.js, which npm fetches while MATE is installed. "
            "Install Node.js with npm, and check that `npm view three version` answers. "
            "Then install MATE again."
        )
