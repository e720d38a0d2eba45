"""New places for a scene's things, and what they mean for the paths that lead between them."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from mate_data.augment.reference import Reference
from mate_envs.base.arrays import Array, wrap_angle, yaw_matrix
from mate_envs.base.pose import Pose
from mate_envs.sim.task import Task

#: Each thing is moved at least this far, if its start range has room for that.
LEAST_SHIFT_M = 0.1
_DRAWS = 60
_UNMOVED_M = 0.08
_RIGID_M = 0.35  # a path keeps its shape this near to what it leads to or from
_STEERABLE_M, _LEVER_M = 0.12, 1.0


class Shift(NamedTuple):
    """A rigid move on the floor, which takes the pose ``old`` to ``new``."""

    old: Pose = Pose(0, 0, 0)
    new: Pose = Pose(0, 0, 0)

    @property
    def turn(self) -> float:
        return wrap_angle(self.new.yaw - self.old.yaw)

    @property
    def distance_m(self) -> float:
        return float(np.hypot(self.new.x - self.old.x, self.new.y - self.old.y))

    def points(self, points: Array) -> Array:
        return (points - (*self.old[:2], 0)) @ yaw_matrix(self.turn).T + (*self.new[:2], 0)

    def poses(self, poses: Array) -> Array:
        """Of rows of x, y and yaw."""
        return self.points(poses) + (0, 0, self.turn)


Shifts = Mapping[str, Shift]


def start_of(reference: Reference, name: str) -> Pose:
    x, y, _ = reference.world.position(name)[0].tolist()
    return Pose(x, y, float(reference.world.yaw(name)[0]))


def place_of(reference: Reference, prop: str, row: int) -> str:
    """What decides where the prop is in that row: itself until it has been moved, then the nearest mark."""
    world = reference.world
    where = world.position(prop)[:, :2]
    if np.linalg.norm(where[: row + 1] - where[0], axis=1).max() < _UNMOVED_M:
        return prop
    return min(
        world.index.marks,
        key=lambda mark: np.linalg.norm(world.position(mark)[0, :2] - where[row]),
        default="",
    )


def _draw(task: Task, name: str, old: Pose, rng: np.random.Generator) -> list[Shift]:
    """Shifts that stay in the thing's start range and are large enough, or else the largest ones."""
    drawn = [Shift(old, Pose(*map(float, task.starts[name].sample(rng)))) for _ in range(_DRAWS)]
    large = [shift for shift in drawn if shift.distance_m >= LEAST_SHIFT_M]
    return large or sorted(drawn, key=lambda shift: -shift.distance_m)[:3]


def _loads(reference: Reference) -> set[str]:
    """Props that cannot be turned freely on the way: those on wheels, and those that several robots walk with."""
    index = reference.world.index
    carriers = {
        p: sum(reference.handling(a, p) & reference.walking[a] for a in index.agents)
        for p in index.movable
    }
    return {
        prop
        for prop in index.movable
        if f"{prop}/axle" in index.frames or np.max(carriers[prop]) > 1
    }


def draw_shifts(reference: Reference, task: Task, rng: np.random.Generator) -> dict[str, Shift]:
    """For everything that has a start range. A load and its goal move nearly alike, so that the way stays steerable."""
    choices = {name: _draw(task, name, start_of(reference, name), rng) for name in task.starts}
    shifts = {name: each[0] for name, each in choices.items()}
    for load in sorted(_loads(reference) & choices.keys()):
        goal, end = place_of(reference, load, reference.last_row), reference.path(load)[-1]
        if goal != load:
            goals = choices.get(goal, [Shift()])
            ends, wanted = (
                np.array([shift.poses(end) for shift in each]) for each in (choices[load], goals)
            )
            apart = ends[:, None] - wanted
            detour_m = np.abs(apart @ (-np.sin(end[2]), np.cos(end[2]), 0)) + _LEVER_M * np.abs(
                apart[..., 2]
            )
            pairs = np.argwhere(detour_m <= max(_STEERABLE_M, detour_m.min()))
            first, second = pairs[rng.integers(len(pairs))]
            shifts |= {load: choices[load][first]} | (
                {goal: goals[second]} if goal in choices else {}
            )
    return shifts


class Warp:
    """Carries one robot's paths over. At each of its contact events, the shift is that of the thing concerned.

    In between, it changes with the distance walked, so a robot that stood still does so again.
    """

    def __init__(self, reference: Reference, shifts: Shifts, agent: str) -> None:
        self._reference, self._shifts = reference, shifts
        events = {row: touch.prop for touch in reference.touches_of(agent) for row in touch.rows}
        self._keys = [
            (0, shifts.get(agent, Shift())),
            *((r, self.at(events[r], r)) for r in sorted(events) if r),
        ]
        steps = np.linalg.norm(np.diff(reference.path(agent), axis=0) * (1, 1, 0.2), axis=1)
        self._walked_m = np.r_[0, np.cumsum(steps * reference.walking[agent][:-1] + 1e-6)]

    def at(self, prop: str, row: int) -> Shift:
        return self._shifts.get(place_of(self._reference, prop, row), Shift())

    def path(self, frame: str) -> Array:
        source = self._reference.path(frame)
        path = self._keys[0][1].poses(source)
        for (begin, _), (end, shift) in zip(self._keys, self._keys[1:], strict=False):
            walked_m = self._walked_m - self._walked_m[begin]
            rigid_m = min(_RIGID_M, walked_m[end] / 4)
            share = np.interp(walked_m, (rigid_m * (begin > 0), walked_m[end] - rigid_m), (0, 1))
            path += share[:, None] * (shift.poses(source) - path)
        return path
