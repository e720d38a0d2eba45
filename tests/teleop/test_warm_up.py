"""A live session never waits for Numba, not even to load a function from its cache."""

import sys
from pathlib import Path

from numba.core import event

from mate_teleop.server.feed import Feed
from mate_teleop.server.warm_up import warm_up
from mate_teleop.session.status import status
from tests.helpers import ROOT, python
from tests.teleop.table import Table


def count_compilations(folder):
    """Those of the warm-up, and those of a recording afterwards. It needs a fresh process."""
    table = Table(folder)
    with event.install_recorder("numba:compiler_lock") as before:
        warm_up(table.session)
    feed = Feed(table.session)
    with event.install_recorder("numba:compiler_lock") as after:
        table.seat("robot_1")
        table.record()
        table.action[0] = 0.3
        for _ in range(150):
            table.run(1)
            feed.send([], 0.0)
        status(table.session, "robot_1")
        table.finish()
    return len(before.buffer), len(after.buffer)


def test_nothing_is_compiled_after_the_warm_up(tmp_path):
    result = python("tests.teleop.test_warm_up", tmp_path, command="-m", cwd=ROOT)
    assert result.returncode == 0, result.stderr
    before, after = map(int, result.stdout.split())
    assert before > 0
    assert after == 0


if __name__ == "__main__":
    print(*count_compilations(Path(sys.argv[1])))
