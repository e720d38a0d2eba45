"""A user edits their task or its expert, and keeps its id."""

import json
import runpy
import sys
from pathlib import Path

import pytest

from mate_data import EpisodeStore
from mate_envs.tasks.definition import definition_sha256
from tests.helpers import mate, python

pytestmark = pytest.mark.slow

TASK = '''
import dataclasses, functools
import numpy as np
import mate_envs, {helpers} as helpers
from mate_envs.authoring import Pose, Role, Room, Rule, Start, Task, placed, walk_to

GOAL_M = 0.1
START = Start(x=(-0.2, 0.0), y=(-0.2, 0.2))
UNUSED = 1
SPARE = [placed("placed", "can", on="table", at="spot")]


@dataclasses.dataclass
class Line:
    width: float = 0.5

    def crossed(self, world):
        return world.position("robot_0")[:, 0] > GOAL_M


def walk(limit_s=0.4):
    """Walk over a line."""
    # It is near.
    return Task(
        roles=[Role("walker", "Walk ahead.")],
        props=[Room()],
        starts={{"robot_0": START}},
        milestones=[Rule("arrived", lambda world: Line().crossed(world)), *SPARE[:0]],
        failures=[Rule("strayed", lambda world: helpers.strayed(world) & later(world))],
        time_limit_s=limit_s,
    )


def walker(me):
    from {helpers} import LATE_M
    yield from walk_to(me, Pose(1.2, 0 * LATE_M, 0))


{register}


def later(world):
    return world.after(0)
'''
HELPERS = """
import functools
SIDE_M = 2
OTHER = 1
LATE_M = 10

class Margin:
    @classmethod
    def left(cls):
        return 0.25

    @functools.cached_property
    def right(self):
        return 0.75

def strayed(world):
    return abs(world.position('robot_0')[:, 1]) > SIDE_M + Margin.left() + Margin().right
"""
REGISTER = 'mate_envs.register_task("mine/Walk-v0", walk, expert={"walker": walker})'


def write(folder, old="", new="", register="", helpers="walk_helpers"):
    task = TASK.format(register=register, helpers=helpers).replace(
        "& later(world)", "" if register else "& later(world)"
    )
    assert old in task + HELPERS
    Path(folder).mkdir(exist_ok=True)
    Path(folder, f"{helpers}.py").write_text(HELPERS.replace(old, new))
    Path(folder, "walk.py").write_text(task.replace(old, new))
    return str(Path(folder, "walk.py"))


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("# It is near.", "# It is\n\n    # far.", set()),
        ("Walk over a line.", "Walks.", set()),
        ('Role("walker", "Walk ahead.")', "Role(\n'walker', 'Walk ahead.',\n)", set()),
        ("UNUSED = 1", "UNUSED = 2", set()),
        ("OTHER = 1", "OTHER = 2", set()),
        ("GOAL_M = 0.1", "GOAL_M = 0.2", {"walk"}),
        ("> GOAL_M", "< GOAL_M", {"walk"}),
        ("y=(-0.2, 0.2)", "y=(-0.3, 0.2)", {"walk"}),
        ("limit_s=0.4", "limit_s=0.5", {"walk"}),
        ('at="spot"', 'at="mat"', {"walk"}),
        ("after(0)", "after(1)", {"walk"}),
        ("SIDE_M = 2", "SIDE_M = 3", {"walk"}),
        ("return 0.25", "return 0.3", {"walk"}),
        ("return 0.75", "return 0.8", {"walk"}),
        ("Pose(1.2", "Pose(1.3", {"walker"}),
        ("LATE_M = 10", "LATE_M = 11", {"walker"}),
    ],
)
def test_only_an_edit_that_can_change_behaviour_changes_a_hash(old, new, changed, monkeypatch):
    def hashes(folder, *edit):
        path = write(folder, *edit)
        monkeypatch.syspath_prepend(Path(folder).resolve())
        names = runpy.run_path(path, run_name="walk")
        found = {name: definition_sha256(names[name]) for name in ("walk", "walker")}
        del sys.modules["walk_helpers"]
        return found

    before, after = hashes("here"), hashes("elsewhere", old, new)
    assert {name for name in before if before[name] != after[name]} == changed


def test_a_task_typed_at_a_prompt_has_a_hash_too():
    code = (
        "from mate_envs.tasks.definition import definition_sha256 as h\n"
        "print(h(lambda w: w > {}), h(lambda w: w > 1))"
    )
    edited, original = python(code.format(2)).stdout.split()
    assert edited != original


def test_edited_code_is_never_mixed_with_what_was_recorded_before():
    def run(*line):
        return mate(*line, env={"MATE_TASKS": "walk.py", "PYTHONDONTWRITEBYTECODE": "1"})

    def collect():
        return run("collect", "Walk", "--episodes", 1, "--out", "store", "--json")

    write(".", register=REGISTER)
    assert json.loads(collect().stdout)["new"] == 1
    write(".", "# It is near.", "\n\n", REGISTER)
    assert json.loads(collect().stdout)["new"] == 0

    write(".", "Pose(1.2", "Pose(1.3", REGISTER)
    assert json.loads(collect().stdout)["new"] == 1
    assert len({episode.provenance["expert_sha256"] for episode in EpisodeStore("store")}) == 2
    assert run("verify", "store").returncode == 0

    write(".", "GOAL_M = 0.1", "GOAL_M = 0.2", REGISTER)
    record = (
        "import walk, mate_data, mate_envs\n"
        "mate_data.Record(mate_envs.parallel_env('Walk'), 'store')"
    )
    serve = run("teleop", "serve", "Walk", "--out", "store", "--host", "127.0.0.1", "--port", 0)
    for refused in (collect(), run("verify", "store"), python(record), serve):
        assert refused.returncode == 1
        assert "mine/Walk-v0 has been edited since" in refused.stderr
    assert len(EpisodeStore("store")) == 2
