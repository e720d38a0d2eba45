"""The control process: its clock, the order of work in a tick, and when it ends."""

import contextlib
import gc
import json
import os
import signal
import socket
import time

import zmq

from deploy_g1.control.motion import motion_for
from deploy_g1.control.operator import Remote
from deploy_g1.control.safety import STATE_TIMEOUT_S, Hazard
from deploy_g1.control.server import Server
from deploy_g1.control.supervisor import Supervisor
from deploy_g1.control.walking import walking_for
from deploy_g1.link.state import RobotState, Sensors
from deploy_g1.protocol import sdk
from deploy_g1.protocol.phases import PHASE_TOPIC, Announcement, Phase
from deploy_g1.protocol.settings import ConnectionSettings
from mate_envs.base.clock import TICK_S

#: With nobody connected, the process ends this long after the robot has gone limp.
_LINGER_S = 0.5
_ANNOUNCE_EVERY_S = 0.2
_MIN_SLEEP_S = 0.001
_REAL_TIME_PRIORITY = 10


def _enter_real_time() -> None:
    """Run ahead of other programs if the user may, and keep garbage collections short."""
    with contextlib.suppress(OSError):
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(_REAL_TIME_PRIORITY))
    gc.collect()
    gc.freeze()


class Loop:
    """The 50 Hz loop.

    Args:
        settings: How the robot is reached and driven.
        listener: The socket that clients connect to. It must not block once the loop runs.
    """

    def __init__(self, settings: ConnectionSettings, listener: socket.socket) -> None:
        motion = motion_for(settings)
        bus = sdk.Bus(settings.interface, settings.domain)
        self._sensors = Sensors(bus, settings.index_first)
        self._remote = Remote()
        state = self._sensors.state
        self._walking = walking_for(bus, settings, state)
        self._supervisor = Supervisor(self._walking, motion, state, settings.dry_run)
        self._server = Server(settings, listener, self._supervisor)

        self._string = sdk.message("std_msgs", "String")
        self._phase_writer = None if settings.dry_run else bus.writer(PHASE_TOPIC, self._string)
        self._announced = ""
        self._announced_at = 0.0
        self._signalled = False
        self._damped_at = 0.0

    def run(self) -> None:
        """Tick until nobody is connected and the robot does not need us."""
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, self._on_signal)
        self._sensors.discover()
        zmq.Context.instance()  # too slow to make in a tick
        _enter_real_time()
        due = time.monotonic()
        try:
            while self._tick(time.monotonic()):
                due = max(due + TICK_S, time.monotonic())  # late ticks are not made up for
                time.sleep(max(_MIN_SLEEP_S, due - time.monotonic()))
        except BaseException:
            self._damp_after_crash()
            raise
        finally:
            if self._server.client is not None:
                self._server.client.close()

    def _damp_after_crash(self) -> None:
        """Only under our own walker. Unitree's walking stops by itself."""
        if self._supervisor.engaged and self._walking.we_balance:
            for _ in range(round(_LINGER_S / TICK_S)):
                self._walking.damp()
                time.sleep(TICK_S)

    def _on_signal(self, *_: object) -> None:
        """A signal only stops the trial. To end the process would drop the robot."""
        self._signalled = True

    def _tick(self, now: float) -> bool:
        """Returns whether to go on."""
        self._server.serve()
        if self._signalled:
            self._signalled = False
            self._supervisor.stop(Hazard("signalled", "The control process was asked to end."))

        state = self._sensors.poll()
        buttons = state.buttons if state.state_age_s < STATE_TIMEOUT_S else frozenset()
        commands = self._remote.commands(buttons, now)
        client = self._server.client
        client_hazards: list[Hazard] = []
        if client:
            commands |= client.commands()
            client_hazards = client.hazards()

        self._supervisor.tick(now, commands, client_hazards)

        if client:
            client.report(now, state)
        self._announce(now)
        return self._robot_needs_us(now, state) or bool(self._server.callers)

    def _robot_needs_us(self, now: float, state: RobotState) -> bool:
        """A limp robot needs us until it has been damped, and heard from, for `_LINGER_S`."""
        if self._supervisor.phase != Phase.DAMPED or state.state_age_s > _LINGER_S:
            self._damped_at = now
        return self._supervisor.engaged and now - self._damped_at < _LINGER_S

    def _announce(self, now: float) -> None:
        supervisor = self._supervisor
        announcement = Announcement(
            phase=supervisor.phase,
            reason=supervisor.ending.reason,
            controlled=supervisor.motion.controlled,
            bent=supervisor.motion.is_bent,
        )
        text = json.dumps(announcement)
        is_due = text != self._announced or now - self._announced_at > _ANNOUNCE_EVERY_S
        if self._phase_writer and is_due:
            self._phase_writer.write(self._string(text))
            self._announced = text
            self._announced_at = now
