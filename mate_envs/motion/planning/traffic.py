"""Rules by which robots pass each other. The one with the lower number has the right of way."""

import math
from dataclasses import replace
from itertools import product

import numpy as np

from mate_envs.base.pose import Pose
from mate_envs.motion.planning.footprint import Footprint
from mate_envs.motion.planning.pedestrian import Pedestrian
from mate_envs.motion.steering import TOP_SPEED, pose_of
from mate_envs.sim.world import World

#: Two robots touch if their pelvises are nearer than this.
_SIDE_BY_SIDE_M = 0.45
#: A robot stands if it would come this near to one that walks, at any of these times from now.
_PASSING_M = 0.6
_FORESIGHT_S = np.linspace(0.2, 1.2, 6)[:, None]
_WALKING_M_S = 0.2  # a robot that steps on the spot sways more slowly
_NEARBY_M = 2.0

#: A refuge is this far from the way that others need, and at one of these distances.
_OFF_THE_WAY_M = 0.9
_REFUGE_DISTANCES_M = np.arange(0.5, 4.1, 0.35)
_REFUGE_BEARINGS = np.linspace(0, math.tau, 24, endpoint=False)
_REFUGES_TRIED = 12
#: An oncoming robot goes on at least this far behind the one that makes room.
_BEHIND_M = 2.0


def _ranked_above(world: World, agent: str, others: list[str]) -> list[str]:
    numbers = world.index.robots
    return [other for other in others if numbers[other] < numbers[agent]]


def standing_at(
    world: World, robots: list[str], place: Pose, within_m: float = _SIDE_BY_SIDE_M
) -> list[str]:
    """Returns those of the `robots` in `world` that are `within_m` of `place`."""
    return [
        robot for robot in robots if math.dist(world.position(robot)[0, :2], place[:2]) < within_m
    ]


def is_outranked(world: World, agent: str, others: list[str]) -> bool:
    """Whether one of the `others` in `world` is near `agent`, and has the right of way."""
    above = _ranked_above(world, agent, others)
    return bool(standing_at(world, above, pose_of(world, agent), _NEARBY_M))


def must_give_way(world: World, agent: str, others: list[str], next_stop: Pose) -> bool:
    """Whether a robot should stand, because one with the right of way is about to cross.

    That one then finds it standing, and plans round it.

    Args:
        world: The present state, as a batch of one.
        agent: The robot.
        others: The robots that it looks out for.
        next_stop: Where it is heading.
    """
    here = world.position(agent)[0, :2]
    way = next_stop[:2] - here
    shares = np.minimum(1, TOP_SPEED[0] * _FORESIGHT_S / (np.linalg.norm(way) + 1e-9))
    for other in _ranked_above(world, agent, others):
        there = world.position(other)[0, :2]
        velocity = world.velocity(other)[0, :2]
        apart = there + velocity * _FORESIGHT_S - (here + shares * way)
        nearest_m = np.linalg.norm(apart, axis=1).min()
        is_walking = np.linalg.norm(velocity) > _WALKING_M_S
        if is_walking and nearest_m < min(_PASSING_M, math.dist(here, there)):
            return True
    return False


def find_refuge(
    world: World, pedestrian: Pedestrian, others: list[str], pose: Pose, goal: Pose
) -> Pose | None:
    """Find the nearest place where a robot lets oncoming ones pass.

    Args:
        world: The present state, as a batch of one.
        pedestrian: The robot.
        others: The other robots.
        pose: Where it is.
        goal: Where it cannot go at present.

    Returns:
        A place that it can reach. None if it finds none, or if robots are not what blocks it.
    """
    way = replace(pedestrian, floor=pedestrian.floor.without(*others)).plan(pose, goal)
    if way is None:
        return None
    onwards = way.ahead_of(pose, 0.5)
    facing = Pose(pose.x, pose.y, math.atan2(onwards.y - pose.y, onwards.x - pose.x))
    behind = np.linspace(pose[:2], facing.moved(-_BEHIND_M)[:2], 20)
    robots = [world.position(other)[0, :2] for other in others]
    needed = np.vstack([way.poses[:, :2], behind, *robots])

    rings = product(_REFUGE_DISTANCES_M, _REFUGE_BEARINGS)
    places = np.array([facing.moved(turn=turn).moved(distance_m) for distance_m, turn in rings])
    off_the_way_m = np.linalg.norm(places[:, None, :2] - needed, axis=2).min(axis=1)
    has_room = pedestrian.floor.clearance(Footprint.disc(pedestrian.reach_m), places) > 0
    for place in places[has_room & (off_the_way_m > _OFF_THE_WAY_M)][:_REFUGES_TRIED]:
        if pedestrian.plan(pose, Pose(*place)):
            return Pose(*place)
    return None
