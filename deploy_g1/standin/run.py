"""The stand-in's clock, and the faults that can be typed into it."""

import contextlib
import gc
import queue
import threading
import time
from collections.abc import Iterable, Sequence

import numpy as np

from deploy_g1.protocol import sdk
from deploy_g1.protocol.settings import LOOPBACK, STANDIN_DOMAIN
from deploy_g1.standin import tables
from deploy_g1.standin.body import Body
from deploy_g1.standin.camera import Pictures
from deploy_g1.standin.onboard import Onboard
from deploy_g1.standin.options import Options, checked_state
from deploy_g1.standin.people import PRESS_S, People, Say
from deploy_g1.standin.services import REPLIES, Services
from deploy_g1.standin.topics import Topics
from mate_envs.base.errors import InputError, unknown
from mate_envs.base.options import number
from mate_envs.scene.build import SUBSTEPS

FAULTS = ("cut", "freeze", "heat", "shove", "remote", "mode", "stall", "lean", "fault", "reply")
COMMANDS = ("press", *FAULTS, "mend", "lower", "restart", "status")
#: Further behind than this, the scene loses the time rather than race through it on old commands.
_MOST_BEHIND_S = 0.01
_SHOVE_N, _SHOVE_S = 400, 0.3


def _amount(words: list[str], name: str, usual: float, most: float) -> float:
    try:
        return number(name, float(words[0]) if words else usual, 0, most)
    except ValueError:
        raise InputError(f"{name} must be a number from 0 to {most}, not {words[0]!r}.") from None


def _choice(words: list[str], name: str, valid: Sequence[str]) -> str:
    word = words[0] if words else ""
    if word not in valid:
        raise unknown(name, word, valid)
    return word


class Standin:
    """It has no gantry. While a real robot would hang from one, the scene waits at its start."""

    def __init__(self, options: Options, say: Say) -> None:
        sdk.require_sdk()
        self._options, self._say, self._body = options, say, Body(options)
        self._pictures = Pictures(self._body, options)
        bus = sdk.Bus(LOOPBACK, STANDIN_DOMAIN)
        self._onboard = Onboard(options.variant, options.latency_ms / 1000, self._body.ranges)
        self._services = Services(self._onboard)
        self._topics = Topics(bus, self._body, self._onboard, options.variant)
        self._people = People(bus, self._body, options.seed, options.operator, say)
        self._now = self._shoved_until = self._lost_s = 0.0
        self._restart(options.seed)

    def _restart(self, seed: int) -> None:
        self._hanging = hanging = self._options.hanging
        self._body.set_scene(
            seed, keep_posture=False, arms=None if hanging else np.array(tables.HANGING_ARMS)
        )
        self._topics.listen()  # so that no earlier command is left to arrive after the restart
        self._onboard.restart(tables.DAMP if hanging else self._options.state)
        self._people.begin(seed)
        self._mend()
        self._remote_is_on = not self._options.remote_off

    def _mend(self) -> None:
        self._cut = self._pictures.shared.frozen.value = False
        self._topics.heat()
        self._topics.faulty.clear()
        self._remote_is_on = True
        self._onboard.stalled = False
        self._onboard.lean_rad = 0.0
        self._services.fault = ""

    def _begin_fault(self, command: str, words: list[str]) -> None:
        if command == "cut":
            self._cut = True
        elif command == "freeze":
            self._pictures.shared.frozen.value = True
        elif command == "heat":
            self._topics.heat(round(_amount(words, "The temperature", 115, 200)))
        elif command == "shove":
            self._shoved_until = self._now + _SHOVE_S
        elif command == "remote":
            self._remote_is_on = _choice(words, "state of the remote", ("off", "on")) == "on"
        elif command == "mode":
            self._onboard.state = checked_state(" ".join(words))
        elif command == "stall":
            self._onboard.stalled = True
        elif command == "lean":
            self._onboard.lean_rad = _amount(words, "The angle", 0.4, 0.5)
        elif command == "fault":
            self._topics.faulty.add(_choice(words, "joint", self._body.names))
        else:
            self._services.fault = _choice(words, "reply", REPLIES)

    def _obey(self, command: str, *words: str) -> None:
        rest, details = list(words), dict[str, object]()
        if command == "press":
            buttons = rest[0].title().split("+") if rest else [""]
            for name in set(buttons) - tables.BUTTONS.keys():
                raise unknown("button", name, tables.BUTTONS)
            self._people.press(buttons, self._now, _amount(rest[1:], "The time", PRESS_S, 60))
        elif command in FAULTS:
            self._begin_fault(command, rest)
        elif command == "mend":
            self._mend()
        elif command == "lower":
            self._hanging = False
        elif command == "restart":
            self._restart(self._people.seed)
        elif command == "status":
            onboard = self._onboard
            details = {"builtin": onboard.builtin, "state": onboard.state, "weight": onboard.weight}
            details |= {"rejected": dict(onboard.rejected), "strained": dict(onboard.strained)}
            details |= {"clock_s": self._now, "lost_s": self._lost_s}
            details |= self._body.truth()
        else:
            raise unknown("command", command, COMMANDS)
        self._say(command, **details)

    def _step(self, step: int) -> None:
        body, onboard, people, ticks = self._body, self._onboard, self._people, step % SUBSTEPS == 0
        self._topics.listen()
        onboard.advance(self._now)
        buttons = people.buttons(self._now) if self._remote_is_on else None
        onboard.hear(buttons or ())
        if ticks:
            self._topics.publish_clock(self._now)
            people.attend(self._now)
            self._hanging &= not people.controlled
        if not self._hanging:
            if ticks:
                onboard.balance(body.think(onboard.walk(), people.playing))
                body.shove(_SHOVE_N * (self._now < self._shoved_until))
            body.drive(onboard.commands())
            body.step()
            self._pictures.shared.write(body.simulation.pose)
        self._now = (step + 1) * body.step_s
        if not self._cut:
            self._topics.publish(step, self._now, buttons)

    def run(self, lines: Iterable[str]) -> None:
        """Until Ctrl-C. ``lines`` are the commands, and may take their time."""
        typed: queue.SimpleQueue[list[str]] = queue.SimpleQueue()

        def listen() -> None:
            for line in lines:
                typed.put(line.split())

        with contextlib.closing(self._pictures):
            self._pictures.wait()  # a second stand-in fails here, before it answers for the first
            self._services.start()
            threading.Thread(target=listen, daemon=True).start()
            gc.freeze()
            self._say("ready", task=self._body.env.entry.id, agent=self._body.agent)
            began, step = time.monotonic(), 0
            while True:
                while not typed.empty():
                    try:
                        if words := typed.get():
                            self._obey(*words)
                    except InputError as error:
                        self._say("error", detail=str(error))
                self._step(step)
                ahead, step = began + self._lost_s + self._now - time.monotonic(), step + 1
                self._lost_s += max(0.0, -ahead - _MOST_BEHIND_S)
                time.sleep(max(0.0, ahead))
