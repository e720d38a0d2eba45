"""Monado with its remote driver, a server, and the means to move the simulated headset."""

import contextlib
import functools
import json
import os
import socket
import struct
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, NamedTuple

from mate_teleop.link import Identity, Link
from mate_teleop.protocol import Seen, Status

DISPLAY = ":71"
REMOTE_PORT = 4242
MATE = (sys.executable, "-m", "mate_cli", "teleop")
SEAT = "robot_1"
TIMEOUT_S = 60
# Monado takes a pose as a quaternion x, y, z, w, and then a position.
LEVEL = (0.3827, 0, 0, 0.9239)  # a controller that points straight ahead
UPRIGHT_HEAD = (0, 0, 0, 1, 0, 1.6, 0)

Condition = Callable[[Status], object]
#: Starts the client, with any further options.
Join = Callable[..., subprocess.Popen]


@dataclass
class Controller:
    """One simulated controller. `a` and `b` are X and Y on the left, and `click` is the stick.

    With `curls`, from the little finger to the thumb, Monado also simulates a tracked hand there.
    """

    position: tuple[float, float, float]
    trigger: float = 0.0
    stick: tuple[float, float] = (0.0, 0.0)
    a: bool = False
    b: bool = False
    click: bool = False
    rotation: tuple[float, ...] = LEVEL
    curls: tuple[float, ...] | None = None

    def packed(self) -> bytes:
        """Returns the controller as the remote driver reads it. What is not used here is 0."""
        pose = struct.pack("<7f24x5f", *self.rotation, *self.position, *(self.curls or [0] * 5))
        axes = struct.pack("<f8x2f12x", self.trigger, *self.stick)
        active = True
        flags = struct.pack("<??2x?x?3x?5x", bool(self.curls), active, self.a, self.b, self.click)
        return pose + axes + flags


@dataclass
class Player:
    """Moves Monado's simulated headset, and watches the session as a spectator."""

    remote: socket.socket
    spectator: Link
    head: tuple[float, ...] = UPRIGHT_HEAD
    left: Controller = field(default_factory=lambda: Controller((-0.18, 1.38, -0.54)))
    right: Controller = field(default_factory=lambda: Controller((0.18, 1.38, -0.54)))

    def hold_for(self, seconds: float) -> None:
        """Keep the present posture for that many `seconds`."""
        self._hold(seconds, lambda status: False)

    def hold_until(self, condition: Condition) -> None:
        """Keep the present posture until the session's status meets the `condition`."""
        if not self._hold(TIMEOUT_S, condition):
            update = self.spectator.newest()
            sys.exit(f"The session did not go on from: {update and update.status}")

    def press(self, controller: Controller, button: str, until: Condition) -> None:
        """Hold the `button` of a `controller` down `until` the status meets a condition."""
        self.hold_for(2.5)  # buttons wait for 2 s after a change
        setattr(controller, button, True)
        self.hold_until(until)
        setattr(controller, button, False)

    def _hold(self, seconds: float, condition: Condition) -> bool:
        header = b"mndrmt3\0" + bytes(96)
        head = struct.pack("<7f4x", *self.head)
        self.remote.sendall(header + head + self.left.packed() + self.right.packed())
        deadline = time.monotonic() + seconds
        update = None
        while time.monotonic() < deadline:
            update = self.spectator.newest(update, 1)
            if update is None:
                continue
            self.spectator.send(Seen(update.frame.number))
            if condition(update.status):
                return True
        return False


class Finding(NamedTuple):
    """What one check has measured, and whether that is as it should be."""

    value: object
    passed: bool


def is_tracked(status: Status) -> bool:
    """Whether the `status` says that the head and both hands are tracked."""
    seat = status["seats"][SEAT]
    return bool(seat.get("linked")) and not seat["untracked"]


def _start(
    stack: contextlib.ExitStack,
    *command: str | Path,
    stdout: int | IO[str] | None = None,
    stderr: IO[str] | None = None,
) -> subprocess.Popen:
    process = subprocess.Popen(command, text=True, stdout=stdout, stderr=stderr)
    stack.enter_context(process)
    stack.callback(process.terminate)
    return process


@contextlib.contextmanager
def session(folder: Path, *options: str) -> Iterator[tuple[Player, Join]]:
    """Start a display, Monado, and a server with these `options`, in a new `folder`."""
    folder.mkdir(mode=0o700)
    os.environ |= {
        "DISPLAY": DISPLAY,
        "XDG_RUNTIME_DIR": str(folder),
        "XDG_CONFIG_HOME": str(folder),
        "XR_RUNTIME_JSON": "/usr/share/openxr/1/openxr_monado.json",
        "VK_ICD_FILENAMES": str(next(Path("/usr/share/vulkan/icd.d").glob("lvp*"))),
        "P_OVERRIDE_ACTIVE_CONFIG": "remote",
        "XRT_NO_STDIN": "1",
        "XRT_COMPOSITOR_FORCE_XCB": "1",
        "XRT_COMPOSITOR_SCALE_PERCENTAGE": "40",
    }
    with contextlib.ExitStack() as stack:
        log = stack.enter_context((folder / "monado.log").open("w"))
        xvfb = ("Xvfb", DISPLAY, "-screen", "0", "960x540x24", "-displayfd", "1")
        display = _start(stack, *xvfb, stdout=subprocess.PIPE)
        display.stdout.readline()  # it prints its number once it is ready
        _start(stack, "monado-service", stdout=log, stderr=log)
        serve = (*MATE, "serve", "BottleRelay", "--out", folder / "store", "--json", *options)
        server = _start(stack, *serve, stdout=subprocess.PIPE)
        links = json.loads(server.stdout.readline())["links"]

        remote = stack.enter_context(socket.create_connection(("127.0.0.1", REMOTE_PORT)))
        spectator = Link(links["spectators"], Identity("check", "none", automated=True))
        stack.callback(spectator.close)
        join_command = (*MATE, "join", links[SEAT], "--automated", "--name", "monado")
        join = functools.partial(_start, stack, *join_command)
        yield Player(remote, spectator), join
