"""`mate deploy check`: listens to the robot and asks its services."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from deploy_g1.bringup.fingers import curl
from deploy_g1.bringup.overlay import simulated_view, with_edges
from deploy_g1.bringup.sightings import Finder, marked, verdict
from deploy_g1.client.connection import ProcessStatus, status
from deploy_g1.control.safety import STATE_TIMEOUT_S, hazards
from deploy_g1.control.walking import walking_for
from deploy_g1.link import camera
from deploy_g1.link.services import finish
from deploy_g1.link.state import RobotState, Sensors
from deploy_g1.link.wire import hand_joints
from deploy_g1.protocol import sdk
from deploy_g1.protocol.builds import BUILDS, Build
from deploy_g1.protocol.phases import HOW_TO_RISE
from deploy_g1.protocol.settings import BUILTIN, ConnectionSettings
from mate_data.episode.camera_frames import Box, picture
from mate_data.store.whole_file import written_whole
from mate_envs.base.clock import TICK_S
from mate_envs.base.errors import MateError
from mate_envs.envs.display import RENDER_SHAPE
from mate_envs.robot import g1
from mate_envs.robot.actions import STANDARD
from mate_envs.sim.task import Task

_LISTENING_S = 1.0
_MIN_FPS = 10
#: More than this share of ticks must have a new state.
_MIN_FRESH_SHARE = 0.9


class Finding(NamedTuple):
    """The result of one check. If it is not ok, `detail` says how to fix the problem."""

    name: str
    ok: bool
    detail: str


def _run_check(name: str, check: Callable[[], str]) -> Finding:
    try:
        return Finding(name, True, check())
    except MateError as error:
        return Finding(name, False, str(error))


def _fresh_share(sensors: Sensors) -> float:
    """Listen for a while, and return the share of ticks that had a new state."""
    is_fresh = []
    for _ in range(round(_LISTENING_S / TICK_S)):
        time.sleep(TICK_S)
        is_fresh.append(sensors.poll().state_age_s == 0)
    return float(np.mean(is_fresh))


def _frames_per_second(stream: camera.Stream) -> float:
    frames = 0
    deadline = time.monotonic() + _LISTENING_S
    while (left_s := deadline - time.monotonic()) > 0:
        if stream.poll(left_s):
            frames += 1
    return frames / _LISTENING_S


def _describe_robot(state: RobotState) -> str:
    robot = "The stand-in" if state.is_standin else "A G1"
    battery = "not reported" if state.battery_percent is None else f"{state.battery_percent}%"
    return (
        f"{robot}, mode_machine {state.mode_machine}, with two hands. "
        f"Tilt {np.degrees(state.tilt_rad()):.0f} degrees, "
        f"motors up to {state.temperatures_c.max():.0f} C, battery {battery}. "
        "No other controller is heard."
    )


class Preflight:
    """The checks of a robot before it moves. Only `fingers` commands anything.

    Args:
        settings: How the robot is reached, and is to be driven.
        camera_address: Where teleimager answers.
        fovy_deg: The head image's vertical field of view.
    """

    def __init__(
        self, settings: ConnectionSettings, camera_address: camera.CameraAddress, fovy_deg: float
    ) -> None:
        self._settings = settings
        self._layout = settings.load_layout()
        self._camera_address = camera_address
        self._fovy_deg = fovy_deg
        self._sensors: Sensors | None = None
        self._image: tuple[bytes, Box] | None = None

    def findings(self) -> Iterator[Finding]:
        """Check the SDK, the robot and the camera, and yield each result."""
        of_sdk = _run_check("sdk", self._open_bus)
        yield of_sdk
        if of_sdk.ok:
            yield from self._check_robot()
            yield _run_check("camera", self._check_camera)

    def overlay(
        self,
        path: Path,
        overwrite: bool,
        task: Task,
        agent: str,
        place: Sequence[float] | None,
        finder: Finder | None = None,
    ) -> Iterator[Finding]:
        """Write the real image beside the simulated one, if `findings` has seen robot and camera.

        Args:
            path: The PNG to write.
            overwrite: Whether it may exist.
            task: The scene.
            agent: Which robot of the task the real one is.
            place: Its x and y (m) and yaw (degrees), or None for the middle of its start range.
            finder: A policy's. With one, a further picture shows what it finds in the real image.

        Yields:
            One finding if the file was written, and then one about the policy.
        """
        if not self._sensors or not self._image:
            return
        jpeg, box = self._image
        real = picture(jpeg, box, RENDER_SHAPE)
        simulated = simulated_view(task, agent, self._sensors.state.readings, place)
        pictures = [real, simulated, with_edges(real, simulated)]
        findings = [Finding("overlay", True, f"Wrote {path}")]
        if finder:
            height, width = finder.image_shape
            found = finder.sightings(picture(jpeg, box, finder.image_shape))
            reduced = Image.fromarray(simulated).resize((width, height))
            expected = finder.sightings(np.array(reduced))
            pictures.append(marked(real, found))
            findings.append(_run_check("policy", lambda: verdict(found, expected, task.agents)))
        with written_whole(path, ".png", overwrite) as file:
            Image.fromarray(np.hstack(pictures)).save(file, "PNG")
        yield from findings

    def fingers(
        self, confirm: Callable[[str], object], ask: Callable[[], str]
    ) -> Iterator[Finding]:
        """Bend one finger of each hand and ask which it was, if `findings` has seen the robot.

        Args:
            confirm: Is called with the side before each bend, and raises to prevent it.
            ask: Returns `"index"` or `"middle"`. On any other answer, the finger bends again.

        Yields:
            One finding, which is ok if the settings have the right `index_first`.
        """
        sensors = self._sensors
        if sensors:
            yield _run_check("fingers", lambda: self._check_finger_order(sensors, confirm, ask))

    def _check_finger_order(
        self, sensors: Sensors, confirm: Callable[[str], object], ask: Callable[[], str]
    ) -> str:
        found = hazards(sensors.poll(), we_balance=False)
        if found:
            raise MateError(f"No finger was moved, because of {found[0].reason}.")
        index_first = []
        for side in g1.SIDES:
            answer = ""
            while answer not in ("index", "middle"):
                confirm(side)
                curl(self._bus, sensors, side, hand_joints(side, self._settings.index_first))
                answer = ask()
            if answer == "index":
                index_first.append(side)
        advice = "Give no --index-first."
        if index_first:
            advice = f"Give --index-first {','.join(index_first)}."
        if tuple(index_first) != self._settings.index_first:
            raise MateError(advice)
        return advice

    def _open_bus(self) -> str:
        settings = self._settings
        self._bus = sdk.Bus(settings.interface, settings.domain)
        return f"cyclonedds {sdk.ROBOTS_VERSION} on {settings.interface}, domain {settings.domain}"

    def _check_robot(self) -> Iterator[Finding]:
        sensors = Sensors(self._bus, self._settings.index_first)
        state = sensors.discover()
        fresh_share = _fresh_share(sensors)
        process = status(self._settings)
        found = hazards(state, we_balance=False, layout=self._layout)
        if state.state_age_s > STATE_TIMEOUT_S:
            yield Finding("state", False, found[0].detail)
            return
        self._sensors = sensors

        is_steady = fresh_share > _MIN_FRESH_SHARE
        advice = "" if is_steady else " Use a cable, and a machine that is not busy."
        yield Finding("state", is_steady, f"It is new in {fresh_share:.0%} of ticks.{advice}")
        if process:
            found = [hazard for hazard in found if hazard.reason != "competing_controller"]
            yield _run_check("control", lambda: self._check_process(process))
        may_be_bent = process is not None and process.action_mode != STANDARD.mode
        for hazard in found:
            if may_be_bent and hazard.reason in ("tilt", "torso_tilt"):
                yield Finding(hazard.reason, False, f"The robot is not upright. {HOW_TO_RISE}")
            else:
                yield Finding(hazard.reason, False, hazard.detail)
        if not found:
            yield Finding("robot", True, _describe_robot(state))
            yield Finding("remote", True, "The robot hears it.")
        if state.mode_machine in BUILDS:
            yield Finding("build", True, self._describe_build(BUILDS[state.mode_machine]))
        yield _run_check("walking", lambda: self._check_walking(state, process))

    def _check_process(self, process: ProcessStatus) -> str:
        settings = self._settings
        if process.action_mode != settings.action_mode:
            raise MateError(
                f"MATE holds the robot with action_mode={process.action_mode!r}, not "
                f"{settings.action_mode!r}. Give -o action_mode={process.action_mode}, or run "
                f"`mate deploy release --interface {settings.interface}` first."
            )
        return f"MATE's control process is {process.phase}; a new run will use it."

    def _describe_build(self, build: Build) -> str:
        advice = ""
        if build.locked_waist and self._layout.lean is None:
            advice = " The simulator has the same with -o locked_waist=true."
        elif self._settings.walking == BUILTIN:
            advice = (
                " For Unitree's walking, lock the waist: "
                "owners report that a free one bends under raised arms."
            )
        return f"It has {build.describe()}.{advice}"

    def _check_walking(self, state: RobotState, process: ProcessStatus | None) -> str:
        walking = self._settings.walking
        if walking != BUILTIN and process and process.walking == walking:
            return "MATE's walker has it."
        finish(walking_for(self._bus, self._settings, state).check())
        return f"It is in the mode that walking={walking} starts from."

    def _check_camera(self) -> str:
        with closing(camera.Stream(camera.find_stream(self._camera_address))) as stream:
            width, height = stream.first_size()
            box = camera.crop(width, height, self._fovy_deg)
            fps = _frames_per_second(stream)
        self._image = (stream.jpeg, box)
        if fps < _MIN_FPS:
            raise MateError(
                f"Only {fps:.0f} new images come in a second. "
                "Restart teleimager, or shrink its images."
            )
        return f"{width} x {height} at {fps:.0f} Hz"
