"""The terminal of the program that drives the robot, or of the stand-in."""

import contextlib
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator

_STDIN = 0
_MAX_LINE_BYTES = 1000


def notify(text: str) -> None:
    """Show `text` to the operator. A terminal that is gone causes no error."""
    with contextlib.suppress(OSError, ValueError):
        print(text, file=sys.stderr, flush=True)


def terminal_name() -> str:
    """Returns the terminal on standard input if this process is in its foreground, or `""`."""
    try:
        is_in_foreground = os.tcgetpgrp(_STDIN) == os.getpgrp()
        return os.ttyname(_STDIN) if is_in_foreground else ""
    except OSError:
        return ""


@contextlib.contextmanager
def ctrl_c_deferred() -> Iterator[None]:
    """Let Ctrl-C take effect only afterwards, so that it cuts short no stop and no saving."""
    is_main_thread = threading.current_thread() is threading.main_thread()
    if not is_main_thread or signal.getsignal(signal.SIGINT) is None:
        yield  # Python could not set the handler, or not set it back
        return
    pressed: list[int] = []
    original_handler = signal.signal(signal.SIGINT, lambda number, _: pressed.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, original_handler)
        if pressed:
            signal.raise_signal(signal.SIGINT)


def typed_lines() -> Iterator[str]:
    """Returns the lines of standard input. Call it on the main thread, and read them on any.

    A job in the background waits for its turn, where a plain read would suspend it.
    """
    signal.signal(signal.SIGTTIN, signal.SIG_IGN)
    return _read_lines()


def _read_lines() -> Iterator[str]:
    # Without a buffer, whose lock would trouble Python's exit.
    with open(_STDIN, "rb", buffering=0, closefd=False) as file:
        while True:
            try:
                line = file.readline(_MAX_LINE_BYTES)
            except OSError:  # the job is in the background
                time.sleep(1)
                continue
            if not line:
                return
            yield line.decode(errors="replace")
