"""New start poses for the things in a scene, and the warped paths that lead between them."""

from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mate_data.augment.reference import Reference
from mate_envs.base.arrays import Array, wrap_angle, yaw_matrix
from mate_envs.base.pose import Pose
from mate_envs.sim.start import too_near
from mate_envs.sim.task import Task

#: Each thing is moved at least this far, if its start range has room for that.
LEAST_SHIFT_M = 0.1
_SAMPLES = 60
#: How often all shifts are sampled, until things are as far apart as their starts ask.
_TRIES = 200
#: A thing that is kept apart from others is moved by at most this share of that distance.
_SHARE_OF_GAP = 0.4
#: How many of the largest shifts are candidates where none is large enough.
_LARGEST = 3
#: A prop that stays this near to its start has not been moved.
_UNMOVED_M = 0.08
#: A path keeps its shape this near to what it leads to or from.
_RIGID_M = 0.35
#: The largest detour that robots can steer with a load. A radian counts as `_LEVER_M`.
_STEERABLE_M = 0.12
_LEVER_M = 1.0
#: How many metres of walking a change of x (m), y (m) and yaw (rad) counts as.
_WALK_WEIGHTS = (1, 1, 0.2)
#: Added in each tick, so that the distance walked grows between any two events.
_CREEP_M = 1e-6


class Shift(NamedTuple):
    """A rigid move on the floor. The default moves nothing.

    Attributes:
        old: A pose in the world frame.
        new: Where the move takes that pose.
    """

    old: Pose = Pose(0, 0, 0)
    new: Pose = Pose(0, 0, 0)

    @property
    def turn(self) -> float:
        """Its rotation about the vertical, in radians."""
        return wrap_angle(self.new.yaw - self.old.yaw)

    @property
    def distance_m(self) -> float:
        """How far `new` is from `old`."""
        return float(np.hypot(self.new.x - self.old.x, self.new.y - self.old.y))

    def points(self, points: Array) -> Array:
        """Returns where it takes `points`: x, y and z in the world frame, of shape (..., 3)."""
        from_old = points - (self.old.x, self.old.y, 0)
        return from_old @ yaw_matrix(self.turn).T + (self.new.x, self.new.y, 0)

    def poses(self, poses: Array) -> Array:
        """Returns where it takes `poses`: x, y and yaw in the world frame, of shape (..., 3)."""
        return self.points(poses) + (0, 0, self.turn)


#: By robot, prop or mark.
Shifts = Mapping[str, Shift]


def start_of(reference: Reference, name: str) -> Pose:
    """Returns the pose in which the thing `name` begins in `reference`."""
    x, y, _ = reference.world.position(name)[0].tolist()
    return Pose(x, y, float(reference.world.yaw(name)[0]))


def shifted_starts(reference: Reference, shifts: Shifts) -> dict[str, Pose]:
    """Returns where the `shifts` take the start of each of their things in `reference`."""
    return {
        name: Pose(*shift.poses(np.array(start_of(reference, name))))
        for name, shift in shifts.items()
    }


def anchor_of(reference: Reference, prop: str, t: int) -> str:
    """Find the thing whose shift decides where a prop is.

    Args:
        reference: The source.
        prop: The prop.
        t: A tick of the source.

    Returns:
        The prop itself until it has been moved, and then the nearest mark, or `""` if none exists.
    """
    world = reference.world
    positions = world.position(prop)[:, :2]
    moved_m = np.linalg.norm(positions[: t + 1] - positions[0], axis=1).max()
    if moved_m < _UNMOVED_M:
        return prop

    def distance_m(mark: str) -> float:
        return float(np.linalg.norm(world.position(mark)[0, :2] - positions[t]))

    return min(world.index.marks, key=distance_m, default="")


def _most_shift_m(reference: Reference, task: Task, name: str) -> float:
    """Things that are kept apart may share a range. The robots' paths need them in their order."""
    visited = {touch.prop for touch in reference.touches} & task.starts.keys()
    if len(visited) < 2:
        return np.inf
    gaps_m = [start.apart_m[name] for start in task.starts.values() if name in start.apart_m]
    gaps_m += task.starts[name].apart_m.values()
    return max(2 * LEAST_SHIFT_M, _SHARE_OF_GAP * min(gaps_m, default=np.inf))


def _candidates(
    reference: Reference, task: Task, name: str, rng: np.random.Generator
) -> list[Shift]:
    """Shifts that stay in the thing's start range and are large enough, or else the largest."""
    old = start_of(reference, name)
    most_m = _most_shift_m(reference, task, name)
    shifts = []
    for _ in range(_SAMPLES):
        x, y, yaw = task.starts[name].sample(rng)
        shifts.append(Shift(old, Pose(float(x), float(y), float(yaw))))
    shifts = [shift for shift in shifts if shift.distance_m <= most_m] or shifts
    large = [shift for shift in shifts if shift.distance_m >= LEAST_SHIFT_M]
    return large or sorted(shifts, key=lambda shift: -shift.distance_m)[:_LARGEST]


def _is_load(reference: Reference, prop: str) -> bool:
    """Whether a prop cannot be turned freely: it has wheels, or several robots walk with it."""
    if f"{prop}/axle" in reference.world.index.frames:
        return True
    carrying = [
        reference.handling(agent, prop) & reference.walking[agent] for agent in reference.agents
    ]
    return bool(np.sum(carrying, axis=0).max() > 1)


def _steerable_pair(
    end: Array, load_shifts: list[Shift], goal_shifts: list[Shift], rng: np.random.Generator
) -> tuple[Shift, Shift]:
    """A shift of a load and one of its goal that take the load's last pose to about one place."""
    reached = np.array([shift.poses(end) for shift in load_shifts])
    wanted = np.array([shift.poses(end) for shift in goal_shifts])
    apart = reached[:, None] - wanted
    end_yaw = end[2]
    sideways = (-np.sin(end_yaw), np.cos(end_yaw), 0)
    detours_m = np.abs(apart @ sideways) + _LEVER_M * np.abs(apart[..., 2])
    pairs = np.argwhere(detours_m <= max(_STEERABLE_M, detours_m.min()))
    load_choice, goal_choice = pairs[rng.integers(len(pairs))]
    return load_shifts[load_choice], goal_shifts[goal_choice]


def sample_shifts(
    reference: Reference,
    task: Task,
    rng: np.random.Generator,
    is_passable: Callable[[Shifts], bool] = lambda shifts: True,
) -> dict[str, Shift]:
    """Sample a new start. A load and its goal move nearly alike, so that the way stays steerable.

    A thing that starts relative to another moves with it, and things keep their `apart_m`.

    Args:
        reference: The source.
        task: Its task, which has the start ranges.
        rng: The source of randomness.
        is_passable: Whether the robots can get through after some shifts. Others are not used.

    Returns:
        A shift for everything that has a start range.
    """
    for _ in range(_TRIES):
        shifts = _independent_shifts(reference, task, rng)
        for name, start in task.starts.items():
            if isinstance(start.origin, str):
                old = start_of(reference, name)
                shifts[name] = Shift(old, Pose(*shifts[start.origin].poses(np.array(old)).tolist()))
        if not too_near(task.starts, shifted_starts(reference, shifts)) and is_passable(shifts):
            return shifts
    return dict.fromkeys(task.starts, Shift())  # the check of the shift's size rejects this


def _independent_shifts(
    reference: Reference, task: Task, rng: np.random.Generator
) -> dict[str, Shift]:
    """A shift for each thing whose start is relative to the room."""
    names = [name for name, start in task.starts.items() if isinstance(start.origin, Pose)]
    candidates = {name: _candidates(reference, task, name, rng) for name in names}
    shifts = {name: choices[0] for name, choices in candidates.items()}
    loads = [prop for prop in reference.world.index.movable if _is_load(reference, prop)]
    for load in sorted(candidates.keys() & loads):
        goal = anchor_of(reference, load, reference.last_tick)
        if goal == load:
            continue
        end = reference.path(load)[-1]
        goal_shifts = candidates.get(goal, [Shift()])
        load_shift, goal_shift = _steerable_pair(end, candidates[load], goal_shifts, rng)
        shifts[load] = load_shift
        if goal in candidates:
            shifts[goal] = goal_shift
    return shifts


class _Keyframe(NamedTuple):
    t: int
    shift: Shift


class Warp:
    """Carries one robot's paths from the source's scene over to the shifted one.

    At each of the robot's contact events, the shift is that of the thing concerned. In between, it
    changes with the distance walked, so a robot that stood still does so again.

    Args:
        reference: The source.
        shifts: How the scene's things are moved.
        agent: The robot.
    """

    def __init__(self, reference: Reference, shifts: Shifts, agent: str) -> None:
        self._reference = reference
        self._shifts = shifts

        prop_at = {t: touch.prop for touch in reference.touches_of(agent) for t in touch.span}
        for touch in reference.touches:
            # A robot that brings a container must have it where the partner's thing goes in.
            container = reference.container_of(touch)
            if container and reference.handling(agent, container)[touch.span.end]:
                prop_at[touch.span.end] = touch.prop
        self._keyframes = [_Keyframe(0, shifts.get(agent, Shift()))]
        self._keyframes += [_Keyframe(t, self.at(prop_at[t], t)) for t in sorted(prop_at) if t > 0]

        steps = np.diff(reference.path(agent), axis=0)
        steps_m = np.linalg.norm(steps * _WALK_WEIGHTS, axis=1)
        walked_steps_m = np.where(reference.walking[agent][:-1], steps_m, 0) + _CREEP_M
        self._walked_m = np.concatenate([[0], np.cumsum(walked_steps_m)])

    def at(self, prop: str, t: int) -> Shift:
        """Returns the shift of `prop` at the source's tick `t`."""
        return self._shifts.get(anchor_of(self._reference, prop, t), Shift())

    def path(self, frame: str) -> Array:
        """Returns the warped path of `frame`: x (m), y (m) and yaw (rad), of shape (T + 1, 3)."""
        source = self._reference.path(frame)
        path = self._keyframes[0].shift.poses(source)
        for begin, end in pairwise(self._keyframes):
            walked_m = self._walked_m - self._walked_m[begin.t]
            leg_m = walked_m[end.t]
            rigid_m = min(_RIGID_M, leg_m / 4)
            blend_from_m = rigid_m if begin.t > 0 else 0.0
            blend = np.interp(walked_m, (blend_from_m, leg_m - rigid_m), (0, 1))
            path += blend[:, None] * (end.shift.poses(source) - path)
        return path
