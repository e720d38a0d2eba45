"""The terminal of the program that drives the robot."""

import contextlib
import os
import signal
import sys
import threading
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
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGINT) is None:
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
