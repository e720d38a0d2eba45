"""The control process: its clock, its callers, and when it ends."""

import contextlib
import gc
import json
import os
import signal
import socket
import time
from dataclasses import asdict

import zmq

from deploy_g1.control.client import Client
from deploy_g1.control.motion import Motion
from deploy_g1.control.operator import Remote
from deploy_g1.control.safety import STATE_TIMEOUT_S, Hazard
from deploy_g1.control.supervisor import Supervisor
from deploy_g1.control.walking import walking_for
from deploy_g1.link.state import Sensors
from deploy_g1.protocol import sdk
from deploy_g1.protocol.channel import PROTOCOL, Channel, Message
from deploy_g1.protocol.phases import PHASE_TOPIC, Phase
from deploy_g1.protocol.settings import ConnectionSettings
from mate_envs.base.clock import TICK_S
from mate_envs.base.errors import InputError, MateError
from mate_envs.control.walkers.finding import find_walker

#: With nobody connected, it ends this long after the robot has gone limp.
_LINGER_S = 0.5
_MOST_CALLERS, _MOST_MESSAGES, _ANNOUNCE_S = 8, 32, 0.2


def _hurry() -> None:
    """Where the user may, run ahead of other programs."""
    with contextlib.suppress(OSError):
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(10))
    gc.collect()
    gc.freeze()


class Loop:
    def __init__(self, settings: ConnectionSettings, listener: socket.socket) -> None:
        self._settings, self._listener = settings, listener
        bus = sdk.Bus(settings.interface, settings.domain)
        self._sensors, self._remote = Sensors(bus, settings.index_first), Remote()
        self._vitals = self._sensors.vitals
        self._walking = walking_for(bus, settings, self._vitals)
        motion = Motion(
            settings.motor_latency_ms / 1000 if self._walking.we_balance else None,
            find_walker(settings.walker),
        )
        self._supervisor = Supervisor(self._walking, motion, self._vitals, settings.dry_run)
        self._text = sdk.message("std_msgs", "String")
        self._phases = None if settings.dry_run else bus.writer(PHASE_TOPIC, self._text)
        self._announced, self._announced_at = "", 0.0
        self._callers: list[Channel] = []
        self._guest: Client | None = None
        self._signalled, self._damped_at = False, 0.0

    def run(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, self._on_signal)
        self._sensors.discover()
        zmq.Context.instance()  # too slow to make in a tick
        _hurry()
        due = time.monotonic()
        try:
            while self._tick(time.monotonic()):
                due = max(due + TICK_S, time.monotonic())  # late ticks are not made up for
                time.sleep(max(0.001, due - time.monotonic()))
        except BaseException:
            if (
                self._supervisor.engaged and self._walking.we_balance
            ):  # Unitree's walking stops by itself
                for _ in range(round(_LINGER_S / TICK_S)):
                    self._walking.damp()
                    time.sleep(TICK_S)
            raise
        finally:
            if self._guest is not None:
                self._guest.close()

    def _on_signal(self, *_: object) -> None:
        """To end would be to drop the robot."""
        self._signalled = True

    def _tick(self, now: float) -> bool:
        """Returns whether to go on."""
        supervisor = self._supervisor
        self._serve()
        if self._signalled:
            self._signalled = False
            supervisor.stop(Hazard("signalled", "The control process was asked to end."))
        vitals, guest = self._sensors.poll(), self._guest
        wishes = self._remote.commands(
            vitals.buttons if vitals.state_age_s < STATE_TIMEOUT_S else frozenset(), now
        )
        supervisor.tick(
            now, wishes | guest.commands() if guest else wishes, guest.hazards() if guest else ()
        )
        if guest:
            guest.report(now, vitals)
        self._announce(now)
        if supervisor.phase != Phase.DAMPED or vitals.state_age_s > _LINGER_S:
            self._damped_at = now
        needed = supervisor.engaged and now - self._damped_at < _LINGER_S
        return needed or bool(self._callers)

    def _announce(self, now: float) -> None:
        supervisor = self._supervisor
        state = {"phase": supervisor.phase, "reason": supervisor.ending.reason}
        text = json.dumps(state | {"controlled": supervisor.motion.controlled})
        if self._phases and (text != self._announced or now - self._announced_at > _ANNOUNCE_S):
            self._phases.write(self._text(text))
            self._announced, self._announced_at = text, now

    def _serve(self) -> None:
        with contextlib.suppress(OSError):
            caller = Channel(self._listener.accept()[0])
            if not caller.is_own_user or len(self._callers) >= _MOST_CALLERS:
                caller.close()
            self._callers.append(caller)
        for caller in self._callers:
            caller.flush()
            for message in caller.receive(most=_MOST_MESSAGES):
                try:
                    self._handle(caller, message)
                except Exception as error:  # no caller may end the loop that keeps the robot up
                    known = isinstance(error, MateError)
                    caller.send(
                        "refusal",
                        detail=str(error) if known else f"A message is not valid: {error!r}",
                    )
                    caller.close()
                    break
        self._callers = [caller for caller in self._callers if caller.is_open]
        if self._guest and not self._guest.channel.is_open:
            self._dismiss(Hazard("policy_gone", "The program that drove the robot has ended."))

    def _dismiss(self, why: Hazard) -> None:
        self._supervisor.withdraw(why)
        if self._guest:
            self._guest.close()
        self._guest = None

    def _handle(self, caller: Channel, message: Message) -> None:
        supervisor = self._supervisor
        if message["kind"] == "attach":
            self._admit(message)
            self._guest = Client(caller, message, supervisor)
        elif message["kind"] == "release":
            supervisor.release()
        elif message["kind"] != "ask" and self._guest and self._guest.channel is caller:
            if message["kind"] != "detach":
                return self._guest.handle(message)
            self._dismiss(Hazard("interrupted", "The environment was closed."))
        caller.send("status", phase=supervisor.phase, hookup=asdict(self._settings))

    def _admit(self, attach: Message) -> None:
        release = f"Run `mate deploy release --interface {self._settings.interface}` first."
        if self._guest:
            raise InputError(
                f"Process {self._guest.channel.pid} is driving the robot already. End it."
            )
        if attach["protocol"] != PROTOCOL:
            raise InputError(f"Another version of MATE holds the robot. {release}")
        wanted = asdict(ConnectionSettings(**attach["hookup"]))
        for name, value in asdict(self._settings).items():
            if wanted[name] != value:
                raise InputError(
                    f"The robot is held with {name}={value!r}, not {wanted[name]!r}. {release}"
                )
