"""The mistakes that a newcomer makes in a task of their own."""

import runpy

import numpy as np
import pytest

import mate_envs
from mate_envs import InputError
from mate_envs.authoring import Role, Room, Rule, Start, Table, Task, mishandled, pause, walk_to
from mate_envs.base.pose import Pose
from mate_envs.scene.fixtures import Button, Shelf
from mate_envs.tasks import registry
from mate_envs.tasks.definition import definition_sha256

ID = "mine/Stand-v0"
pytestmark = pytest.mark.filterwarnings("ignore:.*Overriding environment")


def task(**changes):
    parts = {
        "roles": [Role("only", "Stand.")],
        "props": [Room()],
        "starts": {"robot_0": Start((0, 0), (0, 0))},
        "milestones": [Rule("never", lambda world: world.fallen("robot_0"))],
        "failures": [],
        "time_limit_s": 1,
    }
    return Task(**parts | changes)


@pytest.fixture
def made():
    def make(expert=None, **changes):
        mate_envs.register_task(ID, lambda: task(**changes), expert)
        return mate_envs.parallel_env(ID)

    yield make
    registry._ENTRIES.pop(ID, None)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: mate_envs.register_task("Stand", task), "package/Name-v0"),
        (lambda: mate_envs.register_task("mate_envs/BottleRelay-v0", task), "registered already"),
        (lambda: mate_envs.register_task(ID, task()), "a function that returns a Task"),
        (lambda: mate_envs.register_task(ID, lambda: task(), pause), "dict from role names"),
        (
            lambda: mate_envs.register_task(ID, lambda: task(), {"robot_0": pause}),
            "Unknown role.*only",
        ),
        (lambda: task(starts={}), "where robot_0 stands"),
        (lambda: task(starts={"robot_0": (0, 0, 0)}), "starts must hold Starts"),
        (lambda: task(props=[Room(), Room()]), "name of its own"),
        (lambda: task(props=[Room]), "not their classes"),
        (lambda: task(props=[Table("t", (2, 0, 0))]), "pose of t must be a Pose"),
        (lambda: task(props=[Shelf("s", (2, 0, 0))]), "pose of s must be a Pose"),
        (lambda: task(props=[Button("b", Pose(2, 0, 0), force_n=-1)]), "force_n of b must be"),
        (lambda: task(props=[Button("b", (2, 0, 0))]), "pose of b must be a Pose"),
        (lambda: task(roles=["only"]), "roles must hold Roles"),
        (lambda: task(failures=[mishandled("can")]), r"failures must hold Rules.*\*"),
        (lambda: Start(0, 0), r"x must be a range \(low, high\)"),
        (lambda: Start((0, 0), (1, -1)), "y must be a range"),
        (lambda: Rule("far", lambda world: True, distance=0.3), "must be functions"),
        (lambda: Role("only", "Stand.", "head"), "must be a tuple"),
        (lambda: mate_envs.parallel_env("Stand"), "MATE_TASKS"),
    ],
)
def test_a_faulty_declaration_is_named(mistake, message):
    with pytest.raises(InputError, match=message):
        mistake()


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        (lambda world: np.linalg.norm(world.position("robot_0")) < 1, r"shape \(\)"),
        (lambda world: world.position("robot_0")[0] > 1, r"shape \(3,\)"),
        (lambda world: world.yaw("robot_0"), "gives float64"),
        (lambda world: world.fallen("robot_0") and world.still("robot_0"), "combine with &"),
        (lambda world: world.still("robot0"), "Did you mean 'robot_0'"),
    ],
)
def test_a_faulty_rule_is_named_when_the_environment_is_made(made, condition, message):
    with pytest.raises(InputError, match=f"rule 'mine'.*{message}"):
        made(failures=[Rule("mine", condition)])


def test_a_goal_that_is_no_pose_is_named(made):
    env = made({"only": lambda me: walk_to(me, (1, 0, 0))})
    env.reset(seed=0)
    with pytest.raises(InputError, match="takes a Pose"):
        mate_envs.expert(env).act()


def without_from(me):
    yield pause(me, 1)


@pytest.mark.parametrize("script", [without_from, lambda me: None])
def test_a_script_that_does_not_yield_from_its_skills_is_refused(made, script):
    env = made({"only": script})
    env.reset(seed=0)
    with pytest.raises(InputError, match="yield from"):
        mate_envs.expert(env).act()


USERS_MODULE = """
from dataclasses import dataclass
from mate_envs import authoring as mate
from mate_envs.authoring import Pose, Table, walk_to

TABLE = Table("table", Pose(1, 0, 0), height_m=0.7)
START = mate.standing_near(TABLE.pose.moved(-1.2))
LIFTED = mate.lifted("lifted", "can/grip", by="robot_0", off="table")

@dataclass(frozen=True)
class Mark:
    name: str = "mark"

    def build(self, body, spec):
        body.mocap = True

def task(limit_s=5):
    props = [mate.Room(), TABLE, mate.Can(), Mark()]
    return mate.Task([mate.Role("a", "b")], props, {"robot_0": START}, [LIFTED], [], limit_s)

def script(me):
    yield from walk_to(me, TABLE.pose)
"""


def test_an_unedited_task_keeps_the_hash_that_its_stored_episodes_have(tmp_path):
    """The expected hash is the one that earlier versions of MATE have stored."""
    path = tmp_path / "pinned.py"
    path.write_text(USERS_MODULE)
    names = runpy.run_path(str(path), run_name="pinned")
    found = definition_sha256({"task": names["task"], "script": names["script"]})
    assert found == "d146b9da755a768699d54e64114f01ef481310fbfff124d99a9b404122d62b93"


def test_a_script_finds_the_tasks_arguments_and_is_told_where(made):
    seen = []

    def script(me):
        seen.append(me.options)
        yield

    def declare(limit_m=1.0, side="left"):
        return task(
            milestones=[Rule("far", lambda world: world.position("robot_0")[:, 0] > limit_m)]
        )

    mate_envs.register_task(ID, declare, {"only": script})
    env = mate_envs.parallel_env(ID, limit_m=0.7)
    env.reset(seed=0)
    mate_envs.expert(env).act()
    assert seen == [{"limit_m": 0.7, "side": "left"}]
    with pytest.raises(InputError, match=r"limit_m must be like its default, 1\.0, not '0,7'"):
        mate_envs.parallel_env(ID, limit_m="0,7")

    registry._ENTRIES.pop(ID)
    with pytest.raises(InputError, match=r"me\.options"):
        mate_envs.expert(made({"only": lambda me, limit_m: pause(me, 1)}))
