import mujoco
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from scipy.spatial.transform import Rotation

from benchmarks.teleop.reach import errors_m
from mate_envs.robot import g1
from mate_envs.robot.actions import STANDARD, ActionEntry, ActionLayout, Part
from mate_envs.robot.model import robot_model
from mate_teleop.protocol import Hand, Input
from mate_teleop.retarget.inverse import InverseRetargeter
from mate_teleop.retarget.retargeter import Retargeter

RIGHT = STANDARD.arm["right"]
LEFT = STANDARD.arm["left"]


class Person:
    """Stands somewhere in a room, in a headset's axes. It shares no code with the retargeter."""

    def __init__(self, eyes_m=1.62, arm_m=0.64, place=(0, 0), yaw=0.0):
        self.eyes_m = eyes_m
        self.arm_m = arm_m
        self.place = place
        self.facing = Rotation.from_euler("y", yaw)

    def pose(self, right, up, ahead, turn):
        position = self.facing.apply([right, self.eyes_m + up, -ahead]) + (
            self.place[0],
            0,
            self.place[1],
        )
        return (*position.tolist(), *(self.facing * turn).as_quat().tolist())

    def head(self, look=(0, 0), down=0.0, ahead=0.0):
        turn = Rotation.from_euler("YX", look)
        right, up, back = turn.apply([0, 0.1, -0.1])
        return self.pose(right, up - 0.1 - down, ahead - back, turn)

    def hand(self, side, out=0.0, up=-0.4, ahead=0.5, roll=0.0, **controls):
        """From the shoulder, in arm lengths, pointing ahead."""
        turn = Rotation.from_euler("ZX", [roll, np.pi / 4])
        right = side * (0.18 + out * self.arm_m)
        return Hand(self.pose(right, up * self.arm_m - 0.22, ahead * self.arm_m, turn), **controls)

    def at_rest(self, **changes):
        return replace(Input(0, 0, self.head(), self.hand(-1), self.hand(1)), **changes)


ME = Person()


def run(retargeter, tracking, ticks=80):
    actions = []
    for _ in range(ticks):
        retargeter.observe(tracking)
        actions.append(retargeter.act())
    return np.array(actions)


def posed(action):
    """The real robot model, upright, with the action's joint targets."""
    model = robot_model()
    data = mujoco.MjData(model)
    data.qpos[2] = g1.STANDING_HEIGHT_M + action[3]
    data.joint("waist_yaw_joint").qpos = action[4]
    for name, angle in zip(g1.JOINT_NAMES[g1.ARMS], action[STANDARD.arms], strict=True):
        data.joint(f"{name}_joint").qpos = angle
    mujoco.mj_fwdPosition(model, data)
    return data


def right_hand(action):
    return posed(action).site("right_hand").xpos.copy()


@pytest.fixture
def settled():
    retargeter = Retargeter(STANDARD)
    return retargeter, run(retargeter, ME.at_rest(right=ME.hand(1, trigger=0.9)))[-1]


@settings(max_examples=8)
@given(
    st.floats(1.1, 2),
    st.floats(0.52, 0.8),
    st.tuples(*[st.floats(-3, 3)] * 2),
    st.floats(-3.1, 3.1),
    st.booleans(),
)
def test_after_one_button_any_operator_gives_the_same_pose_for_the_same_gesture(
    eyes_m, arm_m, place, yaw, sideways
):
    person = Person(eyes_m, arm_m, place, yaw)
    retargeter = Retargeter(STANDARD)
    run(retargeter, ME.at_rest(), 1)
    stretched = {"out": 1, "up": 0, "ahead": 0} if sideways else {"up": 0, "ahead": 1}
    assert retargeter.calibrate(
        person.at_rest(left=person.hand(-1, **stretched), right=person.hand(1, **stretched))
    )
    assert (retargeter.calibration.eyes_m, retargeter.calibration.arm_m) == pytest.approx(
        (eyes_m, arm_m)
    )
    hand = posed(run(retargeter, person.at_rest())[-1]).site("right_hand")
    shoulder = np.array([0, -0.14, 1.04])
    assert hand.xpos == pytest.approx(shoulder + 0.48 * np.array([0.5, 0, -0.4]), abs=0.04)
    assert hand.xmat.reshape(3, 3) == pytest.approx(np.eye(3), abs=0.06)


def test_calibrating_with_bent_arms_keeps_their_length(settled):
    assert not settled[0].calibrate(Person(1.3).at_rest(left=Person(1.3).hand(-1, ahead=0.3)))
    assert (settled[0].calibration.eyes_m, settled[0].calibration.arm_m) == pytest.approx(
        (1.3, 0.64)
    )


def test_the_simulated_hands_meet_reachable_targets():
    assert errors_m(4, seed=1).max() < 0.02


@settings(max_examples=12)
@given(st.floats(-0.5, 0.1), st.floats(-1, 0.6), st.floats(-0.4, 0.2), st.floats(-2, 2))
def test_a_controller_inside_the_body_leaves_the_arm_outside_it_and_within_its_limits(
    out, up, ahead, roll
):
    actions = run(Retargeter(STANDARD), ME.at_rest(right=ME.hand(1, out, up, ahead, roll)), 100)
    assert (actions >= STANDARD.low - 1e-6).all()
    assert (actions <= STANDARD.high + 1e-6).all()
    assert np.abs(np.diff(actions[:, STANDARD.arms], axis=0)).max() <= 0.0601
    model = robot_model()
    for action in actions[::10]:
        touching = {
            model.body(body).name for body in model.geom_bodyid[posed(action).contact.geom].ravel()
        }
        assert "torso_link" not in touching


def test_a_wrist_comes_back_from_a_controller_that_was_turned_right_over(settled):
    retargeter, before = settled
    for roll in np.linspace(0, 2 * np.pi, 120):
        run(retargeter, ME.at_rest(right=ME.hand(1, roll=roll)), 1)
    assert run(retargeter, ME.at_rest(), 250)[-1, RIGHT] == pytest.approx(before[RIGHT], abs=0.1)
    upside_down = run(retargeter, ME.at_rest(right=ME.hand(1, roll=3.9)), 500)
    assert np.ptp(upside_down[-150:, RIGHT], axis=0).max() < 0.15  # it does not try for ever


@pytest.mark.parametrize(
    ("left", "right", "signs"),
    [
        ((0, 1), 0, (1, 0, 0)),
        ((0, -1), 0, (-1, 0, 0)),
        ((1, 0), 0, (0, -1, 0)),
        ((0, 0), 1, (0, 0, -1)),
        ((0.1, 0.1), -0.1, (0, 0, 0)),
    ],
)
def test_sticks_walk_and_turn(settled, left, right, signs):
    tracking = ME.at_rest(left=ME.hand(-1, stick=left), right=ME.hand(1, stick=(right, 0)))
    assert tuple(np.sign(run(settled[0], tracking, 1)[0, :3])) == signs


def test_crouching_lowers_the_pelvis_and_not_a_hand_that_stays(settled):
    action = run(settled[0], ME.at_rest(head=ME.head(down=0.2)))[-1]
    assert action[STANDARD.height] == pytest.approx(-0.15)
    assert right_hand(action) == pytest.approx(right_hand(settled[1]), abs=0.01)


@pytest.mark.parametrize(
    ("head", "waist"),
    [({"look": (0.3, -1.2)}, 0), ({"ahead": 0.12}, 0), ({"look": (-0.95, 0)}, -0.4)],
)
def test_looking_and_leaning_leave_the_hands_where_they_are(settled, head, waist):
    action = run(settled[0], ME.at_rest(head=ME.head(**head)))[-1]
    assert action[3:5] == pytest.approx((0, waist))
    assert right_hand(action) == pytest.approx(right_hand(settled[1]), abs=0.005)


def test_the_clutch_holds_a_hand_and_lets_it_go_on_from_there(settled):
    retargeter, before = settled
    held = run(retargeter, ME.at_rest(right=ME.hand(1, ahead=0.2, squeeze=1)), 5)
    assert (held[:, RIGHT] == before[RIGHT]).all()
    released = run(retargeter, ME.at_rest(right=ME.hand(1, ahead=0.2)))[-1]
    assert right_hand(released) == pytest.approx(right_hand(before), abs=0.003)
    assert released[STANDARD.hand["right"].start] == 0.9
    moved = run(retargeter, ME.at_rest(right=ME.hand(1, ahead=0.4)))[-1]
    assert right_hand(moved) - right_hand(before) == pytest.approx((0.2 * 0.48, 0, 0), abs=0.004)


@pytest.mark.parametrize("lost", ["link", "head", "right"])
def test_a_gap_stops_the_walk_holds_arm_and_grip_and_ends_without_a_jump(settled, lost):
    retargeter, before = settled
    elsewhere = ME.at_rest(left=ME.hand(-1, stick=(0, 1)), right=ME.hand(1, up=0.2, ahead=0.8))
    gap = run(
        retargeter,
        {
            "link": None,
            "head": replace(elsewhere, head=None),
            "right": replace(elsewhere, right=Hand()),
        }[lost],
        20,
    )
    assert not gap[:, STANDARD.velocity].any()
    assert (gap[:, RIGHT] == before[RIGHT]).all()
    assert (gap[:, STANDARD.hand["right"].start] == 0.9).all()
    assert not retargeter.following
    back = run(retargeter, elsewhere, 100)
    path = np.array([right_hand(action) for action in (before, *back)])
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).max() < 0.008
    assert np.linalg.norm(path[-1] - path[0]) > 0.3
    assert np.abs(np.diff(back[:, STANDARD.hand["right"].start], prepend=0.9)).max() < 0.0401
    assert retargeter.following
    assert back[0, 0] > 0


def test_after_a_long_gap_the_hand_opens_only_once_the_trigger_has_been_pulled_again(settled):
    retargeter = settled[0]
    grip = STANDARD.hand["right"].start
    run(retargeter, None, 150)
    assert run(retargeter, ME.at_rest())[-1, grip] == 0.9
    run(retargeter, ME.at_rest(right=ME.hand(1, trigger=1)), 2)
    assert run(retargeter, ME.at_rest())[-1, grip] == 0


def test_a_recentred_room_moves_nothing(settled):
    actions = run(settled[0], Person(place=(2, -1), yaw=2).at_rest(space=1))
    assert actions[:, :19] == pytest.approx(np.tile(settled[1][:19], (80, 1)), abs=0.03)


def test_in_another_layout_a_trigger_sets_every_entry_of_its_hand():
    entries = list(STANDARD.entries[: STANDARD.hands.start])
    entries.append(ActionEntry("lean", Part.POSTURE, 0, 1, ready=0.25))
    for side in g1.SIDES:
        entries += [ActionEntry(f"{side}_{i}", Part(f"{side}_hand"), 0, 1) for i in range(3)]
    layout = ActionLayout("fingers", entries, STANDARD.finger_targets, STANDARD.measure)
    tracking = ME.at_rest(left=ME.hand(-1, trigger=0.5), right=ME.hand(1, trigger=1))
    action = run(Retargeter(layout), tracking)[-1]
    assert action[layout.hands].tolist() == [0.5, 0.5, 0.5, 1, 1, 1]
    assert action[layout.names.index("lean")] == 0.25
    assert [hand.trigger for hand in InverseRetargeter(layout)(action).hands] == [0.5, 1]
