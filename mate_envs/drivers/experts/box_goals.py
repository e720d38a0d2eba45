"""The goals of two hands that hold a box between their palms.

A *hold* is a frame on top of the box, whose x axis points the way that the robot faces. The palms
press just below the frames `<hold>_left` and `<hold>_right`, which lie on the top edges. The thumbs
cannot fold flat, so they stay above the box.
"""

import numpy as np

from mate_envs.base.arrays import Array, yaw_matrix
from mate_envs.base.pose import Pose
from mate_envs.drivers.experts.grasping import pitched, pose_with
from mate_envs.drivers.experts.handling import prop_of, shifted
from mate_envs.drivers.experts.robot import HandPose, Robot
from mate_envs.drivers.experts.skills import inward
from mate_envs.motion.hand_points import palm_point
from mate_envs.robot import g1

#: A goal for each hand, by side.
Goals = dict[str, HandPose]

#: How far a box is raised to clear a surface.
LIFT_M = 0.06
#: How far ahead the box's near side is in a squat, at these heights of its top. A low box fits
#: under the knees.
_NEAR_SIDES_M = (0.255, 0.31)
_TOPS_M = (0.2, 0.33)
#: The fingers point down by this much at these heights of the hold.
_PITCHES_RAD = (0.8, 0.35)
_HEIGHTS_M = (0.3, 0.9)
#: The root of the thumb, in the wrist's frame, and how far it stays above the top edge.
_THUMB_ROOT_M = np.array([0.06, 0, 0])
_THUMB_ABOVE_M = 0.02
#: The palm touches with its lower half, which lies behind its middle. The box hangs from there.
_BEYOND_M = 0.008
_SPREAD_M = 0.04
#: From this height of the hold on, the arms reach the box with the least lean.
_EASY_TOP_M = 0.38


def palm_pose(me: Robot, hold: str, side: str) -> HandPose:
    """Returns the goal with which the palm of `me` on `side` lies on the box with that `hold`."""
    edge = me.position(f"{hold}_{side}")
    pitch = float(np.interp(edge[2], _HEIGHTS_M, _PITCHES_RAD))
    rotation = pitched(me.pose_of(hold).yaw, pitch)
    below_thumb_m = (rotation @ (_THUMB_ROOT_M - palm_point(side)))[2]
    palm = edge + me.rotation(hold) @ (_BEYOND_M, 0, _THUMB_ABOVE_M - below_thumb_m)
    return pose_with(palm_point(side), palm, rotation, side)


def off_the_box(pose: HandPose, side: str) -> HandPose:
    """Returns the `pose` of the palm on `side`, moved a little away from the box."""
    return shifted(pose, np.array([0, -inward(side) * _SPREAD_M, 0]))


def squat_clearance_m(top_m: float) -> float:
    """Returns how far ahead a box whose top is at `top_m` must begin, to be clear of the knees."""
    return float(np.interp(top_m, _TOPS_M, _NEAR_SIDES_M))


def hold_ahead_m(me: Robot, hold: str, near_side_m: float) -> float:
    """Returns how far ahead of `me` the `hold` is, if the box begins `near_side_m` ahead."""
    prop = prop_of(hold)
    forward = me.rotation(hold)[:, 0] @ me.rotation(prop)  # in the prop's frame
    depth_m = np.abs(forward) @ me.size_of(prop)
    return float(near_side_m + depth_m / 2 - me.world.relative(prop, hold)[0, 0])


def carrying(me: Robot, frame: str, point: Array, yaw: float) -> Goals:
    """Find the hands' goals that bring the held box level to a place. They allow for the arms' sag.

    Args:
        me: The robot. If it has lost the box, its hands stay as they are.
        frame: A frame of the box.
        point: Where that frame should be, in the room's frame.
        yaw: The heading that it should have.

    Returns:
        The goals.
    """
    if not any(me.touches(prop_of(frame), side) for side in g1.SIDES):
        return {side: me.aim(side) for side in g1.SIDES}  # the box is lost
    turn = yaw_matrix(yaw) @ me.rotation(frame).T
    goals = {}
    for side in g1.SIDES:
        aim = me.aim(side)
        position = point + turn @ (aim.position - me.position(frame))
        goals[side] = HandPose(position, turn @ aim.rotation)
    return goals


def in_front_of(me: Robot, pose: Pose, hold: str, near_side_m: float, top_m: float) -> Goals:
    """Find the hands' goals that hold the box squarely in front of a pose.

    Args:
        me: The robot.
        pose: Its pelvis or its footing.
        hold: The frame that it holds the box by.
        near_side_m: How far ahead of the pose the box begins.
        top_m: The height of the hold.

    Returns:
        The goals.
    """
    x, y, yaw = pose.moved(hold_ahead_m(me, hold, near_side_m))
    return carrying(me, hold, np.array([x, y, top_m]), yaw)


def hovering(me: Robot, hold: str, top_m: float) -> Goals:
    """Returns the goals for `me` that bring the `hold` before the knees, a little above `top_m`."""
    height_m = max(_EASY_TOP_M, top_m + LIFT_M)
    return in_front_of(me, me.footing, hold, squat_clearance_m(height_m), height_m)
