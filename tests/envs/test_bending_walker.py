import io
from pathlib import Path

import numpy as np
import pytest

import mate_envs
from benchmarks.walker import bent
from benchmarks.walker.alone import FORWARD, both_arms
from benchmarks.walker.rig import Rig, Walker
from mate_envs.base.errors import InputError
from mate_envs.control.posture import posture_at
from mate_envs.control.walkers.finding import shipped_walker
from mate_envs.robot import g1
from mate_envs.robot.actions import STANDARD, WHOLE_BODY
from mate_envs.robot.hardware import Hardware

pytestmark = pytest.mark.slow

BENDING = Walker("whole_body", Hardware())


def bent_rig(height, lean):
    rig = Rig(BENDING, layout=WHOLE_BODY)
    rig.me.action[WHOLE_BODY.height] = height
    rig.me.action[WHOLE_BODY.lean] = lean
    rig.wait(4)
    return rig


def height_and_lean(rig):
    data = rig.simulation.data
    torso_up = data.body("robot_0/torso_link").xmat.reshape(3, 3)[:, 2]
    return data.body("robot_0/pelvis").xpos[2], np.arccos(torso_up[2])


def feet(rig):
    data = rig.simulation.data
    return np.array([data.body(f"robot_0/{side}_ankle_roll_link").xpos for side in g1.SIDES])


def arrays_of(name, without):
    with np.load(io.BytesIO(shipped_walker(name).content)) as file:
        return {key: values for key, values in file.items() if not key.startswith(without)}


def test_its_upright_networks_are_those_of_the_first_walker():
    first, second = (arrays_of(name, without="bent_") for name in ("mate", "whole_body"))
    assert first.keys() == second.keys()
    for key, values in first.items():
        assert second[key] == pytest.approx(values, abs=1e-5)


@pytest.mark.parametrize("seed", range(2))
def test_within_the_standard_action_only_the_upright_networks_move_it(seed, own_cache):
    np.savez("upright.npz", **arrays_of("whole_body", without="bent_"))
    rigs = [Rig(Walker(name, Hardware()), seed) for name in ("upright.npz", "whole_body")]
    rng = np.random.default_rng(seed)
    for turn in range(8):
        action = rng.uniform(STANDARD.low, STANDARD.high)
        if turn % 4 > 1:
            action[STANDARD.velocity] = 0
            action[STANDARD.height] = STANDARD.low[STANDARD.height]
        for rig in rigs:
            for _ in rig.ticks(1):
                rig.me.action[:] = action
    first, second = (rig.simulation.data.qpos for rig in rigs)
    assert (first == second).all()


@pytest.mark.parametrize(("height", "lean"), [(-0.4, 0), (-0.4, 1), (0, 1), (-0.25, 0.5), (0, 0.3)])
def test_it_takes_a_posture_and_rises_again_without_moving_its_feet(height, lean):
    start = feet(Rig(BENDING, layout=WHOLE_BODY))
    rig = bent_rig(height, lean)
    wanted = posture_at(np.array([g1.STANDING_HEIGHT_M + height]), np.array([lean]))
    reached_height, reached_lean = height_and_lean(rig)
    assert reached_height == pytest.approx(wanted.height[0], abs=0.02)
    assert reached_lean == pytest.approx(wanted.lean[0], abs=0.1)

    rig.me.action[:] = WHOLE_BODY.ready()
    rig.wait(4)
    assert height_and_lean(rig) == pytest.approx((g1.STANDING_HEIGHT_M, 0), abs=0.06)
    assert np.abs(feet(rig) - start).max() < 0.02


def test_told_to_walk_in_a_squat_it_straightens_up_first_and_bends_again_when_it_stops():
    rig = bent_rig(-0.4, 0.9)
    planted = feet(rig)
    for _ in rig.ticks(6):
        rig.me.action[WHOLE_BODY.velocity] = (0.3, 0, 0)
        if np.abs(feet(rig) - planted).max() > 0.02:
            height, lean = height_and_lean(rig)
            assert height > 0.58
            assert lean < 0.3
    assert feet(rig)[:, 0].min() > 0.5

    rig.wait(6)
    assert height_and_lean(rig) == pytest.approx((g1.SQUAT_HEIGHT_M, 0.9), abs=0.1)


def test_it_holds_a_hand_near_the_floor_and_rises_with_a_load_within_the_urdfs_torques():
    height_cm, drift_cm, torque_percent = bent.low_hand(BENDING, 0)
    assert height_cm < 12
    assert drift_cm < 3
    assert torque_percent < 100
    error_cm, slip_cm, torque_percent = bent.rise_with_load(BENDING, 0)
    assert max(error_cm, slip_cm) < 3
    assert torque_percent < 100


def test_with_outstretched_arms_it_leans_only_as_far_as_its_waist_can_hold():
    rig = Rig(BENDING, layout=WHOLE_BODY)
    rig.me.action[WHOLE_BODY.arms] = both_arms(FORWARD, FORWARD)
    for side in g1.SIDES:
        rig.pull_on_hand((0, 0, -5), side)
    rig.wait(1)
    rig.me.action[WHOLE_BODY.lean] = g1.MAX_LEAN_RAD
    rig.wait(6)
    waist = rig.simulation.data.actuator_force[g1.JOINT_NAMES.index("waist_pitch")]
    assert 30 < abs(waist) < 35
    assert 0.3 < height_and_lean(rig)[1] < 0.8


@pytest.mark.parametrize(("height", "lean"), [(-0.4, 0.7), (-0.2, 0.8), (0, 1)])
def test_an_abrupt_command_asks_no_motor_for_more_than_the_urdf_allows(height, lean):
    rig = Rig(BENDING, layout=WHOLE_BODY)
    rig.me.action[WHOLE_BODY.arms] = both_arms(bent.TO_A_LOAD, bent.TO_A_LOAD)
    rig.wait(1)
    with bent.TorqueMeter(rig) as meter:
        for posture in ((height, lean), (0, 0)):
            rig.me.action[[WHOLE_BODY.height, WHOLE_BODY.lean]] = posture
            rig.wait(3)
    assert 70 < meter.percent < 100


def test_a_snapshot_in_mid_squat_goes_on_exactly():
    env, copy = (mate_envs.parallel_env("TeamCarry", action_mode="whole_body") for _ in range(2))
    action = WHOLE_BODY.ready()
    action[WHOLE_BODY.height] = -0.35
    action[WHOLE_BODY.lean] = 0.3
    actions = dict.fromkeys(env.possible_agents, action)
    env.reset(seed=0)
    for _ in range(50):
        env.step(actions)
    copy.set_state(env.get_state())
    for each in (env, copy):
        for _ in range(20):
            each.step(actions)
    assert (env.data.qpos == copy.data.qpos).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"walker": "mate"}, "squats and leans"),
        ({"walker": "falcon"}, "squats and leans"),
        ({"locked_waist": True}, "waist is not locked"),
    ],
)
def test_a_walker_or_a_waist_that_cannot_lean_is_refused(options, message, monkeypatch):
    monkeypatch.setenv("MATE_FALCON", "missing.onnx")  # FALCON is refused before it is looked for
    with pytest.raises(InputError, match=message):
        mate_envs.parallel_env("BottleRelay", action_mode="whole_body", **options)


def test_a_file_with_a_part_of_the_bent_networks_is_refused(own_cache):
    np.savez("half.npz", **arrays_of("whole_body", without="bent_actor"))
    with pytest.raises(InputError, match="lacks the array 'bent_actor_w0'"):
        mate_envs.parallel_env("BottleRelay", walker=Path("half.npz"))
