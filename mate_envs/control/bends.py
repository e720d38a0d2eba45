"""How the squat and the lean in force follow their commands.

A robot bends only while it stands, and straightens up before it steps. In a lean, its waist has
little torque to spare. So a bent robot moves off gently, and leans only as far as the waist holds.
"""

import math

import numpy as np
from numba.extending import register_jitable

from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_S
from mate_envs.base.compiled import compiled
from mate_envs.base.dispatch import dispatched
from mate_envs.control.gait import COMMAND_SIZE, HEIGHT_STEP, WALK_HEIGHT_M, towards, walks
from mate_envs.control.posture import CROUCH_HEIGHT_M
from mate_envs.robot import g1

#: Where a whole-body command has the lean (rad). The other entries are an upright walker's.
LEAN = COMMAND_SIZE
#: One robot's bend.
BEND = np.dtype(
    [
        ("depth", float),  # of the squat below the lowest crouch, in m
        ("lean", float),  # rad
        ("height_step", float),  # the change of the pelvis's height in the last tick, in m
        ("lean_step", float),  # rad
        ("waist_torque", float),  # with which the waist holds the torso up, in N m
        ("mean_waist_torque", float),  # N m
    ]
)

VELOCITIES = 3  # a command begins with these, and the height is next
HEIGHT = VELOCITIES
ROUNDING_M = 1e-6  # actions are float32
# The most that each value changes in one tick, and the most by which that change grows.
HEIGHT_STEP_GAIN = 0.5 * TICK_S**2
LEAN_STEP = g1.LEAN_SPEED_RAD_S * TICK_S
LEAN_STEP_GAIN = 1.5 * TICK_S**2
# It brakes this many times as hard as it speeds up, so that it does not trail a moving command.
BRAKING = 2
# From this share of the top speed, it may stop at once.
SLOW_SHARE = 1 / 3

# The waist's pitch has 35 N m in Unitree's URDF. The rest is for moving the arms and the body.
WAIST_HOLDS_N_M = 33.0
# The most that the lean grows in one tick, per N m that the waist has to spare.
LEAN_STEP_PER_N_M = 0.05 * TICK_S
# The waist's torque is averaged over 0.4 s, so that the torso's own swing does not feed back.
TORQUE_SMOOTHING = TICK_S / 0.4


@dispatched
@compiled
def advance_bends(bends: Array, gaits: Array, commands: Array) -> None:
    """Advance each robot's bend by one tick.

    Args:
        bends: Records of the dtype `BEND`.
        gaits: Records of the dtype `GAIT`, which have not yet advanced in this tick.
        commands: Of shape (robots, 6). They are edited into what the gaits should follow.
    """
    for robot in range(len(commands)):
        bend = bends[robot]
        gait = gaits[robot]
        command = commands[robot]
        wants_to_walk = walks(command[0], command[1], command[2], gait["stepping"])
        stands = not wants_to_walk and not gait["stepping"]

        _follow_lean(bend, command[LEAN] if stands else 0.0)
        _follow_height(bend, gait["height"], command, stands)
        if bend["depth"] > 0 or bend["lean"] > 0:
            command[:VELOCITIES] = 0


@compiled
def _follow_lean(bend: np.void, goal: float) -> None:
    """A waist at its limit stops the lean at once, and only a lasting overload reverses it."""
    change = bend["waist_torque"] - bend["mean_waist_torque"]
    bend["mean_waist_torque"] += TORQUE_SMOOTHING * change
    spare_now = max(WAIST_HOLDS_N_M - bend["waist_torque"], 0.0)
    spare = min(spare_now, WAIST_HOLDS_N_M - bend["mean_waist_torque"])
    # An overloaded waist straightens up gently too, since a jerk would load it more.
    fastest_step_back = min(bend["lean_step"], 0.0) - LEAN_STEP_GAIN
    largest_step = max(LEAN_STEP_PER_N_M * spare, fastest_step_back)

    lean = bend["lean"]
    followed = _gently(lean, goal, bend["lean_step"], LEAN_STEP, LEAN_STEP_GAIN)
    bearable = min(followed, lean + largest_step)
    bend["lean"] = max(bearable, lean - LEAN_STEP, 0.0)
    bend["lean_step"] = bend["lean"] - lean


@compiled
def _follow_height(bend: np.void, crouch_height: float, command: Array, stands: bool) -> None:
    """The gait lowers the pelvis as far as the lowest crouch, and the depth does the rest."""
    height = crouch_height - bend["depth"]
    goal = g1.STANDING_HEIGHT_M + command[HEIGHT]
    if not stands:
        goal = max(goal, WALK_HEIGHT_M)
    squats = goal < CROUCH_HEIGHT_M - ROUNDING_M

    if squats or bend["depth"] > 0 or bend["lean"] > 0:
        followed = _gently(height, goal, bend["height_step"], HEIGHT_STEP, HEIGHT_STEP_GAIN)
        depth = CROUCH_HEIGHT_M - followed
        bend["depth"] = depth if depth > ROUNDING_M else 0.0
        command[HEIGHT] = max(followed, CROUCH_HEIGHT_M) - g1.STANDING_HEIGHT_M
    else:  # the gait follows the command by itself
        followed = towards(height, goal, HEIGHT_STEP)
    bend["height_step"] = followed - height


@register_jitable
def _gently(value: float, goal: float, last_step: float, most: float, gain: float) -> float:
    """Move `value` towards `goal`, and never past it. It speeds up and slows down gradually."""
    distance = abs(goal - value)
    step_so_far = max(last_step if goal > value else -last_step, 0.0)
    step_to_stop_in_time = max(math.sqrt(2 * BRAKING * gain * distance), SLOW_SHARE * most)
    return towards(value, goal, min(most, step_so_far + gain, step_to_stop_in_time))
