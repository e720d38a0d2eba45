"""Plays an operator to Monado's remote driver, and checks what the server recorded.

The script `run` starts this.
"""

import contextlib
import functools
import json
import os
import shutil
import socket
import struct
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
from PIL import Image, ImageGrab

from mate_data import EpisodeStore, JointEpisode, verify
from mate_envs.robot.actions import STANDARD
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
LOOKING_DOWN_HEAD = (-0.2, 0, 0, 0.98, 0, 1.56, -0.03)
CROUCHED_HEAD = (-0.2, 0, 0, 0.98, 0, 1.4, -0.03)
# The right controller before the client crashes, and afterwards.
RAISED = (0.2, 1.35, -0.4)
RETURNED = (0.3, 0.9, -0.1)

Condition = Callable[[Status], object]
Join = Callable[[], subprocess.Popen]


@dataclass
class Controller:
    """One simulated controller. `a` and `b` are X and Y on the left, and `click` is the stick."""

    position: tuple[float, float, float]
    trigger: float = 0.0
    stick: tuple[float, float] = (0.0, 0.0)
    a: bool = False
    b: bool = False
    click: bool = False

    def packed(self) -> bytes:
        """Returns the controller as the remote driver reads it. What is not used here is 0."""
        pose = struct.pack("<7f44x", *LEVEL, *self.position)
        axes = struct.pack("<f8x2f12x", self.trigger, *self.stick)
        active = True
        flags = struct.pack("<x?2x?x?3x?5x", active, self.a, self.b, self.click)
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


def _is_tracked(status: Status) -> bool:
    seat = status["seats"][SEAT]
    return bool(seat.get("linked")) and not seat["untracked"]


def _crash_and_return(player: Player, client: subprocess.Popen, join: Join) -> None:
    """The operator returns upright, with a hand elsewhere and the trigger released."""
    client.kill()
    client.wait()
    player.hold_for(2)
    player.head = UPRIGHT_HEAD
    player.right.position = RETURNED
    player.right.trigger = 0
    join()
    player.hold_until(_is_tracked)
    player.hold_for(3)


def _play(player: Player, join: Join, picture: Path) -> None:
    """Calibrate and record. Crash in the recording. Then discard, restore and keep the episode."""
    left = player.left
    right = player.right
    client = join()
    player.hold_until(_is_tracked)
    player.press(left, "a", lambda status: status["seats"][SEAT]["calibrated"])
    left.position = (-0.2, 1.15, -0.25)
    right.position = (0.2, 1.15, -0.25)
    player.head = LOOKING_DOWN_HEAD
    player.press(right, "a", lambda status: status["phase"] != "practice")
    player.hold_until(lambda status: status["phase"] == "recording")
    player.hold_for(2)

    right.position = RAISED
    right.trigger = 1
    left.stick = (0, -1)
    player.hold_for(3)
    left.stick = (0, 0)
    player.head = CROUCHED_HEAD
    player.hold_for(2)
    ImageGrab.grab(xdisplay=DISPLAY).save(picture)
    _crash_and_return(player, client, join)

    player.press(right, "b", lambda status: status["phase"] == "review")
    player.press(left, "click", lambda status: status["discarded"])
    player.press(right, "click", lambda status: status["phase"] == "review")
    player.press(right, "a", lambda status: status["kept"])


def _check_episode(episode: JointEpisode) -> dict[str, Finding]:
    actions = episode.actions[SEAT]
    right_poses = episode.streams[SEAT]["right"]
    device = episode.provenance["drivers"][SEAT]["device"]
    origin = episode.provenance["origin"]
    position = right_poses[-1, :3].round(3).tolist()

    base = episode.scene.qpos_addresses[episode.joint_names.index(f"{SEAT}/floating_base_joint")]
    base_xy = episode.qpos[:, base : base + 2]
    walked_m = float(np.linalg.norm(base_xy[-1] - base_xy[0]))
    right_arm = episode.observations[SEAT]["agent_pos"][100:, STANDARD.arm["right"]]
    raised_rad = float(np.ptp(right_arm, axis=0).max())
    crash_tick = np.flatnonzero(np.isclose(right_poses[:, 1], RAISED[1], atol=0.002))[-1]
    change = float(np.abs(actions[crash_tick:] - actions[crash_tick]).max())
    height_m = actions[-1, STANDARD.height]
    grips = actions[-1, STANDARD.hands].tolist()
    verdict = verify(episode)
    return {
        "device": Finding(device, "Monado" in device),
        "origin": Finding(origin, origin == "scripted"),
        "right controller, as stored": Finding(
            position, np.allclose(position, RETURNED, atol=0.002)
        ),
        "walked, m": Finding(walked_m, walked_m > 0.3),
        "right arm moved, rad": Finding(raised_rad, raised_rad > 0.3),
        "height, m": Finding(height_m, height_m < -0.05),
        "largest change of the action after the crash": Finding(change, change < 1e-4),
        "grips": Finding(grips, grips == [0, 1]),
        "verifies": Finding(verdict.problem or "yes", verdict.ok),
    }


def _check_picture(picture: Path) -> dict[str, Finding]:
    left, right = np.split(np.asarray(Image.open(picture).convert("L"), float), 2, axis=1)
    contrasts = [left.std(), right.std()]
    difference = np.abs(left - right).mean()
    return {
        "contrast of each eye's picture": Finding(contrasts, min(contrasts) > 10),
        "difference between the eyes": Finding(difference, difference > 1),
    }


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


def _record(folder: Path) -> None:
    """Start a display, Monado and a server, and play one episode."""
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
        serve = (*MATE, "serve", "BottleRelay", "--out", folder / "store", "--json")
        server = _start(stack, *serve, stdout=subprocess.PIPE)
        links = json.loads(server.stdout.readline())["links"]

        remote = stack.enter_context(socket.create_connection(("127.0.0.1", REMOTE_PORT)))
        spectator = Link(links["spectators"], Identity("check", "none", automated=True))
        stack.callback(spectator.close)
        join_command = (*MATE, "join", links[SEAT], "--automated", "--name", "monado")
        join = functools.partial(_start, stack, *join_command)
        _play(Player(remote, spectator), join, folder / "headset.png")


def main(folder: Path) -> None:
    """Record into `folder`, which is emptied first. Exit with 1 if a check fails."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(mode=0o700)
    _record(folder)
    (episode,) = EpisodeStore(folder / "store")
    findings = _check_episode(episode) | _check_picture(folder / "headset.png")
    for name, finding in findings.items():
        print(f"{'ok    ' if finding.passed else 'FAILED'} {name}: {finding.value}")
    sys.exit(not all(finding.passed for finding in findings.values()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
