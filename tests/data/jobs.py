"""Jobs for the executor's tests. Workers import them from here."""

import os
import signal
from dataclasses import dataclass
from pathlib import Path

from mate_envs import InputError


@dataclass
class Fatal:
    """Returns its job, but first kills its worker as often as ``fatal`` says for that job."""

    folder: Path
    fatal: dict[int, int]

    def __call__(self, job):
        deaths = len(list(self.folder.glob(f"death-{job}-*")))
        if deaths < self.fatal.get(job, 0):
            (self.folder / f"death-{job}-{deaths}").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return job


def refuse_two(job):
    if job == 2:
        raise InputError("No 2.")
    return job
