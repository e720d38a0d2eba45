"""The skill that presses something with the tip of the index finger."""

import numpy as np

from mate_envs.base.arrays import yaw_of
from mate_envs.base.options import number
from mate_envs.base.pose import Pose
from mate_envs.drivers.experts.arguments import check_side
from mate_envs.drivers.experts.bending import bend_to, need_whole_body, stand_up
from mate_envs.drivers.experts.grasping import pitched, pose_with
from mate_envs.drivers.experts.low_work import walk_up
from mate_envs.drivers.experts.robot import Robot
from mate_envs.drivers.experts.skills import (
    Skill,
    ease,
    inward,
    lock_arm,
    open_hand,
    pause,
    reach,
    together,
)
from mate_envs.motion.hand_points import index_tip
from mate_envs.robot.fingers import THUMB_CENTRED

_POINTING = np.array([THUMB_CENTRED, 0.6, 0, 1])
_AHEAD_M = 0.48
_ASIDE_M = 0.17
_STANDOFF_M = 0.06
_DEEPEST_M = 0.05
_LONGEST_S = 600
#: The hand points down by this much at these heights.
_PITCHES_RAD = (0.5, 0.0)
_HEIGHTS_M = (0.3, 0.8)


def press(
    me: Robot, frame: str, side: str = "right", depth_m: float = 0.016, hold_s: float = 0.5
) -> Skill:
    """Walk to a button, press it with the tip of the index finger, and take the hand back.

    It needs the `whole_body` mode, and an empty hand. The robot squats and leans for a low button.
    The result is not checked: `Button.pressed` answers that while the finger presses.

    Args:
        me: The robot.
        frame: The place to press, such as `"bell/cap"`, from 0.3 to 1.2 m above the floor. Its x
            axis is level and points the way to press. The robot faces that way.
        side: The hand, `"left"` or `"right"`.
        depth_m: How far beyond the frame the finger aims, up to 0.05 m. The arm gives way, so add
            about 6 mm to the button's travel.
        hold_s: For how many seconds it presses.

    Yields:
        Once per step.
    """
    need_whole_body(me, "press")
    check_side(side)
    depth_m = number("depth_m", depth_m, 0, _DEEPEST_M)
    hold_s = number("hold_s", hold_s, 0, _LONGEST_S)
    me.decide_on(frame)

    def stand() -> Pose:
        return me.pose_of(frame).moved(-_AHEAD_M, inward(side) * _ASIDE_M)

    yield from walk_up(me, stand)
    face = me.position(frame)
    inwards = me.rotation(frame)[:, 0]
    pitch = np.interp(face[2], _HEIGHTS_M, _PITCHES_RAD)
    rotation = pitched(float(yaw_of(me.rotation(frame))), float(pitch))
    pressed = pose_with(index_tip(side), face + depth_m * inwards, rotation, side)
    before = pose_with(index_tip(side), face - _STANDOFF_M * inwards, rotation, side)

    pointing = ease(me, me.layout.hand[side], _POINTING, 0.8)
    yield from together(pointing, bend_to(me, {side: pressed}, stop_at={side: before}))
    yield from reach(me, side, pressed, 1.0)
    yield from pause(me, hold_s)
    yield from reach(me, side, before)
    yield from open_hand(me, side)
    lock_arm(me, side)
    yield from stand_up(me)
