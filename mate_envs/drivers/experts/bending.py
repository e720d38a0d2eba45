"""Skills that squat and lean, so that the hands reach low down. They need the `whole_body` mode."""

from collections.abc import Mapping

import numpy as np

from mate_envs.base.arrays import Array, yaw_matrix
from mate_envs.base.errors import InputError
from mate_envs.base.options import number
from mate_envs.drivers.experts.arguments import check_goals
from mate_envs.drivers.experts.robot import HandPose, Robot
from mate_envs.drivers.experts.skills import Skill, ease, inward, pause, reach, together, tuck
from mate_envs.motion.reaching import Reach, arm_aside, choose_posture
from mate_envs.robot import g1
from mate_envs.robot.actions.layout import LEAN

_SMOOTH_PEAK = 1.5  # the top speed of a ramp, relative to its mean
_LEAN_RAD_S = 0.3  # the waist has little torque to spare for stopping the torso
_LEAST_S = 1.0
_ASIDE_S = 0.5  # an idle hand is off a table before the body sinks
_SWING_OUT_RAD = 0.25
_SHOULDER_ROLL = g1.ARM_JOINTS.index("shoulder_roll")
_SETTLE_S = 0.3
_HALF_CLOSED = 0.5
_CARRY_AHEAD_M = 0.29
_CARRY_ASIDE_M = 0.14
_CARRY_HEIGHT_M = 0.9


def need_whole_body(me: Robot, skill: str) -> None:
    """Refuse the `skill` if `me` has no whole-body action."""
    if me.layout.lean is None:
        raise InputError(
            f"The skill {skill} needs a deep squat, a lean or single fingers, which "
            f"action_mode={me.layout.mode!r} lacks. Give action_mode='whole_body'."
        )


def posture_for(
    me: Robot, goals: Mapping[str, HandPose], max_lean_rad: float = g1.MAX_LEAN_RAD
) -> Reach:
    """Choose the height and the lean for some goals of the hands, from where the robot stands.

    Args:
        me: The robot.
        goals: By side, a pose in the room's frame.
        max_lean_rad: The largest lean to choose.

    Returns:
        The posture, and by how much it misses the goals.
    """
    footing = me.footing
    origin = (footing.x, footing.y, 0)
    axes = yaw_matrix(footing.yaw)
    from_the_feet = {
        side: ((goal.position - origin) @ axes, axes.T @ goal.rotation)
        for side, goal in goals.items()
    }
    return choose_posture(from_the_feet, max_lean_rad)


def _change_posture(
    me: Robot, height_m: float, lean_rad: float, goals: Mapping[str, HandPose]
) -> Skill:
    """Move the body, and in the same time the hands. An idle arm makes way for the knee."""
    lean = me.layout.names.index(LEAN)
    height_s = abs(height_m - me.action[me.layout.height]) / g1.HEIGHT_SPEED_M_S
    lean_s = abs(lean_rad - me.action[lean]) / _LEAN_RAD_S
    seconds = max(_LEAST_S, _SMOOTH_PEAK * height_s, lean_s) / min(me.style.pace, 1)
    motions = [ease(me, me.layout.height, height_m, seconds), ease(me, lean, lean_rad, seconds)]
    for side in g1.SIDES:
        is_idle = _is_idle(me, side)
        if side in goals:
            reach_s = max(seconds, _turning_s(me, side, goals[side]))
            motions.append(reach(me, side, goals[side], reach_s))
        elif is_idle and (height_m < 0 or lean_rad > 0):
            motions.append(ease(me, me.layout.arm[side], arm_aside(side), _ASIDE_S))
        elif is_idle:
            motions.append(_tuck_round_the_knee(me, side, seconds, me.is_bent))
    yield from together(*motions)
    yield from pause(me, _SETTLE_S)


def _is_idle(me: Robot, side: str) -> bool:
    is_open = me.layout.grip(me.action, side) < _HALF_CLOSED and side not in me.openings
    return bool(is_open and side not in me.hands and side not in me.forces)


def _tuck_round_the_knee(me: Robot, side: str, seconds: float, is_bent: bool) -> Skill:
    if is_bent:
        # The arm swings out before it bends, or else the thumb would brush the knee.
        arm = me.layout.arm[side]
        roll = arm.start + _SHOULDER_ROLL
        yield from ease(me, roll, me.action[roll] - inward(side) * _SWING_OUT_RAD, _ASIDE_S)
        yield from ease(me, arm, arm_aside(side), seconds - _ASIDE_S)
    yield from tuck(me, side, me.tuck_raise_m)


def _turning_s(me: Robot, side: str, goal: HandPose) -> float:
    """How long the arm needs for a long turn of the hand."""
    turn = np.linalg.norm(me.aim(side).rotation - goal.rotation)
    return float(turn) / me.style.pace


def bend(me: Robot, depth_m: float, lean_rad: float) -> Skill:
    """Squat and lean, and keep that posture. It needs the `whole_body` mode.

    A hand with a goal in `me.hands` stays at that goal. An open hand without a goal moves aside,
    clear of the knee, and a closed one travels with the torso. The robot must stand still before,
    and `stand_up` before it walks.

    Args:
        me: The robot.
        depth_m: How far the pelvis is below its standing height, from 0 to 0.4.
        lean_rad: The torso's forward lean, from 0 to 1.

    Yields:
        Once per step.
    """
    need_whole_body(me, "bend")
    depth_m = number("depth_m", depth_m, 0, g1.STANDING_HEIGHT_M - g1.SQUAT_HEIGHT_M)
    lean_rad = number("lean_rad", lean_rad, 0, g1.MAX_LEAN_RAD)
    yield from _change_posture(me, -depth_m, lean_rad, {})


def bend_to(
    me: Robot,
    goals: Mapping[str, HandPose],
    stop_at: Mapping[str, HandPose] | None = None,
    max_lean_rad: float = g1.MAX_LEAN_RAD,
) -> Skill:
    """Bring one hand or both to their goals, and squat and lean as little as that needs.

    It is `reach` for the whole body, and needs the `whole_body` mode. The robot does not walk. The
    arms keep clear of the knees, so a goal near the floor must be beside the legs: the right hand
    works best 0.3 m ahead and 0.2 m to the right. A goal out of reach is missed. The goals stay
    in `me.hands`.

    Args:
        me: The robot.
        goals: By side, a pose in the room's frame.
        stop_at: Poses at which the hands stop instead, such as just before a grasp. The posture
            is still the one for `goals`.
        max_lean_rad: The largest lean. The walker leans no further than its waist can hold, so
            give less for a load or for two outstretched arms.

    Yields:
        Once per step.

    Example:
        ```python
        yield from bend_to(me, {"right": me.ahead(0.35, -0.2, 0.3)})
        yield from grip(me, "right", 1)
        yield from stand_up(me)
        ```
    """
    need_whole_body(me, "bend_to")
    check_goals(goals)
    if stop_at:
        check_goals(stop_at)
    max_lean_rad = number("max_lean_rad", max_lean_rad, 0, g1.MAX_LEAN_RAD)
    posture = posture_for(me, goals, max_lean_rad)
    yield from _change_posture(me, posture.height_m, posture.lean_rad, stop_at or goals)


def stand_up(me: Robot, goals: Mapping[str, HandPose] | None = None) -> Skill:
    """Rise from a squat or a lean. Afterwards the robot is ready to walk.

    A hand with a goal in `me.hands` comes to the front of the body without turning, so what it
    holds stays upright. An open hand without a goal returns to its start pose. The skill needs
    the `whole_body` mode.

    Args:
        me: The robot.
        goals: By side, other poses for the hands to end at, in the room's frame.

    Yields:
        Once per step.
    """
    need_whole_body(me, "stand_up")
    if goals:
        check_goals(goals)
    ends = {side: _carry_pose(me, side) for side in me.hands}
    yield from _change_posture(me, 0, 0, ends | dict(goals or {}))
    me.hands.clear()


def carry_point(me: Robot, side: str, height_m: float) -> Array:
    """Returns where the hand `side` of `me` carries something at `height_m`, once it is upright."""
    x, y, _ = me.footing.moved(_CARRY_AHEAD_M, -inward(side) * _CARRY_ASIDE_M)
    return np.array([x, y, height_m])


def _carry_pose(me: Robot, side: str) -> HandPose:
    """The hand as it is turned now, in front of the upright body, and no lower than it is."""
    position, rotation = me.aim(side)
    return HandPose(carry_point(me, side, max(_CARRY_HEIGHT_M, position[2])), rotation)
