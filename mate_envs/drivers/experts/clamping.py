"""Skills that hold a box between both palms, by friction alone: clamp, lift, move and put down.

A *hold* is a frame on top of the box, whose x axis points the way that the robot faces. The palms
press just below the frames `<hold>_left` and `<hold>_right`, which lie on the top edges. The thumbs
cannot fold flat, so they stay above the box.
"""

import numpy as np

from mate_envs.base.arrays import Array, yaw_matrix
from mate_envs.base.options import number
from mate_envs.base.pose import Pose
from mate_envs.drivers.experts.bending import bend_to, need_whole_body, posture_for, stand_up
from mate_envs.drivers.experts.grasping import pitched, pose_with
from mate_envs.drivers.experts.handling import prop_of, raised, shifted
from mate_envs.drivers.experts.low_work import level_with, walk_up
from mate_envs.drivers.experts.robot import HandPose, Robot
from mate_envs.drivers.experts.skills import (
    Live,
    Skill,
    current,
    ease,
    exert,
    grip,
    inward,
    pause,
    reach,
    step_back,
    together,
)
from mate_envs.motion.hand_points import palm_point
from mate_envs.motion.reaching import REACHED_M, arm_aside
from mate_envs.robot import g1

_SQUEEZE_N = 31.0
_MOST_SQUEEZE_N = 40  # the wrist's motor gives 5 N m
#: How far ahead the box's near side is in a squat, at these heights of its top. A low box fits
#: under the knees.
_NEAR_SIDES_M = (0.255, 0.31)
_TOPS_M = (0.2, 0.33)
#: The same when the robot has risen, at these heights of the top. A box near the body spares the
#: waist, but at shoulder height the elbows and the wrists need room.
_RISEN_SIDES_M = (0.2, 0.29)
_RISEN_TOPS_M = (0.88, 1.02)
#: The least distance from the pelvis while the robot walks, and the least height of the base.
_CARRIED_SIDE_M = 0.255
_CARRIED_BASE_M = 0.59
#: With 2 kg, the waist's torque in Unitree's URDF lasts for the first of these leans.
_LEANS_RAD = (0.4, 0.5, 0.6, 0.7)
#: The fingers point down by this much at these heights of the hold.
_PITCHES_RAD = (0.8, 0.35)
_HEIGHTS_M = (0.3, 0.9)
#: The root of the thumb, in the wrist's frame, and how far it stays above the top edge.
_THUMB_ROOT_M = np.array([0.06, 0, 0])
_THUMB_ABOVE_M = 0.02
#: The palm touches with its lower half, which lies behind its middle. The box hangs from there.
_BEYOND_M = 0.008
_FINGER_CURL = 0.15
_SPREAD_M = 0.04
_LIFT_M = 0.06
_LOWERING_M_S = 0.04
#: From this height of the hold on, the arms reach the box with the least lean.
_EASY_TOP_M = 0.38
_GRAVITY_M_S2 = 9.81
_BEFORE_M = 0.1
_HIGH_M = 0.65

_Goals = dict[str, HandPose]


def _palm_pose(me: Robot, hold: str, side: str) -> HandPose:
    edge = me.position(f"{hold}_{side}")
    pitch = float(np.interp(edge[2], _HEIGHTS_M, _PITCHES_RAD))
    rotation = pitched(me.pose_of(hold).yaw, pitch)
    below_thumb_m = (rotation @ (_THUMB_ROOT_M - palm_point(side)))[2]
    palm = edge + me.rotation(hold) @ (_BEYOND_M, 0, _THUMB_ABOVE_M - below_thumb_m)
    return pose_with(palm_point(side), palm, rotation, side)


def _near_side_m(top_m: float) -> float:
    return float(np.interp(top_m, _TOPS_M, _NEAR_SIDES_M))


def _ahead_m(me: Robot, hold: str, near_side_m: float) -> float:
    """How far ahead of the robot the hold is, if the box's near side is that far ahead."""
    prop = prop_of(hold)
    forward = me.rotation(hold)[:, 0] @ me.rotation(prop)  # in the prop's frame
    depth_m = np.abs(forward) @ me.size_of(prop)
    return float(near_side_m + depth_m / 2 - me.world.relative(prop, hold)[0, 0])


def _spread(pose: HandPose, side: str) -> HandPose:
    return shifted(pose, np.array([0, -inward(side) * _SPREAD_M, 0]))


def _bend_least(me: Robot, goals: _Goals, stop_at: _Goals | None = None) -> Skill:
    """As `bend_to`, with no more lean than the goals need."""
    enough = (lean for lean in _LEANS_RAD if posture_for(me, goals, lean).miss_m < REACHED_M)
    yield from bend_to(me, goals, stop_at, max_lean_rad=next(enough, _LEANS_RAD[-1]))


def _reach_both(me: Robot, goals: _Goals, seconds: float) -> Skill:
    yield from together(*(reach(me, side, goal, seconds) for side, goal in goals.items()))


def _squeeze(me: Robot, force_n: float, curl: float) -> Skill:
    motions = []
    for side in g1.SIDES:
        motions.append(exert(me, side, np.array([0, inward(side) * force_n, 0]), 0.6))
        motions.append(grip(me, side, curl, 0.6))
    yield from together(*motions)


def _bear(me: Robot, side: str, mass_kg: float) -> Skill:
    """Push up as well as inwards. An arm that sags would twist its palm off the box."""
    squeeze = me.forces.get(side, np.zeros(3)) * (0, 1, 0)
    upwards = me.aim(side).rotation[2]  # in the hand's frame
    yield from exert(me, side, squeeze + mass_kg * _GRAVITY_M_S2 * upwards, 0.6)


def _is_clamped(me: Robot, prop: str) -> bool:
    return all(me.touches(prop, side) for side in g1.SIDES)


def _carrying(me: Robot, frame: str, point: Array, yaw: float) -> _Goals:
    """The hands' goals that bring a frame of the held box level to a point, despite the sag."""
    turn = yaw_matrix(yaw) @ me.rotation(frame).T
    goals = {}
    for side in g1.SIDES:
        aim = me.aim(side)
        position = point + turn @ (aim.position - me.position(frame))
        goals[side] = HandPose(position, turn @ aim.rotation)
    return goals


def _hovering(me: Robot, hold: str, top_m: float) -> _Goals:
    """The hands' goals that hold the box in front of the knees, a little higher than `top_m`."""
    height_m = max(_EASY_TOP_M, top_m + _LIFT_M)
    x, y, yaw = me.footing.moved(_ahead_m(me, hold, _near_side_m(height_m)))
    return _carrying(me, hold, np.array([x, y, height_m]), yaw)


def clamp_box(me: Robot, hold: str, squeeze_n: float = _SQUEEZE_N) -> Skill:
    """Walk to a box, bend as far as needed, and press both palms on its sides. It does not lift.

    It needs the `whole_body` mode, and empty hands. The hands' goals stay in `me.hands`, and their
    forces in `me.forces`. Robots that share a load wait for each other next, and then `move_box`.

    Args:
        me: The robot.
        hold: A frame on the top of the box, such as `"box/hold"`, along whose x axis the robot
            faces. The palms press just below the frames `<hold>_left` and `<hold>_right`. These
            must be 0.2 to 0.45 m apart, and 0.2 m or more above the floor.
        squeeze_n: The force of each palm, up to 40 N. The default holds 2 kg with a good margin.

    Yields:
        Once per step.
    """
    need_whole_body(me, "clamp_box")
    squeeze_n = number("squeeze_n", squeeze_n, 0, _MOST_SQUEEZE_N)
    for side in g1.SIDES:
        me.position(f"{hold}_{side}")  # refuses a frame that is no hold before the robot walks
    me.decide_on(prop_of(hold))

    def stand() -> Pose:
        return me.pose_of(hold).moved(-_ahead_m(me, hold, _near_side_m(me.position(hold)[2])))

    making_room = [ease(me, me.layout.arm[side], arm_aside(side), 0.7) for side in g1.SIDES]
    me.hands.clear()
    yield from together(walk_up(me, stand), *making_room)
    goals = {side: _palm_pose(me, hold, side) for side in g1.SIDES}
    spread = {side: _spread(goal, side) for side, goal in goals.items()}
    above = {side: raised(goal, _LIFT_M) for side, goal in spread.items()}
    if me.aim("right").position[2] < above["right"].position[2]:
        # The thumbs must pass over the box.
        back = _BEFORE_M * me.rotation(hold)[:, 0]
        before = {
            side: HandPose(pose.position - back, pose.rotation) for side, pose in above.items()
        }
        yield from _reach_both(me, before, 1.2)
    yield from _bend_least(me, goals, stop_at=above)
    yield from _reach_both(me, spread, 0.5)
    yield from _reach_both(me, goals, 0.5)
    yield from _squeeze(me, squeeze_n, _FINGER_CURL)


def move_box(me: Robot, hold: str, above_m: float = 0.0, load_kg: float | None = None) -> Skill:
    """Stand upright, with the clamped box in front of the body. The robot is then ready to walk.

    Args:
        me: The robot, holding the box as after `clamp_box` or `lift_box`.
        hold: The frame that it holds the box by.
        above_m: The height of a surface that the box must clear, such as the table that `put_box`
            will go to. The box's top gets no higher than about 1.15 m.
        load_kg: How much of the box's mass this robot bears. By default, it bears all.

    Yields:
        Once per step.
    """
    need_whole_body(me, "move_box")
    prop = prop_of(hold)
    if me.world.supported(prop)[0]:
        if load_kg is None:
            load_kg = me.model.body(prop).subtreemass[0]
        bearing = [_bear(me, side, load_kg / 2) for side in g1.SIDES]
        yield from together(*bearing, _bend_least(me, _hovering(me, hold, me.position(hold)[2])))
    box_height_m = me.world.relative(hold, prop)[0, 2]
    height_m = max(_CARRIED_BASE_M, above_m + _LIFT_M) + box_height_m

    def in_front_of(pose: Pose, near_side_m: float) -> _Goals:
        x, y, yaw = pose.moved(_ahead_m(me, hold, near_side_m))
        return _carrying(me, hold, np.array([x, y, height_m]), yaw)

    near_side_m = float(np.interp(height_m, _RISEN_TOPS_M, _RISEN_SIDES_M))
    yield from stand_up(me, in_front_of(me.footing, near_side_m))
    yield from pause(me, 0.5)
    # Under the load, the pelvis settles behind the feet.
    yield from _reach_both(me, in_front_of(me.pose, max(near_side_m, _CARRIED_SIDE_M)), 1.0)
    me.hands.clear()


def release_box(me: Robot) -> Skill:
    """Take both palms off a box that stands on something, and stand up.

    At a table, the robot also steps back.

    Args:
        me: The robot, holding the box.

    Yields:
        Once per step.
    """
    need_whole_body(me, "release_box")
    yield from _squeeze(me, 0, 0)
    spread = {side: _spread(me.aim(side), side) for side in g1.SIDES}
    yield from _reach_both(me, spread, 0.5)
    yield from _reach_both(me, {side: raised(spread[side], _LIFT_M) for side in g1.SIDES}, 0.5)
    me.hands.clear()
    if spread["right"].position[2] > _HIGH_M:
        yield from step_back(me)  # or else the hands would come down on the box
    yield from stand_up(me)


def lift_box(me: Robot, hold: str, squeeze_n: float = _SQUEEZE_N) -> Skill:
    """Walk to a box on the floor or a table, and lift it between both palms.

    It is `clamp_box` and `move_box`, and needs the `whole_body` mode. If the box stays behind, the
    robot tries again. Afterwards it is ready to walk, and its palms keep pressing.

    Args:
        me: The robot.
        hold: As in `clamp_box`.
        squeeze_n: As in `clamp_box`.

    Yields:
        Once per step.

    Example:
        ```python
        yield from lift_box(me, "box/hold")
        yield from put_box(me, "box/hold", me.position("mat"), me.pose_of("mat").yaw)
        ```
    """
    need_whole_body(me, "lift_box")
    prop = prop_of(hold)
    while True:
        yield from clamp_box(me, hold, squeeze_n)
        surface_m = me.position(prop)[2]
        yield from move_box(me, hold, surface_m)
        if _is_clamped(me, prop) and not me.world.supported(prop)[0]:
            return
        yield from release_box(me)


def put_box(me: Robot, hold: str, point: Live[Array], yaw: float) -> Skill:
    """Carry the clamped box to a point on the floor or a table, set it down and let go.

    For a table, `move_box` must first raise the box above it. Afterwards the robot stands upright,
    and should `step_back` before it turns. The result is not checked.

    Args:
        me: The robot, holding the box as after `lift_box`.
        hold: The frame that it holds the box by.
        point: The (x, y, z) on a surface where the box's own frame should be, in the room's frame,
            or a function without arguments that returns it.
        yaw: The robot's heading while it does so, in radians in the room's frame.

    Yields:
        Once per step.
    """
    need_whole_body(me, "put_box")
    prop = prop_of(hold)
    beyond_m, left_m, _ = me.world.relative(prop, hold)[0]
    top_m = current(point)[2] + me.world.relative(hold, prop)[0, 2]
    ahead_m = _ahead_m(me, hold, _near_side_m(top_m))

    def stand() -> Pose:
        return Pose(*current(point)[:2], yaw).moved(-ahead_m - beyond_m, -left_m)

    def above_point(height_m: float) -> _Goals:
        box_yaw = yaw + me.pose_of(prop).yaw - me.pose_of(hold).yaw
        return _carrying(me, prop, np.add(current(point), (0, 0, height_m)), box_yaw)

    yield from walk_up(me, stand)
    hovering = _hovering(me, hold, top_m)
    # The box moves out before it goes down past the knees.
    yield from _reach_both(me, {s: level_with(hovering[s], me.aim(s)) for s in g1.SIDES}, 0.6)
    yield from _bend_least(me, hovering)
    yield from _bend_least(me, above_point(0), stop_at=above_point(0.01))
    for _ in pause(me, 3):
        if me.world.supported(prop)[0]:
            break
        for side in g1.SIDES:
            me.hands[side] = raised(me.aim(side), -_LOWERING_M_S * me.step_s)
        yield
    yield from release_box(me)
