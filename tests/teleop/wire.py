"""A bare client that can say anything."""

import json
import secrets
import time

from msgspec.structs import replace
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from mate_envs.robot.actions import STANDARD
from mate_teleop.protocol import Frame, Seen, encode
from mate_teleop.retarget.inverse import InverseRetargeter


def socket_url(link):
    return link.replace("http", "ws", 1).partition("/#")[0] + "/ws"


class Wire:
    def __init__(self, link, hello=None, **options):
        limits = {"max_size": None, "max_queue": None, "close_timeout": 0.2}
        self.socket = connect(socket_url(link), proxy=None, **limits, **options).__enter__()
        self.frame = None
        self.heard = {}
        self.action = STANDARD.ready().astype(float)
        self._input_for = InverseRetargeter(STANDARD)
        fields = {
            "protocol": 1,
            "token": link.partition("#")[2],
            "automated": True,
            "name": "wire",
            "device": "none",
        }
        self.say({"type": "hello", "client": secrets.token_hex(8), **fields, **(hello or {})})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def say(self, message):
        self.socket.send(json.dumps(message))

    def hear(self):
        content = self.socket.recv(30)
        if isinstance(content, bytes):
            self.frame = Frame.unpack(content)
            return "frame"
        message = json.loads(content)
        self.heard[message["type"]] = message
        return message["type"]

    def until(self, condition, press=None):
        """Answer frames until `condition` holds, and `press` a button again and again."""
        deadline = time.monotonic() + 60
        while True:
            kind = self.hear()
            if kind == condition or (
                callable(condition) and kind == "frame" and condition(self.heard["status"])
            ):
                return self.heard.get(kind)
            assert time.monotonic() < deadline, self.heard
            if kind == "frame":
                number = self.frame.number
                buttons = tuple(press == name and number % 30 > 20 for name in "ab")
                seated = self.heard["welcome"]["seat"]
                held = {
                    name: press == name and number % 120 > 20 for name in ("discard", "restore")
                }
                tracking = replace(self._input_for(self.action, number, number, buttons), **held)
                self.socket.send(encode(tracking if seated else Seen(number)))

    def frames(self, count):
        self.until("frame")
        first = self.frame.number
        self.until(lambda status: self.frame.number >= first + count)

    def last_words(self):
        """The refusal, if there was one, and how the server closed."""
        try:
            while True:
                self.hear()
        except ConnectionClosed as closed:
            return self.heard.get("refusal"), closed.rcvd

    def record(self):
        """If the status comes late, a second press takes back the first, and a third is needed."""

        def is_unready(status):
            seat = status["seats"][self.heard["welcome"]["seat"]]
            return status["phase"] == "practice" and not seat["ready"]

        for _ in range(10):
            self.until(lambda status: not is_unready(status), "a")
            self.until(lambda status: status["phase"] == "recording" or is_unready(status))
            if self.heard["status"]["phase"] == "recording":
                return
        raise AssertionError(self.heard)
