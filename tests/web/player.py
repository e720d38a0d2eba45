"""Starts `mate view` and `mate replay`, and uses their page as a person does."""

import contextlib
import io
import re
import signal
import subprocess
import sys
import tempfile
from urllib.parse import urlsplit

import numpy as np
from PIL import Image

SMALL = {"width": 760, "height": 460}  # it is rendered in software
PHONE = {"width": 390, "height": 760}
TIMEOUT_MS = 60_000
MARKUP = "<img src=x onerror=alert(1)></script>'\"&amp;"


class Server:
    """A running command, which has printed its `link`."""

    def __init__(self, process, errors):
        self.process = process
        self._errors = errors
        self.printed = ""
        while "Ctrl-C" not in self.printed:
            line = process.stdout.readline()
            assert line, self.errors()
            self.printed += line
        self.link = re.search(r"http://\S+", self.printed)[0]
        self.port = urlsplit(self.link).port
        self.token = self.link.partition("#token=")[2]

    def errors(self):
        self._errors.seek(0)
        return self._errors.read()

    def interrupt(self):
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(60)


@contextlib.contextmanager
def served(*arguments, port=0):
    line = [sys.executable, "-m", "mate_cli", *map(str, arguments), "--web", "--port", str(port)]
    with (
        tempfile.TemporaryFile("a+") as errors,
        subprocess.Popen(line, stdout=subprocess.PIPE, stderr=errors, text=True) as process,
    ):
        try:
            yield Server(process, errors)
        finally:
            process.kill()


def expect(locator):
    import playwright.sync_api

    playwright.sync_api.expect.set_options(timeout=TIMEOUT_MS)
    return playwright.sync_api.expect(locator)


@contextlib.contextmanager
def tab(browser, link, size=SMALL, script="", **options):
    """Opens a page, which may raise no error, and ask no other host for anything."""
    page = browser.new_page(viewport=size, **options)
    page.set_default_timeout(TIMEOUT_MS)
    own = (re.split(r"[#?]", link)[0], "data:", "blob:")
    faults = []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("dialog", lambda dialog: faults.append(dialog.message))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
    if script:
        page.add_init_script(script)
    try:
        page.goto(link)
        yield page
    finally:
        page.close()
    assert not faults, faults


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key, delay=80)


def rendered(page):
    page.locator("#stage[data-rendered]").wait_for()


def picture(page, selector="#orbit"):
    """What an element shows once the page has rendered all that was asked for."""
    rendered(page)
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    element = page.locator(selector)
    screenshot = element.page.screenshot(clip=element.bounding_box())
    return np.asarray(Image.open(io.BytesIO(screenshot)).convert("RGB"), float)


def difference(first, second):
    """The share of pixels that differ clearly."""
    return (np.abs(first - second).max(axis=-1) > 24).mean()


def clock_s(page):
    return float(page.inner_text("#clock").split()[0])


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")
