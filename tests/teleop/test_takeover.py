"""An operator who returns to a recording goes on from the pose that the robot has."""

import numpy as np
import pytest
from msgspec.structs import replace

from mate_envs.robot.actions import STANDARD
from mate_teleop.protocol import Hand
from mate_teleop.session.presses import NOTICE_TICKS
from mate_teleop.session.status import status
from tests.teleop.test_retargeting import ME, Person, right_hand

pytestmark = pytest.mark.slow

WORKING = ME.at_rest(
    head=ME.head(look=(0.9, 0), down=0.2),
    left=ME.hand(-1, up=-0.2, trigger=0.6),
    right=ME.hand(1, up=-0.3, ahead=0.6, roll=0.4, trigger=1),
)
ELSEWHERE = Person(place=(1, -2), yaw=2)


def send(table, tracking, ticks):
    """Returns the robot's action in each tick."""
    session = table.session
    actions = []
    for _ in range(ticks):
        if tracking:
            session.receive("robot_1", replace(tracking, frame=session.now))
        session.tick(session.now + 1)
        actions.append(session.env.simulation.holding_actions()[1])
    return np.array(actions)


def press(table, tracking, buttons):
    send(table, tracking, NOTICE_TICKS)
    send(table, replace(tracking, right=replace(tracking.right, buttons=buttons)), 1)


@pytest.fixture
def pose(table):
    """Of a robot that is being recorded: crouched, turned, and with both hands closed."""
    press(table, ME.at_rest(), (True, False))
    send(table, ME.at_rest(), 155)
    pose = send(table, WORKING, 150)[-1]
    assert table.session.phase == "recording"
    assert pose[[STANDARD.height, STANDARD.waist_yaw]] == pytest.approx((-0.15, 0.356), abs=0.01)
    assert pose[STANDARD.hands] == pytest.approx((0.6, 1))
    return pose


def reconnect(table, **device):
    table.session.leave("robot_1", for_good=False)
    table.seat("robot_1", **device)


@pytest.mark.parametrize(
    "how", ["reconnect", "restart", "headset", "desk", "silence", "menu", "recentre"]
)
def test_nothing_moves_when_an_operator_returns_upright_with_open_hands(table, pose, how):
    back = ME.at_rest()
    if how in ("restart", "headset", "recentre"):
        back = ELSEWHERE.at_rest(space=9)
    if how in ("reconnect", "restart"):
        reconnect(table)
    elif how in ("headset", "desk"):
        reconnect(table, device=how, virtual=how == "desk")
    elif how == "silence":
        send(table, None, 120)
    elif how == "menu":
        send(table, replace(WORKING, head=None), 30)
    assert np.abs(send(table, back, 100) - pose).max() < 0.01
    assert status(table.session, "robot_1")["seats"]["robot_1"]["held"] == [
        "height",
        "waist",
        "left_grip",
        "right_grip",
    ]


def test_a_controller_that_was_put_down_takes_its_hand_over_and_the_other_goes_on(table, pose):
    send(table, replace(WORKING, right=Hand()), 30)
    back = send(table, replace(WORKING, left=ME.hand(-1), right=ME.hand(1, up=-0.9)), 60)[-1]
    assert right_hand(back) == pytest.approx(right_hand(pose), abs=0.002)
    assert back[STANDARD.hands].tolist() == [0, 1]


def test_the_operator_gets_each_part_back_by_moving_it(table, pose):
    reconnect(table)
    send(table, ME.at_rest(), 30)
    raised = send(table, ME.at_rest(right=ME.hand(1, up=-0.3)), 40)[-1]
    assert right_hand(raised) - right_hand(pose) == pytest.approx((0, 0, 0.048), abs=0.005)
    send(table, ME.at_rest(head=ME.head(look=(1.1, 0), down=0.25), right=ME.hand(1, trigger=1)), 2)
    upright = send(table, ME.at_rest(), 100)[-1]
    assert upright[[STANDARD.height, STANDARD.waist_yaw]].tolist() == [0, 0]
    assert upright[STANDARD.hands] == pytest.approx((0.6, 0))


def test_a_crouch_that_a_gap_cut_short_goes_on_if_the_operator_still_crouches(table, pose):
    assert send(table, ME.at_rest(), 100)[-1, STANDARD.height] == 0
    send(table, WORKING, 5)
    assert send(table, replace(WORKING, head=None), 40)[-1, STANDARD.height] > -0.05
    assert send(table, WORKING, 60)[-1, 3:5] == pytest.approx(pose[3:5])


def test_a_link_that_stalls_for_a_second_leaves_the_hand_with_its_controller(table, pose):
    send(table, None, 60)
    raised = replace(WORKING, right=ME.hand(1, up=-0.1, ahead=0.6, roll=0.4))
    back = send(table, raised, 60)[-1]
    assert right_hand(back) - right_hand(pose) == pytest.approx((0, 0, 0.096), abs=0.01)
    assert back[STANDARD.hand["right"].start] == 0


def test_the_click_that_leaves_a_headsets_menu_does_not_open_the_hand(table, pose):
    reconnect(table)
    send(table, ME.at_rest(right=ME.hand(1, trigger=1)), 10)
    assert send(table, ME.at_rest(), 80)[-1, STANDARD.hand["right"].start] == 1


def test_calibrating_in_a_recording_keeps_height_and_waist(table, pose):
    calibrating = ME.at_rest(left=ME.hand(-1, buttons=(True, False)))
    assert send(table, calibrating, 50)[-1, 3:5] == pytest.approx(pose[3:5])


def test_the_next_scene_has_no_trace_of_a_takeover(table):
    expected = send(table, ME.at_rest(), 100)[-1]
    press(table, ME.at_rest(), (True, False))
    send(table, WORKING, 250)
    reconnect(table)
    press(table, ME.at_rest(), (False, True))
    press(table, ME.at_rest(), (True, False))
    while table.session.phase == "saving":
        send(table, ME.at_rest(), 1)
    assert right_hand(send(table, ME.at_rest(), 100)[-1]) == pytest.approx(
        right_hand(expected), abs=0.002
    )


def test_a_headset_keeps_its_calibration_across_a_reload(table):
    tall = Person(1.9, 0.78)
    stretched = tall.at_rest(
        left=tall.hand(-1, up=0, ahead=1), right=tall.hand(1, up=0, ahead=1), space=3
    )
    send(table, stretched, 1)
    send(table, replace(stretched, left=replace(stretched.left, buttons=(True, False))), 1)
    reconnect(table, device="desk", virtual=True)
    table.run(2)
    reconnect(table)
    send(table, tall.at_rest(head=tall.head(down=0.3), space=4), 1)
    calibration = table.session.seats.operators["robot_1"].retargeter.calibration
    assert (calibration.eyes_m, calibration.arm_m) == pytest.approx((1.9, 0.78))
