"""Chooses a page's commands, and provides what its reader would have before typing them."""

import shutil

import pytest

from mate_envs.base.extras import missing_lerobot
from tests.docs.pages import PAGES, commands_of
from tests.docs.sizes import is_run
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

RAY = r"ray |.* --ray "
DDS = r"mate deploy |python -m benchmarks\.rehearsal"
TELEOPERATION = r"python -m benchmarks\.teleop\."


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


def prepare_reader(commands):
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
    collects_itself = any_match(commands, r"mate collect .*--episodes 3 --out my-store")
    if any_match(commands, r"(mate|python) .*(my-store|my-dataset)") and not collects_itself:
        _run("collect BottleRelay --episodes 1 --out my-store")
    if any_match(commands, r".*my-dataset") and not any_match(commands, r".*--out my-dataset"):
        _run("export lerobot my-store --out my-dataset --obs-mode state --fps 10")


def _run(line):
    result = mate_here(*line.split())
    assert result.returncode == 0, result.stderr
