"""The gait clock, the rate limits on a walker's commands, and the legs' pose at a height.

This is plain Python, one robot at a time: as arrays, its many small decisions cost five times as much for a team.
"""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mate_envs.base.clock import TICK_S
from mate_envs.robot import g1
from mate_envs.robot.g1 import HEIGHT_SPEED_M_S, WAIST_SPEED_RAD_S

#: A standing robot steps above either of these, and a stepping one stops 0.3 s after both fall below half.
DEAD_ZONE_M_S, DEAD_ZONE_RAD_S = 0.05, 0.1
PERIOD_S = 0.8
_PHASE_STEP = TICK_S / PERIOD_S
_FIRST_PHASE = 0.8625  # leaves time to shift the weight before the left foot lifts
_QUIET_TICKS = 15  # without a command for this long, it stops at the next double support
_SPEED_STEP, _TURN_STEP = 0.03, 0.06
WALK_HEIGHT_M = 0.68  # it rises to this before it steps
_CROUCH = np.array(  # pelvis height, hip pitch, knee, ankle pitch
    [
        (0.55, -1.150, 1.800, -0.810),
        (0.60, -0.955, 1.590, -0.735),
        (0.64, -0.790, 1.410, -0.670),
        (0.68, -0.610, 1.203, -0.593),
        (0.72, -0.481, 0.959, -0.478),
        (0.76, -0.311, 0.636, -0.325),
    ]
).T.copy()


class Gait(NamedTuple):
    """The commands in force, and the clock. ``stride`` fades from 0 to 1 as stepping begins."""

    forward: float = 0.0
    leftward: float = 0.0
    turn: float = 0.0
    height: float = g1.STANDING_HEIGHT_M
    waist_yaw: float = 0.0
    stepping: float = 0.0
    phase: float = 0.0
    stride: float = 0.0
    quiet_ticks: float = 0.0


@functools.lru_cache(maxsize=256)
def leg_pose(height: float) -> tuple[float, ...]:
    """The 12 leg angles that put the pelvis at ``height`` with the feet flat."""
    hip, knee, ankle = (float(np.interp(height, _CROUCH[0], angles)) for angles in _CROUCH[1:])
    return (hip, 0.0, 0.0, knee, ankle, 0.0) * 2


def towards(value: float, goal: float, step: float) -> float:
    return value + step if goal > value + step else value - step if goal < value - step else goal


def walks(forward: float, leftward: float, turn: float, stepping: float) -> bool:
    """Whether these speeds are outside the dead zone."""
    share = 0.5 if stepping else 1.0
    return (
        math.hypot(forward, leftward) > share * DEAD_ZONE_M_S or abs(turn) > share * DEAD_ZONE_RAD_S
    )


def advanced(gait: Sequence[float], command: Sequence[float]) -> tuple[float, ...]:
    """The fields of the ``Gait`` one tick later. ``command`` is the first five entries of an action."""
    forward, leftward, turn, height, waist_yaw, stepping, phase, stride, quiet = gait
    to_forward, to_leftward, to_turn, crouch, to_waist_yaw = command
    walk = walks(to_forward, to_leftward, to_turn, stepping)
    to_height = max(g1.STANDING_HEIGHT_M + crouch, WALK_HEIGHT_M if walk or stepping else 0.0)
    height = towards(height, to_height, HEIGHT_SPEED_M_S * TICK_S)
    waist_yaw = towards(waist_yaw, to_waist_yaw, WAIST_SPEED_RAD_S * TICK_S)
    walk = walk and height > WALK_HEIGHT_M - 0.01
    forward = towards(forward, to_forward * walk, _SPEED_STEP)
    leftward = towards(leftward, to_leftward * walk, _SPEED_STEP)
    turn = towards(turn, to_turn * walk, _TURN_STEP)

    if walk or math.hypot(forward, leftward, turn) > 1e-4:
        phase = phase if stepping or stride else _FIRST_PHASE
        stepping, quiet = 1.0, 0.0
    else:
        quiet += 1
    if stepping:
        phase = (phase + _PHASE_STEP) % 1
        stepping = float(quiet < _QUIET_TICKS or phase % 0.5 >= _PHASE_STEP)
    stride = towards(stride, stepping, 0.125)
    return forward, leftward, turn, height, waist_yaw, stepping, phase, stride, quiet
