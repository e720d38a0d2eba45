"""What the person in charge wants, from the remote and the keyboard."""

import contextlib
import math
import os
import termios
from enum import Enum, auto

RELEASE_HOLD_S = 2.0


class OperatorCommand(Enum):
    DAMP = auto()
    STOP = auto()
    FAILURE = auto()
    SUCCESS = auto()
    RELEASE = auto()
    CONFIRM = auto()


#: Any other key stops the robot.
_KEYS = {
    "\n": OperatorCommand.CONFIRM,
    "\r": OperatorCommand.CONFIRM,
    "s": OperatorCommand.SUCCESS,
    "f": OperatorCommand.FAILURE,
    "\x04": OperatorCommand.DAMP,
}


class Remote:
    def __init__(self) -> None:
        self._select_since, self._spent = math.inf, False

    def commands(self, buttons: frozenset[str], now: float) -> set[OperatorCommand]:
        """Unitree's own commands are pairs of buttons, so only B counts in a pair, or in what is left of one."""
        self._spent = bool(buttons) and (self._spent or len(buttons) > 1)
        alone = "" if self._spent else "".join(buttons)
        self._select_since = min(self._select_since, now) if alone == "Select" else math.inf
        wanted = {
            OperatorCommand.DAMP: {"L2", "B"} <= buttons,
            OperatorCommand.STOP: "B" in buttons,
            OperatorCommand.FAILURE: alone == "Y",
            OperatorCommand.SUCCESS: alone == "X",
            OperatorCommand.RELEASE: now - self._select_since >= RELEASE_HOLD_S,
            OperatorCommand.CONFIRM: alone == "A",
        }
        self._spent |= wanted[OperatorCommand.RELEASE]
        return {wish for wish, is_wanted in wanted.items() if is_wanted}


class Keyboard:
    """Reads a terminal key by key, until it is closed. Ctrl-C still reaches the program that runs in it.

    Ctrl-Z is a key like any other, since a shell that suspends the program goes back to reading lines.
    """

    def __init__(self, terminal: str) -> None:
        self._file = os.open(terminal, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)
        self._before, wanted = termios.tcgetattr(self._file), termios.tcgetattr(self._file)
        wanted[3] &= ~(termios.ICANON | termios.ECHO)
        wanted[6][termios.VMIN], wanted[6][termios.VTIME] = 1, 0
        wanted[6][termios.VSUSP] = os.fpathconf(self._file, "PC_VDISABLE")
        termios.tcsetattr(self._file, termios.TCSANOW, wanted)
        termios.tcflush(self._file, termios.TCIFLUSH)
        self._ours = termios.tcgetattr(self._file)

    @property
    def is_lost(self) -> bool:
        """The terminal is gone, or another program, such as a shell or a debugger, has set it up for itself."""
        try:
            return termios.tcgetattr(self._file) != self._ours
        except termios.error:
            return True

    def commands(self) -> set[OperatorCommand]:
        """What is typed for another program is left to it."""
        if self.is_lost:
            return set()
        try:
            keys = os.read(self._file, 256).decode(errors="replace")
        except BlockingIOError:
            return set()
        except OSError:
            return {OperatorCommand.STOP}
        return {_KEYS.get(key, OperatorCommand.STOP) for key in keys} or {OperatorCommand.STOP}

    def close(self) -> None:
        with contextlib.suppress(termios.error):
            if not self.is_lost:
                termios.tcsetattr(self._file, termios.TCSANOW, self._before)
        os.close(self._file)
