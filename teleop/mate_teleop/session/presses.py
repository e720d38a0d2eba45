"""Decides whether a press was meant for the state that the session is in."""

from dataclasses import dataclass

from mate_envs.base.clock import TICK_HZ
from mate_teleop.protocol import Phase
from mate_teleop.session.buttons import Button, Press
from mate_teleop.session.operator import Operator

#: No press counts this soon after a change.
MIN_WAIT_TICKS = 15
#: A person needs this long to notice that a button has got another meaning.
NOTICE_TICKS = 2 * TICK_HZ


def _needs_time(operator: Operator) -> bool:
    """A program does not, since it reads the status before it presses."""
    return operator.hello.assisted or not operator.hello.automated


def follows_joining(press: Press, operator: Operator) -> bool:
    """Whether `press` may be a second press of the Enter with which the `operator` has joined."""
    is_early = press.frame < operator.joined_at + NOTICE_TICKS
    return press.button == Button.A and is_early and _needs_time(operator)


@dataclass(frozen=True)
class Change:
    """The session's last change of phase or of scene.

    Attributes:
        phase: The phase that it led to.
        previous: The phase before it, or None at the start of the session.
        frame: When it happened.
    """

    phase: Phase
    previous: Phase | None
    frame: int

    def counts(self, press: Press, operator: Operator) -> bool:
        """Whether the `operator` had had time to see the present state when they made `press`."""
        if press.frame < self.frame + MIN_WAIT_TICKS:
            return False
        if not _needs_time(operator):
            return True
        if follows_joining(press, operator):
            return False
        if press.frame >= self.frame + NOTICE_TICKS:
            return True
        was_clutch = press.button == Button.DISCARD and operator.presses_clutch
        return not (was_clutch or self._gives_new_meaning(press.button))

    def _gives_new_meaning(self, button: Button) -> bool:
        """B cancels a countdown and stops a recording at once, since both mean "stop"."""
        if self.phase == Phase.PRACTICE:
            return self.previous is not None and button in (Button.A, Button.B)
        if self.phase == Phase.REVIEW:
            return button == Button.B or self.previous != Phase.RECORDING
        return False
