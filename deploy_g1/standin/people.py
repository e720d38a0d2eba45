"""The people around the robot, as scripts.

They read the control process's phase, as an operator reads the screen.
"""

import json
from typing import Protocol

from deploy_g1.protocol import dds_types, sdk
from deploy_g1.protocol.phases import CONFIRMING, IN_TRIAL, PHASE_TOPIC, Announcement
from deploy_g1.standin.body import Body
from mate_envs.base.json_types import Json

#: How long a button is held, unless another time is given.
PRESS_S = 0.1
#: The scripted operator waits this long between presses, so that each counts as a new one.
_PAUSE_S = 1.1


class ReportEvent(Protocol):
    """Shows the stand-in's user what has happened."""

    def __call__(self, event: str, **details: Json) -> None:
        """Show the `event`, such as `"trial"`, with its `details`."""


class People:
    """They set the scene before each trial, hold the remote, and report each trial's outcome.

    The outcome is the simulation's, by the task's rules.

    Args:
        bus: The stand-in's bus.
        body: The scene.
        seed: The seed that the scene has been set with.
        operator: Whether a script confirms each prompt and marks each outcome.
        report: Is given each trial's outcome.

    Attributes:
        seed: The seed of the present scene.
        in_trial: Whether a trial is in progress. The partner moves only then.
        controlled: Whether the control process's controller has begun to drive the robot.
    """

    def __init__(
        self, bus: sdk.Bus, body: Body, seed: int, operator: bool, report: ReportEvent
    ) -> None:
        self._announcements: sdk.Reader[dds_types.String] = bus.reader(
            PHASE_TOPIC, sdk.message("std_msgs", "String")
        )
        self._body = body
        self._has_operator = operator
        self._report = report
        self._buttons: list[str] = []
        self._pressed_until = 0.0
        self._trial_began_at = 0.0
        self.begin(seed)

    def begin(self, seed: int) -> None:
        """Start afresh, in a scene that has been set with `seed`."""
        # An old announcement of a controller would lower a hanging robot that nobody balances.
        self._announcements.take()
        self.seed = seed
        self.in_trial = False
        self.controlled = False
        self._phase = ""
        self._reason = ""
        self._is_bent = False
        #: The button that marks the outcome of this scene's trial, once that has ended.
        self._mark_button = ""

    def press(self, buttons: list[str], now: float, seconds: float = PRESS_S) -> None:
        """Hold `buttons` down from the time `now` for some `seconds`."""
        self._buttons = buttons
        self._pressed_until = now + seconds

    def buttons(self, now: float) -> list[str]:
        """Returns the buttons that are held down at the time `now`."""
        return self._buttons if now < self._pressed_until else []

    def update(self, now: float) -> None:
        """Call this once in each tick, with the time `now`."""
        self._read_announcements()
        # A start has room for a robot that stands, so a bent one rises where it is.
        if self._phase in CONFIRMING and self._mark_button and not self._is_bent:
            self.seed += 1
            self._mark_button = ""
            self._body.set_scene(self.seed, keep_posture=True)
        if not self.in_trial:
            self._trial_began_at = now
        elif self._body.simulation.ended or self._phase not in IN_TRIAL:
            self._end_trial(now)
        self.in_trial = self._phase in IN_TRIAL and not self._mark_button
        if self._has_operator:
            self._operate(now)

    def _read_announcements(self) -> None:
        for message in self._announcements.take():
            announcement: Announcement = json.loads(message.data)
            self._phase = announcement["phase"]
            self._reason = announcement["reason"]
            self.controlled = announcement["controlled"]
            self._is_bent = announcement["bent"]

    def _end_trial(self, now: float) -> None:
        simulation = self._body.simulation
        if simulation.succeeded:
            self._mark_button = "X"
            failure = ""
        else:
            self._mark_button = "Y"
            failure = simulation.failure or self._reason or "stopped"
        self._report(
            "trial",
            seed=self.seed,
            is_success=simulation.succeeded,
            milestone=simulation.milestone,
            failure=failure,
            seconds=round(now - self._trial_began_at, 2),
        )

    def _operate(self, now: float) -> None:
        if now <= self._pressed_until + _PAUSE_S:
            return
        if self._phase in CONFIRMING:
            self.press(["A"], now)
        elif self._phase in IN_TRIAL and self._mark_button:
            self.press([self._mark_button], now)
