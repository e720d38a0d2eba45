"""Turns the state of an operator's buttons into presses."""

from dataclasses import dataclass
from enum import StrEnum

from mate_envs.base.clock import TICK_HZ
from mate_teleop.protocol import Input


class Button(StrEnum):
    """The buttons, by their names in the protocol."""

    A = "a"
    B = "b"
    X = "x"
    Y = "y"
    DISCARD = "discard"
    RESTORE = "restore"


#: These count once they have been held down for `HOLD_TICKS`. The others count as they go down.
HELD_BUTTONS = (Button.DISCARD, Button.RESTORE)
HOLD_TICKS = TICK_HZ
_MAX_TICKS_PER_INPUT = HOLD_TICKS // 4  # so that a tap during a stall of the link is no hold


@dataclass(frozen=True)
class Press:
    """A button, and the number of the frame that the operator saw as it went down."""

    button: Button
    frame: int


def _buttons_down(tracking: Input) -> set[Button]:
    states = {
        Button.X: tracking.left.buttons[0],
        Button.Y: tracking.left.buttons[1],
        Button.A: tracking.right.buttons[0],
        Button.B: tracking.right.buttons[1],
        Button.DISCARD: tracking.discard,
        Button.RESTORE: tracking.restore,
    }
    return {button for button, is_down in states.items() if is_down}


class Buttons:
    """The buttons of one connection. One that is already down in the first input is no press.

    Attributes:
        holding: The presses that do not count yet, and for how many ticks each has been held.
    """

    def __init__(self) -> None:
        self.holding: dict[Press, int] = {}
        self._previous: Input | None = None
        self._were_down: set[Button] = set()

    def update(self, tracking: Input, menu_button: str | None = None) -> list[Press]:
        """Call it for every input, so that no press is missed between two ticks.

        Args:
            tracking: The input.
            menu_button: The button that a bare hand's menu holds down.

        Returns:
            The presses that the input completes.
        """
        down = _buttons_down(tracking)
        if menu_button is not None:
            down.add(Button(menu_button))
        were_down = self._were_down if self._previous else down
        previous = self._previous or tracking
        self._previous = tracking
        self._were_down = down
        elapsed_ticks = min(tracking.frame - previous.frame, _MAX_TICKS_PER_INPUT)

        presses = []
        still_holding = {}
        for press, held_ticks in self.holding.items():
            if press.button not in down:
                continue
            if held_ticks + elapsed_ticks >= HOLD_TICKS:
                presses.append(press)
            else:
                still_holding[press] = held_ticks + elapsed_ticks
        self.holding = still_holding

        for button in sorted(down - were_down):
            press = Press(button, tracking.frame)
            if button in HELD_BUTTONS:
                self.holding[press] = 0
            else:
                presses.append(press)
        return presses
