"""A randomised reset changes a compiled model's numbers, and gets what compiling would give."""

from dataclasses import dataclass, replace

import mujoco
import numpy as np
import pytest

import mate_envs
from mate_envs.envs.config import EnvConfig
from mate_envs.envs.edits import model_edits
from mate_envs.scene import compiler
from mate_envs.suite.bottle_relay import bottle_relay
from mate_envs.tasks.registry import all_tasks

BUILT_IN = [entry.name for entry in all_tasks() if entry.namespace == "mate_envs"]
#: Their objects are meshes that a seed chooses or scales, so their scenes differ in structure.
COMPILED_AGAIN = {"StowInDrawer", "ClearTheFloor"}


@pytest.fixture
def robot_builds(monkeypatch):
    """Gets an entry for each scene that is built with its robots."""
    builds = []
    build_scene = compiler.build_scene

    def counting(agents, *arguments):
        builds.extend(agents[:1])
        return build_scene(agents, *arguments)

    monkeypatch.setattr(compiler, "build_scene", counting)
    return builds


def assert_equal_to_compiled(scene):
    assert model_edits(scene.model, scene.source) == {}
    compiled = scene.source.compile()
    assert scene.model.vis == compiled.vis
    assert scene.model.stat.meaninertia == pytest.approx(compiled.stat.meaninertia, rel=1e-14)


@pytest.mark.parametrize("task", BUILT_IN)
def test_every_array_equals_that_of_the_scenes_own_text(task, robot_builds):
    config = EnvConfig(task, {"randomize": 2})
    scenes = [config.compile_scene(config.sample_randomization(seed)) for seed in range(3)]
    assert len(robot_builds) == (4 if task in COMPILED_AGAIN else 1)
    for scene in scenes:
        assert_equal_to_compiled(scene)
    assert (scenes[0].model.body_mass != scenes[1].model.body_mass).any()


@pytest.mark.parametrize(
    "options",
    [
        {"randomize": 1},
        {"randomize": 2},
        {"randomize": 2, "locked_waist": True, "torque_limits": "urdf"},
        {"randomize": 2, "action_mode": "joints"},
        {"randomize": 2, "object": "random"},
        {"obstacles": 1},
    ],
    ids=str,
)
def test_so_it_does_with_other_options_and_seeds(options):
    config = EnvConfig("BottleRelay", options)
    for seed in np.random.default_rng(0).integers(2**32, size=8).tolist():
        assert_equal_to_compiled(config.compile_scene(config.sample_randomization(seed)))


def test_an_edit_of_one_episodes_model_does_not_reach_the_next():
    env = mate_envs.parallel_env("BottleRelay", randomize=1)
    for seed in range(2):
        env.model.opt.gravity[2] = -1
        env.model.dof_armature[:] = 1
        env.reset(seed=seed)
        assert_equal_to_compiled(env.simulation.scene)


@dataclass(frozen=True)
class Curtain:
    """One robot's pelvis passes through it."""

    name: str

    def build(self, body, spec):
        body.add_geom(size=[0.05, 0, 0], pos=[0, 0, 2.5])
        spec.add_exclude(bodyname1=self.name, bodyname2="robot_0/pelvis")


def test_a_prop_may_name_a_part_of_a_robot():
    def with_curtain():
        task = bottle_relay()
        return replace(task, props=[*task.props, Curtain("curtain")])

    mate_envs.register_task("patched/WithCurtain-v0", with_curtain)
    env = mate_envs.parallel_env("WithCurtain", randomize=2)
    env.reset(seed=1)
    assert_equal_to_compiled(env.simulation.scene)


@dataclass(frozen=True)
class Lever:
    """A hinged arm, with one more `feature` that depends on its size."""

    name: str
    feature: str
    size: float = 1.0

    def scaled(self, factor):
        return replace(self, size=self.size * factor)

    def build(self, body, spec):
        size = self.size
        body.pos = [0, 2, 1]
        body.add_site(name="lever/base", pos=[0, 0, 0.1 * size])
        arm = body.add_body(name="lever/arm", pos=[0.3 * size, 0, 0])
        arm.add_joint(name="lever/hinge", axis=[0, 1, 0], range=[-size, size])
        arm.add_geom(size=[0.05 * size, 0, 0], pos=[0.1 * size, 0, 0])
        arm.add_site(name="lever/tip", pos=[0.2 * size, 0, 0])
        match self.feature:
            case "servo":
                servo = spec.add_actuator(target="lever/hinge", trntype=mujoco.mjtTrn.mjTRN_JOINT)
                servo.set_to_position(kp=10 * size, dampratio=1, inheritrange=True)
            case "tendon":
                tendon = spec.add_tendon(stiffness=5)
                tendon.wrap_site("lever/base")
                tendon.wrap_site("lever/tip")
            case "connect" | "weld":
                kind = getattr(mujoco.mjtEq, f"mjEQ_{self.feature.upper()}")
                bodies = mujoco.mjtObj.mjOBJ_BODY
                spec.add_equality(type=kind, objtype=bodies, name1="lever/arm", name2="lever")
            case "viscosity":
                spec.option.viscosity = 0.1 * size
            case "headlight":
                spec.visual.headlight.diffuse = [0.3 * size] * 3
            case "boundmass":
                spec.compiler.boundmass = 0.1


@pytest.mark.parametrize(
    "feature", ["servo", "tendon", "connect", "weld", "viscosity", "headlight", "boundmass"]
)
def test_a_prop_may_use_all_of_mujoco(feature):
    def with_lever():
        task = bottle_relay()
        return replace(task, props=[*task.props, Lever("lever", feature)])

    mate_envs.register_task(f"patched/Lever_{feature}-v0", with_lever)
    config = EnvConfig(f"patched/Lever_{feature}-v0", {"randomize": 2})
    assert_equal_to_compiled(config.compile_scene(config.sample_randomization(1)))
