import numpy as np
import pytest

from mate_envs.control.controller import Controller
from mate_envs.robot import action as layout
from mate_envs.robot.readings import Readings
from tests.helpers import ready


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
        env, 20, lambda action: action.__setitem__(layout.VELOCITY, rng.normal(0, 0.01, 3))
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
    command = controller(np.array([layout.HIGH, layout.LOW]), readings)
    np.testing.assert_allclose(
        command.position[:, 15:29] - readings.joint_pos[:, 15:29], [[0.06] * 14, [-0.06] * 14]
    )


def test_robots_in_a_batch_do_not_affect_each_other(env):
    rng, together, alone = np.random.default_rng(0), Controller(2), Controller(1)
    readings = env.simulation.batch.readings
    for _ in range(20):
        actions = rng.uniform(layout.LOW, layout.HIGH, (2, 21))
        both, one = together(actions, readings), alone(actions[1:], Readings(readings.rows[1:]))
        np.testing.assert_allclose(both.position[1], one.position[0], atol=1e-6)
