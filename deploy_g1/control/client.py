"""The program that drives the robot, as the control process sees it."""

import termios
from typing import Any

import numpy as np

from deploy_g1.control.operator import Keyboard, OperatorCommand
from deploy_g1.control.safety import IMAGE_TIMEOUT_S, Hazard
from deploy_g1.control.supervisor import Supervisor
from deploy_g1.link.camera import Stream
from deploy_g1.link.state import Vitals
from deploy_g1.protocol.channel import Channel, Message
from deploy_g1.protocol.phases import BAD_ACTION, IN_TRIAL
from deploy_g1.protocol.settings import Limits
from mate_envs.base.errors import InputError
from mate_envs.robot import action as layout

_HEARTBEAT_S = 0.2
_KEYBOARD_LOST = Hazard(
    "keyboard_lost",
    "Keys no longer reach the robot. Start the program again, with keyboard=False if it reads them.",
)
_CAMERA_FROZEN = Hazard(
    "camera_frozen", "The head camera sends no new image. Restart `teleimager-server --rs`."
)


class Client:
    """Its camera and its terminal are watched from here, where they still work if it hangs."""

    def __init__(self, channel: Channel, attach: Message, supervisor: Supervisor) -> None:
        self.channel, self._supervisor = channel, supervisor
        self._step_s, supervisor.motion.limits = float(attach["step_s"]), Limits(**attach["limits"])
        try:
            self._keyboard = Keyboard(attach["terminal"]) if attach["terminal"] else None
        except (OSError, termios.error) as error:
            raise InputError(
                f"The keyboard of {attach['terminal']} cannot be read. Give keyboard=False."
            ) from error
        self._camera = Stream(attach["camera"]) if attach["camera"] else None
        self._trial = self._step = 0
        self._said: tuple[Any, ...] = ()
        self._said_at = 0.0

    def handle(self, message: Message) -> None:
        supervisor = self._supervisor
        if message["kind"] == "start":
            self._trial, self._step = message["trial"], 0
            supervisor.start()
        elif message["kind"] == "act":
            try:
                action = layout.checked(np.frombuffer(message["action"], np.float32), "the robot")
            except InputError as error:
                supervisor.stop(Hazard(BAD_ACTION, str(error)))
            else:
                self._step = message["step"]
                supervisor.act(action.astype(float), message["time"] + self._step_s)
        elif message["kind"] == "stop":
            supervisor.withdraw(Hazard(message["reason"], message["detail"]))

    def commands(self) -> set[OperatorCommand]:
        return self._keyboard.commands() if self._keyboard else set()

    def hazards(self) -> list[Hazard]:
        lost = self._keyboard is not None and self._keyboard.is_lost
        frozen = (
            self._camera is not None
            and not self._camera.poll()
            and self._camera.age_s > IMAGE_TIMEOUT_S
        )
        return [_KEYBOARD_LOST] * lost + [_CAMERA_FROZEN] * frozen

    def report(self, now: float, vitals: Vitals) -> None:
        """Each tick of a trial, and each change. A guest that does not read is thus sent little once it has ended."""
        supervisor = self._supervisor
        news = (self._trial, supervisor.phase, supervisor.ending)
        due = now - self._said_at > _HEARTBEAT_S and not self.channel.backlog
        if supervisor.phase in IN_TRIAL or news != self._said or due:
            self._said, self._said_at = news, now
            self.channel.send(
                "report",
                trial=self._trial,
                step=self._step,
                phase=supervisor.phase,
                reason=supervisor.ending.reason,
                detail=supervisor.ending.detail,
                time=now,
                state_age_s=vitals.state_age_s,
                is_standin=vitals.is_standin,
                variant=vitals.variant,
                proprio=supervisor.motion.controller.proprioception(vitals.readings).tobytes(),
                action=supervisor.motion.action.astype(np.float32).tobytes(),
            )

    def close(self) -> None:
        for part in (self._keyboard, self._camera):
            if part is not None:
                part.close()
