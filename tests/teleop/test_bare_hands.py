"""Tracked hands: their fingers, their signs, and what happens when the tracker loses them."""

import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from scipy.spatial.transform import Rotation

from benchmarks.teleop.bare_hand import (
    CLOSED_SIGN,
    FIST,
    OPEN_SIGN,
    PINCH,
    RELAXED,
    Shape,
    bare_hand,
)
from mate_data import verify
from mate_envs.robot.actions import STANDARD
from mate_envs.robot.actions.modes.whole_body import LAYOUT
from mate_teleop.protocol import MAX_BYTES_PER_S, Hand, Refusal, encode, parse
from mate_teleop.retarget.retargeter import Retargeter
from mate_teleop.retarget.skeleton import Skeleton
from tests.teleop.test_retargeting import ME, Person, run
from tests.teleop.test_takeover import send
from tests.teleop.test_whole_body import right_hand

FINGERS = LAYOUT.hand["right"]
ARM = LAYOUT.arm["right"]
POINTING = FIST._replace(thumb=0, index=0.1)
#: A pinch of somebody who folds the other fingers away.
TIDY_PINCH = PINCH._replace(middle=0.9, ring=0.9, little=0.9)


def bare(side, shape=RELAXED, size=1.0, person=ME, yaw=0.0, **place):
    pose = person.hand(side, **place).pose
    quat = (Rotation.from_euler("y", yaw) * Rotation.from_quat(pose[3:])).as_quat()
    return bare_hand((*pose[:3], *quat), side > 0, shape, size)


def hands(shape=RELAXED, left=None, **place):
    return ME.at_rest(left=left or bare(-1), right=bare(1, shape, **place))


def glide(shape, **goal):
    """The inputs with which the right hand moves from its rest to a goal."""
    rest = {"out": 0, "up": -0.4, "ahead": 0.5, "roll": 0, "yaw": 0}
    for share in np.linspace(0, 1, 8):
        yield hands(shape, **{key: rest[key] + share * (goal[key] - rest[key]) for key in goal})


@pytest.fixture
def holding():
    retargeter = Retargeter(LAYOUT)
    return retargeter, run(retargeter, hands(FIST))[-1]


def test_a_bare_hand_puts_the_robots_hand_where_a_controller_in_it_would():
    place = {"out": 0.2, "up": -0.2, "roll": 0.7}
    controllers = ME.at_rest(left=ME.hand(-1, **place), right=ME.hand(1, **place))
    expected = run(Retargeter(LAYOUT), controllers)[-1]
    action = run(Retargeter(LAYOUT), hands(left=bare(-1, **place), **place))[-1]
    assert action == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("size", [0.75, 1.2])
@pytest.mark.parametrize(
    ("shape", "curls", "grip"),
    [
        (RELAXED, [0, 0, 0], 0),
        (FIST, [1, 1, 1], 1),
        (PINCH, [1, 1, 0], 1),
        (POINTING, [0, 0, 1], 1),
    ],
)
def test_each_finger_follows_its_own_in_either_hand_of_any_size(size, shape, curls, grip):
    tracking = hands(shape, bare(-1, shape, size), size=size)
    action = run(Retargeter(LAYOUT), tracking, 30)[-1]
    for side in ("left", "right"):
        rotation, *closed = action[LAYOUT.hand[side]]
        assert closed == pytest.approx(curls, abs=0.05)
        assert np.sign(round(rotation - 0.5, 1)) == curls[1] - curls[2]
    assert run(Retargeter(STANDARD), tracking, 30)[-1, STANDARD.hands].tolist() == [grip, grip]


@settings(max_examples=150)
@given(
    st.permutations([RELAXED, FIST, PINCH, TIDY_PINCH, POINTING]),
    st.floats(0, 1),
    st.lists(st.floats(-0.12, 0.12), min_size=5, max_size=5),
)
def test_no_way_between_grasps_and_pinches_shows_the_sign(shapes, share, noise):
    shape = Shape(*np.add(shapes[0].towards(shapes[1], share), [*noise, 0]).clip(0, 1))
    assert not Skeleton(bare(1, shape).joints).shows_sign(has_begun=False)


@pytest.mark.parametrize("sign", [CLOSED_SIGN, OPEN_SIGN])
@pytest.mark.parametrize(
    ("goal", "velocity"),
    [
        ({"ahead": 0.75}, (1, 0, 0)),
        ({"ahead": 0.3}, (-1, 0, 0)),
        ({"out": 0.2}, (0, -1, 0)),
        ({"yaw": 0.6}, (0, 0, 1)),
        ({"ahead": 0.54, "yaw": 0.2}, (0, 0, 0)),
    ],
)
def test_a_hand_with_the_sign_steers_while_its_arm_and_fingers_stay(sign, goal, velocity):
    retargeter = Retargeter(LAYOUT)
    shape = FIST if sign == CLOSED_SIGN else RELAXED
    before = run(retargeter, hands(shape))[-1]
    run(retargeter, hands(sign), 25)
    for tracking in glide(sign, **goal):
        action = run(retargeter, replace(tracking, left=Hand()), 1)[0]
    assert tuple(np.sign(action[LAYOUT.velocity])) == velocity
    assert action[LAYOUT.targets] == pytest.approx(before[LAYOUT.targets], abs=0.01)
    assert not run(retargeter, replace(tracking, right=Hand()), 1)[0, LAYOUT.velocity].any()
    assert not run(retargeter, hands(shape, **goal), 30)[:, LAYOUT.velocity].any()


def test_a_sign_in_passing_does_nothing(holding):
    for tracking in [*glide(CLOSED_SIGN, ahead=0.8)] * 2:
        assert not run(holding[0], tracking, 1)[0, LAYOUT.velocity].any()


def test_a_hand_with_the_sign_lowers_the_robot(holding):
    run(holding[0], hands(CLOSED_SIGN), 25)
    for tracking in glide(CLOSED_SIGN, up=-0.65):
        run(holding[0], tracking, 1)
    assert run(holding[0], tracking, 120)[-1, :4] == pytest.approx((0, 0, 0, -0.4))


def test_the_sign_with_both_hands_is_the_clutch(holding):
    retargeter, before = holding
    run(retargeter, hands(CLOSED_SIGN, bare(-1, OPEN_SIGN)), 25)
    for tracking in glide(CLOSED_SIGN, ahead=0.2):
        action = run(retargeter, replace(tracking, left=bare(-1, OPEN_SIGN)), 1)[0]
        assert not action[LAYOUT.velocity].any()
    after = run(retargeter, hands(FIST, ahead=0.2))[-1]
    assert right_hand(after) == pytest.approx(right_hand(before), abs=0.003)


@pytest.mark.parametrize("how", ["flicker", "lost", "misplaced", "controller"])
def test_a_hand_that_returns_open_and_elsewhere_drops_nothing_and_does_not_jump(holding, how):
    retargeter, before = holding
    actions = [before, *run(retargeter, hands(RELAXED), 4)]  # the tracker's last, wrong guesses
    lost_ticks = {"flicker": 1, "lost": 60}.get(how, 0)
    actions += [*run(retargeter, replace(hands(), right=Hand()), lost_ticks)]
    back = hands(RELAXED, up=0.4, ahead=0.8)
    if how == "controller":
        back = replace(back, right=ME.hand(1, up=0.4, ahead=0.8))
    actions += [*run(retargeter, back, 60)]
    assert (np.array(actions)[:, FINGERS] == before[FINGERS]).all()
    path = np.array([right_hand(action) for action in actions])
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).max() < 0.008
    assert retargeter.held == ["right_grip"]
    run(retargeter, hands(FIST, up=0.4, ahead=0.8), 5)
    assert run(retargeter, hands(RELAXED, up=0.4, ahead=0.8))[-1, FINGERS].tolist() == [
        0.5,
        0,
        0,
        0,
    ]


def test_bare_hands_calibrate():
    tall = Person(1.9, 0.78)
    left, right = (bare(side, person=tall, up=0, ahead=1) for side in (-1, 1))
    retargeter = Retargeter(LAYOUT)
    assert retargeter.calibrate(tall.at_rest(left=left, right=right))
    assert retargeter.calibration.arm_m == pytest.approx(0.78)


def choose(table, ticks=25, **goal):
    """Make the sign, roll the hand over, and move it."""
    send(table, hands(), 100)
    send(table, hands(OPEN_SIGN), 25)
    for tracking in glide(OPEN_SIGN, roll=-1.5):
        send(table, tracking, 1)
    assert "right for A" in table.hints()
    for tracking in glide(OPEN_SIGN, **goal):
        send(table, replace(tracking, right=bare(1, OPEN_SIGN, roll=-1.5, **goal)), 1)
    send(table, hands(OPEN_SIGN, roll=-1.5, **goal), ticks)
    table.wait_for_the_disk()


@pytest.mark.slow
def test_bare_hands_alone_record_stop_discard_restore_and_keep_an_episode(table):
    session = table.session
    choose(table, up=-0.22)
    assert "recentred" in table.news
    choose(table, out=0.18)
    assert session.phase == "countdown"
    send(table, ME.at_rest(), 160)
    choose(table, out=-0.18)
    assert session.phase == "review"
    choose(table, 80, up=-0.58)
    assert (session.phase, len(session.archive.discarded)) == ("practice", 1)
    choose(table, 80, ahead=0.32)
    assert session.phase == "review"
    choose(table, out=0.18)
    (episode,) = table.store
    assert verify(episode).ok
    assert not episode.actions["robot_1"][:, STANDARD.velocity].any()
    joints = episode.streams["robot_1"]["right_joints"]
    assert joints.shape == (len(episode), 25, 3)
    assert not joints[0].any()
    assert joints[-1] == pytest.approx(np.array(bare(1, OPEN_SIGN, roll=-1.5, out=-0.18).joints))


def changed(joint, value):
    joints = list(bare(1).joints)
    joints[joint] = value
    return joints


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"joints": bare(1).joints[:24]}, "length >= 25"),
        ({"joints": bare(1).joints * 2}, "length <= 25"),
        ({"joints": changed(3, (0, 0))}, r"\$\.right\.joints\[3\]"),
        ({"joints": changed(9, (0, math.nan, 0))}, r"joint 9 is at \[0.0, nan"),
        ({"joints": changed(24, (1e308, 1e308, 0))}, "joint 24 is at"),
        ({"joints": changed(11, bare(1).joints[0])}, "at least 0.03 m apart"),
        ({"pose": None}, "need the wrist's pose"),
    ],
)
def test_joints_that_no_hand_has_are_refused(fields, cause):
    message = json.loads(encode(hands()))
    message["right"] |= fields
    with pytest.raises(Refusal, match=cause):
        parse(json.dumps(message))


@settings(max_examples=30)
@given(
    st.lists(st.tuples(*[st.sampled_from([0, 1e-300, -0.1, 0.15])] * 3), min_size=25, max_size=25)
)
def test_any_joints_that_are_accepted_give_an_action_within_its_bounds(joints):
    joints[0] = (0, 0, 0)
    joints[11] = (0, 0, -0.04)
    tracking = ME.at_rest(right=Hand((0, 0, 0, 0, 0, 0, 1), joints=tuple(joints)))
    actions = run(Retargeter(LAYOUT), parse(encode(tracking)), 5)
    assert ((LAYOUT.low - 1e-6 <= actions) & (actions <= LAYOUT.high + 1e-6)).all()


def test_eighty_inputs_a_second_with_both_hands_are_no_flood():
    far = Person(place=(-3.1, -4.2), yaw=2)
    tracking = far.at_rest(left=bare(-1, person=far), right=bare(1, person=far))
    assert 80 * len(encode(tracking)) < MAX_BYTES_PER_S
