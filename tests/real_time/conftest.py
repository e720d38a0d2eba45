"""Tests marked `dds` run in a second pytest, inside a network of its own.

In the first pytest, they only repeat the second one's verdicts.
"""

import functools
import os
import subprocess
import sys
import tempfile
from xml.etree import ElementTree

import pytest

from deploy_g1.protocol.sdk import missing_sdk
from tests.helpers import PRIVATE_NETWORK, ROOT, has_private_network, need
from tests.real_time.rig import INSIDE

if sys.platform == "win32":
    collect_ignore_glob = ["test_*.py"]


@functools.cache
def verdicts(tests):
    with tempfile.TemporaryDirectory() as folder:
        line = [
            sys.executable,
            "-m",
            "pytest",
            "-n0",
            f"--junitxml={folder}/junit.xml",
            "--override-ini=junit_logging=system-err",
            "--override-ini=junit_log_passing_tests=false",
            f"--basetemp={folder}/t",
            *tests,
        ]
        variables = {
            name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")
        }
        variables |= {"MATE_TESTS_INSIDE": "1", "XDG_STATE_HOME": folder}
        run = subprocess.run(
            [*PRIVATE_NETWORK, *line], cwd=ROOT, env=variables, capture_output=True, timeout=1200
        )
        assert run.returncode in (0, 1), run.stdout.decode() + run.stderr.decode()
        found = {}
        for case in ElementTree.parse(f"{folder}/junit.xml").iter("testcase"):
            found.setdefault(case.get("name"), []).extend(case)
        return found


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    if INSIDE or not pyfuncitem.get_closest_marker("dds"):
        return None
    need(not missing_sdk(), missing_sdk())
    need(
        has_private_network(),
        "needs `unshare --map-root-user --net`, to keep DDS off the real network",
    )
    together = tuple(
        item.nodeid for item in pyfuncitem.session.items if item.path == pyfuncitem.path
    )
    remarks = verdicts(together)[pyfuncitem.name]
    for remark in remarks:
        if remark.tag == "skipped":
            pytest.skip(remark.get("message"))
        if remark.tag in ("failure", "error"):
            pytest.fail("\n".join(each.text or "" for each in remarks), pytrace=False)
    return True
