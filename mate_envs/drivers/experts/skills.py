"""The basic closed-loop skills: wait for, walk to, reach and grip. Each is a generator that yields once per step."""

from collections.abc import Callable, Iterator
from itertools import zip_longest
from typing import TypeAlias, TypeVar

import numpy as np
from scipy.spatial.transform import Rotation

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.base.pose import Pose
from mate_envs.drivers.experts.robot import HandPose, Robot
from mate_envs.motion.steering import facing_travel, steer
from mate_envs.robot import action as layout
from mate_envs.robot import g1

Skill = Iterator[None]
T = TypeVar("T")
#: A target, or a function that gives it afresh at each step.
Live: TypeAlias = T | Callable[[], T]

_HAND_SPEED_M_S, _HAND_TURN_RAD_S = 0.22, 1.0


def now(target: Live[T]) -> T:
    return target() if callable(target) else target


def inward(side: str) -> int:
    """The sign of y, in the robot's frame, that points from that hand towards the middle."""
    return 1 if side == "right" else -1


def together(*skills: Skill) -> Skill:
    """Run skills at once, until all have ended."""
    for _ in zip_longest(*skills):
        yield


def ramp(me: Robot, seconds: float) -> Iterator[float]:
    """Fractions that ease from 0 to 1, one per step."""
    elapsed_s = 0.0
    while elapsed_s < seconds - 1e-9:
        elapsed_s += me.step_s
        share = min(1, elapsed_s / seconds)
        yield share**2 * (3 - 2 * share)


def pause(me: Robot, seconds: float) -> Skill:
    for _ in ramp(me, seconds):
        yield


def hesitate(me: Robot) -> Skill:
    yield from pause(me, me.rng.uniform(0, me.style.hesitation))


def wait_for(me: Robot, cue: Callable[[], object], *, watching: str, for_s: float = 0.1) -> Skill:
    """Stand until the cue has been true for ``for_s``. It must be one that can be read off the frame ``watching``."""
    seen_s = 0.0
    while (seen_s := seen_s + me.step_s if me.sees(watching) and cue() else 0.0) <= for_s:
        yield
    me.decide_on(watching)


def head_for(me: Robot, goal: Live[Pose], within_m: float = 0.15, within_rad: float = 0.3) -> Skill:
    """Walk until near the pose, without stopping there."""
    lasting = np.zeros(3)  # the walker falls short of small commands when it crouches or carries
    while True:
        error = me.pose.error_to(now(goal))
        lasting = np.clip(lasting + 0.5 * me.step_s * error, -0.1, 0.1) * (
            np.hypot(*error[:2]) < 0.12
        )
        if np.hypot(*error[:2]) < within_m and abs(error[2]) < within_rad:
            return
        me.action[layout.VELOCITY] = steer(facing_travel(error) + lasting, me.style.pace)
        yield


def walk_to(me: Robot, goal: Live[Pose], within_m: float = 0.025) -> Skill:
    """Walk to the pose and come to stand. If the robot settles elsewhere, it allows for that and walks again."""
    if not isinstance(now(goal), Pose):
        raise InputError(
            f"walk_to takes a Pose(x, y, yaw), or a function that returns one, not {now(goal)!r:.60}."
        )
    beyond, walked = np.zeros(3), False
    while np.any(
        np.abs(error := me.pose.error_to(now(goal))) > (within_m + 0.02, within_m + 0.03, 0.15)
    ):
        beyond[:] = np.clip(beyond + 0.7 * error * walked, -0.05, 0.05)
        yield from head_for(me, lambda: now(goal).moved(*beyond), within_m, 0.06)
        yield from pause(me, 0.6)
        walked = True


def step_back(me: Robot, distance_m: float = 0.3) -> Skill:
    """Back away, so that there is room to turn."""
    yield from head_for(me, me.pose.moved(-distance_m - 0.1), within_m=0.1)


def reach(me: Robot, side: str, goal: Live[HandPose], seconds: float | None = None) -> Skill:
    """Move a hand in a straight line, and keep it at the goal afterwards."""
    start = me.aim(side)
    if seconds is None:
        angle = Rotation.from_matrix(start.rotation.T @ now(goal).rotation).magnitude()
        distance = float(np.linalg.norm(now(goal).position - start.position))
        seconds = 0.2 + max(distance / _HAND_SPEED_M_S, angle / _HAND_TURN_RAD_S) / me.style.pace
    for fraction in ramp(me, seconds):
        end = now(goal)
        turn = Rotation.from_matrix(start.rotation.T @ end.rotation, assume_valid=True) ** fraction
        position = start.position + fraction * (end.position - start.position)
        me.hands[side] = HandPose(position, start.rotation @ turn.as_matrix())
        yield


def ease(me: Robot, entries: int | slice, values: Array | float, seconds: float) -> Skill:
    """Bring some entries of the action to new values."""
    start = np.copy(me.action[entries])
    for fraction in ramp(me, seconds):
        me.action[entries] = start + fraction * (values - start)
        yield


def grip(me: Robot, side: str, closed: float, seconds: float = 0.7) -> Skill:
    yield from ease(me, layout.GRIP[side], closed, seconds)


def lock_arm(me: Robot, side: str) -> None:
    """Keep the arm's joint targets, so that the hand travels with the body."""
    me.hands.pop(side, None)


def tuck(me: Robot, side: str, raise_m: float = 0.0) -> Skill:
    """Bring an arm back to the pose that episodes start in, with the hand higher by about ``raise_m``."""
    lock_arm(me, side)
    joints = g1.ARMS_READY.reshape(2, 7)[g1.SIDES.index(side)].copy()
    joints[[3, 5]] += np.array([-4.5, 2.5]) * raise_m  # bend the elbow, and level the wrist
    yield from ease(me, layout.ARM[side], joints, 0.7)
