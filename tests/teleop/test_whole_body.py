"""The whole-body mode: an operator's bow, squat, trigger and side button."""

import mujoco
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from scipy.spatial.transform import Rotation

from mate_data import EpisodeStore
from mate_envs.base.errors import InputError
from mate_envs.control.posture import posture_at
from mate_envs.robot import g1
from mate_envs.robot.actions.modes.whole_body import LAYOUT
from mate_envs.robot.model import robot_model
from mate_teleop.retarget.inverse import InverseRetargeter
from mate_teleop.retarget.retargeter import Retargeter
from mate_teleop.session import Session
from mate_teleop.session.status import status
from tests.teleop.table import Table
from tests.teleop.test_retargeting import ME, Person, run

POSTURE = [LAYOUT.height, LAYOUT.lean]
RIGHT_HAND = LAYOUT.hand["right"]


def posed(action):
    """The real robot model in the posture of an action, with its feet where they always are."""
    model = robot_model()
    data = mujoco.MjData(model)
    posture = posture_at(g1.STANDING_HEIGHT_M + action[[LAYOUT.height]], action[[LAYOUT.lean]])
    fingers = LAYOUT.finger_targets(action[None, LAYOUT.hands])[0]
    angles = np.concatenate([posture.angles[0], action[LAYOUT.arms], fingers])
    for name, angle in zip(g1.JOINT_NAMES, angles, strict=True):
        data.joint(f"{name}_joint").qpos = angle
    pitch = Rotation.from_euler("y", posture.pelvis_pitch[0])
    data.qpos[:7] = (0, 0, posture.height[0], *pitch.as_quat(scalar_first=True))
    mujoco.mj_kinematics(model, data)
    data.qpos[0] = -data.body("left_ankle_roll_link").xpos[0]
    mujoco.mj_fwdPosition(model, data)
    return data


def right_hand(action):
    return posed(action).site("right_hand").xpos.copy()


def calibrated(person):
    retargeter = Retargeter(LAYOUT)
    retargeter.practising = True
    stretched = [person.hand(side, up=0, ahead=1) for side in (-1, 1)]
    assert retargeter.calibrate(person.at_rest(left=stretched[0], right=stretched[1]))
    run(retargeter, person.at_rest(), 40)
    return retargeter


def bend(retargeter, person, bow=0.0, crouch=0.0, step=0.0, **changes):
    """Step forward, and then bend. Lengths are in arm lengths. Returns the actions."""
    trunk_m = 0.94 * person.arm_m
    actions = []
    for stepped, bent in np.clip(np.linspace((0, -1), (2, 1), 31), 0, 1):
        down = trunk_m * (1 - np.cos(bent * bow)) + bent * crouch * person.arm_m
        ahead = trunk_m * np.sin(bent * bow) + stepped * step * person.arm_m
        tracking = person.at_rest(head=person.head((0, -bent), down, ahead), **changes)
        actions += [*run(retargeter, tracking, 1)]
    return np.array([*actions, *run(retargeter, tracking, 80)])


@settings(max_examples=6)
@given(st.floats(1.1, 2), st.floats(0.52, 0.8), st.floats(-3.1, 3.1), st.floats(-0.8, 0.8))
def test_any_operator_standing_or_seated_bows_and_squats_alike_even_after_a_step(
    eyes_m, arm_m, yaw, step
):
    person = Person(eyes_m, arm_m, (1, -2), yaw)
    for bow, crouch, posture in [
        (0.76, 0, (0, 0.8)),
        (0, 0.9, (-0.4, 0)),
        (0.67, 0.5, (-0.24, 0.6)),
    ]:
        action = bend(calibrated(person), person, bow, crouch, step)[-1]
        assert action[POSTURE] == pytest.approx(posture, abs=0.03)


@pytest.mark.parametrize("pivot_m", [(0.08, 0.06), (0.1, 0.1), (0.15, 0.1)])
def test_looking_down_bends_nothing_wherever_the_neck_really_turns(pivot_m):
    """The pivot is that far below and behind the eyes."""
    retargeter = calibrated(ME)
    to_eyes = np.array([0, pivot_m[0], -pivot_m[1]])
    upright = np.array(ME.head()[:3])
    for pitch in np.linspace(0, -1.4, 15):
        turn = Rotation.from_euler("x", pitch)
        head = (*(upright - to_eyes + turn.apply(to_eyes)), *turn.as_quat())
        assert not run(retargeter, ME.at_rest(head=head), 5)[:, POSTURE].any()


def test_a_hand_that_stays_in_the_room_stays_in_the_scene_and_so_does_the_view():
    retargeter = calibrated(ME)
    hand = ME.hand(1, up=-0.6, ahead=0.6)
    before = run(retargeter, ME.at_rest(right=hand))[-1]
    view = retargeter.view
    after = bend(retargeter, ME, bow=0.76, crouch=0.2, right=hand)[-1]
    assert after[LAYOUT.lean] > 0.7
    assert right_hand(after) == pytest.approx(right_hand(before), abs=0.01)
    pelvis_shift_m = posed(after).qpos[0] - posed(before).qpos[0]
    assert pelvis_shift_m < -0.05
    assert (view.z - retargeter.view.z) * view.scale == pytest.approx(pelvis_shift_m, abs=0.002)


def test_a_seated_operator_lowers_the_robot_by_the_stick_and_reaches_the_floor():
    seated = Person(eyes_m=1.2)
    retargeter = calibrated(seated)
    run(retargeter, seated.at_rest(right=seated.hand(1, stick=(0, -1))), 120)
    hand = seated.hand(1, out=0.25, up=-1.1, ahead=0.5)
    action = bend(retargeter, seated, bow=0.8, right=hand)[-1]
    assert action[LAYOUT.height] == pytest.approx(-0.4)
    assert right_hand(action)[2] < 0.15
    run(retargeter, seated.at_rest(right=seated.hand(1, stick=(0, 1))), 120)
    assert not run(retargeter, seated.at_rest())[-1, POSTURE].any()


@settings(max_examples=8)
@given(st.floats(-0.15, 0.1), st.floats(-1.8, -1.3), st.floats(0.1, 0.45), st.floats(0, 0.85))
def test_a_controller_inside_a_knee_leaves_the_arm_outside_the_legs(out, up, ahead, bow):
    actions = bend(calibrated(ME), ME, bow, 0.9, right=ME.hand(1, out, up, ahead))
    assert np.abs(np.diff(actions[:, LAYOUT.arms], axis=0)).max() <= 0.0601
    model = robot_model()
    for action in actions[::5]:
        for pair in model.geom_bodyid[posed(action).contact.geom]:
            names = " ".join(model.body(body).name for body in pair)
            has_arm = any(part in names for part in ("hand", "wrist", "elbow"))
            assert not (has_arm and any(part in names for part in ("hip", "knee", "ankle"))), names


def test_the_trigger_grasps_and_the_side_button_brings_thumb_and_index_finger_together():
    retargeter = calibrated(ME)
    grasp = run(retargeter, ME.at_rest(right=ME.hand(1, trigger=1, squeeze=1)))[-1]
    assert grasp[RIGHT_HAND].tolist() == [0.5, 1, 1, 1]
    run(retargeter, ME.at_rest())
    model = robot_model()
    touching = set()
    for action in run(retargeter, ME.at_rest(right=ME.hand(1, squeeze=1)), 30):
        data = posed(action)
        tips = [
            np.flatnonzero(model.geom_bodyid == model.body(f"right_hand_{link}_link").id)[-1]
            for link in ("thumb_2", "index_1", "middle_1")
        ]
        for finger, tip in zip(("index", "middle"), tips[1:], strict=True):
            if mujoco.mj_geomDistance(model, data, tips[0], tip, 1, None) < 0:
                touching.add(finger)
    assert touching == {"index"}
    assert action[RIGHT_HAND][1:].tolist() == [1, 1, 0]


def test_the_clutch_holds_both_hands_and_a_pinch_and_stops_the_walk():
    retargeter = calibrated(ME)
    before = run(retargeter, ME.at_rest(right=ME.hand(1, squeeze=1)))[-1]
    moved = ME.at_rest(left=ME.hand(-1, up=0, stick=(0, 0.5)), right=ME.hand(1, ahead=0.2))
    assert (run(retargeter, replace(moved, clutch=True), 10) == before).all()
    released = run(retargeter, moved)[-1]
    assert released[LAYOUT.targets] == pytest.approx(before[LAYOUT.targets], abs=0.03)


def test_an_operator_who_returns_upright_leaves_the_robot_bent_until_they_bow():
    retargeter = calibrated(ME)
    retargeter.practising = False
    bent = bend(retargeter, ME, 0.67, 0.5)[-1]
    run(retargeter, None, 120)
    assert run(retargeter, ME.at_rest())[-1] == pytest.approx(bent, abs=0.01)
    assert retargeter.held == ["height", "lean"]
    bend(retargeter, ME, 0.8, 0.6)
    assert not run(retargeter, ME.at_rest(), 100)[-1, POSTURE].any()


def test_the_input_of_a_welcome_asks_for_the_pose_that_the_robot_has():
    action = bend(calibrated(ME), ME, 0.67, 0.5, right=ME.hand(1, 0.3, -1, squeeze=1))[-1]
    retargeter = Retargeter(LAYOUT)
    retargeter.use_device(None, virtual=True)
    again = run(retargeter, InverseRetargeter(LAYOUT)(action), 200)[-1]
    assert right_hand(again) == pytest.approx(right_hand(action), abs=0.01)
    assert again[POSTURE] == pytest.approx(action[POSTURE])
    assert again[LAYOUT.hands] == pytest.approx(action[LAYOUT.hands])


def test_the_clutch_never_discards_a_take_that_has_just_ended(tmp_path):
    table = Table(tmp_path, options={"action_mode": "whole_body"})
    table.seat("robot_1")
    table.record()
    table.run(60, clutch=True, discard=True)
    assert table.hints() == ""
    table.press("b")
    table.run(25)
    table.run(60, clutch=True, discard=True)
    assert table.session.phase == "review"
    table.run(20)
    table.run(51, clutch=True, discard=True)
    table.wait_for_the_disk()
    assert status(table.session, "robot_1")["discarded"] == 1
    table.session.close()


def test_the_mode_without_a_walker_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"needs a walker.*Use action_mode=standard or"):
        Session("BottleRelay", EpisodeStore(tmp_path), {"action_mode": "joints"})
