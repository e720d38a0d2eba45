"""`mate deploy check`: listens to the robot and asks its services. Only ``fingers`` commands anything."""

import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from deploy_g1.bringup.fingers import curl
from deploy_g1.bringup.overlay import simulated_view, write_overlay
from deploy_g1.client.connection import status
from deploy_g1.control.safety import STATE_TIMEOUT_S, hazards
from deploy_g1.control.walking import walking_for
from deploy_g1.link import camera
from deploy_g1.link.services import finish
from deploy_g1.link.state import Sensors, Vitals
from deploy_g1.link.wire import hand_joints
from deploy_g1.protocol import sdk
from deploy_g1.protocol.builds import BUILDS
from deploy_g1.protocol.channel import Message
from deploy_g1.protocol.settings import BUILTIN, ConnectionSettings
from mate_data.episode.camera_frames import Box
from mate_data.store.whole_file import written_whole
from mate_envs.base.clock import TICK_S
from mate_envs.base.errors import MateError
from mate_envs.robot import g1
from mate_envs.sim.task import Task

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
    def __init__(self, settings: ConnectionSettings, camera_address: tuple[str, int], fovy_deg: float) -> None:
        self._settings, self._address, self._fovy_deg = settings, camera_address, fovy_deg
        self._sensors: Sensors | None = None
        self._image: tuple[bytes, Box] | None = None

    def findings(self) -> Iterator[Finding]:
        yield (loaded := _tried("sdk", self._open))
        if loaded.ok:
            yield from self._robot()
            yield _tried("camera", self._camera)

    def overlay(
        self, path: Path, overwrite: bool, task: Task, agent: str, place: Sequence[float] | None
    ) -> Iterator[Finding]:
        """If ``findings`` has seen the robot and an image: write that image beside the simulated one."""
        if self._sensors and self._image:
            with written_whole(path, ".png", overwrite) as file:
                write_overlay(
                    file,
                    *self._image,
                    simulated_view(task, agent, self._sensors.vitals.readings, place),
                )
            yield Finding("overlay", True, f"Wrote {path}")

    def fingers(
        self, confirm: Callable[[str], object], ask: Callable[[], str]
    ) -> Iterator[Finding]:
        """If ``findings`` has seen the robot: bend a finger of each hand, until ``ask`` says index or middle."""
        if sensors := self._sensors:
            yield _tried("fingers", lambda: self._finger_order(sensors, confirm, ask))

    def _finger_order(
        self, sensors: Sensors, confirm: Callable[[str], object], ask: Callable[[], str]
    ) -> str:
        if found := hazards(sensors.poll(), we_balance=False):
            raise MateError(f"No finger was moved, because of {found[0].reason}.")
        index_first = []
        for side in g1.SIDES:
            answer = ""
            while answer not in ("index", "middle"):
                confirm(side)
                curl(self._bus, sensors, side, hand_joints(side, self._settings.index_first))
                answer = ask()
            index_first += [side] * (answer == "index")
        advice = (
            f"Give --index-first {','.join(index_first)}."
            if index_first
            else "Give no --index-first."
        )
        if tuple(index_first) != self._settings.index_first:
            raise MateError(advice)
        return advice

    def _open(self) -> str:
        self._bus = sdk.Bus(self._settings.interface, self._settings.domain)
        return f"cyclonedds {sdk.ROBOTS_VERSION} on {self._settings.interface}, domain {self._settings.domain}"

    def _robot(self) -> Iterator[Finding]:
        sensors = Sensors(self._bus, self._settings.index_first)
        vitals, ages = sensors.discover(), []
        for _ in range(round(_LISTENING_S / TICK_S)):
            time.sleep(TICK_S)
            ages.append(sensors.poll().state_age_s)
        held, found = status(self._settings), hazards(vitals, we_balance=False)
        if vitals.state_age_s > STATE_TIMEOUT_S:
            yield Finding("state", False, found[0].detail)
            return
        self._sensors, fresh = sensors, float(np.mean(np.equal(ages, 0)))
        advice = "" if fresh > 0.9 else " Use a cable, and a machine that is not busy."
        yield Finding("state", not advice, f"It is new in {fresh:.0%} of ticks.{advice}")
        if held:
            found = [hazard for hazard in found if hazard.reason != "competing_controller"]
            yield Finding(
                "control",
                True,
                f"MATE's control process is {held.phase}; a new run will use it.",
            )
        yield from (Finding(hazard.reason, False, hazard.detail) for hazard in found)
        if not found:
            yield Finding("robot", True, _described(vitals))
            yield Finding("remote", True, "The robot hears it.")
        if vitals.variant in BUILDS:
            yield Finding("build", True, self._build(vitals.variant))
        yield _tried("walking", lambda: self._walking(vitals, held))

    def _build(self, variant: int) -> str:
        build = BUILDS[variant]
        if build.locked_waist:
            advice = " The simulator has the same with -o locked_waist=true."
        elif self._settings.walking == BUILTIN:
            advice = " For Unitree's walking, lock the waist: owners report that a free one bends under raised arms."
        else:
            advice = ""
        return f"It has {build.describe()}.{advice}"

    def _walking(self, vitals: Vitals, held: Message | None) -> str:
        if held and held.walking == self._settings.walking != BUILTIN:
            return "MATE's walker has it."
        finish(walking_for(self._bus, self._settings, vitals).check())
        return f"It is in the mode that walking={self._settings.walking} starts from."

    def _camera(self) -> str:
        stream = camera.Stream(camera.find_stream(*self._address))
        try:
            width, height = stream.first_size()
            box, frames, deadline = (
                camera.crop(width, height, self._fovy_deg),
                0,
                time.monotonic() + _LISTENING_S,
            )
            while (left := deadline - time.monotonic()) > 0:
                frames += stream.poll(left)
        finally:
            stream.close()
        self._image, rate = (stream.jpeg, box), frames / _LISTENING_S
        if rate < _LEAST_FPS:
            raise MateError(
                f"Only {rate:.0f} new images come in a second. Restart teleimager, or shrink its images."
            )
        return f"{width} x {height} at {rate:.0f} Hz"


def _described(vitals: Vitals) -> str:
    battery = "not reported" if vitals.battery_percent is None else f"{vitals.battery_percent}%"
    return (
        f"{'The stand-in' if vitals.is_standin else 'A G1'}, mode_machine {vitals.variant}, with two hands. "
        f"Tilt {np.degrees(vitals.tilt_rad):.0f} degrees, motors up to {vitals.temperatures_c.max():.0f} C, "
        f"battery {battery}. No other controller is heard."
    )
