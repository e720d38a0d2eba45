"""Opens the page as an operator does."""

import shutil
import subprocess

from mate_web.files import STATIC
from tests.helpers import need

SMALL = {"width": 320, "height": 200}  # it is drawn in software
_SET_UP = """
    window.device = new IWER.XRDevice(IWER.metaQuest3, {stereoEnabled: true});
    device.installRuntime({forceInstall: true});
"""


def emulator():
    """Meta's WebXR emulator, as a script that sets up ``device``."""
    script = STATIC / "node_modules" / "iwer" / "build" / "iwer.min.js"
    if not script.exists():
        need(shutil.which("npm"), "needs npm")
        subprocess.run(
            ["npm", "install", "--ignore-scripts", "--no-audit", "--no-fund"],
            cwd=STATIC,
            check=True,
        )
    return f"{script.read_text(encoding='utf-8')};{_SET_UP}"


def join(browser, link, name="page", script=None, speak=False, size=SMALL):
    """Returns the page, and a list that collects its errors and any request to another host."""
    page = browser.new_page(viewport=size, ignore_https_errors=True)
    faults = []
    origin = link.partition("/#")[0]
    page.set_default_timeout(60_000)
    page.on("pageerror", faults.append)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on(
        "request",
        lambda request: request.url.startswith((origin, "data:")) or faults.append(request.url),
    )
    if script:
        page.add_init_script(script)
    page.goto(link)
    page.wait_for_selector("#submit:enabled")
    page.fill("#name", name)
    page.set_checked("#speak", speak)
    page.press("#name", "Enter")
    page.wait_for_selector("#panel div, #trouble:not(:empty)")
    return page, faults


def shows(page, text):
    from playwright.sync_api import expect

    expect(page.locator("#panel")).to_contain_text(text, timeout=30_000)
