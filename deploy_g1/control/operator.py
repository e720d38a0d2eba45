"""The operator's commands, from the remote and the keyboard."""

import contextlib
import math
import os
import termios
from enum import Enum, auto

#: How long Select must be held to release the robot.
RELEASE_HOLD_S = 2.0

# Where `termios.tcgetattr` has these settings.
_LOCAL_FLAGS = 3
_SPECIAL_KEYS = 6
_CTRL_D = "\x04"


class OperatorCommand(Enum):
    """What the operator can ask for. `docs/reference/safety.md` has the controls."""

    DAMP = auto()
    STOP = auto()
    FAILURE = auto()
    SUCCESS = auto()
    RELEASE = auto()
    CONFIRM = auto()
    RISE = auto()


#: Any other key stops the robot.
_KEYS = {
    "\n": OperatorCommand.CONFIRM,
    "\r": OperatorCommand.CONFIRM,
    "s": OperatorCommand.SUCCESS,
    "f": OperatorCommand.FAILURE,
    _CTRL_D: OperatorCommand.DAMP,
}
#: These count only when pressed alone.
_SINGLE_BUTTONS = {
    "A": OperatorCommand.CONFIRM,
    "X": OperatorCommand.SUCCESS,
    "Y": OperatorCommand.FAILURE,
    "Up": OperatorCommand.RISE,
}


class Remote:
    """Reads the remote's buttons.

    Unitree's own commands are pairs of buttons. So in a pair, and in what is left of one while it
    is let go, only B and L2+B count.
    """

    def __init__(self) -> None:
        self._select_since = math.inf
        self._waits_for_no_button = False

    def commands(self, buttons: frozenset[str], now: float) -> set[OperatorCommand]:
        """Call this in each tick.

        Args:
            buttons: The buttons that are held down.
            now: The time in seconds.

        Returns:
            What they ask for.
        """
        if not buttons:
            self._waits_for_no_button = False
        elif len(buttons) > 1:
            self._waits_for_no_button = True
        single = None if self._waits_for_no_button else next(iter(buttons), None)
        self._select_since = min(self._select_since, now) if single == "Select" else math.inf

        commands = set()
        if "B" in buttons:
            commands.add(OperatorCommand.STOP)
        if "B" in buttons and "L2" in buttons:
            commands.add(OperatorCommand.DAMP)
        if single in _SINGLE_BUTTONS:
            commands.add(_SINGLE_BUTTONS[single])
        if now - self._select_since >= RELEASE_HOLD_S:
            commands.add(OperatorCommand.RELEASE)
            self._waits_for_no_button = True
        return commands


class Keyboard:
    """Reads a terminal key by key, until it is closed.

    Ctrl-C still reaches the program that runs in the terminal. Ctrl-Z is a key like any other,
    since a shell that suspends the program goes back to reading lines.

    Args:
        terminal: The terminal's device, such as `/dev/pts/0`.
    """

    def __init__(self, terminal: str) -> None:
        self._file = os.open(terminal, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)
        self._original_settings = termios.tcgetattr(self._file)
        wanted = termios.tcgetattr(self._file)
        wanted[_LOCAL_FLAGS] &= ~(termios.ICANON | termios.ECHO)
        wanted[_SPECIAL_KEYS][termios.VMIN] = 1
        wanted[_SPECIAL_KEYS][termios.VTIME] = 0
        wanted[_SPECIAL_KEYS][termios.VSUSP] = os.fpathconf(self._file, "PC_VDISABLE")
        termios.tcsetattr(self._file, termios.TCSANOW, wanted)
        termios.tcflush(self._file, termios.TCIFLUSH)
        self._our_settings = termios.tcgetattr(self._file)

    @property
    def is_lost(self) -> bool:
        """Whether the terminal is gone, or a shell, a debugger or the like has taken it over."""
        try:
            return termios.tcgetattr(self._file) != self._our_settings
        except termios.error:
            return True

    def commands(self) -> set[OperatorCommand]:
        """Returns what has been typed since the last call. Another program's keys are left."""
        if self.is_lost:
            return set()
        try:
            keys = os.read(self._file, 256).decode(errors="replace")
        except BlockingIOError:
            return set()
        except OSError:
            return {OperatorCommand.STOP}
        if not keys:  # the end of the input
            return {OperatorCommand.STOP}
        return {_KEYS.get(key, OperatorCommand.STOP) for key in keys}

    def close(self) -> None:
        """Give the terminal its settings back, unless another program has taken it over."""
        with contextlib.suppress(termios.error):
            if not self.is_lost:
                termios.tcsetattr(self._file, termios.TCSANOW, self._original_settings)
        os.close(self._file)
