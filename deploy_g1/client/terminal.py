"""The terminal of the program that drives the robot, or of the stand-in."""

import contextlib
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator


def tell(text: str) -> None:
    with contextlib.suppress(OSError, ValueError):
        print(text, file=sys.stderr, flush=True)


def terminal_name() -> str:
    """Of the one on standard input, if this process runs in its foreground."""
    try:
        return os.ttyname(0) if os.tcgetpgrp(0) == os.getpgrp() else ""
    except OSError:
        return ""


@contextlib.contextmanager
def ctrl_c_deferred() -> Iterator[None]:
    """Ctrl-C takes effect afterwards, so that it cannot cut a stop, or the saving of a trial, short."""
    if (
        threading.current_thread() is not threading.main_thread()
        or signal.getsignal(signal.SIGINT) is None
    ):
        yield
        return
    pressed: list[int] = []
    usual = signal.signal(signal.SIGINT, lambda number, _: pressed.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
        if pressed:
            signal.raise_signal(signal.SIGINT)


def typed_lines() -> Iterator[str]:
    """Of standard input. A job in the background waits for its turn, where a plain read would suspend it."""
    signal.signal(signal.SIGTTIN, signal.SIG_IGN)

    def lines() -> Iterator[str]:
        with open(
            0, "rb", buffering=0, closefd=False
        ) as file:  # a buffer's lock would trouble Python's exit
            while True:
                try:
                    if not (line := file.readline(1000)):
                        return
                    yield line.decode(errors="replace")
                except OSError:
                    time.sleep(1)

    return lines()
