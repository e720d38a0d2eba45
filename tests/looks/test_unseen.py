"""`look="unseen"` shares no pattern, furniture or clutter with the other looks.

The proof does not trust the lists of families. It watches which functions run while looks are made.
"""

import importlib
import inspect
import pkgutil
import sys

import pytest

import mate_envs
from mate_envs.rendering.looks.apply import apply_look
from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.modelling.editor import SceneEditor
from mate_envs.rendering.looks.option import ROOM_KINDS, LookConfig

pytestmark = pytest.mark.slow

#: In these packages every public function is a family, except in the modules of shared pieces.
PACKAGES = {
    "patterns": "mate_envs.rendering.looks.surfaces.patterns",
    "furniture": "mate_envs.rendering.looks.furniture",
    "clutter": "mate_envs.rendering.looks.clutter.things",
}
SHARED_MODULES = {"parts"}
TASKS = ("BottleRelay", "CokeInFridge", "BottleIntoCart", "PushHospitalBed", "TeamCarry")


def families_in(package):
    """The name of each family, as `module.function`, by its code."""
    families = {}
    for info in pkgutil.iter_modules(importlib.import_module(package).__path__):
        if info.name in SHARED_MODULES:
            continue
        module = importlib.import_module(f"{package}.{info.name}")
        for name, function in inspect.getmembers(module, inspect.isfunction):
            if function.__module__ == module.__name__ and not name.startswith("_"):
                families[inspect.unwrap(function).__code__] = f"{info.name}.{name}"
    return families


@pytest.fixture(scope="module")
def code_run_by():
    envs = [mate_envs.parallel_env(task) for task in TASKS]

    def watch(names, seeds):
        codes = set()
        earlier = sys.gettrace()
        sys.settrace(lambda frame, event, argument: codes.add(frame.f_code))
        try:
            for name in names:
                for seed in seeds:
                    env = envs[seed % len(envs)]
                    look = Look(LookConfig(name, clutter=8), env.task, seed)
                    apply_look(SceneEditor(env.simulation.source.spec()), look)
        finally:
            sys.settrace(earlier)
        return codes

    return {
        "usual": watch(["random"], range(60)) | watch(ROOM_KINDS, range(3)),
        "unseen": watch(["unseen"], range(40)),
    }


@pytest.mark.parametrize("kind", PACKAGES)
def test_no_family_is_in_both_unseen_and_other_looks(kind, code_run_by):
    families = families_in(PACKAGES[kind])
    usual = {name for code, name in families.items() if code in code_run_by["usual"]}
    unseen = {name for code, name in families.items() if code in code_run_by["unseen"]}
    assert usual & unseen == set()
    assert {name for name in usual if name.startswith("unseen")} == set()
    assert {name for name in unseen if not name.startswith("unseen")} == set()
    # These seeds reach nearly all families, so the sets above are not disjoint by luck.
    assert len(unseen) >= 8
    assert len(usual | unseen) >= 0.9 * len(families)
