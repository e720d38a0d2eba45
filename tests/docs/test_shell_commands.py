"""Every command of the docs runs as written, at a small size.

tests/test_whole_path.py runs those of the walkthrough.
"""

import shutil
from pathlib import Path

import pytest

from deploy_g1.protocol.sdk import missing_sdk
from mate_envs.base.extras import missing_lerobot
from tests.cores import cores
from tests.docs.offline import type_offline
from tests.docs.pages import PAGES, Command, commands_of
from tests.docs.sizes import NOT_RUN, SMALL, is_run, small
from tests.docs.terminal import Terminal
from tests.helpers import (
    ROOT,
    mate_here,
    need,
    need_chromium,
    need_extra,
    need_page,
    need_teacher,
    need_vulkan,
)

pytestmark = pytest.mark.slow

RAY = r"ray |.* --ray "
DDS = r"mate deploy |python -m benchmarks\.rehearsal"
TELEOPERATION = r"python -m benchmarks\.teleop\."
EVERY_COMMAND = [command for page in PAGES for command in commands_of(page)]


def by_page(pattern):
    """A test parameter for each page that has matching commands to run."""
    parameters = []
    for page in PAGES:
        commands = [
            command for command in commands_of(page) if is_run(command) and command.matches(pattern)
        ]
        if commands and page != "how_to/walkthrough":
            parameters.append(pytest.param(commands, id=page))
    return parameters


def any_match(commands, pattern):
    return any(command.matches(pattern) for command in commands)


@pytest.fixture(scope="session")
def shared_dataset(tmp_path_factory):
    """Two pages build the same dataset. It is built once, and then resumed."""
    return tmp_path_factory.mktemp("dataset")


@pytest.fixture
def reader(commands, shared_dataset, own_cache_with_meshes):
    """Provides the files that the page takes for granted, or skips it for a missing library."""
    if any_match(commands, r".*(lerobot|policies/|my-dataset|rehearsal)"):
        need(not missing_lerobot(), missing_lerobot())
    if any_match(commands, r"mate train walker"):
        need_extra("torch", "onnx")
    if any_match(commands, r"mate export usd"):
        need_extra("pxr")
    if any_match(commands, r".*benchmarks\.warp"):
        need_extra("torch", "mujoco_warp")
    if any_match(commands, r".*filament"):
        need_vulkan()
    if any_match(commands, r".*--from zero"):
        need_teacher()
    if any_match(commands, r".*teleop"):
        need_extra("msgspec")
        need_page()
    if any_match(commands, r"mate (view|replay) .*(--web|\.html)"):
        need_page()
    if any_match(commands, r".*(teleop\.keyboard|benchmarks\.pages)"):
        need_chromium()

    shutil.copytree(ROOT / "policies", "policies", ignore=shutil.ignore_patterns("mate_policies"))
    shutil.copytree(ROOT / "examples", "examples")
    for store in ("dataset", "small"):
        Path(store).symlink_to(shared_dataset)
    collects_itself = any_match(commands, r"mate collect .*--episodes 3 --out my-store")
    if any_match(commands, r"(mate|python) .*(my-store|my-dataset)") and not collects_itself:
        prepare("collect BottleRelay --episodes 1 --out my-store")
    if any_match(commands, r".*my-dataset") and not any_match(commands, r".*--out my-dataset"):
        prepare("export lerobot my-store --out my-dataset --obs-mode state --fps 10")


def prepare(line):
    result = mate_here(*line.split())
    assert result.returncode == 0, result.stderr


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
class TestServices:
    @pytest.mark.parametrize("commands", by_page(RAY))
    def test_on_ray(self, commands):
        need_extra("ray")
        type_offline(commands)

    @pytest.mark.parametrize("commands", by_page(TELEOPERATION))
    def test_with_scripted_operators(self, commands):
        type_here(commands)

    @pytest.mark.takes_cores
    @pytest.mark.parametrize("commands", by_page(DDS))
    def test_on_the_stand_in(self, commands):
        need(not missing_sdk(), missing_sdk())
        if commands[0].matches("mate deploy (check|run)"):  # the page has a real robot
            commands = [Command(("mate", "deploy", "standin", "BottleRelay")), *commands]
        with cores(alone=True):
            type_offline(commands)
