"""`World`'s contacts, against MuJoCo's own contact sensors."""

from itertools import product

import mujoco
import pytest

import mate_envs
from mate_envs.authoring import Can
from mate_envs.scene.build import build_scene
from mate_envs.scene.contacts import HAND_PARTS
from mate_envs.scene.source import SceneSource
from mate_envs.sim.simulation import single_simulation
from mate_envs.tasks.registry import find_task
from tests.helpers import expert_states

SUBTREE = mujoco.mjtObj.mjOBJ_XBODY


def sensed_body(name, agents):
    if name in agents:
        return SUBTREE, f"{name}/pelvis"
    if name.endswith("_palm"):
        return mujoco.mjtObj.mjOBJ_BODY, name.replace("palm", "wrist_yaw_link")
    if "/" in name:
        hand, finger = name.rsplit("_", 1)
        return SUBTREE, f"{hand}_hand_{finger}_0_link"
    return SUBTREE, name


@pytest.mark.parametrize("task", ["BottleHandoff", "CokeInFridge"])
def test_contacts_are_those_that_mujocos_sensors_find(task):
    env = mate_envs.parallel_env(task)
    index = env.simulation.index
    parts = product(index.agents, ("left", "right"), HAND_PARTS, index.movable)
    pairs = [pair for pair in index.contacts.pairs if not set(pair) & set(index.marks)]
    pairs += [(f"{a}/{side}_{part}", prop) for a, side, part, prop in parts]
    spec = env.simulation.source.spec()
    for first, second in pairs:
        objtype, objname = sensed_body(first, index.agents)
        reftype, refname = sensed_body(second, index.agents)
        spec.add_sensor(
            name=f"contact:{first}|{second}",
            type=mujoco.mjtSensor.mjSENS_CONTACT,
            objtype=objtype,
            objname=objname,
            reftype=reftype,
            refname=refname,
            intprm=(1, 0, 1),
        )
    spec.compile()
    simulation = single_simulation(env.task, SceneSource(spec.to_xml()))

    patterns = set()
    for state in expert_states(task):
        simulation.restore(state["simulation"])
        for _ in range(5):
            simulation.step(simulation.holding_actions())
            ours = [simulation.world.touching(*pair)[0] for pair in pairs]
            assert ours == (simulation.data.sensordata[-len(pairs) :] > 0).tolist()
            patterns.add(tuple(ours))
    assert len(patterns) >= 3  # so grasps and releases were among them


def test_each_further_prop_adds_the_same_number_of_sensors():
    task = find_task("BottleRelay").task({})

    def sensors(cans):
        props = [*task.props, *(Can(f"can_{number}") for number in range(cans))]
        return build_scene(task.agents, props).compile().nsensor

    assert sensors(30) - sensors(15) == sensors(15) - sensors(0)


def test_a_rule_cannot_change_the_answer_that_the_next_gets():
    env = mate_envs.parallel_env("BottleRelay")
    env.reset(seed=0)
    world = env.simulation.world
    for question in (world.held, world.released, world.supported, world.loose, world.flying):
        with pytest.raises(ValueError, match="read-only"):
            question("bottle")[:] = True


@pytest.mark.parametrize(
    ("question", "arguments", "message"),
    [
        ("held", ["pickup_table"], "Unknown movable prop"),
        ("loose", ["robot_0"], "Unknown movable prop"),
        ("supported", ["robot_0"], "Unknown prop"),
        ("released", ["midway_spot"], "Unknown solid prop"),
        ("touching", ["bottle", "midway_spot"], "Unknown robot or solid prop"),
        ("touching", ["bottle", "bottle"], "two things"),
        ("touching", ["room", "pickup_table"], "one can move"),
    ],
)
def test_a_question_that_could_never_be_true_is_refused(env, question, arguments, message):
    with pytest.raises(mate_envs.InputError, match=message):
        getattr(env.simulation.world, question)(*arguments)
