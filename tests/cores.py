"""A robot that balances in real time needs the machine to itself, so the other workers wait."""

import contextlib
import os
import tempfile
from pathlib import Path


@contextlib.contextmanager
def cores(alone):
    import fcntl

    stem = Path(tempfile.gettempdir()) / f"mate-tests-{os.getuid()}"
    with (
        stem.with_suffix(".queue").open("w") as queue,
        stem.with_suffix(".cores").open("w") as held,
    ):
        fcntl.flock(queue, fcntl.LOCK_EX)
        fcntl.flock(held, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
        fcntl.flock(queue, fcntl.LOCK_UN)
        yield
