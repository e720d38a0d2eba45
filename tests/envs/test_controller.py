import numpy as np
import pytest

from mate_envs.control.controller import Controller, start_pose
from mate_envs.control.walkers.network import Activation, Layer, Network
from mate_envs.robot import g1, hand
from mate_envs.robot.actions import STANDARD, ActionEntry, ActionLayout, Part
from mate_envs.robot.readings import SIZE, Readings
from tests.helpers import python, ready


def drive(env, seconds, change=lambda action: None):
    """Returns the positions of robot_0's feet in each tick."""
    feet = []
    for _ in range(round(50 * seconds)):
        actions = ready(env)
        change(actions["robot_0"])
        observations = env.step(actions)[0]
        feet.append(
            [
                env.data.body(f"robot_0/{side}_ankle_roll_link").xpos.copy()
                for side in ("left", "right")
            ]
        )
    return np.array(feet), observations["robot_0"]


def setting(index, value):
    return lambda action: action.__setitem__(index, value)


def test_noise_on_the_speed_commands_leaves_the_feet_planted(env):
    rng = np.random.default_rng(0)
    drive(env, 0.5)
    feet, _ = drive(
        env, 20, lambda action: action.__setitem__(STANDARD.velocity, rng.normal(0, 0.01, 3))
    )
    assert np.ptp(feet, axis=0).max() < 0.002


@pytest.mark.parametrize(("index", "threshold"), [(0, 0.05), (1, 0.05), (2, 0.1)])
def test_stepping_starts_above_the_dead_zone_and_stops_below_half_of_it(env, index, threshold):
    def lift(share, seconds):
        return np.ptp(
            drive(env, seconds, setting(index, share * threshold))[0][-40:, :, 2], axis=0
        ).max()

    assert lift(0.9, 1.5) < 0.002
    assert lift(1.1, 1.5) > 0.02
    assert lift(0.6, 2) > 0.02
    assert lift(0.4, 2) < 0.005


def test_the_robot_walks_at_the_commanded_speed_on_its_legs(env):
    start, heading = (
        env.simulation.world.position("robot_0")[0],
        env.simulation.world.rotation("robot_0")[0, :, 0],
    )
    feet, _ = drive(env, 4, setting(0, -0.3))
    assert (env.simulation.world.position("robot_0")[0] - start) @ heading == pytest.approx(
        -1.15, abs=0.15
    )
    assert np.ptp(feet[:, :, 2], axis=0).min() > 0.03


def test_agent_pos_measures_what_the_action_commands(env):
    wanted = ready(env)["robot_0"]
    wanted[3:] += [
        -0.1,
        0.3,
        *[-0.3, 0.2, 0.1, -0.2, 0.3, -0.2, 0.1],
        *[-0.4, -0.1, 0.2, 0.1, -0.3, 0.2, -0.1],
        0.3,
        0.6,
    ]
    _, observation = drive(env, 2, setting(slice(None), wanted))
    np.testing.assert_allclose(observation["agent_pos"][3:21], wanted[3:], atol=0.025)
    assert observation["agent_pos"][23] < -0.9


def test_arm_targets_are_rate_limited(env):
    controller, readings = Controller(2), env.simulation.batch.readings
    command = controller(np.array([STANDARD.high, STANDARD.low]), readings)
    np.testing.assert_allclose(
        command.position[:, 15:29] - readings.joint_pos[:, 15:29], [[0.06] * 14, [-0.06] * 14]
    )


def random_readings(rng, count):
    standing = np.r_[0, 0, 0, 0, 0, -1, start_pose(), np.zeros(43)]
    return Readings(standing + rng.normal(0, 0.1, (count, SIZE)))


@pytest.mark.parametrize("locked_waist", [False, True])
def test_a_robot_in_a_batch_gets_exactly_what_it_gets_alone(locked_waist):
    rng = np.random.default_rng(0)
    together = Controller(37, locked_waist=locked_waist)
    alone = Controller(1, locked_waist=locked_waist)
    for t in range(40):
        if t == 20:
            together.reset(slice(30, None))
            alone.reset()
        if t == 30:
            together.reset(slice(0, 36))
        actions = rng.uniform(STANDARD.low, STANDARD.high, (37, STANDARD.size))
        readings = random_readings(rng, 37)
        last = Readings(readings.rows[-1:])
        targets = together(actions, readings).servo_target
        assert (targets[-1:] == alone(actions[-1:], last).servo_target).all()
        assert (together.proprioception(readings)[-1:] == alone.proprioception(last)).all()


def test_nothing_is_compiled_or_loaded_after_the_constructor_whatever_the_arrays():
    code = """
import sys
import numpy as np
from numba.extending import is_jitted
from mate_envs.control.controller import Controller, start_pose
from mate_envs.control.gait import towards, walks
from mate_envs.robot.readings import Readings

def signatures():
    modules = [module for name, module in sys.modules.items() if name.startswith("mate_envs")]
    values = [value for module in modules for value in vars(module).values()]
    return sum(len(value.signatures) for value in values if is_jitted(value))

controller = Controller(2)
print(signatures())
for dtype in (np.float32, np.float64, int):
    for order in "CF":
        for writeable in (True, False):
            actions = np.zeros((2, 21), dtype, order)
            rows = np.zeros((2, 92), dtype, order)
            actions.flags.writeable = rows.flags.writeable = writeable
            controller.layout.checked(actions[0], "robot_0")
            controller(actions, Readings(rows))
            controller.proprioception(Readings(rows))
            controller.locked_waist = not controller.locked_waist
controller.reset()
start_pose(), towards(0, 1, 0.5), walks(0, 0, 1, False)
print(signatures())
"""
    result = python(code)
    assert result.returncode == 0, result.stderr
    before, after = map(int, result.stdout.split())
    assert 0 < before == after


def test_a_layout_with_an_entry_for_each_finger_joint_drives_and_measures_them():
    fingers = [
        ActionEntry(name, Part(f"{name.split('_')[0]}_hand"), -1, 1, max_rate=5, ready=0.25)
        for name in g1.JOINT_NAMES[g1.FINGERS]
    ]

    def measure(readings, heights):
        body = STANDARD.measure(readings, heights)[:, :-2]
        return np.hstack([body, readings.joint_pos[:, g1.FINGERS]])

    entries = [*STANDARD.entries[: STANDARD.hands.start], *fingers]
    layout = ActionLayout("fingers", entries, finger_targets=np.negative, measure=measure)
    controller = Controller(2, action_layout=layout)
    readings = random_readings(np.random.default_rng(0), 2)
    command = controller(np.array([layout.high, layout.low]), readings)
    standard = Controller(2)(np.array([STANDARD.high, STANDARD.low]), readings)
    np.testing.assert_allclose(command.position[:, g1.FINGERS], [[-0.35] * 14, [-0.15] * 14])
    assert (command.position[:, g1.BODY] == standard.position[:, g1.BODY]).all()

    proprioception = controller.proprioception(readings)
    measured = proprioception[:, layout.proprio_parts["agent_pos"]][:, layout.measured]
    assert measured[:, -14:] == pytest.approx(readings.joint_pos[:, g1.FINGERS])
    assert proprioception[:, layout.proprio_parts["joint_vel"]] == pytest.approx(readings.joint_vel)


def test_arrays_of_the_wrong_shape_never_reach_the_compiled_loops():
    with pytest.raises(ValueError, match=r"\(robots, 92\)"):
        Readings(np.zeros((2, 91)))
    with pytest.raises(ValueError, match="of 2 robots"):
        Controller(2)(np.zeros((2, 21)), Readings(np.zeros((1, SIZE))))
    with pytest.raises(ValueError, match="shape"):
        hand.finger_targets(np.zeros((2, 1)))
    with pytest.raises(ValueError, match="shape"):
        hand.measured_grips(np.zeros((2, 7)))


def test_the_network_is_a_perceptron_with_silu_also_for_huge_inputs():
    from scipy.special import expit

    rng = np.random.default_rng(0)
    first = Layer(rng.normal(size=(5, 19)), rng.normal(size=19))
    second = Layer(rng.normal(size=(19, 3)), rng.normal(size=3))
    inputs = rng.normal(size=(3, 5)) * [[0.1], [3], [1000]]
    hidden = inputs @ first.weight + first.bias
    expected = hidden * expit(hidden) @ second.weight + second.bias
    assert Network([first, second], Activation.SILU, 5, 3)(inputs) == pytest.approx(
        expected, rel=1e-4
    )
