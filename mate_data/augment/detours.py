"""Keeps the shifted paths of a variant clear of furniture and obstacles."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from mate_data.augment.reference import Reference
from mate_data.augment.shifts import Shifts, Warp, start_of
from mate_data.episode.spans import Span, spans_of
from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_HZ
from mate_envs.base.pose import Pose
from mate_envs.motion.planning.floor_map import FloorMap
from mate_envs.motion.planning.footprint import Footprint
from mate_envs.motion.planning.pedestrian import Pedestrian

#: A path is too near to something if it has less room than this, and less than the source had.
_WALKING_ROOM_M = 0.1
_STANDING_ROOM_M = -0.02  # obstacles are lower than the elbows
_LOAD_ROOM_M = 0.12
_TOLERANCE_M = 0.03
#: This near to an event of its hands, a robot steps up to its work, so its path must stay.
_STANCE_M = 0.35
#: A detour begins this far before the place that is too near, and ends as far after it.
_DETOUR_M = 0.7
_SMOOTHING_TICKS = 21
#: From this speed, a robot turns by as much as a detour changes its direction.
_BRISK_M_S = 0.4
#: A smaller thing is carried above the obstacles.
_LOAD_M = 0.4


def _too_near(
    floor: FloorMap, shape: Footprint, path: Array, source: Array, room_m: float
) -> Array:
    least_m = np.minimum(floor.clearance(shape, source) - _TOLERANCE_M, room_m)
    return floor.clearance(shape, path) < least_m


def _walked_m(path: Array) -> Array:
    steps_m = np.linalg.norm(np.diff(path[:, :2], axis=0), axis=1)
    return np.concatenate([[0], np.cumsum(steps_m)])


def _stretches(is_too_near: Array, walked_m: Array) -> list[Span]:
    """The parts of the way between two events that get a detour."""
    is_under_way = (walked_m > _STANCE_M) & (walked_m < walked_m[-1] - _STANCE_M)
    blocked_m = walked_m[is_too_near & is_under_way]
    return spans_of((np.abs(walked_m[:, None] - blocked_m) < _DETOUR_M).any(axis=1))


def _detour(floor: FloorMap, stretch: Array) -> Array:
    """The x and y of a planned path between the same ends, with the stretch's own timing."""
    path = Pedestrian(floor).plan(Pose(*stretch[0]), Pose(*stretch[-1]))
    if path is None:
        return stretch[:, :2]
    planned_m = _walked_m(path.poses)
    walked_m = _walked_m(stretch)
    along_m = walked_m * planned_m[-1] / walked_m[-1]
    return np.column_stack([np.interp(along_m, planned_m, axis) for axis in path.poses.T[:2]])


def _moved(path: Array, offsets: Array) -> Array:
    """The path with smoothed offsets, and with headings that follow its new direction."""
    offsets = uniform_filter1d(offsets, _SMOOTHING_TICKS, axis=0, mode="nearest")
    old_x, old_y = TICK_HZ * np.gradient(path[:, :2], axis=0).T
    new_x, new_y = TICK_HZ * np.gradient(path[:, :2] + offsets, axis=0).T
    turn = np.arctan2(old_x * new_y - old_y * new_x, old_x * new_x + old_y * new_y)
    turn *= np.minimum(1, np.hypot(old_x, old_y) / _BRISK_M_S)
    return path + np.column_stack([offsets, uniform_filter1d(turn, 2 * _SMOOTHING_TICKS)])


def _loads_of(reference: Reference, agent: str) -> list[str]:
    """The doors, carts and other large things that a robot takes hold of."""
    loads = []
    for prop in dict.fromkeys(touch.prop for touch in reference.touches_of(agent)):
        thing = reference.floor.only(prop)
        if len(thing.shapes) and np.ptp(thing.bounds(start_of(reference, prop)), 0).max() > _LOAD_M:
            loads.append(prop)
    return loads


def path_round_furniture(reference: Reference, warp: Warp, agent: str) -> Array:
    """Get a robot's warped path, with a planned detour wherever that is too near to furniture.

    Args:
        reference: The source.
        warp: The warp of the robot's paths.
        agent: The robot. It takes no detour while it holds a door or a load.

    Returns:
        Its x (m), y (m) and yaw (rad), of shape (T + 1, 3).
    """
    everything = reference.floor
    floor = everything.without(*everything.robots, *everything.loose, *everything.jointed)
    path = warp.path(agent)
    is_too_near = _too_near(floor, Footprint.disc(), path, reference.path(agent), _WALKING_ROOM_M)
    is_free = np.ones(len(path), bool)  # a place where it only waits may move too
    is_free[reference.event_ticks(agent)] = False
    for load in _loads_of(reference, agent):
        is_free &= ~reference.handling(agent, load)
    offsets = np.zeros((len(path), 2))
    for begin, end in spans_of(is_free):
        for stretch in _stretches(is_too_near[begin:end], _walked_m(path[begin:end])):
            ticks = slice(begin + stretch.begin, begin + stretch.end)
            offsets[ticks] = _detour(floor, path[ticks]) - path[ticks, :2]
    return _moved(path, offsets) if offsets.any() else path


def avoids_obstacles(reference: Reference, shifts: Shifts) -> bool:
    """Whether, after the `shifts`, the robots and loads of `reference` keep clear of obstacles."""
    names = reference.episode.provenance.get("variation", {}).get("obstacles", {})
    if not names:
        return True
    obstacles = reference.floor.only(*names)
    for agent in reference.agents:
        warp = Warp(reference, shifts, agent)
        path = path_round_furniture(reference, warp, agent)
        source = reference.path(agent)
        if _too_near(obstacles, Footprint.disc(), path, source, _STANDING_ROOM_M).any():
            return False
        for load in set(_loads_of(reference, agent)).intersection(obstacles.loose):
            shape = reference.floor.footprint(start_of(reference, load), load)
            held = reference.handling(agent, load)
            paths = (warp.path(load)[held], reference.path(load)[held])
            if _too_near(obstacles, shape, *paths, _LOAD_ROOM_M).any():
                return False
    return True
