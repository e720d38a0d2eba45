"""The controller, the rules and the observations give the same on both kinds of array."""

import functools

import numpy as np
import pytest

import mate_envs
from mate_envs.control.walkers.network import Activation, Layer, Network
from mate_envs.envs.config import EnvConfig
from mate_envs.observations.privileged import RESOLUTION, PrivilegedState
from mate_envs.robot import g1
from mate_envs.robot.noise import ENCODER_STEPS, add_counted_noise
from mate_envs.robot.readings import GRAVITY, GYRO, JOINT_POS, JOINT_VEL, SIZE, Readings
from mate_envs.sim.progress import Progress
from mate_envs.sim.rule_sets import set_members
from mate_envs.sim.world import WorldState
from mate_envs.tasks.registry import all_tasks
from mate_envs.warp.arrays.array import DeviceArray
from tests.helpers import python
from tests.warp.devices import StaysOn, on_device

pytestmark = pytest.mark.slow

TASKS = [entry.name for entry in all_tasks() if entry.task_sha256 is None]
ROBOTS = 24
#: More than the longest hold of a milestone.
TICKS_BEFORE_A_MILESTONE = 30


def assert_close(found, expected, tolerance, what=""):
    assert isinstance(found, DeviceArray), what
    found = np.asarray(found)
    np.testing.assert_allclose(found, expected, 0, tolerance, err_msg=what, strict=True)


def test_every_dispatched_loop_has_a_device_form():
    # In a new process, so that the table holds only what the package itself has entered.
    code = """
import mate_envs.warp.env
from mate_envs.base.dispatch import FORMS
assert FORMS
print([loop.__name__ for loop, forms in FORMS.items() if not forms])
"""
    result = python(code)
    assert result.stdout.splitlines()[-1:] == ["[]"], result.stdout + result.stderr


def random_readings(rng):
    rows = np.empty((ROBOTS, SIZE))
    rows[:, GYRO] = rng.normal(0, 0.3, (ROBOTS, 3))
    down = rng.normal((0, 0, -1), 0.1, (ROBOTS, 3))
    rows[:, GRAVITY] = down / np.linalg.norm(down, axis=1, keepdims=True)
    rows[:, JOINT_POS] = rng.uniform(*g1.JOINT_RANGE.T, (ROBOTS, 43))
    # On both sides of the torque that the waist holds, so that leans both grow and are cut short.
    rows[:, JOINT_POS.start + g1.WAIST_PITCH] = np.linspace(-0.2, 0.3, ROBOTS)
    rows[:, JOINT_VEL] = rng.normal(0, 1, (ROBOTS, 43))
    return rows


def random_actions(rng, layout):
    """Some robots stand, some creep about the dead zone, and the others walk."""
    actions = rng.uniform(layout.low, layout.high, (ROBOTS, layout.size)).astype(np.float32)
    actions[:, layout.velocity] *= rng.choice([0, 0, 0.08, 1], (ROBOTS, 1))
    return actions


@pytest.mark.parametrize(
    "options",
    [{}, {"locked_waist": True}, {"action_mode": "whole_body"}, {"action_mode": "joints"}],
    ids=str,
)
def test_the_controller_gives_the_same_commands_and_remembers_the_same(options):
    config = EnvConfig("BottleRelay", options).simulation
    locked_waist = "locked_waist" in options
    host = config.controller(ROBOTS, locked_waist)
    device = config.controller(ROBOTS, locked_waist, like=on_device(0))
    rng = np.random.default_rng(0)
    seen = {name: [] for name in host.memory}
    for tick in range(270):
        if tick % 90 == 0:
            actions = random_actions(rng, config.layout)
        rows = random_readings(rng)
        expected = host(actions, Readings(rows))
        found = device(on_device(actions), Readings(on_device(rows)))
        assert_close(found.servo_target, expected.servo_target, 1e-4)
        for name, values in host.memory.items():
            assert_close(device.memory[name], values, 2e-4, name)
            device.memory[name][:] = values  # random readings make the walker chaotic
            seen[name].append(values.copy())
    proprioception = device.proprioception(Readings(on_device(rows)))
    assert_close(proprioception, host.proprioception(Readings(rows)), 1e-6)
    for name, values in seen.items():
        assert np.ptp(values, axis=(0, 1)).all(), f"Some of {name} was never exercised."


@pytest.mark.parametrize("activation", Activation)
def test_a_network_gives_the_same_outputs(activation):
    rng = np.random.default_rng(0)
    shapes = [(5, 7), (7, 2)]
    layers = [Layer(rng.normal(size=shape), rng.normal(size=shape[1])) for shape in shapes]
    network = Network(layers, activation, 5, 2)
    inputs = rng.normal(size=(9, 5))
    assert_close(network(on_device(inputs)), network(inputs), 1e-5)


def test_counted_noise_is_the_same_on_both_and_is_uniform_and_independent():
    count = 4000
    widths = np.tile([1, 0.5, 0.25, 2], (count, 1))
    # Half of the scenes follow each other in their seeds, and half in their ticks.
    seeds = np.concatenate([np.arange(count // 2), np.full(count // 2, 2**32 - 1)])
    ticks = np.concatenate([np.zeros(count // 2, int), np.arange(count // 2)])
    noise = np.zeros((count, 2, SIZE))
    on_a_device = on_device(noise)
    add_counted_noise(noise, widths, seeds, ticks)
    add_counted_noise(on_a_device, *map(on_device, (widths, seeds, ticks)))
    assert_close(on_a_device, noise, 0)

    for part, width in zip((GYRO, GRAVITY, JOINT_POS, JOINT_VEL), widths[0], strict=True):
        quantiles = np.quantile(noise[..., part] / width, np.linspace(0, 1, 9))
        np.testing.assert_allclose(quantiles, np.linspace(-1, 1, 9), atol=0.03)
    assert not (noise[..., JOINT_VEL] % ENCODER_STEPS["joint_vel"]).any()
    flat = noise.reshape(count, -1)
    correlations = np.corrcoef(np.hstack([flat[1:], flat[:-1]]).T)
    assert abs(correlations - np.eye(len(correlations))).max() < 5.5 / np.sqrt(count)


@functools.cache
def played(task):
    """An environment, and its states in the ticks before each milestone of an expert episode."""
    env = mate_envs.parallel_env(task)
    env.reset(seed=0)
    expert = mate_envs.expert(env)
    states = [env.simulation.world.arrays]
    while env.agents:
        env.advance(expert.act())
        states.append(env.simulation.world.arrays)
    assert env.info()["is_success"]
    states = WorldState(*map(np.concatenate, zip(*states, strict=True)))
    reached = np.flatnonzero(np.diff(states.milestone)) + 1
    ticks = np.unique(reached[:, None] - np.arange(TICKS_BEFORE_A_MILESTONE)).clip(0)
    return env, states.take(ticks)


def disturbed(states, rng):
    """With other numbers and other contacts, so that failures fire too."""
    state = states.state + rng.normal(0, 0.3, states.state.shape)
    flips = np.triu(rng.random(states.touching.shape) < 0.15, 1)
    return WorldState(state, states.touching ^ flips ^ flips.mT, rng.permutation(states.milestone))


def both_worlds(env, states):
    world = env.simulation.world
    return world.with_state(states), world.with_state(WorldState(*map(on_device, states)))


def functions_of(task):
    for rule in (*set_members(task.milestones), *task.milestones, *task.failures):
        yield rule.name, rule.condition
        if rule.distance:
            yield f"the distance of {rule.name}", rule.distance


@pytest.mark.parametrize("task", TASKS)
def test_every_rule_and_observation_gives_the_same_answers(task):
    env, states = played(task)
    rng = np.random.default_rng(0)
    privileged = PrivilegedState(env.simulation.index, env.task)
    clocks = rng.random((len(states.state), env.simulation.batch.progress.clocks.shape[1]))
    for arrays in (states, disturbed(states, rng)):
        host, device = both_worlds(env, arrays)
        for name, function in functions_of(env.task):
            assert_close(function(device), function(host), 1e-12, name)
        for found, expected in zip(device._facts, host._facts, strict=True):
            assert_close(found, expected, 0)
        for vectors in (privileged.per_robot, privileged.global_state):
            assert_close(vectors(device, on_device(clocks)), vectors(host, clocks), RESOLUTION / 2)


@pytest.mark.parametrize("task", TASKS)
def test_no_rule_waits_for_the_device(task):
    env, states = played(task)
    _, world = both_worlds(env, states.take([0, 1]))
    copies = DeviceArray.copies_to_host
    for _, function in functions_of(env.task):
        function(world)
        with StaysOn("cpu"):
            function(world)
    assert DeviceArray.copies_to_host == copies


@pytest.mark.parametrize("task", ["BottleRelay", "PassAlong"])
def test_progress_counts_and_pays_the_same(task):
    """One episode goes as the experts played, one with pauses, and the last six go wrong."""
    env, states = played(task)
    count = 8
    host = Progress(env.task, count, dense=True)
    device = Progress(env.task, count, dense=True, like=on_device(0))
    rng = np.random.default_rng(0)
    for tick in range(len(states.state)):
        arrays = states.take([tick] * count)
        goes_wrong = (np.arange(count) >= 2) & (tick > 12 * np.arange(count))
        for values, wrong in zip(arrays, disturbed(arrays, rng), strict=True):
            values[goes_wrong] = wrong[goes_wrong]
        arrays.milestone[:] = host.milestone
        counted = (np.arange(count) != 1) | (tick % 7 > 0)
        host_world, device_world = both_worlds(env, arrays)
        rewards = device.update(device_world, on_device(counted))
        assert_close(rewards, host.update(host_world, counted), 1e-12)
        for name, values in host.memory.items():
            assert_close(device.memory[name], values, 1e-12, name)
    assert host.succeeded(0)
    assert all(host.failure(env) for env in range(2, count))
