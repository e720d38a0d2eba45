"""The stand-in's real-time loop, and the commands that can be typed into it."""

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
from deploy_g1.standin.onboard import Onboard
from deploy_g1.standin.options import Options, checked_state
from deploy_g1.standin.people import PRESS_S, People, ReportEvent
from deploy_g1.standin.render_processes import RenderProcesses
from deploy_g1.standin.services import REPLIES, Services
from deploy_g1.standin.shared_scene import SharedScene
from deploy_g1.standin.topics import Topics
from mate_envs.base.errors import InputError, unknown
from mate_envs.base.json_types import JsonObject
from mate_envs.base.options import number
from mate_envs.scene.build import SUBSTEPS

FAULTS = ("cut", "freeze", "heat", "shove", "remote", "mode", "stall", "lean", "fault", "reply")
COMMANDS = ("press", *FAULTS, "mend", "lower", "restart", "status")
#: Further behind than this, the scene loses the time rather than race through it on old commands.
_MAX_LAG_S = 0.01
_SHOVE_N = 400
_SHOVE_S = 0.3


def _number_argument(words: Sequence[str], name: str, default: float, highest: float) -> float:
    try:
        return number(name, float(words[0]) if words else default, 0, highest)
    except ValueError:
        raise InputError(
            f"{name} must be a number from 0 to {highest}, not {words[0]!r}."
        ) from None


def _choice_argument(words: Sequence[str], name: str, valid: Sequence[str]) -> str:
    word = words[0] if words else ""
    if word not in valid:
        raise unknown(name, word, valid)
    return word


class Standin:
    """A simulated G1 on the interface `lo`.

    It has no gantry. While a real robot would hang from one, the scene waits at its start.

    Args:
        options: How it differs from an ideal robot.
        report: Is given each event: `ready`, `trial`, `error`, and each command once it is done.
    """

    def __init__(self, options: Options, report: ReportEvent) -> None:
        sdk.require_sdk()
        self._options = options
        self._report = report
        self._body = Body(options)
        simulation = self._body.simulation
        self._scene = SharedScene(simulation.source, self._body.agent, simulation.pose)
        self._render_processes = RenderProcesses(self._scene, options)
        bus = sdk.Bus(LOOPBACK, STANDIN_DOMAIN)
        self._onboard = Onboard(options.variant, options.latency_ms / 1000, self._body.ranges)
        self._services = Services(self._onboard)
        self._topics = Topics(bus, self._body, self._onboard, options.variant)
        self._people = People(bus, self._body, options.seed, options.operator, report)
        self._now = 0.0
        self._lost_s = 0.0
        self._shoved_until = 0.0
        self._restart(options.seed)

    def run(self, lines: Iterable[str]) -> None:
        """Run in real time until Ctrl-C. The commands come from `lines`, which may block."""
        typed: queue.SimpleQueue[str] = queue.SimpleQueue()

        def read_lines() -> None:
            for line in lines:
                typed.put(line)

        with contextlib.closing(self._render_processes):
            # A second stand-in fails here, before it answers for the first.
            self._render_processes.wait()
            self._services.start()
            threading.Thread(target=read_lines, daemon=True).start()
            gc.freeze()
            env = self._body.env
            agent = self._body.agent
            self._report(
                "ready", task=env.entry.id, agent=agent, instruction=env.instruction(agent)
            )
            began = time.monotonic()
            step = 0
            while True:
                while not typed.empty():
                    self._run_line(typed.get())
                self._step(step)
                step += 1
                ahead_s = began + self._lost_s + self._now - time.monotonic()
                self._lost_s += max(0.0, -ahead_s - _MAX_LAG_S)
                time.sleep(max(0.0, ahead_s))

    def _step(self, step: int) -> None:
        """One physics step. Commands arrive, and the state is published, in every one of them."""
        substep = step % SUBSTEPS
        self._topics.listen()
        self._onboard.advance(self._now)
        buttons = self._people.buttons(self._now) if self._remote_is_on else None
        self._onboard.receive_buttons(buttons or ())
        if substep == 0:
            self._topics.publish_clock(self._now)
            self._people.update(self._now)
            if self._people.controlled:
                self._hanging = False
        if not self._hanging:
            self._simulate(substep)
        self._now = (step + 1) * self._body.step_s
        if not self._state_is_cut:
            self._topics.publish(step, self._now, buttons)

    def _simulate(self, substep: int) -> None:
        """Run the part of the simulation's tick that falls into this physics step."""
        body = self._body
        in_trial = self._people.in_trial
        if substep == 0:
            lower_body = body.control(self._onboard.walk(), in_trial)
            self._onboard.balance(lower_body)
            body.shove(_SHOVE_N if self._now < self._shoved_until else 0)
        body.drive(self._onboard.commands())
        body.simulation.integrate(1)
        if substep == SUBSTEPS - 1:
            body.simulation.finish_tick(apply_rules=in_trial)
        self._scene.write(body.simulation.pose)

    def _run_line(self, line: str) -> None:
        words = line.split()
        if not words:
            return
        try:
            self._run_command(words[0], words[1:])
        except InputError as error:
            self._report("error", detail=str(error))

    def _run_command(self, command: str, words: Sequence[str]) -> None:
        details: JsonObject = {}
        if command == "press":
            self._press(words)
        elif command in FAULTS:
            self._begin_fault(command, words)
        elif command == "mend":
            self._clear_faults()
        elif command == "lower":
            self._hanging = False
        elif command == "restart":
            self._restart(self._people.seed)
        elif command == "status":
            details = self._status()
        else:
            raise unknown("command", command, COMMANDS)
        self._report(command, **details)

    def _press(self, words: Sequence[str]) -> None:
        buttons = words[0].title().split("+") if words else [""]
        for name in buttons:
            if name not in tables.BUTTONS:
                raise unknown("button", name, tables.BUTTONS)
        seconds = _number_argument(words[1:], "The time", default=PRESS_S, highest=60)
        self._people.press(buttons, self._now, seconds)

    def _begin_fault(self, command: str, words: Sequence[str]) -> None:
        if command == "cut":
            self._state_is_cut = True
        elif command == "freeze":
            self._scene.frozen = True
        elif command == "heat":
            winding_c = _number_argument(words, "The temperature", default=115, highest=200)
            self._topics.heat(round(winding_c))
        elif command == "shove":
            self._shoved_until = self._now + _SHOVE_S
        elif command == "remote":
            switch = _choice_argument(words, "state of the remote", ("off", "on"))
            self._remote_is_on = switch == "on"
        elif command == "mode":
            self._onboard.state = checked_state(" ".join(words))
        elif command == "stall":
            self._onboard.stalled = True
        elif command == "lean":
            self._onboard.lean_rad = _number_argument(words, "The angle", default=0.4, highest=0.5)
        elif command == "fault":
            self._topics.faulty.add(_choice_argument(words, "joint", self._body.names))
        else:
            self._services.fault = _choice_argument(words, "reply", REPLIES)

    def _clear_faults(self) -> None:
        self._state_is_cut = False
        self._scene.frozen = False
        self._topics.heat()
        self._topics.faulty.clear()
        self._remote_is_on = True
        self._onboard.stalled = False
        self._onboard.lean_rad = 0.0
        self._services.fault = ""

    def _restart(self, seed: int) -> None:
        self._hanging = self._options.hanging
        arms = None if self._hanging else np.array(tables.HANGING_ARMS)
        self._body.set_scene(seed, keep_posture=False, arms=arms)
        self._topics.listen()  # so that no earlier command is left to arrive after the restart
        self._onboard.restart(tables.DAMP if self._hanging else self._options.state)
        self._people.begin(seed)
        self._clear_faults()
        self._remote_is_on = not self._options.remote_off

    def _status(self) -> JsonObject:
        onboard = self._onboard
        return {
            "builtin": onboard.builtin,
            "state": onboard.state,
            "weight": onboard.weight,
            "rejected": dict(onboard.rejected),
            "strained": dict(onboard.strained),
            "clock_s": self._now,
            "lost_s": self._lost_s,
            **self._body.true_state(),
        }
