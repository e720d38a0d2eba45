"""Puts obstacles in the robots' way, and checks that a way round them remains."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.base.pose import Pose
from mate_envs.motion.obstacles.needs import Leg, Needs
from mate_envs.motion.planning.floor_map import disc, strip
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
#: Each leg keeps a way that passes obstacles at this distance, and is at most this much longer.
_PASSING_M = 0.14
_LONGEST_DETOUR_M = 2.0
_BETWEEN_OBSTACLES_M = 0.1
#: Places are ranked by their distance from a leg, with this much chance, and with this much added
#: for a leg that is blocked already.
_CHANCE_M = 0.25
_BLOCKED_AGAIN_M = 0.3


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


def _distances_from(leg: Leg, places: Array) -> Array:
    """How far each place is from what the mover sweeps without obstacles. Inside, it is negative."""
    poses = leg.path.poses[:: max(1, len(leg.path.poses) // 16)]
    discs = leg.footprint.discs
    is_large = discs[:, 2] > discs[:, 2].max() / 2
    centres = leg.footprint.centres(poses)[:, is_large].reshape(-1, 2)
    return (cdist(places, centres) - np.tile(discs[is_large, 2], len(poses))).min(axis=1)


class _Furnishing:
    """The obstacles of one episode, as they are added."""

    def __init__(self, needs: Needs, places: Array, rng: np.random.Generator) -> None:
        self.obstacles: list[Obstacle] = []
        self._needs = needs
        self._rng = rng
        self._places = places
        self._room_m = needs.reserved.distances(places).min(axis=1)
        self._paths = [leg.path for leg in needs.legs]
        self._from_legs_m = [_distances_from(leg, places) for leg in needs.legs]
        self._is_blocked = np.zeros(len(needs.legs), bool)

    def add_one(self) -> bool:
        """Returns whether it found a place for another obstacle."""
        for obstacle, place in self._candidates():
            paths = self._paths_round([*self.obstacles, obstacle])
            if paths is None:
                nearby = np.linalg.norm(self._places - self._places[place], axis=1) < 0.1
                self._room_m[nearby] = np.minimum(self._room_m[nearby], obstacle.radius_m - 0.01)
                continue
            self.obstacles.append(obstacle)
            self._paths = paths
            apart_m = np.linalg.norm(self._places - self._places[place], axis=1)
            left_m = apart_m - obstacle.radius_m - _BETWEEN_OBSTACLES_M
            self._room_m = np.minimum(self._room_m, left_m)
            for number, from_leg_m in enumerate(self._from_legs_m):
                self._is_blocked[number] |= from_leg_m[place] < min(obstacle.size_m[:2]) / 2
            return True
        return False

    def _candidates(self) -> Iterator[tuple[Obstacle, int]]:
        """Obstacles with the numbers of their places, with those most in the way first."""
        name = obstacle_name(len(self.obstacles))
        pieces = [Obstacle.sample(name, kind, self._rng) for kind in KINDS]
        radii_m = np.array([piece.radius_m for piece in pieces])
        off_the_way_m = np.zeros(len(self._places))
        if self._from_legs_m:
            handicaps_m = _BLOCKED_AGAIN_M * self._is_blocked[:, None]
            off_the_way_m = np.min(self._from_legs_m + handicaps_m, axis=0)
        rank = off_the_way_m + self._rng.uniform(0, _CHANCE_M, len(self._places))
        # Each kind has its own luck, or else the smallest would always win.
        ranks = rank - radii_m[:, None] / 2 + self._rng.uniform(0, _CHANCE_M, (len(pieces), 1))
        for _ in range(_MOST_TRIES):
            fitting = np.where(self._room_m > radii_m[:, None], ranks, np.inf)
            if not np.isfinite(fitting).any():
                return
            kind, place = np.unravel_index(fitting.argmin(), fitting.shape)
            piece = pieces[kind]
            yield replace(piece, pose=Pose(*self._places[place], piece.pose.yaw)), int(place)

    def _paths_round(self, obstacles: list[Obstacle]) -> list[FloorPath] | None:
        """A path for each leg, or None if these obstacles leave one without."""
        outlines = self._needs.reserved.only().with_shapes(*map(_outline, obstacles))
        outlines = outlines.grown(_PASSING_M)
        paths = []
        for leg, path in zip(self._needs.legs, self._paths, strict=True):
            if outlines.clearance(leg.footprint, path.poses[::2]).min() >= 0:
                paths.append(path)
                continue
            floor = leg.floor.with_shapes(outlines.shapes)
            detour = plan_path(floor, leg.footprint, leg.start, leg.goal, margin_m=0.1)
            if detour is None or detour.length_m > leg.path.length_m + _LONGEST_DETOUR_M:
                return None
            paths.append(detour)
        return paths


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
