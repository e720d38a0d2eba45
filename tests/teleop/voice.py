"""Two pages with fake microphones. Prints the sound energy that each receives.

Run it in a private network.
"""

import json
import sys

from benchmarks.teleop.server import serving
from tests.helpers import chromium
from tests.teleop.pages import UNPAINTED, join, shows

FAKE = (
    "--use-fake-device-for-media-stream",
    "--use-fake-ui-for-media-stream",
    "--allow-loopback-in-peer-connection",
)
NOTE_CALLS = """
    const Plain = RTCPeerConnection;
    window.RTCPeerConnection = class extends Plain {
        constructor(options) { super(options); window.call = this; }
    };
"""
# The microphone is allowed only after the call has begun.
SLOW_TO_ALLOW = """
    const ask = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
    navigator.mediaDevices.getUserMedia = async (wanted) => {
        while (window.call?.connectionState !== 'connected') {
            await new Promise((done) => setTimeout(done, 100));
        }
        return ask(wanted);
    };
"""
ENERGY = """async () => {
    const reports = [...(await call.getStats()).values()];
    return reports.find((each) => each.type === 'inbound-rtp')?.totalAudioEnergy ?? 0;
}"""


def heard(*pages):
    for page in pages:
        shows(page, " connected")
    pages[0].wait_for_timeout(1500)
    before = [page.evaluate(ENERGY) for page in pages]
    pages[0].wait_for_timeout(3000)
    return [page.evaluate(ENERGY) - energy for page, energy in zip(pages, before, strict=True)]


def main(store):
    with serving("BottleHandoff", store) as server, chromium(*FAKE) as browser:

        def seat(name, script=""):
            script += NOTE_CALLS + UNPAINTED
            return join(browser, server.links[name], name, script, speak=True)[0]

        first = seat("robot_0")
        second = seat("robot_1", SLOW_TO_ALLOW)
        results = {"both": heard(first, second)}
        second.close()
        shows(first, "LINK LOST")
        second = seat("robot_1")
        results["rejoined"] = heard(first, second)
        first.keyboard.press("KeyM")
        shows(first, "MUTED")
        print(json.dumps(results | {"first muted": heard(first, second)}))


if __name__ == "__main__":
    main(sys.argv[1])
