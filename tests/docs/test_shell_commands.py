"""Every command of the docs runs as written, at a small size.

The tests in tests/real_time run the walkthrough, and the commands that need the stand-in.
"""

from pathlib import Path

import pytest

from tests.docs.offline import type_offline
from tests.docs.pages import PAGES, commands_of
from tests.docs.reader import DDS, RAY, TELEOPERATION, any_match, by_page, prepare_reader
from tests.docs.sizes import NOT_RUN, SMALL, is_run, small
from tests.docs.terminal import Terminal
from tests.helpers import need_extra

pytestmark = pytest.mark.slow

EVERY_COMMAND = [command for page in PAGES for command in commands_of(page)]


@pytest.fixture(scope="session")
def shared_dataset(tmp_path_factory):
    """Two pages build the same dataset. It is built once, and then resumed."""
    return tmp_path_factory.mktemp("dataset")


@pytest.fixture
def reader(commands, shared_dataset, own_cache_with_meshes):
    for store in ("dataset", "small"):
        Path(store).symlink_to(shared_dataset)
    prepare_reader(commands)


def type_here(commands):
    with Terminal() as terminal:
        for command in commands:
            terminal.type(command)


def test_each_command_has_a_small_size_or_a_reason_and_each_of_those_a_command():
    for command in filter(is_run, EVERY_COMMAND):
        small(command)
    assert [
        pattern for pattern in [*SMALL, *NOT_RUN] if not any_match(EVERY_COMMAND, pattern)
    ] == []


# Each class goes to a worker as a whole.
@pytest.mark.usefixtures("reader")
class TestPages:
    @pytest.mark.parametrize("commands", by_page(f"(?!{RAY}|{DDS}|{TELEOPERATION})"))
    def test_the_commands_run_one_after_another(self, commands):
        type_here(commands)


@pytest.mark.usefixtures("reader")
class TestClusters:
    @pytest.mark.parametrize("commands", by_page(RAY))
    def test_on_ray(self, commands):
        need_extra("ray")
        type_offline(commands)


@pytest.mark.usefixtures("reader")
class TestOperators:
    @pytest.mark.parametrize("commands", by_page(TELEOPERATION))
    def test_with_scripted_operators(self, commands):
        type_here(commands)
