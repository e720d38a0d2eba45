from importlib.util import find_spec

import pytest

from tests.helpers import need_page

collect_ignore_glob = [] if find_spec("msgspec") and find_spec("websockets") else ["test_*.py"]


@pytest.fixture(scope="session")
def page_built():
    need_page()
