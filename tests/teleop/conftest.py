from importlib.util import find_spec

import pytest

from tests.helpers import need_page

collect_ignore_glob = [] if find_spec("msgspec") and find_spec("websockets") else ["test_*.py"]


@pytest.fixture(scope="session")
def page_built():
    need_page()


@pytest.fixture
def table(tmp_path):
    from tests.teleop.table import Table  # it needs the extra

    table = Table(tmp_path / "store", seed=5)
    table.seat("robot_1")
    yield table
    table.session.close()
