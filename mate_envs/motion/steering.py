"""Speed commands that take a robot to a pose on the floor."""

import math

import numpy as np

from mate_envs.base.arrays import Array, wrap_angle
from mate_envs.base.pose import Pose
from mate_envs.control.gait import DEAD_ZONE_M_S, DEAD_ZONE_RAD_S
from mate_envs.sim.world import World

#: The fastest that a robot steps sideways to steer a trolley.
SWING_SPEED_M_S = 0.22
#: Forward (m/s), sideways (m/s) and turning (rad/s): what the robot manages comfortably.
TOP_SPEED = np.array([0.65, 0.28, 0.85])
#: The largest factor on walking speeds.
MAX_PACE = 1.2

_GAIN_PER_S = 1.8
_TOP_BACKWARD_M_S = 0.4
_LOOK_AHEAD_M = 0.6
#: Between these distances, the robot turns from facing its goal to the goal's own heading.
_FAR_M = 0.9
_NEAR_M = 0.45


def pose_of(world: World, frame: str) -> Pose:
    """Returns the pose of `frame` on the floor, in the first simulation of `world`."""
    position = world.position(frame)
    return Pose(position[0, 0], position[0, 1], world.yaw(frame).item(0))


def trolley_swing(lever_m: float, off_line_m: float, heading: float) -> float:
    """Steer a trolley's fixed axle back onto a line, by moving its handle sideways.

    Args:
        lever_m: How far the axle is ahead of the robot.
        off_line_m: How far the axle is to the left of the line.
        heading: The trolley's heading relative to the line, in radians.

    Returns:
        The robot's leftward speed in m/s.
    """
    heading_error = wrap_angle(math.atan2(off_line_m, _LOOK_AHEAD_M) + heading)
    return min(max(1.5 * lever_m * heading_error, -SWING_SPEED_M_S), SWING_SPEED_M_S)


def limited(velocity: Array, pace: float = 1.0) -> Array:
    """Limit a velocity command to comfortable speeds, keeping its direction of travel.

    Args:
        velocity: The forward speed, leftward speed (m/s) and yaw rate (rad/s).
        pace: A factor on the limits.

    Returns:
        A new command.
    """
    forward, leftward, yaw_rate = velocity
    top_forward, top_sideways, top_yaw_rate = TOP_SPEED * min(pace, MAX_PACE)
    top_backward = _TOP_BACKWARD_M_S * min(pace, 1)
    excess = max(1, forward / top_forward, -forward / top_backward, abs(leftward) / top_sideways)
    yaw_rate = min(max(yaw_rate, -top_yaw_rate), top_yaw_rate)
    return np.array([forward / excess, leftward / excess, yaw_rate])


def stepping(velocity: Array) -> Array:
    """Returns the command `velocity`, scaled up if needed to just outside the gait's dead zone."""
    forward, leftward, yaw_rate = velocity.tolist()
    speed = math.hypot(forward, leftward)
    in_dead_zones = max(speed / DEAD_ZONE_M_S, abs(yaw_rate) / DEAD_ZONE_RAD_S)
    return velocity * max(1, 1.1 / (in_dead_zones + 1e-9))


def steer(error: Array, pace: float = 1.0) -> Array:
    """Proportional control of the robot's pose.

    Args:
        error: The goal in the robot's frame: forward (m), left (m) and turn (rad).
        pace: A factor on the top speeds.

    Returns:
        The forward speed, leftward speed (m/s) and yaw rate (rad/s).
    """
    return stepping(limited(_GAIN_PER_S * error, pace))


def facing_travel(error: Array) -> Array:
    """Make the robot face where it is going while it is far from its goal.

    Args:
        error: The goal in the robot's frame: forward (m), left (m) and turn (rad).

    Returns:
        A new error with another turn.
    """
    forward, left, turn = error
    farness = min(1, (np.hypot(forward, left) - _NEAR_M) / (_FAR_M - _NEAR_M))
    if farness > 0:
        bearing = np.arctan2(left, forward)
        turn = bearing + (1 - farness) * wrap_angle(turn - bearing)
    return np.array([forward, left, turn])
