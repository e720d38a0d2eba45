"""Opens the page as an operator does."""

import io
import shutil
import subprocess

import numpy as np
from PIL import Image

from mate_web.files import STATIC
from tests.helpers import need

SMALL = {"width": 440, "height": 280}  # it is rendered in software
TIMEOUT_MS = 20_000
_KEYS = {"a": "Enter", "b": "Backspace", "discard": "Delete", "restore": "KeyU"}
#: Four images a second, all painted, for the keyboard benchmark and the docs' picture.
FEW_IMAGES = """
    window.requestAnimationFrame = (render) => setTimeout(() => render(performance.now()), 250);
    window.cancelAnimationFrame = clearTimeout;
"""
#: For tests. The page goes through ten images a second, but they are painted only for `picture`,
#: since rendering in software would take most of a test's time.
UNPAINTED = """
    for (const name of ['Arrays', 'Elements', 'ArraysInstanced', 'ElementsInstanced']) {
        const draw = WebGL2RenderingContext.prototype[`draw${name}`];
        WebGL2RenderingContext.prototype[`draw${name}`] = function (...what) {
            if (window.paints) draw.apply(this, what);
        };
    }
    window.requestAnimationFrame = (render) => setTimeout(() => render(performance.now()), 100);
    window.cancelAnimationFrame = clearTimeout;
"""
#: Gives a test the page's `socket`, its `client` and the last input that it has `sent`.
OVERHEAR = """
    const send = WebSocket.prototype.send;
    WebSocket.prototype.send = function (text) {
        window.socket = this;
        window.sent = JSON.parse(text).head ? JSON.parse(text) : window.sent;
        window.client = JSON.parse(text).client ?? window.client;
        send.call(this, text);
    };
"""
_PRACTISED = """
    localStorage.setItem('practised at a desk', 'yes');
    localStorage.setItem('practised in a headset', 'yes');
"""
_SET_UP = """
    window.device = new IWER.XRDevice(IWER.metaQuest3, {stereoEnabled: true});
    device.installRuntime({forceInstall: true});

    // What the headset's board says.
    window.board = '';
    const pen = CanvasRenderingContext2D.prototype;
    const { clearRect, fillText } = pen;
    pen.clearRect = function (...area) { window.board = ''; clearRect.apply(this, area); };
    pen.fillText = function (text, ...at) { board += text; fillText.call(this, text, ...at); };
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


def open_page(browser, link, script=None, size=SMALL, first_time=False):
    """Returns the page, and a list that collects its errors and any request to another host."""
    page = browser.new_page(viewport=size, ignore_https_errors=True)
    faults = []
    origin = "/".join(link.split("/")[:3])
    page.set_default_timeout(TIMEOUT_MS)
    page.on("pageerror", faults.append)
    page.on("console", lambda message: _is_fault(message) and faults.append(message.text))
    page.on(
        "request",
        lambda request: request.url.startswith((origin, "data:")) or faults.append(request.url),
    )
    if not first_time:
        page.add_init_script(_PRACTISED)
    if script:
        page.add_init_script(script)
    page.goto(link)
    page.wait_for_selector("#submit:enabled")
    return page, faults


def _is_fault(message):
    """The browser also reports each try to reach a server that has stopped."""
    return message.type == "error" and not message.text.startswith("WebSocket connection")


def submit(page, name=None, speak=False):
    """Send the form, and wait for the session or for a refusal."""
    page.wait_for_selector("#submit:enabled")
    if page.is_visible("#name"):
        page.set_checked("#speak", speak)
        if name is not None:
            page.fill("#name", name)
        page.focus("#name")
    page.keyboard.press("Enter", delay=80)
    page.wait_for_selector(
        "#session:not([hidden]) #seats li, #join:not([hidden]) #submit:not([aria-disabled])",
        state="attached",
    )


def join(browser, link, name="page", script=None, speak=False, size=SMALL, first_time=False):
    """As `open_page`, and then send the form."""
    page, faults = open_page(browser, link, script, size, first_time)
    submit(page, name, speak)
    return page, faults


def shows(page, text, where="#session"):
    from playwright.sync_api import expect

    expect(page.locator(where)).to_contain_text(text, timeout=TIMEOUT_MS)


def board_shows(page, text):
    page.wait_for_function("(text) => board.includes(text)", arg=text, polling=100)


def counts_now(page, button):
    """Wait until the page shows that a press of `button` would count."""
    page.wait_for_selector(f"#{button}[aria-disabled=false]:not([hidden])", state="attached")


def press(page, button, until, key=None):
    """Press the key of `button` once it counts, and wait for the text `until`."""
    counts_now(page, button)
    key = key or _KEYS[button]
    if button in ("a", "b"):
        page.keyboard.press(key, delay=80)
        shows(page, until)
    else:
        page.keyboard.down(key)
        shows(page, until)
        page.keyboard.up(key)


def enter_vr(page):
    """Needs `OVERHEAR`. It waits for the headset's first input, in which no press would count."""
    page.click("#enter")
    page.wait_for_function("() => window.sent?.space !== undefined", polling=100)


def tap(page, hand, button, until):
    """Press a button of the emulated headset, until its board shows a text."""
    if button in "ab":
        counts_now(page, button)
    page.evaluate(f"device.controllers.{hand}.updateButtonValue('{button}-button', 1)")
    board_shows(page, until)
    page.evaluate(f"device.controllers.{hand}.updateButtonValue('{button}-button', 0)")
    next_images(page)


def next_images(page):
    """Wait until the page has read its controls again."""
    page.evaluate("""async () => {
        const source = window.device?.activeSession ?? window;
        for (const _ of [0, 1, 2]) await new Promise((done) => source.requestAnimationFrame(done));
    }""")


def put(page, hand, *place):
    page.evaluate(f"device.controllers.{hand}.position.set{place}")


def picture(page, **options):
    page.evaluate("window.paints = true")
    next_images(page)
    screenshot = page.screenshot(**options)
    page.evaluate("window.paints = false")
    return np.asarray(Image.open(io.BytesIO(screenshot)).convert("RGB"), float)
