"""Runs commands in private namespaces, so DDS and Ray reach no network and leave no process."""

import dataclasses
import json
import sys
import tempfile
from pathlib import Path

from tests.docs.pages import Command
from tests.docs.terminal import Terminal
from tests.helpers import PRIVATE_NETWORK, ROOT, has_private_network, need, python, virtual_display

#: All of its processes end with the first, also if that hangs.
_PRIVATE_PROCESSES = (
    "timeout",
    "--signal=KILL",
    "570",
    "unshare",
    "--pid",
    "--kill-child",
    "--mount-proc",
)


def type_offline(commands):
    need(
        has_private_network(), "needs a network namespace, to keep DDS and Ray off the real network"
    )
    prefix = (*virtual_display(), *PRIVATE_NETWORK, *_PRIVATE_PROCESSES)
    described = json.dumps([dataclasses.asdict(command) for command in commands])
    # The paths of Ray's sockets must be short.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        variables = {
            "PYTHONPATH": str(ROOT),
            "RAY_TMPDIR": folder,
            "HOME": folder,
            "XDG_STATE_HOME": str(Path.cwd()),
        }
        result = python(__name__, described, command="-m", prefix=prefix, env=variables)
    print(result.stdout)
    assert result.returncode == 0, result.stderr


if __name__ == "__main__":
    with Terminal() as terminal:
        for each in json.loads(sys.argv[1]):
            terminal.type(Command(tuple(each["words"]), each["environment"]))
