"""The client, which is the program that drives the robot, as the control process sees it."""

import termios

import numpy as np

from deploy_g1.control.operator import Keyboard, OperatorCommand
from deploy_g1.control.safety import IMAGE_TIMEOUT_S, Hazard
from deploy_g1.control.supervisor import Supervisor
from deploy_g1.link.camera import Stream
from deploy_g1.link.state import RobotState
from deploy_g1.protocol.channel import Channel
from deploy_g1.protocol.messages import Act, Attach, Reply, Report, Request
from deploy_g1.protocol.phases import BAD_ACTION, IN_TRIAL, Phase
from deploy_g1.protocol.settings import Limits
from mate_envs.base.errors import InputError

_HEARTBEAT_S = 0.2
_KEYBOARD_LOST = Hazard(
    "keyboard_lost",
    "Keys no longer reach the robot. "
    "Start the program again, with keyboard=False if it reads them.",
)
_CAMERA_FROZEN = Hazard(
    "camera_frozen", "The head camera sends no new image. Restart `teleimager-server --rs`."
)


def _open_keyboard(terminal: str) -> Keyboard:
    try:
        return Keyboard(terminal)
    except (OSError, termios.error) as error:
        raise InputError(
            f"The keyboard of {terminal} cannot be read. Give keyboard=False."
        ) from error


class Client:
    """The attached client. Its camera and terminal are watched here, which works if it hangs.

    Args:
        channel: The connection to it.
        attach: Its first message.
        supervisor: What it drives.
    """

    def __init__(
        self, channel: Channel[Reply, Request], attach: Attach, supervisor: Supervisor
    ) -> None:
        self.channel = channel
        self._supervisor = supervisor
        self._step_s = float(attach["step_s"])
        supervisor.motion.limits = Limits(**attach["limits"])
        self._keyboard = _open_keyboard(attach["terminal"]) if attach["terminal"] else None
        self._camera = Stream(attach["camera"]) if attach["camera"] else None
        self._trial = 0
        self._step = 0
        self._reported: tuple[int, Phase, Hazard] | None = None
        self._reported_at = 0.0

    def handle(self, message: Request) -> None:
        """Pass `message` on to the supervisor, if it is a `Start`, an `Act` or a `Stop`."""
        if message["kind"] == "start":
            self._trial = message["trial"]
            self._step = 0
            self._supervisor.start()
        elif message["kind"] == "act":
            self._act(message)
        elif message["kind"] == "stop":
            self._supervisor.withdraw(Hazard(message["reason"], message["detail"]))

    def _act(self, message: Act) -> None:
        values = np.frombuffer(message["action"], np.float32)
        try:
            action = self._supervisor.motion.layout.checked(values, "the robot")
        except InputError as error:
            self._supervisor.stop(Hazard(BAD_ACTION, str(error)))
        else:
            self._step = message["step"]
            self._supervisor.act(action.astype(float), until=message["time"] + self._step_s)

    def commands(self) -> set[OperatorCommand]:
        """Returns what the operator has typed since the last call."""
        return self._keyboard.commands() if self._keyboard else set()

    def hazards(self) -> list[Hazard]:
        """Returns what is wrong with the keyboard and the camera. Call this in each tick."""
        found = []
        if self._keyboard is not None and self._keyboard.is_lost:
            found.append(_KEYBOARD_LOST)
        if self._camera is not None:
            has_new_image = self._camera.poll()
            if not has_new_image and self._camera.age_s > IMAGE_TIMEOUT_S:
                found.append(_CAMERA_FROZEN)
        return found

    def report(self, now: float, state: RobotState) -> None:
        """Send a `Report` in each tick of a trial, on each change, and as a heartbeat.

        A client that does not read is thus sent little once its trial has ended.

        Args:
            now: When this tick began.
            state: What the robot reports.
        """
        supervisor = self._supervisor
        summary = (self._trial, supervisor.phase, supervisor.ending)
        heartbeat_is_due = now - self._reported_at > _HEARTBEAT_S and not self.channel.backlog
        if supervisor.phase in IN_TRIAL or summary != self._reported or heartbeat_is_due:
            self._reported = summary
            self._reported_at = now
            self.channel.send(self._new_report(now, state))

    def _new_report(self, now: float, state: RobotState) -> Report:
        supervisor = self._supervisor
        proprio = supervisor.motion.proprioception(state.readings)
        return Report(
            kind="report",
            trial=self._trial,
            step=self._step,
            phase=supervisor.phase,
            reason=supervisor.ending.reason,
            detail=supervisor.ending.detail,
            time=now,
            state_age_s=state.state_age_s,
            is_standin=state.is_standin,
            mode_machine=state.mode_machine,
            proprio={key: vector.tobytes() for key, vector in proprio.items()},
            action=supervisor.motion.action.astype(np.float32).tobytes(),
        )

    def close(self) -> None:
        """Give the terminal back, and stop watching the camera."""
        if self._keyboard is not None:
            self._keyboard.close()
        if self._camera is not None:
            self._camera.close()
