"""The basic closed-loop skills: wait, walk, reach and grip.

A skill is a generator that yields once per step. Run it with `yield from`.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest
from typing import TypeAlias, TypeVar

import numpy as np
from scipy.spatial.transform import Rotation

from mate_envs.base.arrays import Array
from mate_envs.base.pose import Pose
from mate_envs.drivers.experts.arguments import check_pose
from mate_envs.drivers.experts.robot import HandPose, Robot
from mate_envs.motion.planning.navigator import Navigator
from mate_envs.motion.planning.pedestrian import Pedestrian
from mate_envs.motion.steering import steer
from mate_envs.robot import g1

Skill = Iterator[None]
"""The type of a skill, and of a script: a generator that yields once per step."""
T = TypeVar("T")
#: A target, or a function without arguments that gives it anew at each step.
Live: TypeAlias = T | Callable[[], T]

_HAND_SPEED_M_S = 0.22
_HAND_TURN_RAD_S = 1.0
_INTEGRATE_WITHIN_M = 0.12
_SETTLE_S = 0.6
#: Indices among an arm's seven joints.
_ELBOW = 3
_WRIST_PITCH = 5


def current(target: Live[T]) -> T:
    """Returns the present value of `target`, which may be a function."""
    return target() if callable(target) else target


def inward(side: str) -> int:
    """Returns the sign of y, in the robot's frame, that points from `side` towards the middle."""
    return 1 if side == "right" else -1


def together(*skills: Skill) -> Skill:
    """Run skills at the same time, until all have ended.

    Args:
        *skills: Skills that use different parts of the robot, such as one for each arm.

    Yields:
        Once per step.

    Example:
        ```python
        yield from together(grip(me, "left", 1), grip(me, "right", 1))
        ```
    """
    for _ in zip_longest(*skills):
        yield


def ramp(me: Robot, seconds: float) -> Iterator[float]:
    """Yields one fraction per step of `me`, rising smoothly from 0 to 1 in `seconds`."""
    elapsed_s = 0.0
    while elapsed_s < seconds - 1e-9:
        elapsed_s += me.step_s
        share = min(1, elapsed_s / seconds)
        yield share**2 * (3 - 2 * share)


def pause(me: Robot, seconds: float) -> Skill:
    """Stand for a while. The hands keep their goals and grips.

    Args:
        me: The robot.
        seconds: For how long, in simulated time.

    Yields:
        Once per step.
    """
    for _ in ramp(me, seconds):
        yield


def hesitate(me: Robot) -> Skill:
    """Let `me` pause for a random time, up to its style's `hesitation`."""
    yield from pause(me, me.rng.uniform(0, me.style.hesitation))


def wait_for(me: Robot, cue: Callable[[], object], *, watching: str, for_s: float = 0.1) -> Skill:
    """Stand until the robot sees that something has happened.

    The cue counts only while `me.sees(watching)`, so that a policy with cameras can learn the
    same. The robot does not turn to look: if the frame is out of view, it waits for ever. To see
    anything further away than a table in front of it, its `Role` needs the camera `"head_wide"`.

    Args:
        me: The robot.
        cue: A function without arguments that returns true once it has happened.
        watching: The frame at which the cue can be seen.
        for_s: For how many seconds the cue must be true without a break.

    Yields:
        Once per step.

    Example:
        ```python
        yield from wait_for(me, lambda: me.world.joint("door/hinge")[0] > 1.5, watching="door")
        ```
    """
    seen_s = 0.0
    while True:
        if me.sees(watching) and cue():
            seen_s += me.step_s
        else:
            seen_s = 0.0
        if seen_s > for_s:
            break
        yield
    me.decide_on(watching)


def head_for(
    me: Robot,
    goal: Live[Pose],
    within_m: float = 0.15,
    within_rad: float = 0.3,
    ignore: Sequence[str] = (),
) -> Skill:
    """Walk until near a pose, without stopping there. It finds its way as `walk_to` does.

    Args:
        me: The robot.
        goal: The pose for its pelvis, or a function that returns it.
        within_m: The distance that is near enough.
        within_rad: The error of the heading that is small enough.
        ignore: Props and robots that it may walk into.

    Yields:
        Once per step.
    """
    # The walker falls short of small commands when it crouches or carries, so an integral term
    # is added near the goal.
    integral = np.zeros(3)
    navigator = Navigator(me.name, me.floor_map, ignore)
    while True:
        target = current(goal)
        error = me.pose.error_to(target)
        distance_m = np.hypot(*error[:2])
        if distance_m < within_m and abs(error[2]) < within_rad:
            return
        if distance_m < _INTEGRATE_WITHIN_M:
            integral = np.clip(integral + 0.5 * me.step_s * error, -0.1, 0.1)
        else:
            integral = np.zeros(3)
        me.to_walk_m = distance_m
        way = navigator.error(me.world, target, within_m, me.step_s)
        if way is not None:
            me.action[me.layout.velocity] = steer(way + integral, me.style.pace)
        yield


def walk_to(
    me: Robot, goal: Live[Pose], within_m: float = 0.025, ignore: Sequence[str] = ()
) -> Skill:
    """Walk to a pose and come to a stand.

    The robot goes straight if there is room, and otherwise plans a path round furniture, loose
    things and other robots. Where two robots meet, the one with the higher number gives way. If
    there is no way, as behind a shut door, it waits for one, and logs a warning after 5 s.

    If it settles beside the goal, it allows for that and walks again. Next to a table, use
    `step_back` first, so that there is room to turn.

    Args:
        me: The robot.
        goal: The pose for its pelvis in the room's frame, or a function without arguments that
            returns it, for a goal that moves.
        within_m: How near it walks before it stops. Once it stands, it may be off by another
            0.02 m forwards, 0.03 m sideways, and by 0.15 rad.
        ignore: Props and robots that it may walk into, such as a door that it pushes open.

    Yields:
        Once per step.

    Example:
        ```python
        yield from walk_to(me, me.pose_of("mat"), within_m=0.1)
        ```
    """
    check_pose(goal, "walk_to")
    tolerance = (within_m + 0.02, within_m + 0.03, 0.15)
    correction = np.zeros(3)

    def corrected_goal() -> Pose:
        return current(goal).moved(*correction)

    error = me.pose.error_to(current(goal))
    while np.any(np.abs(error) > tolerance):
        yield from head_for(me, corrected_goal, within_m, 0.06, ignore)
        yield from pause(me, _SETTLE_S)
        error = me.pose.error_to(current(goal))
        correction = np.clip(correction + 0.7 * error, -0.05, 0.05)


def step_back(me: Robot, distance_m: float = 0.3) -> Skill:
    """Walk backwards, so that there is room to turn. It ends while the robot is still moving.

    Args:
        me: The robot.
        distance_m: How far, up to about 0.35 m. For more, the robot starts to turn round. It goes
            less far if something stands behind it.

    Yields:
        Once per step.
    """
    free_m = Pedestrian.of(me.name, me.world, me.floor_map()).room_behind(me.pose, distance_m)
    everything = (*me.world.index.props, *me.partners)
    yield from head_for(me, me.pose.moved(-free_m - 0.1), within_m=0.1, ignore=everything)


def _reach_duration_s(start: HandPose, end: HandPose, pace: float) -> float:
    angle = Rotation.from_matrix(start.rotation.T @ end.rotation).magnitude()
    distance = float(np.linalg.norm(end.position - start.position))
    return 0.2 + max(distance / _HAND_SPEED_M_S, angle / _HAND_TURN_RAD_S) / pace


def reach(me: Robot, side: str, goal: Live[HandPose], seconds: float | None = None) -> Skill:
    """Move a hand to a pose along a straight line. The robot does not walk.

    The skill ends after its time, whether the hand has arrived or the goal is out of reach. The
    goal then stays in `me.hands`, and the hand stays at that place in the room. Before walking,
    call `me.hands.clear()`, so that the hand travels with the body.

    Args:
        me: The robot.
        side: `"left"` or `"right"`.
        goal: The pose in the room's frame, or a function without arguments that returns it.
        seconds: How long the motion takes. By default, the hand moves at about 0.2 m/s.

    Yields:
        Once per step.

    Example:
        ```python
        yield from reach(me, "right", me.ahead(0.35, -0.12, 1.0))
        ```
    """
    start = me.aim(side)
    if seconds is None:
        seconds = _reach_duration_s(start, current(goal), me.style.pace)
    for fraction in ramp(me, seconds):
        end = current(goal)
        whole_turn = Rotation.from_matrix(start.rotation.T @ end.rotation, assume_valid=True)
        rotation = start.rotation @ (whole_turn**fraction).as_matrix()
        position = start.position + fraction * (end.position - start.position)
        me.hands[side] = HandPose(position, rotation)
        yield


def ease(me: Robot, entries: int | slice | Array, values: Array | float, seconds: float) -> Skill:
    """Bring some entries of the action smoothly to new values.

    Args:
        me: The robot.
        entries: Their place in the action, from `me.layout`.
        values: A new value for each, or one for all.
        seconds: How long it takes.

    Yields:
        Once per step.
    """
    start = np.copy(me.action[entries])
    for fraction in ramp(me, seconds):
        me.action[entries] = start + fraction * (values - start)
        yield


def crouch(me: Robot, depth_m: float) -> Skill:
    """Bring the pelvis of `me` to `depth_m` below its standing height. With 0, it stands up."""
    yield from ease(me, me.layout.height, -depth_m, 0.7)


def grip(me: Robot, side: str, closed: float, seconds: float = 0.7) -> Skill:
    """Open or close a hand where it is. The grip is kept afterwards.

    Args:
        me: The robot.
        side: `"left"` or `"right"`.
        closed: From 0 (open) to 1 (closed). Use 1 to hold something: the fingers stop on it.
        seconds: How long the motion takes.

    Yields:
        Once per step.
    """
    yield from ease(me, me.layout.curls[side], closed, seconds)


def open_hand(me: Robot, side: str) -> Skill:
    """Bring all entries of the hand `side` of `me` back to those that episodes start with."""
    hand = me.layout.hand[side]
    yield from ease(me, hand, me.layout.ready()[hand], 0.5)


def exert(me: Robot, side: str, force: Array, seconds: float = 0.5) -> Skill:
    """Bring the force with which a hand pushes smoothly to a new value. It is kept afterwards.

    The arm's servos act as springs, and their targets move by as much as gives this force. So the
    hand must touch what it pushes on. The wrist's motors allow about 38 N.

    Args:
        me: The robot.
        side: `"left"` or `"right"`.
        force: In newtons, in the hand's frame. The right palm faces +y, and the left one -y.
        seconds: How long the change takes.

    Yields:
        Once per step.
    """
    start = me.forces.get(side, np.zeros(3))
    for fraction in ramp(me, seconds):
        me.forces[side] = start + fraction * (force - start)
        yield
    if not np.any(force):
        me.forces.pop(side, None)


def lock_arm(me: Robot, side: str) -> None:
    """Keep the joint targets of the arm of `me` on `side`, so the hand travels with the body."""
    me.hands.pop(side, None)


def tuck(me: Robot, side: str, raise_m: float = 0.0) -> Skill:
    """Bring an arm back to the pose that episodes start in.

    Args:
        me: The robot.
        side: `"left"` or `"right"`.
        raise_m: By about how much the hand is higher than in that pose.

    Yields:
        Once per step.
    """
    lock_arm(me, side)
    joints = g1.ARMS_READY.reshape(2, 7)[g1.SIDES.index(side)].copy()
    joints[_ELBOW] -= 4.5 * raise_m
    joints[_WRIST_PITCH] += 2.5 * raise_m  # keeps the hand level
    yield from ease(me, me.layout.arm[side], joints, 0.7)
