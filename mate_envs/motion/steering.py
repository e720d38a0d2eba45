"""Speed commands that take a robot to a pose on the floor."""

import numpy as np

from mate_envs.base.arrays import Array, wrap_angle
from mate_envs.base.pose import Pose
from mate_envs.control.gait import DEAD_ZONE_M_S, DEAD_ZONE_RAD_S
from mate_envs.sim.world import World

SWING_SPEED_M_S = 0.22
_GAIN_PER_S = 1.8
#: Forward, sideways and turning: what the robot manages comfortably.
TOP_SPEED = np.array([0.65, 0.28, 0.85])
_TOP_BACKWARD_M_S = 0.4
_NEAR_M, _FAR_M = 0.45, 0.9


def pose_of(world: World, frame: str) -> Pose:
    """In the first simulation of the batch."""
    x, y, _ = world.position(frame)[0]
    return Pose(x, y, float(world.yaw(frame)[0]))


def trolley_swing(lever_m: float, off_line_m: float, heading: float) -> float:
    """The sideways speed of a robot that steers a fixed axle, ``lever_m`` ahead of it, back onto a line."""
    return np.clip(
        1.5 * lever_m * wrap_angle(np.arctan2(off_line_m, 0.6) + heading),
        -SWING_SPEED_M_S,
        SWING_SPEED_M_S,
    )


def limited(velocity: Array, pace: float = 1.0) -> Array:
    """The command within comfortable speeds, with its direction of travel kept."""
    top = TOP_SPEED * min(pace, 1.2)
    excess = max(
        1,
        velocity[0] / top[0],
        -velocity[0] / (_TOP_BACKWARD_M_S * min(pace, 1)),
        abs(velocity[1]) / top[1],
    )
    return np.array(
        [velocity[0] / excess, velocity[1] / excess, min(max(velocity[2], -top[2]), top[2])]
    )


def stepping(velocity: Array) -> Array:
    """The command, made just large enough to stay outside the dead zone."""
    demand = max(np.hypot(*velocity[:2]) / DEAD_ZONE_M_S, abs(velocity[2]) / DEAD_ZONE_RAD_S)
    return velocity * max(1, 1.1 / (demand + 1e-9))


def steer(error: Array, pace: float = 1.0) -> Array:
    """The command that closes ``error``."""
    return stepping(limited(_GAIN_PER_S * error, pace))


def facing_travel(error: Array) -> Array:
    """``error`` with the turn changed so that the robot faces where it is going while it is far away."""
    far = min(1, max(0, (np.hypot(*error[:2]) - _NEAR_M) / (_FAR_M - _NEAR_M)))
    bearing = np.arctan2(error[1], error[0])
    return np.array(
        [
            error[0],
            error[1],
            bearing + (1 - far) * wrap_angle(error[2] - bearing) if far else error[2],
        ]
    )
