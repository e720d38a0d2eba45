from importlib.util import find_spec

import pytest

from tests.helpers import need

collect_ignore_glob = [] if find_spec("msgspec") and find_spec("websockets") else ["test_*.py"]


@pytest.fixture(scope="session")
def page_built():
    from mate_envs.errors import SetupError
    from mate_teleop.extra import page_folder

    try:
        page_folder()
    except SetupError as error:
        need(False, str(error))
