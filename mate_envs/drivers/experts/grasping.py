"""The pose in which a hand grasps an upright thing, round or not."""

import numpy as np
from scipy.spatial.transform import Rotation

from mate_envs.base.arrays import Array, wrap_angle, yaw_matrix
from mate_envs.drivers.experts.robot import HandPose, Robot
from mate_envs.drivers.experts.skills import inward
from mate_envs.motion.hand_points import grasp_point
from mate_envs.scene.objects.grips import WIDEST_GRIP_M

#: At ease, the fingers point this far inwards of the robot's heading.
HAND_TURN_RAD = 0.2
#: Thumb and fingers close on each other along a line that points this far outwards of the fingers.
_CLOSING_RAD = 0.3
_MOST_EXTRA_TURN_RAD = 0.45
#: A pinch along a side that is too wide for the hand is as poor as this much more turning.
_TOO_WIDE_RAD = 0.3
#: The palm and the open thumb are this far from the grasp point.
_PALM_M = 0.045
_SHORT_M = 0.1
#: At this height above a table, the lower finger just clears it.
LOWEST_HAND_M = 0.042


def is_short(me: Robot, prop: str) -> bool:
    """Whether the upper finger of `me` may pass over `prop`, which would then tip in the hand."""
    return bool(me.size_of(prop)[2] < _SHORT_M)


def grasp_pose(me: Robot, point: Array, side: str) -> HandPose:
    """Returns the pose in which the hand `side` of `me` grasps something round at `point`."""
    return HandPose(point, yaw_matrix(me.pose.yaw + inward(side) * HAND_TURN_RAD))


def pitched(yaw: float, pitch: float) -> Array:
    """Returns the rotation of a hand whose fingers point along `yaw`, and down by `pitch`."""
    return Rotation.from_euler("ZY", (yaw, pitch)).as_matrix()


def pose_with(point: Array, position: Array, rotation: Array, side: str) -> HandPose:
    """Make the goal that brings some other point of a hand than its grasp point to a place.

    Args:
        point: That point, as from `mate_envs.motion.hand_points`.
        position: The place, in the room's frame.
        rotation: The hand's rotation.
        side: `"left"` or `"right"`.

    Returns:
        The goal for that hand.
    """
    return HandPose(position + rotation @ (grasp_point(side) - point), rotation)


def grasp_pose_at(me: Robot, site: str, side: str = "right") -> HandPose:
    """Find the pose in which a hand grasps an upright prop, from where the robot stands.

    For a round prop, the hand goes to the site. For an `Item` or a `Mesh` that is not round there,
    the hand also turns, so that it closes on two flat sides, and takes a long prop by its near end.

    Args:
        me: The robot.
        site: The grip, such as `"bottle/grip"`.
        side: `"left"` or `"right"`.

    Returns:
        The goal for `grasp`.
    """
    if site not in me.grip_sizes:
        return grasp_pose(me, me.position(site), side)
    width_m, length_m = me.grip_sizes[site]
    at_ease = me.pose.yaw + inward(side) * HAND_TURN_RAD

    # The hand could close in each of the four directions of the grip's box.
    headings = me.pose_of(site).yaw + np.pi / 2 * np.arange(4)
    sizes_m = np.array([(width_m, length_m), (length_m, width_m)] * 2)
    turns = wrap_angle(headings + inward(side) * _CLOSING_RAD - at_ease)
    best = np.argmin(np.abs(turns) + _TOO_WIDE_RAD * (sizes_m[:, 0] > WIDEST_GRIP_M))

    beyond_hand_m = np.maximum(0, sizes_m[best] / 2 - _PALM_M)
    to_near_end = yaw_matrix(headings[best])[:, :2] @ (beyond_hand_m * (-1, -inward(side)))
    turn = np.clip(turns[best], -_MOST_EXTRA_TURN_RAD, _MOST_EXTRA_TURN_RAD)
    return HandPose(me.position(site) + to_near_end, yaw_matrix(at_ease + turn))
