"""Skills that hold a box between both palms, by friction alone: clamp, lift, move and put down."""

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.options import number
from mate_envs.base.pose import Pose
from mate_envs.drivers.experts.arguments import check_point, check_yaw
from mate_envs.drivers.experts.bending import bend_to, need_whole_body, posture_for, stand_up
from mate_envs.drivers.experts.box_goals import (
    LIFT_M,
    Goals,
    carrying,
    hold_ahead_m,
    hovering,
    in_front_of,
    off_the_box,
    palm_pose,
    squat_clearance_m,
)
from mate_envs.drivers.experts.handling import prop_of, raised
from mate_envs.drivers.experts.low_work import level_with, walk_up
from mate_envs.drivers.experts.robot import HandPose, Robot
from mate_envs.drivers.experts.skills import (
    Live,
    Skill,
    crouch,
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
from mate_envs.motion.reaching import REACHED_M, arm_aside
from mate_envs.robot import g1

_SQUEEZE_N = 31.0
_MOST_SQUEEZE_N = 38  # the wrist's motor gives 5 N m
#: The fingertips press a little too, far enough from the palm to stop the box from swinging.
_FINGER_CURL = 0.15
#: How far ahead of the feet the box's near side is when the robot has risen, at these heights of
#: its top. A box near the body spares the waist, but at shoulder height the arms need room.
_RISEN_SIDES_M = (0.2, 0.29)
_RISEN_TOPS_M = (0.88, 1.02)
#: The least distance from the pelvis while the robot walks, and the least height of the base.
_CARRIED_SIDE_M = 0.255
_CARRIED_BASE_M = 0.59
#: The leans to try. With the last and two outstretched arms, the waist has no torque to spare.
_LEANS_RAD = (0.4, 0.5, 0.6, 0.7)
#: Hands that start below the box's top rise this far before their places.
_BEFORE_M = 0.1
#: A box whose top is above this is in the way of the hands' start pose.
_HIGH_M = 0.65
_MOST_NEARER_M = 0.025
_ARRIVED_M = 0.015
_LOWERING_M_S = 0.04
_MOST_CARRIERS = 8
_HIGHEST_SURFACE_M = 1.2
_GRAVITY_M_S2 = 9.81


def _bend_least(me: Robot, goals: Goals, stop_at: Goals | None = None) -> Skill:
    """As `bend_to`, with no more lean than the goals need."""
    enough = (lean for lean in _LEANS_RAD if posture_for(me, goals, lean).miss_m < REACHED_M)
    yield from bend_to(me, goals, stop_at, max_lean_rad=next(enough, _LEANS_RAD[-1]))


def _reach_both(me: Robot, goals: Goals, seconds: float) -> Skill:
    yield from together(*(reach(me, side, goal, seconds) for side, goal in goals.items()))


def _arrive(me: Robot) -> Skill:
    """Wait for the hands. After an overload of the waist, the walker leans again only slowly."""
    for _ in pause(me, 5):
        misses = [me.aim(side).position - me.hand(side).position for side in g1.SIDES]
        if np.linalg.norm(misses, axis=1).max() < _ARRIVED_M:
            return
        yield


def _within_reach(me: Robot, hold: str, goals: Goals) -> Goals:
    """Hands that fall short would touch too high. It is better that they touch nearer by."""
    short_m = max(me.hand(side).position[2] - me.aim(side).position[2] for side in g1.SIDES)
    back = np.clip(2 * short_m, 0, _MOST_NEARER_M) * me.rotation(hold)[:, 0]
    return {side: HandPose(goal.position - back, goal.rotation) for side, goal in goals.items()}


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


def _check_hold(me: Robot, hold: str) -> None:
    for side in g1.SIDES:
        me.position(f"{hold}_{side}")  # refuses a frame that is no hold


def _is_clamped(me: Robot, prop: str) -> bool:
    return all(me.touches(prop, side) for side in g1.SIDES)


def clamp_box(me: Robot, hold: str, squeeze_n: float = _SQUEEZE_N) -> Skill:
    """Walk to a box, bend as far as needed, and press both palms on its sides. It does not lift.

    It needs the `whole_body` mode, and empty hands. The hands' goals stay in `me.hands`, and their
    forces in `me.forces`. Robots that share a load wait for each other next, and then `move_box`.

    Args:
        me: The robot.
        hold: A frame on the top of the box, such as `"box/hold"`, along whose x axis the robot
            faces. The palms press just below the frames `<hold>_left` and `<hold>_right`. These
            must be 0.2 to 0.38 m apart, and 0.2 m or more above the floor.
        squeeze_n: The force of each palm, up to 38 N. The default holds 2 kg.

    Yields:
        Once per step.
    """
    need_whole_body(me, "clamp_box")
    squeeze_n = number("squeeze_n", squeeze_n, 0, _MOST_SQUEEZE_N)
    _check_hold(me, hold)
    me.decide_on(prop_of(hold))

    def stand() -> Pose:
        return me.pose_of(hold).moved(
            -hold_ahead_m(me, hold, squat_clearance_m(me.position(hold)[2]))
        )

    making_room = [ease(me, me.layout.arm[side], arm_aside(side), 0.7) for side in g1.SIDES]
    me.hands.clear()
    # From a crouch, the elbows would flip over as the hands rise above a box on a table.
    yield from together(walk_up(me, stand), crouch(me, 0), *making_room)
    goals = {side: palm_pose(me, hold, side) for side in g1.SIDES}
    spread = {side: off_the_box(goal, side) for side, goal in goals.items()}
    above = {side: raised(goal, LIFT_M) for side, goal in spread.items()}
    if me.aim("right").position[2] < above["right"].position[2]:
        # The thumbs must pass over the box.
        back = _BEFORE_M * me.rotation(hold)[:, 0]
        before = {
            side: HandPose(pose.position - back, pose.rotation) for side, pose in above.items()
        }
        yield from _reach_both(me, before, 1.2)
    yield from _bend_least(me, goals, stop_at=above)
    yield from _reach_both(me, spread, 0.5)
    yield from _arrive(me)
    yield from _reach_both(me, _within_reach(me, hold, goals), 0.5)
    yield from _squeeze(me, squeeze_n, _FINGER_CURL)


def move_box(me: Robot, hold: str, above_m: float = 0.0, carriers: int = 1) -> Skill:
    """Lift the clamped box, and stand upright with it. The robot is then ready to walk.

    Args:
        me: The robot, holding the box as after `clamp_box` or `lift_box`.
        hold: The frame that it holds the box by.
        above_m: The height of a surface that the box must clear, such as the table that `put_box`
            will go to. The box's top gets no higher than about 1.15 m.
        carriers: How many robots share the box's weight. One robot also brings the box near its
            body. Several lift it straight up, and must all begin at the same time.

    Yields:
        Once per step.
    """
    need_whole_body(me, "move_box")
    above_m = number("above_m", above_m, 0, _HIGHEST_SURFACE_M)
    _check_hold(me, hold)
    prop = prop_of(hold)
    share_kg = me.model.body(prop).subtreemass[0] / number("carriers", carriers, 1, _MOST_CARRIERS)
    bearing = together(*(_bear(me, side, share_kg / 2) for side in g1.SIDES))
    box_height_m = me.world.relative(hold, prop)[0, 2]
    height_m = max(_CARRIED_BASE_M, above_m + LIFT_M) + box_height_m
    if carriers > 1:
        rise_m = height_m - me.position(hold)[2]
        lifted = {side: raised(me.aim(side), rise_m) for side in g1.SIDES}
        yield from together(bearing, stand_up(me, lifted))
        return
    if me.world.supported(prop)[0]:
        yield from together(bearing, _bend_least(me, hovering(me, hold, me.position(hold)[2])))
    near_side_m = float(np.interp(height_m, _RISEN_TOPS_M, _RISEN_SIDES_M))
    yield from stand_up(me, in_front_of(me, me.footing, hold, near_side_m, height_m))
    yield from pause(me, 0.5)
    # Under the load, the pelvis settles behind the feet.
    near_side_m = max(near_side_m, _CARRIED_SIDE_M)
    yield from _reach_both(me, in_front_of(me, me.pose, hold, near_side_m, height_m), 1.0)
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
    spread = {side: off_the_box(me.aim(side), side) for side in g1.SIDES}
    yield from _reach_both(me, spread, 0.5)
    yield from _reach_both(me, {side: raised(spread[side], LIFT_M) for side in g1.SIDES}, 0.5)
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
        yield from move_box(me, hold, max(surface_m, 0))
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
    _check_hold(me, hold)
    check_point(current(point))
    check_yaw(yaw)
    prop = prop_of(hold)
    beyond_m, left_m, _ = me.world.relative(prop, hold)[0]
    top_m = current(point)[2] + me.world.relative(hold, prop)[0, 2]
    ahead_m = hold_ahead_m(me, hold, squat_clearance_m(top_m))

    def stand() -> Pose:
        x, y, _ = current(point)
        return Pose(x, y, yaw).moved(-ahead_m - beyond_m, -left_m)

    def above_point(height_m: float) -> Goals:
        box_yaw = yaw + me.pose_of(prop).yaw - me.pose_of(hold).yaw
        return carrying(me, prop, np.add(current(point), (0, 0, height_m)), box_yaw)

    yield from walk_up(me, stand)
    above = hovering(me, hold, top_m)
    # The box moves out before it goes down past the knees.
    yield from _reach_both(me, {s: level_with(above[s], me.aim(s)) for s in g1.SIDES}, 0.6)
    yield from _bend_least(me, above)
    yield from _bend_least(me, above_point(0), stop_at=above_point(0.01))
    for _ in pause(me, 3):
        if me.world.supported(prop)[0]:
            break
        for side in g1.SIDES:
            me.hands[side] = raised(me.aim(side), -_LOWERING_M_S * me.step_s)
        yield
    yield from release_box(me)
