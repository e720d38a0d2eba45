"""The people around the robot, as scripts. They read the control process's phase, as an operator reads the screen."""

import json
from collections.abc import Callable

from deploy_g1.protocol import sdk
from deploy_g1.protocol.phases import CONFIRMING, IN_TRIAL, PHASE_TOPIC
from deploy_g1.standin.body import Body

PRESS_S, _PAUSE_S = 0.1, 1.1
Say = Callable[..., None]


class People:
    """They set the scene before each trial and judge it by the task's rules. The partner moves only within a trial."""

    def __init__(self, bus: sdk.Bus, body: Body, seed: int, operator: bool, say: Say) -> None:
        self._reader = bus.reader(PHASE_TOPIC, sdk.message("std_msgs", "String"))
        self._body, self._operator, self._say = body, operator, say
        self._buttons: list[str] = []
        self._pressed_until = self._began = 0.0
        self.begin(seed)

    def begin(self, seed: int) -> None:
        """The scene has been set with this seed."""
        self._reader.take()  # old news of a controller would lower a hanging robot that nobody balances
        self.seed, self._phase, self._reason, self._verdict = seed, "", "", ""
        #: Whether a trial is in progress, and whether the robot's controller has begun to drive it.
        self.playing = self.controlled = False

    def press(self, buttons: list[str], now: float, seconds: float = PRESS_S) -> None:
        self._buttons, self._pressed_until = buttons, now + seconds

    def buttons(self, now: float) -> list[str]:
        return self._buttons if now < self._pressed_until else []

    def attend(self, now: float) -> None:
        """Once in each tick."""
        for message in self._reader.take():
            news = json.loads(message.data)
            self._phase, self._reason, self.controlled = (
                news["phase"],
                news["reason"],
                news["controlled"],
            )
        simulation = self._body.simulation
        if self._phase in CONFIRMING and self._verdict:
            self.seed, self._verdict = self.seed + 1, ""
            self._body.set_scene(self.seed, keep_posture=True)
        if self.playing and (simulation.ended or self._phase not in IN_TRIAL):
            info = self._body.env.info()
            info["failure"] = (
                "" if info["is_success"] else simulation.failure or self._reason or "stopped"
            )
            self._verdict = "X" if info["is_success"] else "Y"
            self._say("trial", seed=self.seed, **info, seconds=round(now - self._began, 2))
        self._began = self._began if self.playing else now
        self.playing = self._phase in IN_TRIAL and not self._verdict
        wanted = (
            "A" if self._phase in CONFIRMING else self._verdict if self._phase in IN_TRIAL else ""
        )
        if self._operator and wanted and now > self._pressed_until + _PAUSE_S:
            self.press([wanted], now)
