"""Turns the state of an operator's buttons into presses."""

from dataclasses import dataclass

from mate_envs.base.clock import TICK_HZ
from mate_teleop.protocol import Input

#: These count only once they have been held down for ``HOLD_TICKS``. The others count as they go down.
HELD_BUTTONS = ("discard", "restore")
HOLD_TICKS = TICK_HZ
_LONGEST_STEP_TICKS = HOLD_TICKS // 4  # so that a tap during a stall of the link is no hold


@dataclass(frozen=True)
class Press:
    """``frame`` is the one that the operator saw as the button went down."""

    button: str
    frame: int


def _down(tracking: Input) -> set[str]:
    states = (*tracking.left.buttons, *tracking.right.buttons, tracking.discard, tracking.restore)
    return {
        button
        for button, down in zip(("x", "y", "a", "b", *HELD_BUTTONS), states, strict=True)
        if down
    }


class Buttons:
    """The buttons of one connection. One that is already down in its first input is no press."""

    def __init__(self) -> None:
        #: The presses that do not count yet, and for how many ticks each has been held.
        self.holding: dict[Press, int] = {}
        self._previous: Input | None = None

    def update(self, tracking: Input) -> list[Press]:
        """The presses that this input completes. Call it for every input, so that none is missed between ticks."""
        previous = self._previous or tracking
        self._previous = tracking
        down = _down(tracking)
        step_ticks = min(tracking.frame - previous.frame, _LONGEST_STEP_TICKS)
        self.holding = {
            press: ticks + step_ticks
            for press, ticks in self.holding.items()
            if press.button in down
        }
        presses = [press for press, ticks in self.holding.items() if ticks >= HOLD_TICKS]
        for press in presses:
            del self.holding[press]
        for button in sorted(down - _down(previous)):
            if button in HELD_BUTTONS:
                self.holding[Press(button, tracking.frame)] = 0
            else:
                presses.append(Press(button, tracking.frame))
        return presses
