import mujoco
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from benchmarks.grasp import lifts
from mate_envs.base.arrays import quat_to_matrix
from mate_envs.control.controller import start_pose
from mate_envs.motion.ik import ArmIK
from mate_envs.robot import g1
from mate_envs.robot.actions import STANDARD
from mate_envs.robot.hand import finger_targets, measured_grips
from mate_envs.robot.kinematics import gravity_torques, pelvis_heights
from mate_envs.robot.menagerie import model_path, stock_spec
from mate_envs.robot.model import robot_model
from mate_envs.robot.readings import Readings
from tests.helpers import python

seeds = st.integers(0, 2**32)


def posed(joint_pos, quat=(1, 0, 0, 0)):
    model = robot_model()
    data = mujoco.MjData(model)
    data.qpos[3:7] = quat
    for name, angle in zip(g1.JOINT_NAMES, joint_pos, strict=True):
        data.joint(f"{name}_joint").qpos = angle
    mujoco.mj_forward(model, data)
    return data


def reading(joint_pos, gravity):
    return Readings(np.r_[0, 0, 0, gravity, joint_pos, np.zeros(43)][None])


def test_masses_ranges_and_torque_limits_are_menageries():
    ours, stock = robot_model(), stock_spec().compile()
    for field in ("body_mass", "body_pos", "body_inertia", "jnt_range", "jnt_actfrcrange"):
        np.testing.assert_array_equal(getattr(ours, field), getattr(stock, field))
    arm_ranges = [stock.joint(f"{name}_joint").range for name in g1.JOINT_NAMES[g1.ARMS]]
    bounds = np.c_[STANDARD.low, STANDARD.high]
    np.testing.assert_allclose(bounds[STANDARD.arms], arm_ranges, atol=1e-6)
    assert ours.nmesh == 0


def test_the_start_pose_touches_nothing_but_an_arm_can_hit_torso_and_leg():
    def touching(pose):
        model = robot_model()
        return {
            model.body(model.geom_bodyid[geom]).name
            for contact in posed(pose).contact
            for geom in contact.geom
        }

    across, down = start_pose(), start_pose()
    across[22:29], down[22:29] = (0, 0, 1.9, 0, 0, 0, 0), (-0.2, 0.1, 0, 1.5, 0, 0, 0)
    assert touching(start_pose()) == set()
    assert "torso_link" in touching(across)
    assert any(name.startswith("right_hip") for name in touching(down))


@given(seeds)
def test_gravity_torques_and_rotations_match_mujoco_and_scipy(seed):
    rng = np.random.default_rng(seed)
    turn, pose = Rotation.random(rng=rng), start_pose()
    pose[:29] = rng.uniform(-1.5, 1.5, 29)
    pose[g1.FINGERS] = 0
    data = posed(pose, turn.as_quat(scalar_first=True))
    expected = [data.joint(f"{name}_joint").qfrc_bias[0] for name in g1.JOINT_NAMES[g1.BODY]]
    np.testing.assert_allclose(quat_to_matrix(data.qpos[3:7]), turn.as_matrix(), atol=1e-12)
    torques = gravity_torques(reading(pose, -turn.as_matrix()[2]))
    np.testing.assert_allclose(torques[0], expected, atol=1e-10)


def test_pelvis_height_comes_from_the_legs():
    data = posed(start_pose())
    lowest_sphere = (
        min(data.geom_xpos[robot_model().geom_type == mujoco.mjtGeom.mjGEOM_SPHERE, 2]) - 0.005
    )
    height = pelvis_heights(reading(start_pose(), (0, 0, -1)))
    assert height[0] == pytest.approx(data.qpos[2] - lowest_sphere, abs=0.002)


def test_the_height_of_each_robot_is_that_of_its_lower_ankle_in_mujoco():
    rng = np.random.default_rng(0)
    rows, expected = [], []
    for turn in Rotation.from_rotvec(rng.normal(0, 0.3, (20, 3))):
        pose = rng.uniform(-1, 1, 43)
        data = posed(pose, turn.as_quat(scalar_first=True))
        ankles = [data.body(f"{side}_ankle_roll_link").xpos[2] for side in g1.SIDES]
        expected.append(data.qpos[2] - min(ankles) + 0.035)
        rows.append(reading(pose, -turn.as_matrix()[2]).rows[0])
    np.testing.assert_allclose(pelvis_heights(Readings(np.array(rows))), expected, atol=1e-12)


@given(st.floats(0, 1), st.floats(0, 1))
def test_a_grip_is_measured_as_commanded_and_stays_in_the_joint_ranges(left, right):
    targets = finger_targets(np.array([[left, right]]))
    low, high = np.array(
        [robot_model().joint(f"{name}_joint").range for name in g1.JOINT_NAMES[g1.FINGERS]]
    ).T
    assert np.all((low - 1e-9 <= targets) & (targets <= high + 1e-9))
    np.testing.assert_allclose(measured_grips(targets)[0], (left, right), atol=1e-9)


@given(seeds, st.sampled_from(g1.SIDES))
def test_ik_finds_a_reachable_pose_in_small_steps(seed, side):
    ik, joints = ArmIK(side), g1.ARMS_READY.reshape(2, 7)[g1.SIDES.index(side)]
    position, rotation = ik.pose(joints + np.random.default_rng(seed).uniform(-0.3, 0.3, 7))
    for _ in range(40):
        joints, before = ik.track(joints, position, rotation, 0.02), joints
        assert np.abs(joints - before).max() <= 0.06 + 1e-9
    assert np.linalg.norm(ik.pose(joints)[0] - position) < 0.003


@pytest.mark.parametrize("side", g1.SIDES)
def test_each_hand_lifts_the_bottle_from_an_imprecise_pose(side):
    assert sum(lifts(side, seed) for seed in range(10)) >= 9


def test_a_hand_far_off_its_mark_lifts_nothing():
    assert not all(lifts("right", seed, scale=6) for seed in range(3))


def test_a_users_menagerie_folder_is_used_and_checked(tmp_path):
    code = "import mate_envs; mate_envs.parallel_env('BottleRelay')"
    (tmp_path / "unitree_g1").mkdir()
    own, env = tmp_path / "unitree_g1/g1_with_hands.xml", {"MATE_MENAGERIE": str(tmp_path)}
    own.write_bytes(model_path().read_bytes().replace(b"\n", b"\r\n"))
    assert python(code, env=env).returncode == 0
    own.write_text(model_path().read_text().replace("0.793", "0.8"))
    assert "is not the G1 model" in python(code, env=env).stderr
