"""The build hook that fetches three.js and puts the page into the wheel. Without npm, the rest is still built."""

import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_VENDORED = {
    "build/three.module.js": "three.module.js",
    "build/three.core.js": "three.core.js",
    "LICENSE": "LICENSE",
}
_QUIET = (
    "--omit=dev",
    "--ignore-scripts",
    "--no-package-lock",
    "--no-audit",
    "--no-fund",
    "--fetch-retries=0",
)


def _fetch_three(web: Path) -> None:
    if (npm := shutil.which("npm")) is None:
        raise FileNotFoundError("npm is not installed")
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(web / "package.json", folder)
        subprocess.run(
            [npm, "install", *_QUIET], cwd=folder, check=True, capture_output=True, timeout=180
        )
        (web / "vendor").mkdir(exist_ok=True)
        for source, name in _VENDORED.items():
            shutil.copyfile(Path(folder, "node_modules", "three", source), web / "vendor" / name)


class BuildPage(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        web = Path(self.root, "teleop", "web")
        try:
            _fetch_three(web)
        except (OSError, subprocess.SubprocessError) as error:
            self.app.display_warning(
                f"three.js was not fetched, and `mate teleop serve` needs it: {error}"
            )
        if version != "editable":
            parts = (web / name for name in ("index.html", "style.css", "src", "vendor"))
            build_data["force_include"] |= {
                str(part): f"mate_teleop/web/{part.name}" for part in parts if part.exists()
            }
