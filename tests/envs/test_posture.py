import mujoco
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mate_envs.control.posture import posture_at
from mate_envs.robot import g1
from mate_envs.robot.model import robot_model

heights = st.floats(g1.SQUAT_HEIGHT_M, g1.STANDING_HEIGHT_M)
leans = st.floats(0, g1.MAX_LEAN_RAD)


def posture(height, lean):
    return posture_at(np.array([height]), np.array([lean]))


def posed(wanted):
    """MuJoCo's own kinematics of a posture, with arms that hang."""
    model = robot_model()
    data = mujoco.MjData(model)
    pitch = wanted.pelvis_pitch[0]
    data.qpos[:7] = (0, 0, wanted.height[0], np.cos(pitch / 2), 0, np.sin(pitch / 2), 0)
    for name, angle in zip(g1.JOINT_NAMES[g1.LOWER_BODY], wanted.angles[0], strict=True):
        joint = model.joint(f"{name}_joint")
        assert joint.range[0] < angle < joint.range[1], name
        data.qpos[joint.qposadr] = angle
    for side in g1.SIDES:
        data.joint(f"{side}_shoulder_pitch_joint").qpos = -wanted.lean[0]
        data.joint(f"{side}_elbow_joint").qpos = 1.3
    mujoco.mj_forward(model, data)
    return data


@settings(max_examples=60, derandomize=True, deadline=None)
@given(heights, leans)
def test_every_posture_stands_on_flat_feet_with_its_weight_over_them(height, lean):
    wanted = posture(height, lean)
    data = posed(wanted)
    for side in g1.SIDES:
        foot = data.body(f"{side}_ankle_roll_link")
        assert foot.xmat[8] == pytest.approx(1, abs=1e-4)
        assert foot.xpos[2] == pytest.approx(0.035, abs=0.012)
        # The sole reaches from 5 cm behind the ankle to 12 cm ahead of it.
        assert 0 < data.subtree_com[0, 0] - foot.xpos[0] < 0.07
    torso_up = data.body("torso_link").xmat.reshape(3, 3)[:, 2]
    assert np.arctan2(torso_up[0], torso_up[2]) == pytest.approx(wanted.lean[0], abs=1e-3)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.floats(g1.SQUAT_HEIGHT_M, 0.72), st.floats(0.41, g1.MAX_LEAN_RAD))
def test_a_posture_within_reach_is_the_one_that_was_asked_for(height, lean):
    found = posture(height, lean)
    assert (found.height[0], found.lean[0]) == pytest.approx((height, lean), abs=2e-3)


def test_a_deep_squat_must_lean_and_a_full_lean_must_crouch():
    assert posture(g1.SQUAT_HEIGHT_M, 0).lean[0] == pytest.approx(0.4, abs=0.01)
    assert posture(g1.STANDING_HEIGHT_M, g1.MAX_LEAN_RAD).height[0] == pytest.approx(0.72)
