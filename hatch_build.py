"""The build hook that fetches three.js for the pages.

Without npm, the rest of MATE is still built.
"""

import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The files of three.js's package that go into the pages' folder `vendor`.
_VENDORED_FILES = ("build/three.module.js", "build/three.core.js", "LICENSE")
_ORBIT_CONTROLS = "examples/jsm/controls/OrbitControls.js"
_NPM_OPTIONS = (
    "--omit=dev",
    "--ignore-scripts",
    "--no-package-lock",
    "--no-audit",
    "--no-fund",
    "--fetch-retries=0",
)


def _fetch_three(web: Path) -> None:
    npm = shutil.which("npm")
    if npm is None:
        raise FileNotFoundError("npm is not installed")
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(web / "package.json", folder)
        command = [npm, "install", *_NPM_OPTIONS]
        subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=180)
        (web / "vendor").mkdir(exist_ok=True)
        package = Path(folder, "node_modules", "three")
        for name in _VENDORED_FILES:
            shutil.copyfile(package / name, web / "vendor" / Path(name).name)
        # A browser finds a module only by its path.
        controls = (package / _ORBIT_CONTROLS).read_bytes()
        controls = controls.replace(b"from 'three';", b"from './three.module.js';")
        (web / "vendor" / "OrbitControls.js").write_bytes(controls)


class BuildPage(BuildHookInterface):
    """Hatchling runs this before it builds a wheel."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """Fetch three.js, and add it to the wheel.

        Args:
            version: The kind of wheel. An editable one uses it where it is.
            build_data: Hatchling's settings for this build, which are changed in place.
        """
        web = Path(self.root, "mate_web", "static")
        try:
            _fetch_three(web)
        except (OSError, subprocess.SubprocessError) as error:
            self.app.display_warning(
                f"three.js was not fetched, and the pages in 3D need it: {error}"
            )
        if version != "editable":
            build_data["artifacts"].append("mate_web/static/vendor")  # Git ignores that folder
