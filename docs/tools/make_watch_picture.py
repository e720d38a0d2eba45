"""Takes the picture of the player. It needs Playwright and Chromium.

python docs/tools/make_watch_picture.py
"""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

PICTURE = Path(__file__).parents[1] / "images" / "watch.jpg"
COMMAND = "view BottleRelay --look kitchen --out relay.html"
SOFTWARE_GL = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]


def main() -> None:
    """Show the moment at which the sender puts the bottle down."""
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        subprocess.run([sys.executable, "-m", "mate_cli", *COMMAND.split()], cwd=folder, check=True)
        chromium = shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=chromium, args=SOFTWARE_GL)
        page = browser.new_page(viewport={"width": 1100, "height": 820})
        page.goto(f"{Path(folder, 'relay.html').as_uri()}?detail=fine#t=13.6")
        page.wait_for_selector("#stage[data-rendered]")
        page.screenshot(path=PICTURE, quality=72)


if __name__ == "__main__":
    main()
