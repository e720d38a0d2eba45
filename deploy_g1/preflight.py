"""`mate deploy check`: listens to the robot and asks its services. It commands nothing."""

import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from deploy_g1 import sdk
from deploy_g1.channel import Message
from deploy_g1.connection import status
from deploy_g1.control.walking import walking_for
from deploy_g1.link import camera
from deploy_g1.link.services import finish
from deploy_g1.link.state import Sensors, Vitals
from deploy_g1.safety import STATE_TIMEOUT_S, hazards
from deploy_g1.settings import BUILTIN, Hookup
from mate_data.footage import Box
from mate_envs.errors import MateError
from mate_envs.robot import g1

_LISTENING_S, _LEAST_FPS = 1.0, 10


class Finding(NamedTuple):
    name: str
    ok: bool
    detail: str


def _tried(name: str, check: Callable[[], str]) -> Finding:
    try:
        return Finding(name, True, check())
    except MateError as error:
        return Finding(name, False, str(error))


class Preflight:
    def __init__(self, hookup: Hookup, camera_address: tuple[str, int], fovy_deg: float) -> None:
        self._hookup, self._address, self._fovy_deg = hookup, camera_address, fovy_deg
        #: What ``findings`` has seen: the robot, and a JPEG with its crop.
        self.sensors: Sensors | None = None
        self.image: tuple[bytes, Box] | None = None

    def findings(self) -> Iterator[Finding]:
        yield (loaded := _tried("sdk", self._open))
        if loaded.ok:
            yield from self._robot()
            yield _tried("camera", self._camera)

    def _open(self) -> str:
        self.bus = sdk.Bus(self._hookup.interface, self._hookup.domain)
        return f"cyclonedds {sdk.ROBOTS_VERSION} on {self._hookup.interface}, domain {self._hookup.domain}"

    def _robot(self) -> Iterator[Finding]:
        sensors = Sensors(self.bus, self._hookup.index_first)
        vitals, ages = sensors.discover(), []
        for _ in range(round(_LISTENING_S / g1.TICK_S)):
            time.sleep(g1.TICK_S)
            ages.append(sensors.poll().state_age_s)
        held, found = status(self._hookup), hazards(vitals, we_balance=False)
        if vitals.state_age_s > STATE_TIMEOUT_S:
            yield Finding("state", False, found[0].detail)
            return
        self.sensors, fresh = sensors, float(np.mean(np.equal(ages, 0)))
        advice = "" if fresh > 0.9 else " Use a cable, and a machine that is not busy."
        yield Finding("state", not advice, f"It is new in {fresh:.0%} of ticks.{advice}")
        if held:
            found = [hazard for hazard in found if hazard.reason != "competing_controller"]
            yield Finding("control", True, f"MATE's control process is {held['phase']}; a new run will use it.")
        yield from (Finding(hazard.reason, False, hazard.detail) for hazard in found)
        if not found:
            yield Finding("robot", True, _described(vitals))
        yield _tried("walking", lambda: self._walking(vitals, held))

    def _walking(self, vitals: Vitals, held: Message | None) -> str:
        if held and held["hookup"]["walking"] == self._hookup.walking != BUILTIN:
            return "MATE's walker has it."
        finish(walking_for(self.bus, self._hookup, vitals).check())
        return f"It is in the mode that walking={self._hookup.walking} starts from."

    def _camera(self) -> str:
        stream = camera.Stream(camera.find_stream(*self._address))
        try:
            width, height = stream.first_size()
            box, frames, deadline = camera.crop(width, height, self._fovy_deg), 0, time.monotonic() + _LISTENING_S
            while (left := deadline - time.monotonic()) > 0:
                frames += stream.poll(left)
        finally:
            stream.close()
        self.image, rate = (stream.jpeg, box), frames / _LISTENING_S
        if rate < _LEAST_FPS:
            raise MateError(f"Only {rate:.0f} new images come in a second. Restart teleimager, or shrink its images.")
        return f"{width} x {height} at {rate:.0f} Hz"


def _described(vitals: Vitals) -> str:
    battery = "not reported" if vitals.battery_percent is None else f"{vitals.battery_percent}%"
    return (
        f"{'The stand-in' if vitals.is_standin else 'A G1'}, mode_machine {vitals.variant}, with two hands. "
        f"Tilt {np.degrees(vitals.tilt_rad):.0f} degrees, motors up to {vitals.temperatures_c.max():.0f} C, "
        f"battery {battery}. No other controller is heard."
    )
