"""The gait clock, the rate limits on a walker's commands, and the legs' pose at a height.

A function marked `register_jitable` is plain Python for its callers, and is compiled into the
loops of this file that use it. Numba builds the constants of other files into its disk cache too:
after changing one in `g1` or `clock`, delete the `__pycache__` folders.
"""

import math

import numpy as np
from numba.extending import register_jitable

from mate_envs.base.arrays import Array, as_records
from mate_envs.base.clock import TICK_S
from mate_envs.base.compiled import compiled
from mate_envs.base.dispatch import dispatched
from mate_envs.robot import g1

#: A standing robot starts to step when it is asked for more than either of these speeds.
#: A stepping robot stops 0.3 s after both have fallen below half of them.
DEAD_ZONE_M_S = 0.05
DEAD_ZONE_RAD_S = 0.1
#: The time for one step with each foot.
PERIOD_S = 0.8
#: A crouching robot rises to this pelvis height before it steps.
WALK_HEIGHT_M = 0.68
#: A command is the forward and leftward speed (m/s), the yaw rate (rad/s), the pelvis height
#: relative to standing (m) and the waist's yaw (rad).
COMMAND_SIZE = 5

#: One robot's gait: the commands in force after the rate limits, and the clock.
GAIT = np.dtype(
    [
        ("forward", float),  # m/s
        ("leftward", float),  # m/s
        ("turn", float),  # rad/s
        ("height", float),  # of the pelvis above the floor, in m
        ("waist_yaw", float),  # rad
        ("stepping", float),  # 1 or 0
        ("phase", float),  # the share of the period that has passed
        ("stride", float),  # fades from 0 to 1 as stepping begins, and back
        ("quiet_ticks", float),  # how long no speed has been in force
    ]
)

FIRST_PHASE = 0.8625  # leaves time to shift the weight before the left foot lifts
QUIET_TICKS = 15  # after this long without a command, it stops at the next double support
LOWEST_STEP_HEIGHT_M = WALK_HEIGHT_M - 0.01
NO_SPEED = 1e-4

# The most that each value changes in one tick.
PHASE_STEP = TICK_S / PERIOD_S
SPEED_STEP = 0.03
TURN_STEP = 0.06
HEIGHT_STEP = g1.HEIGHT_SPEED_M_S * TICK_S
WAIST_STEP = g1.WAIST_SPEED_RAD_S * TICK_S
STRIDE_STEP = 0.125

# The leg angles that keep the feet flat at some pelvis heights.
CROUCH_HEIGHTS_M = (0.55, 0.60, 0.64, 0.68, 0.72, 0.76)
CROUCH_HIP_PITCH = (-1.150, -0.955, -0.790, -0.610, -0.481, -0.311)
CROUCH_KNEE = (1.800, 1.590, 1.410, 1.203, 0.959, 0.636)
CROUCH_ANKLE_PITCH = (-0.810, -0.735, -0.670, -0.593, -0.478, -0.325)


class Gaits:
    """The gaits of some robots. They start standing.

    Args:
        count: The number of robots.
        like: An array on the device that it is to run on. By default, it uses NumPy.

    Attributes:
        records: The whole state, of shape (robots,) and with the dtype `GAIT`.
        values: The same memory as plain numbers, of shape (robots, 9).
    """

    def __init__(self, count: int, like: Array | None = None) -> None:
        self.values = np.zeros((count, len(GAIT.descr)), like=like)
        self.records = as_records(self.values, GAIT)
        self._commands = np.zeros((count, COMMAND_SIZE), like=like)
        self.reset()

    def reset(self, robots: Array | slice = slice(None)) -> None:
        """Make some `robots` stand at the normal height."""
        self.values[robots] = 0
        self.records["height"][robots] = g1.STANDING_HEIGHT_M

    def advance(self, commands: Array) -> None:
        """Advance every gait by one tick.

        Args:
            commands: Of shape (robots, 5), as `COMMAND_SIZE` describes.
        """
        self._commands[:] = commands  # so that the compiled loop gets only one kind of array
        advance_gaits(self.records, self._commands)

    def poses(self) -> Array:
        """Returns the 15 float32 angles of each robot's legs and waist at the commanded posture."""
        poses = np.zeros((len(self.values), g1.LOWER_BODY.stop), np.float32, like=self.values)
        write_poses(self.records, poses)
        return poses


def walking_ticks(commands: Array) -> Array:
    """Find the ticks in which a robot that starts standing is asked to walk.

    Args:
        commands: Its command in each tick, of shape (ticks, 5).

    Returns:
        Whether the speeds of each tick are outside the dead zone, of shape (ticks,).
    """
    gaits = Gaits(1)
    walking = np.zeros(len(commands), bool)
    for t, command in enumerate(commands):
        gaits.advance(command)
        forward, leftward, turn = command[:3].tolist()
        walking[t] = walks(forward, leftward, turn, gaits.records["stepping"][0])
    return walking


@register_jitable
def towards(value: float, goal: float, step: float) -> float:
    """Returns `value`, moved towards `goal` by at most `step`."""
    if goal > value + step:
        return value + step
    if goal < value - step:
        return value - step
    return goal


@register_jitable
def walks(forward: float, leftward: float, turn: float, stepping: float) -> bool:
    """Whether these speeds are outside the dead zone.

    Args:
        forward: The forward speed, in m/s.
        leftward: The leftward speed, in m/s.
        turn: The yaw rate, in rad/s.
        stepping: Whether the robot already steps. Its dead zone is then half as wide.
    """
    share = 0.5 if stepping else 1.0
    moves = math.hypot(forward, leftward) > share * DEAD_ZONE_M_S
    return moves or abs(turn) > share * DEAD_ZONE_RAD_S


@register_jitable
def leg_pose(height: float) -> tuple[float, ...]:
    """Returns the 12 leg angles (rad) that put the pelvis at `height` (m), with the feet flat."""
    hip = _at_height(CROUCH_HIP_PITCH, height)
    knee = _at_height(CROUCH_KNEE, height)
    ankle = _at_height(CROUCH_ANKLE_PITCH, height)
    leg = (hip, 0.0, 0.0, knee, ankle, 0.0)
    return leg + leg


@register_jitable
def _at_height(angles: tuple[float, ...], height: float) -> float:
    """Interpolate as `np.interp` does, which takes seconds to compile."""
    if height <= CROUCH_HEIGHTS_M[0]:
        return angles[0]
    for upper in range(1, len(angles)):
        if height < CROUCH_HEIGHTS_M[upper]:
            lower = upper - 1
            rise = CROUCH_HEIGHTS_M[upper] - CROUCH_HEIGHTS_M[lower]
            share = (height - CROUCH_HEIGHTS_M[lower]) / rise
            return angles[lower] + share * (angles[upper] - angles[lower])
    return angles[-1]


@compiled
def fill_poses(gaits: Array, poses: Array) -> None:
    """As `Gaits.poses` for the records `gaits`, for compiled code. `poses` starts as zeros."""
    for robot in range(len(gaits)):
        gait = gaits[robot]
        for joint, angle in enumerate(leg_pose(gait["height"])):
            poses[robot, joint] = angle
        poses[robot, g1.WAIST.start] = gait["waist_yaw"]


write_poses = dispatched(fill_poses)


@compiled
def advance_gaits(gaits: Array, commands: Array) -> None:
    """As `Gaits.advance` of the records `gaits` by the `commands`, for compiled code."""
    for robot in range(len(gaits)):
        walking = _follow_command(gaits[robot], commands[robot])
        _advance_clock(gaits[robot], walking)


@compiled
def _follow_command(gait: np.void, command: Array) -> bool:
    """Move the commands in force towards `command`. Returns whether the robot should walk."""
    forward, leftward, turn, relative_height, waist_yaw = command
    wants_to_walk = walks(forward, leftward, turn, gait["stepping"])

    height = g1.STANDING_HEIGHT_M + relative_height
    if wants_to_walk or gait["stepping"]:
        height = max(height, WALK_HEIGHT_M)
    gait["height"] = towards(gait["height"], height, HEIGHT_STEP)
    gait["waist_yaw"] = towards(gait["waist_yaw"], waist_yaw, WAIST_STEP)

    walking = wants_to_walk and gait["height"] > LOWEST_STEP_HEIGHT_M
    gait["forward"] = towards(gait["forward"], forward if walking else 0.0, SPEED_STEP)
    gait["leftward"] = towards(gait["leftward"], leftward if walking else 0.0, SPEED_STEP)
    gait["turn"] = towards(gait["turn"], turn if walking else 0.0, TURN_STEP)
    return walking


@compiled
def _advance_clock(gait: np.void, walking: bool) -> None:
    speed = math.hypot(math.hypot(gait["forward"], gait["leftward"]), gait["turn"])
    if walking or speed > NO_SPEED:
        if not gait["stepping"] and not gait["stride"]:
            gait["phase"] = FIRST_PHASE
        gait["stepping"] = 1.0
        gait["quiet_ticks"] = 0.0
    else:
        gait["quiet_ticks"] += 1

    if gait["stepping"]:
        gait["phase"] = (gait["phase"] + PHASE_STEP) % 1
        in_double_support = gait["phase"] % 0.5 < PHASE_STEP
        if gait["quiet_ticks"] >= QUIET_TICKS and in_double_support:
            gait["stepping"] = 0.0
    gait["stride"] = towards(gait["stride"], gait["stepping"], STRIDE_STEP)
