"""The whole-body mode and bare hands on the page. The headset is Meta's emulator."""

import numpy as np
import pytest

from mate_data import EpisodeStore, verify
from mate_envs.robot.actions.modes.whole_body import LAYOUT
from mate_teleop.protocol import parse
from mate_teleop.retarget.retargeter import Retargeter
from mate_teleop.retarget.skeleton import Skeleton, grip_pose
from tests.teleop.pages import (
    OVERHEAR,
    UNPAINTED,
    board_shows,
    emulator,
    enter_vr,
    next_images,
    press,
    shows,
    submit,
)
from tests.teleop.test_page import PAD, record, seated
from tests.teleop.test_retargeting import run

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("page_built")]
WHOLE_BODY = ("--option", "action_mode=whole_body")
# The emulator has no hand with the sign. This is its pointing hand, in which the middle finger
# is as straight as the index finger.
SIGN = """
    const getJointPose = XRFrame.prototype.getJointPose;
    XRFrame.prototype.getJointPose = function (joint, space) {
        const { hand } = device.hands.right.inputSource;
        const name = joint.jointName;
        if (!window.signs || hand.get(name) !== joint || !name.startsWith('middle')) {
            return getJointPose.call(this, joint, space);
        }
        return getJointPose.call(this, hand.get(name.replace('middle', 'index')), space);
    };
"""


def sent(page):
    next_images(page)
    return parse(page.evaluate("JSON.stringify(sent)"))


def test_the_emulators_hands_and_buttons_reach_the_fingers(tmp_path):
    script = UNPAINTED + emulator() + OVERHEAR + SIGN
    with seated(tmp_path, *WHOLE_BODY, script=script) as (page, _, _):
        enter_vr(page)
        board_shows(page, "Side button: pinch")
        page.evaluate("device.controllers.right.updateButtonValue('squeeze', 1)")
        page.evaluate("device.controllers.left.updateButtonValue('thumbstick', 1)")
        tracking = sent(page)
        assert (tracking.right.squeeze, tracking.clutch) == (1, True)

        page.evaluate("device.primaryInputMode = 'hand'")
        board_shows(page, "Bare hands")
        shapes = {"default": (0, 0, 0), "pinch": (1, 1, 0), "point": (0, 0, 1)}
        for name, curls in shapes.items():
            page.evaluate(f"device.hands.left.poseId = device.hands.right.poseId = '{name}'")
            tracking = sent(page)
            action = run(Retargeter(LAYOUT), tracking, 40)[-1]
            for side, hand in zip(("left", "right"), tracking.hands, strict=True):
                assert action[LAYOUT.curls[side]] == pytest.approx(curls, abs=0.05)
                assert not Skeleton(hand.joints).shows_sign(has_begun=True)

        # The robot's hand points along the fingers, with its z axis on the index finger's side.
        for side, hand in enumerate(tracking.hands):
            joints = np.array(hand.joints)[:, [2, 0, 1]] * (-1, -1, 1)
            handle = grip_pose(hand, side).rotation
            along = joints[11] - joints[0]
            across = joints[6] - joints[21]
            assert handle.apply(np.array([1, 0, -1])) @ along > 1.35 * np.linalg.norm(along)
            assert handle.apply(np.array([1, 0, 1])) @ across > 1.3 * np.linalg.norm(across)

        page.evaluate("signs = true")
        board_shows(page, "Steering")
        page.evaluate("device.hands.right.connected = false")
        shows(page, "RIGHT NOT TRACKED")


def hold_until_sent(page, condition, key):
    page.keyboard.down(key)
    page.wait_for_function(f"() => {condition}", polling=50)
    page.keyboard.up(key)


def test_keys_and_gamepad_squat_lean_and_pinch_and_a_reload_keeps_that(tmp_path):
    with seated(tmp_path, *WHOLE_BODY, script=PAD + UNPAINTED + OVERHEAR) as (page, _, _):
        page.keyboard.press("?")
        help_text = page.inner_text("#help")
        assert "Lean forward" in help_text
        assert "Crouch, stand" not in help_text
        page.keyboard.press("Escape")
        record(page)
        hold_until_sent(page, "sent.right.squeeze === 1", "KeyP")
        page.keyboard.press("Digit1")
        page.evaluate("plugged = true; pad.buttons[8].value = 1; pad.buttons[15].value = 1")
        hold_until_sent(page, "sent.lean === 1 && sent.head[1] < 1.02", "KeyC")
        page.evaluate("plugged = false")
        hold_until_sent(page, "sent.lean < 0.8", "KeyY")
        page.wait_for_timeout(1000)
        before = sent(page)
        page.reload()
        submit(page, "page")
        page.wait_for_function("() => window.sent?.lean > 0", polling=50)
        after = sent(page)
        page.wait_for_timeout(500)
        press(page, "b", "Failure: interrupted")
        press(page, "a", "Kept 1")

    (episode,) = EpisodeStore(tmp_path)
    action = episode.actions["robot_1"][-1]
    assert after.lean == pytest.approx(before.lean)
    assert action[LAYOUT.lean] == pytest.approx(before.lean)
    assert action[LAYOUT.height] < -0.35
    assert action[LAYOUT.hands] == pytest.approx([0.8, 1, 1, 0] * 2)
    assert verify(episode).ok
