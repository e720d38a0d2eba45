"""The docs' commands for a robot run as written against the stand-in, at a small size."""

import pytest

from deploy_g1.protocol.sdk import missing_sdk
from tests.docs.offline import type_offline
from tests.docs.pages import Command
from tests.docs.reader import DDS, by_page, prepare_reader
from tests.helpers import need

pytestmark = pytest.mark.slow


@pytest.mark.usefixtures("own_cache_with_meshes")
@pytest.mark.parametrize("commands", by_page(DDS))
def test_they_run_one_after_another(commands):
    need(not missing_sdk(), missing_sdk())
    prepare_reader(commands)
    if commands[0].matches("mate deploy (check|run)"):  # the page has a real robot
        commands = [Command(("mate", "deploy", "standin", "BottleRelay")), *commands]
    type_offline(commands)
