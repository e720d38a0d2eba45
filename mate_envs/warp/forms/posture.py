"""The device forms of `control.gait` and `control.bends`, which say what each step is for."""

import numpy as np

from mate_envs.base.arrays import Array, clamp
from mate_envs.control import bends, gait
from mate_envs.control.posture import CROUCH_HEIGHT_M, PITCH_JOINTS
from mate_envs.robot import g1
from mate_envs.warp.forms.registry import Records, form_of


def _towards(value: Array, goal: Array, step: Array | float) -> Array:
    return clamp(goal, value - step, value + step)


def _walks(commands: Array, stepping: Array) -> Array:
    share = np.where(stepping, 0.5, 1.0)
    moves = np.hypot(commands[:, 0], commands[:, 1]) > share * gait.DEAD_ZONE_M_S
    return moves | (abs(commands[:, 2]) > share * gait.DEAD_ZONE_RAD_S)


@form_of(gait.write_poses, Records)
def write_poses(gaits: Records, poses: Array) -> None:
    """Fill in the `poses` that the `gaits` command."""
    crouch = (gait.CROUCH_HIP_PITCH, gait.CROUCH_KNEE, gait.CROUCH_ANKLE_PITCH)
    leg = np.column_stack([np.interp(gaits["height"], gait.CROUCH_HEIGHTS_M, at) for at in crouch])
    poses[:, PITCH_JOINTS] = leg
    poses[:, PITCH_JOINTS + len(g1.LEG_JOINTS)] = leg
    poses[:, g1.WAIST.start] = gaits["waist_yaw"]


def advance_gaits(gaits: Records, commands: Array) -> None:
    """Advance the `gaits` by one tick of the `commands`."""
    _advance_clocks(gaits, _follow_commands(gaits, commands))


def _follow_commands(gaits: Records, commands: Array) -> Array:
    forward, leftward, turn, relative_height, waist_yaw = commands.T
    stepping = gaits["stepping"] != 0
    wants_to_walk = _walks(commands, stepping)

    height = g1.STANDING_HEIGHT_M + relative_height
    height = np.where(wants_to_walk | stepping, np.maximum(height, gait.WALK_HEIGHT_M), height)
    gaits["height"] = _towards(gaits["height"], height, gait.HEIGHT_STEP)
    gaits["waist_yaw"] = _towards(gaits["waist_yaw"], waist_yaw, gait.WAIST_STEP)

    walking = wants_to_walk & (gaits["height"] > gait.LOWEST_STEP_HEIGHT_M)
    for name, goal, step in (
        ("forward", forward, gait.SPEED_STEP),
        ("leftward", leftward, gait.SPEED_STEP),
        ("turn", turn, gait.TURN_STEP),
    ):
        gaits[name] = _towards(gaits[name], np.where(walking, goal, 0.0), step)
    return walking


def _advance_clocks(gaits: Records, walking: Array) -> None:
    speed = np.hypot(np.hypot(gaits["forward"], gaits["leftward"]), gaits["turn"])
    moves = walking | (speed > gait.NO_SPEED)
    stepping = gaits["stepping"] != 0
    gaits["phase"][moves & ~stepping & (gaits["stride"] == 0)] = gait.FIRST_PHASE
    stepping |= moves
    gaits["quiet_ticks"] = np.where(moves, 0.0, gaits["quiet_ticks"] + 1)

    gaits["phase"] = np.where(stepping, (gaits["phase"] + gait.PHASE_STEP) % 1, gaits["phase"])
    in_double_support = gaits["phase"] % 0.5 < gait.PHASE_STEP
    stops = (gaits["quiet_ticks"] >= gait.QUIET_TICKS) & in_double_support
    gaits["stepping"] = stepping & ~stops
    gaits["stride"] = _towards(gaits["stride"], gaits["stepping"], gait.STRIDE_STEP)


@form_of(bends.advance_bends, Records)
def _advance_bends(bend: Records, gaits: Records, commands: Array) -> None:
    stepping = gaits["stepping"] != 0
    stands = ~_walks(commands, stepping) & ~stepping
    _follow_leans(bend, np.where(stands, commands[:, bends.LEAN], 0.0))
    _follow_heights(bend, gaits["height"], commands, stands)
    commands[:, : bends.VELOCITIES][_is_bent(bend)] = 0


def _is_bent(bend: Records) -> Array:
    return (bend["depth"] > 0) | (bend["lean"] > 0)


def _follow_leans(bend: Records, goal: Array) -> None:
    change = bend["waist_torque"] - bend["mean_waist_torque"]
    bend["mean_waist_torque"] += bends.TORQUE_SMOOTHING * change
    spare_now = np.maximum(bends.WAIST_HOLDS_N_M - bend["waist_torque"], 0.0)
    spare = np.minimum(spare_now, bends.WAIST_HOLDS_N_M - bend["mean_waist_torque"])
    fastest_step_back = np.minimum(bend["lean_step"], 0.0) - bends.LEAN_STEP_GAIN
    largest_step = np.maximum(bends.LEAN_STEP_PER_N_M * spare, fastest_step_back)

    lean = bend["lean"].copy()
    followed = _gently(lean, goal, bend["lean_step"], bends.LEAN_STEP, bends.LEAN_STEP_GAIN)
    bearable = np.minimum(followed, lean + largest_step)
    bend["lean"] = np.maximum(bearable, np.maximum(lean - bends.LEAN_STEP, 0.0))
    bend["lean_step"] = bend["lean"] - lean


def _follow_heights(bend: Records, crouch_height: Array, commands: Array, stands: Array) -> None:
    height = crouch_height - bend["depth"]
    goal = g1.STANDING_HEIGHT_M + commands[:, bends.HEIGHT]
    goal = np.where(stands, goal, np.maximum(goal, gait.WALK_HEIGHT_M))
    takes_over = (goal < CROUCH_HEIGHT_M - bends.ROUNDING_M) | _is_bent(bend)

    gentle = _gently(height, goal, bend["height_step"], gait.HEIGHT_STEP, bends.HEIGHT_STEP_GAIN)
    depth = CROUCH_HEIGHT_M - gentle
    bend["depth"] = np.where(takes_over & (depth > bends.ROUNDING_M), depth, 0.0)
    crouch = np.maximum(gentle, CROUCH_HEIGHT_M) - g1.STANDING_HEIGHT_M
    np.copyto(commands[:, bends.HEIGHT], crouch, where=takes_over)
    followed = np.where(takes_over, gentle, _towards(height, goal, gait.HEIGHT_STEP))
    bend["height_step"] = followed - height


def _gently(value: Array, goal: Array, last_step: Array, most: float, gain: float) -> Array:
    step_so_far = np.maximum(np.where(goal > value, last_step, -last_step), 0.0)
    braking_step = np.sqrt(2 * bends.BRAKING * gain * abs(goal - value))
    step_to_stop_in_time = np.maximum(braking_step, bends.SLOW_SHARE * most)
    step = np.minimum(np.minimum(step_so_far + gain, most), step_to_stop_in_time)
    return _towards(value, goal, step)
