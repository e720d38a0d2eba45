"""Says which worker runs which tests, in which order, and at which priority.

A test in real time needs a core whenever it asks for one, but leaves half of the machine idle. So
one worker runs all such tests, one after another. The other workers take the time that is left.
"""

import functools
import os

import pytest
from xdist.scheduler import LoadScopeScheduling

#: These and the next two constants are beginnings of test ids. The tests run in this order.
#: The first compiles most of what the stand-in and the control process need.
IN_REAL_TIME = (
    "tests/real_time/test_whole_path.py",
    "tests/real_time/",
    "tests/teleop/test_page",
    "tests/teleop/test_real_time.py",
    "tests/teleop/test_scripted_operators.py",
    "tests/docs/test_shell_commands.py::TestOperators",
)
#: These run while the stand-in does. They start no browser, Filament or Ray: a process in a session
#: of its own gets its full share of the cores, whatever its priority.
BESIDE_THE_STAND_IN = ("tests/envs/", "tests/policies/", "tests/warp/")
#: It is long, and would leave one worker alone at the end.
LONGEST = "tests/docs/test_shell_commands.py"
_NICENESS = 10

# The workers fill the cores, so further threads in PyTorch, NumPy or Mesa would only cost time.
# Pytest loads this plug-in before any of those.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("LP_NUM_THREADS", "1")


class Scheduling(LoadScopeScheduling):
    """A worker takes a whole file or class at a time, or all of the tests in real time."""

    def _split_scope(self, nodeid):
        return "real time" if nodeid.startswith(IN_REAL_TIME) else super()._split_scope(nodeid)


def pytest_xdist_make_scheduler(config, log):
    return Scheduling(config, log)


def _rank(item):
    order = (*IN_REAL_TIME, *BESIDE_THE_STAND_IN, LONGEST)
    for rank, beginning in enumerate(order):
        if item.nodeid.startswith(beginning):
            return rank
    return len(order)


def pytest_collection_modifyitems(items):
    items.sort(key=_rank)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    if os.name == "posix" and not item.nodeid.startswith(IN_REAL_TIME):
        _lower_priority_once()


@functools.cache
def _lower_priority_once():
    """It stays low, and passes to each process that this worker starts."""
    os.nice(_NICENESS)
