"""The IK of a bent robot, checked against MuJoCo's model of the whole robot."""

import copy
from itertools import product

import mink
import mujoco
import numpy as np
import pytest

from mate_envs.control.posture import posture_at
from mate_envs.drivers.experts.grasping import pitched
from mate_envs.motion.clearance import LegClearance, add_obstacles
from mate_envs.motion.fingertips import pinch_at
from mate_envs.motion.hand_points import index_tip, on_side, palm_point
from mate_envs.motion.ik import ArmIK, arms_spec
from mate_envs.motion.lower_body import LowerBody
from mate_envs.motion.reaching import REACHED_M, arm_aside, choose_posture
from mate_envs.robot import fingers, g1, hand
from mate_envs.robot.model import robot_model

MODEL = robot_model()
JOINTS = [MODEL.joint(f"{name}_joint").id for name in g1.JOINT_NAMES]
STANDING_ANKLE_M = (0.01, 0, 0.034)


def arm_of(side):
    start = g1.ARMS.start + 7 * g1.SIDES.index(side)
    return slice(start, start + 7)


def posed(height_m=0.0, lean_rad=0.0, arms=None, finger_angles=hand.OPEN):
    """The whole robot in that posture, with its feet where they are when it stands."""
    posture = posture_at(np.array([g1.STANDING_HEIGHT_M + height_m]), np.array([lean_rad]))
    angles = np.concatenate([posture.angles[0], g1.ARMS_READY, finger_angles])
    for side, joints in (arms or {}).items():
        angles[arm_of(side)] = joints
    data = mujoco.MjData(MODEL)
    data.qpos[MODEL.jnt_qposadr[JOINTS]] = angles
    mujoco.mju_axisAngle2Quat(data.qpos[3:7], np.array([0, 1.0, 0]), posture.pelvis_pitch[0])
    mujoco.mj_kinematics(MODEL, data)
    ankles = np.mean([data.body(f"{side}_ankle_roll_link").xpos for side in g1.SIDES], axis=0)
    data.qpos[:3] += STANDING_ANKLE_M - ankles
    mujoco.mj_kinematics(MODEL, data)
    mujoco.mj_comPos(MODEL, data)
    return data


def geoms_of(*words):
    links = [MODEL.body(body).name for body in MODEL.geom_bodyid]
    return [geom for geom, link in enumerate(links) if any(word in link for word in words)]


def gap_m(data, first, second):
    pairs = product(first, second)
    return min(mujoco.mj_geomDistance(MODEL, data, a, b, 1.0, None) for a, b in pairs)


def gap_to_legs_m(data, side):
    arm = geoms_of(f"{side}_elbow", f"{side}_wrist", f"{side}_hand", f"{side}_shoulder")
    return gap_m(data, arm, geoms_of("hip_yaw", "knee", "ankle"))


@pytest.mark.parametrize("side", g1.SIDES)
def test_the_chosen_posture_reaches_the_goal_clear_of_the_legs(side):
    rng = np.random.default_rng(0)
    for _ in range(12):
        position = on_side(rng.uniform((0.29, -0.24, 0.15), (0.34, -0.2, 1.0)), side)
        rotation = pitched(0, 0.55)
        reach = choose_posture({side: (position, rotation)})
        data = posed(reach.height_m, reach.lean_rad, reach.joints)
        assert np.linalg.norm(data.site(f"{side}_hand").xpos - position) < 0.01
        assert np.abs(data.site(f"{side}_hand").xmat - rotation.ravel()).max() < 0.06
        assert gap_to_legs_m(data, side) > 0.01


def test_the_robot_bends_further_for_a_lower_goal_and_not_at_all_for_a_high_one():
    high, middle, low = (
        choose_posture({"right": (np.array([0.3, -0.22, z]), pitched(0, 0.55))})
        for z in (0.95, 0.55, 0.15)
    )
    assert (high.height_m, high.lean_rad) == (0, 0)
    assert low.height_m < middle.height_m < 0
    assert low.lean_rad > middle.lean_rad


def test_a_goal_out_of_reach_is_reported_and_the_largest_lean_is_kept():
    goals = {"right": (np.array([0.3, -0.22, 0.15]), pitched(0, 0.55))}
    assert choose_posture(goals).miss_m < REACHED_M
    upright = choose_posture(goals, max_lean_rad=0.5)
    assert upright.lean_rad <= 0.5
    assert upright.miss_m > 0.02


@pytest.mark.parametrize("side", g1.SIDES)
def test_an_arm_that_aims_into_a_knee_stops_short_of_it(side):
    bend = LowerBody().commanded(-0.4, 0.7)
    knee = posed(-0.4, 0.7).body(f"{side}_knee_link").xpos
    position = (knee - bend.torso_position) @ bend.torso_rotation
    gaps_m = []
    for legs in (None, bend.legs):
        ik = ArmIK(side)
        joints = arm_aside(side)
        for _ in range(100):
            joints = ik.track(joints, position, bend.torso_rotation.T, 0.02, legs=legs)
        gaps_m.append(gap_to_legs_m(posed(-0.4, 0.7, {side: joints}), side))
    assert gaps_m[0] < 0 < gaps_m[1]


def minks_step(configuration, side, position, rotation, posture):
    """The change of the angles that `mink.solve_ik` finds, and whether a leg is in the way."""
    hand_task = mink.FrameTask(f"{side}/{side}_hand", "site", 1.0, 0.3, lm_damping=0.1)
    goal = mink.SE3.from_rotation_and_translation(mink.SO3.from_matrix(rotation), position)
    hand_task.set_target(goal)
    posture_task = mink.PostureTask(configuration.model, cost=0.01)
    posture_task.set_target(posture)
    clearance = LegClearance()
    is_near = clearance.measure(configuration) > 0
    tasks = [hand_task, posture_task, clearance] if is_near else [hand_task, posture_task]
    return mink.solve_ik(configuration, tasks, dt=1, solver="daqp", damping=1e-4), is_near


@pytest.mark.parametrize("side", g1.SIDES)
def test_a_step_is_the_one_that_mink_finds_also_at_the_limits_and_the_legs(side):
    spec = arms_spec([side])
    add_obstacles(spec, side)
    configuration = mink.Configuration(spec.compile())
    low, high = configuration.model.jnt_range.T
    legs = LowerBody().commanded(-0.4, 0.7).legs
    legs.place(configuration.data)
    ik = copy.deepcopy(ArmIK(side))  # as in a copy of an environment
    rng = np.random.default_rng(0)
    near_a_leg = 0
    for _ in range(100):
        joints = np.clip(rng.normal(size=7), low, high)
        posture = rng.normal(size=7)
        position, rotation = ik.pose(joints + 10 ** rng.uniform(-3, 0) * rng.normal(size=7))
        configuration.update(joints)
        step, is_near = minks_step(configuration, side, position, rotation, posture)
        near_a_leg += is_near
        step *= min(1, 0.02 * g1.ARM_SPEED_RAD_S / np.abs(step).max())
        found = ik.track(joints, position, rotation, 0.02, posture, legs)
        np.testing.assert_allclose(found, joints + step, atol=1e-8)
    assert 0 < near_a_leg < 100


@pytest.mark.parametrize("side", g1.SIDES)
def test_an_arm_aside_is_clear_of_the_legs_in_every_posture(side):
    for height_m, lean_rad in product(np.linspace(-0.4, 0, 5), np.linspace(0, 1, 5)):
        assert gap_to_legs_m(posed(height_m, lean_rad, {side: arm_aside(side)}), side) > 0.025


@pytest.mark.parametrize("side", g1.SIDES)
def test_the_deflection_makes_the_servos_exert_the_force(side):
    joints = g1.ARMS_READY.reshape(2, 7)[g1.SIDES.index(side)] + 0.2
    force = np.array([5.0, 20.0, -8.0])
    data = posed(arms={side: joints})
    wrist = data.body(f"{side}_wrist_yaw_link")
    axes = wrist.xmat.reshape(3, 3)
    torques = np.zeros(MODEL.nv)
    point = wrist.xpos + axes @ palm_point(side)
    mujoco.mj_applyFT(MODEL, data, axes @ force, np.zeros(3), point, wrist.id, torques)
    exerted = g1.KP[arm_of(side)] * ArmIK(side).deflection(joints, force)
    np.testing.assert_allclose(exerted, torques[MODEL.jnt_dofadr[JOINTS]][arm_of(side)], atol=1e-6)


@pytest.mark.parametrize("side", g1.SIDES)
@pytest.mark.parametrize("wanted_m", [0.01, 0.03, 0.055])
def test_a_pinch_leaves_the_wanted_gap_between_thumb_and_index_finger(side, wanted_m):
    values = np.tile(pinch_at(wanted_m, both_fingers=False).values, (1, 2))
    data = posed(finger_angles=fingers.finger_targets(values)[0])
    tips = geoms_of(f"{side}_hand_thumb_2"), geoms_of(f"{side}_hand_index_1")
    assert gap_m(data, *tips) == pytest.approx(wanted_m, abs=0.003)


@pytest.mark.parametrize("side", g1.SIDES)
def test_the_index_tip_is_where_the_model_has_it(side):
    data = posed()
    wrist = data.body(f"{side}_wrist_yaw_link")
    (geom,) = geoms_of(f"{side}_hand_index_1")
    length_m = MODEL.geom_size[geom, :2].sum()
    centre = (data.geom_xpos[geom] - wrist.xpos) @ wrist.xmat.reshape(3, 3)
    np.testing.assert_allclose(np.add(centre, (length_m, 0, 0)), index_tip(side), atol=0.001)
