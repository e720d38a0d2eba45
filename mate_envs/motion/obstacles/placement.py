"""Puts obstacles in the robots' way, and checks that a way round them remains."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.base.pose import Pose
from mate_envs.motion.obstacles.needs import Leg, Needs
from mate_envs.motion.planning.floor_map import FloorMap, disc, strip
from mate_envs.motion.planning.footprint import Footprint
from mate_envs.motion.planning.mapper import FloorMapper
from mate_envs.motion.planning.path import FloorPath
from mate_envs.motion.planning.planner import plan_path
from mate_envs.scene.obstacles import KINDS, Obstacle, ObstacleParameters, obstacle_name
from mate_envs.scene.room import Room
from mate_envs.sim.simulation import Simulation

_OBSTACLE_STREAM = 11  # starts and randomisations sample from other streams of the same seed
#: Places are sampled around the legs, with each of these standard deviations.
_SPREADS_M = (0.25, 0.25, 0.6, 1.5, 3.0)
_PLACES_PER_SPREAD = 300
_MOST_TRIES = 60
_MOST_FAILURES = 4
_NEARBY_M = 0.12
#: Obstacles make the way of a leg at most this much longer.
_LONGEST_DETOUR_M = 2.0
_BETWEEN_OBSTACLES_M = 0.1
#: Candidates are ranked by their distance from a leg. These are added by chance, for a leg that is
#: blocked already, and for each earlier obstacle of the same kind.
_CHANCE_M = 0.15
_BLOCKED_AGAIN_M = 0.3
_SAME_KIND_M = 0.3


def _outline(obstacle: Obstacle) -> Array:
    """Its shape on a floor map."""
    if obstacle.is_round:
        return disc(obstacle.pose, obstacle.radius_m)
    depth_m, width_m, _ = obstacle.size_m
    return strip(obstacle.pose.moved(-depth_m / 2), obstacle.pose.moved(depth_m / 2), width_m)


def _sample_places(needs: Needs, simulation: Simulation, rng: np.random.Generator) -> Array:
    """Points around the legs, or if nothing has to go anywhere, around the robots."""
    robots = [simulation.world.position(agent)[:, :2] for agent in simulation.task.agents]
    on_legs = np.vstack([leg.path.poses[:, :2] for leg in needs.legs] or robots)
    spreads_m = np.repeat(_SPREADS_M, _PLACES_PER_SPREAD)[:, None]
    places = rng.choice(on_legs, len(spreads_m)) + spreads_m * rng.normal(size=(len(spreads_m), 2))
    for room in simulation.task.props:
        if isinstance(room, Room):
            places = places[(np.abs(places) < (room.length_m / 2, room.width_m / 2)).all(axis=1)]
    return places


def _distances_from(footprint: Footprint, poses: Array, places: Array) -> Array:
    """About how far each place is from what a mover sweeps. It is negative inside."""
    poses = poses[:: max(1, len(poses) // 24)]
    radii_m = footprint.discs[:, 2]
    is_large = radii_m > radii_m.max() / 2
    centres = footprint.centres(poses)[:, is_large].reshape(-1, 2)
    return (cdist(places, centres) - np.tile(radii_m[is_large], len(poses))).min(axis=1)


class _Way:
    """What remains of one leg, as obstacles are added.

    Attributes:
        leg: The leg.
        path: A path round the obstacles so far.
        off_the_way_m: For each place, how far it is from the middle part of the direct way.
        is_blocked: Whether an obstacle stands in that part.
        failures: How many obstacles were given up because they left it no path.
    """

    def __init__(self, leg: Leg, places: Array) -> None:
        self.leg = leg
        self.path = leg.path
        quarter = len(leg.path.poses) // 4
        middle = leg.path.poses[quarter : len(leg.path.poses) - quarter]
        self.off_the_way_m = _distances_from(leg.footprint, middle, places)
        self.is_blocked = False
        self.failures = 0

    def path_round(self, outlines: FloorMap) -> FloorPath | None:
        """Returns a path that touches none of the `outlines`, or None if it finds no short one."""
        leg = self.leg
        outlines = outlines.grown(leg.passing_m)
        if outlines.clearance(leg.footprint, self.path.poses[::2]).min() >= 0:
            return self.path
        floor = leg.floor.with_shapes(outlines.shapes)
        detour = plan_path(floor, leg.footprint, leg.start, leg.goal, margin_m=0.1)
        is_short = detour and detour.length_m < leg.path.length_m + _LONGEST_DETOUR_M
        return detour if is_short else None


class _Furnishing:
    """The obstacles of one episode, as they are added."""

    def __init__(self, needs: Needs, places: Array, rng: np.random.Generator) -> None:
        self.obstacles: list[Obstacle] = []
        self._empty_floor = needs.reserved.only()
        self._rng = rng
        self._places = places
        self._room_m = needs.reserved.distances(places).min(axis=1)
        self._ways = [_Way(leg, places) for leg in needs.legs]

    def add_one(self) -> bool:
        """Returns whether it found a place for another obstacle."""
        for obstacle, place in self._candidates():
            apart_m = np.linalg.norm(self._places - self._places[place], axis=1)
            if self._reroute([*self.obstacles, obstacle]):
                self.obstacles.append(obstacle)
                self._limit_room(apart_m - obstacle.radius_m - _BETWEEN_OBSTACLES_M)
                for way in self._ways:
                    way.is_blocked |= way.off_the_way_m[place] < min(obstacle.size_m[:2]) / 2
                return True
            self._limit_room(np.where(apart_m < _NEARBY_M, obstacle.radius_m - 0.03, np.inf))
        return False

    def _limit_room(self, most_m: Array) -> None:
        self._room_m = np.minimum(self._room_m, most_m)

    def _candidates(self) -> Iterator[tuple[Obstacle, int]]:
        """Obstacles with the numbers of their places, with those most in the way first."""
        name = obstacle_name(len(self.obstacles))
        pieces = [Obstacle.sample(name, kind, self._rng) for kind in KINDS]
        radii_m = np.array([[piece.radius_m] for piece in pieces])
        by_way = [way.off_the_way_m + _BLOCKED_AGAIN_M * way.is_blocked for way in self._ways]
        rank = np.min(by_way or 0, axis=0) + self._rng.uniform(0, _CHANCE_M, len(self._places))
        # Each kind has its own luck, or else the smallest would always win.
        ranks = rank - radii_m / 2 + self._rng.uniform(0, _CHANCE_M, radii_m.shape)
        used = [obstacle.kind for obstacle in self.obstacles]
        ranks += [[_SAME_KIND_M * used.count(kind)] for kind in KINDS]
        for _ in range(_MOST_TRIES):
            fitting = np.where(self._room_m > radii_m, ranks, np.inf)
            if not np.isfinite(fitting).any():
                return
            kind, place = np.unravel_index(fitting.argmin(), fitting.shape)
            piece = pieces[kind]
            x, y = self._places[place]
            yield replace(piece, pose=Pose(x, y, piece.pose.yaw)), int(place)

    def _reroute(self, obstacles: list[Obstacle]) -> bool:
        """Give each way a path round these obstacles, unless they leave one without."""
        outlines = self._empty_floor.with_shapes(*map(_outline, obstacles))
        paths = []
        for way in self._ways:
            path = way.path_round(outlines)
            if path is None:
                self._note_failure(way)
                return False
            paths.append(path)
        for way, path in zip(self._ways, paths, strict=True):
            way.path = path
        return True

    def _note_failure(self, way: _Way) -> None:
        """A search that fails takes long, so a way that is hard to block is soon left alone."""
        way.failures += 1
        if way.failures >= _MOST_FAILURES:
            from_path_m = _distances_from(way.leg.footprint, way.path.poses, self._places)
            self._limit_room(from_path_m - way.leg.passing_m - _NEARBY_M)


class ObstaclePlacer:
    """Samples the obstacles of a task's episodes.

    Args:
        simulation: The task's scene without obstacles. Nothing else may use it.
        count: How many obstacles an episode has.
    """

    def __init__(self, simulation: Simulation, count: int) -> None:
        self._simulation = simulation
        self._mapper = FloorMapper(simulation.model, simulation.index)
        self._count = count

    def sample(self, seed: int) -> dict[str, ObstacleParameters]:
        """Returns the obstacles by name, for the start that the same `seed` gives."""
        rng = np.random.default_rng([seed, _OBSTACLE_STREAM])
        self._simulation.reset(seed)
        needs = Needs(self._simulation, self._mapper)
        furnishing = _Furnishing(needs, _sample_places(needs, self._simulation, rng), rng)
        for placed in range(self._count):
            if not furnishing.add_one():
                raise InputError(
                    f"With the seed {seed}, this room has space for only {placed} of the "
                    f"{self._count} obstacles, because each robot and load must keep a way. "
                    "Ask for fewer obstacles, or make the room larger."
                )
        return {obstacle.name: obstacle.parameters() for obstacle in furnishing.obstacles}
