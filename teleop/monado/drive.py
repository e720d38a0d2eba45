"""Plays an operator to Monado's remote driver, and checks what the server recorded. `run` starts this."""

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
from typing import Any

import numpy as np
from PIL import Image, ImageGrab

from mate_data import EpisodeStore, JointEpisode, verify
from mate_envs.robot.actions import STANDARD
from mate_teleop.link import Identity, Link
from mate_teleop.protocol import Seen

DISPLAY, REMOTE_PORT = ":71", 4242
MATE = (sys.executable, "-m", "mate_cli", "teleop")
LEVEL = (0.3827, 0, 0, 0.9239)  # a controller that points straight ahead
RETURNED = (0.3, 0.9, -0.1)


@dataclass
class Controller:
    place: tuple[float, float, float]
    trigger: float = 0.0
    stick: tuple[float, float] = (0.0, 0.0)
    a: bool = False
    b: bool = False
    click: bool = False

    def packed(self) -> bytes:
        flags = bytes([0, 1, 0, 0, self.a, 0, self.b, 0, 0, 0, self.click, *[0] * 5])
        return (
            struct.pack(
                "<26f", *LEVEL, *self.place, *[0] * 11, self.trigger, 0, 0, *self.stick, 0, 0, 0
            )
            + flags
        )


@dataclass
class Player:
    remote: socket.socket
    spectator: Link
    head: tuple[float, ...] = (0, 0, 0, 1, 0, 1.6, 0)
    left: Controller = field(default_factory=lambda: Controller((-0.18, 1.38, -0.54)))
    right: Controller = field(default_factory=lambda: Controller((0.18, 1.38, -0.54)))

    def hold(self, until: Callable[[dict[str, Any]], object] | float) -> None:
        """Keep this posture for that many seconds, or until the session's status is so."""
        body = struct.pack("<7f4x", *self.head) + self.left.packed() + self.right.packed()
        self.remote.sendall(b"mndrmt3\0" + bytes(96) + body)
        deadline, update = time.monotonic() + (60 if callable(until) else until), None
        while time.monotonic() < deadline:
            if update := self.spectator.newest(update, 1):
                self.spectator.send(Seen(update.frame.number))
                if callable(until) and until(update.status):
                    return
        if callable(until):
            sys.exit(f"The session did not go on from: {update and update.status}")

    def press(
        self, controller: Controller, button: str, until: Callable[[dict[str, Any]], object]
    ) -> None:
        self.hold(1)
        setattr(controller, button, True)
        self.hold(until)
        setattr(controller, button, False)


def come_back(
    player: Player, client: subprocess.Popen, join: Callable[[], subprocess.Popen]
) -> None:
    """The client crashes. Its operator returns upright, with a hand elsewhere and the trigger released."""
    client.kill()
    client.wait()
    player.hold(2)
    player.head, player.right.place, player.right.trigger = (0, 0, 0, 1, 0, 1.6, 0), RETURNED, 0
    join()
    player.hold(
        lambda status: (
            status["seats"]["robot_1"]["linked"] and not status["seats"]["robot_1"]["untracked"]
        )
    )
    player.hold(3)


def play(player: Player, join: Callable[[], subprocess.Popen], picture: Path) -> None:
    left, right = player.left, player.right
    client = join()
    player.hold(lambda status: status["seats"]["robot_1"].get("untracked") == [])
    player.press(left, "a", lambda status: status["seats"]["robot_1"]["calibrated"])
    left.place, right.place, player.head = (
        (-0.2, 1.15, -0.25),
        (0.2, 1.15, -0.25),
        (-0.2, 0, 0, 0.98, 0, 1.56, -0.03),
    )
    player.press(right, "a", lambda status: status["phase"] != "practice")
    player.hold(lambda status: status["phase"] == "recording")
    player.hold(2)
    right.place, right.trigger, left.stick = (0.2, 1.35, -0.4), 1, (0, -1)
    player.hold(3)
    left.stick, player.head = (0, 0), (-0.2, 0, 0, 0.98, 0, 1.4, -0.03)
    player.hold(2)
    ImageGrab.grab(xdisplay=DISPLAY).save(picture)
    come_back(player, client, join)
    player.press(right, "b", lambda status: status["phase"] == "review")
    player.press(left, "click", lambda status: status["discarded"])
    player.press(right, "click", lambda status: status["phase"] == "review")
    player.press(right, "a", lambda status: status["kept"])


def findings(episode: JointEpisode, picture: Path) -> dict[str, tuple[Any, bool]]:
    actions, streams = episode.actions["robot_1"], episode.streams["robot_1"]
    driver = episode.provenance["drivers"]["robot_1"]
    base = episode.scene.qpos_addresses[episode.joint_names.index("robot_1/floating_base_joint")]
    walked_m = float(
        np.linalg.norm(episode.qpos[-1, base : base + 2] - episode.qpos[0, base : base + 2])
    )
    raised_rad = float(
        np.ptp(
            episode.observations["robot_1"]["agent_pos"][100:, STANDARD.arm["right"]], axis=0
        ).max()
    )
    place = streams["right"][-1, :3].round(3).tolist()
    last_old_tick = np.flatnonzero(np.isclose(streams["right"][:, 1], 1.35, atol=0.002))[-1]
    moved = float(np.abs(actions[last_old_tick:] - actions[last_old_tick]).max())
    left, right = np.split(np.asarray(Image.open(picture).convert("L"), float), 2, axis=1)
    return {
        "device": (driver["device"], "Monado" in driver["device"]),
        "origin": (episode.provenance["origin"], episode.provenance["origin"] == "scripted"),
        "right controller, as stored": (place, np.allclose(place, RETURNED, atol=0.002)),
        "walked, m": (walked_m, walked_m > 0.3),
        "right arm moved, rad": (raised_rad, raised_rad > 0.3),
        "height, m": (actions[-1, STANDARD.height], actions[-1, STANDARD.height] < -0.05),
        "largest change of the action after the crash": (moved, moved < 1e-4),
        "grips": (
            actions[-1, STANDARD.hands].tolist(),
            actions[-1, STANDARD.hands].tolist() == [0, 1],
        ),
        "contrast of each eye's picture": (
            [left.std(), right.std()],
            min(left.std(), right.std()) > 10,
        ),
        "difference between the eyes": (
            np.abs(left - right).mean(),
            np.abs(left - right).mean() > 1,
        ),
        "verifies": (verify(episode).problem or "yes", verify(episode).ok),
    }


def main(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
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

        def start(*command: Any, **streams: Any) -> subprocess.Popen:
            process = stack.enter_context(subprocess.Popen(command, text=True, **streams))
            stack.callback(process.terminate)
            return process

        log = stack.enter_context((folder / "monado.log").open("w"))
        start(
            "Xvfb", DISPLAY, "-screen", "0", "960x540x24", "-displayfd", "1", stdout=subprocess.PIPE
        ).stdout.readline()
        start("monado-service", stdout=log, stderr=log)
        server = start(
            *MATE,
            "serve",
            "BottleRelay",
            "--out",
            folder / "store",
            "--json",
            stdout=subprocess.PIPE,
        )
        links = json.loads(server.stdout.readline())["links"]
        remote = stack.enter_context(socket.create_connection(("127.0.0.1", REMOTE_PORT)))
        spectator = stack.enter_context(
            contextlib.closing(Link(links["spectators"], Identity("check", "none", True)))
        )
        join = functools.partial(
            start, *MATE, "join", links["robot_1"], "--automated", "--name", "monado"
        )
        play(Player(remote, spectator), join, folder / "headset.png")
    (episode,) = EpisodeStore(folder / "store")
    found = findings(episode, folder / "headset.png")
    for name, (value, passed) in found.items():
        print(f"{'ok    ' if passed else 'FAILED'} {name}: {value}")
    sys.exit(not all(passed for _, passed in found.values()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
