"""How much room one walking robot needs, and when it may take the straight way."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.pose import Pose
from mate_envs.motion.planning.floor_map import ROUNDING, TOP, FloorMap
from mate_envs.motion.planning.footprint import ROBOT_RADIUS_M, Footprint
from mate_envs.motion.planning.path import FloorPath
from mate_envs.motion.planning.planner import plan_path
from mate_envs.motion.steering import pose_of
from mate_envs.sim.world import World

#: How far a robot's hands reach from its pelvis when it turns, in its start pose.
TURNING_RADIUS_M = 0.38

_LONGEST_REACH_M = 0.9
#: A planned path keeps this much more than the turning radius, where it can.
_SPARE_M = 0.12
#: Only the legs can touch what is lower than this, and they need that much less room.
_KNEE_HEIGHT_M = 0.35
_SLIMMER_LEGS_M = 0.08
#: From something that is near at its start or its end, a way must draw off by this much per metre.
_DRAW_OFF = 0.15
_SWAY_M = 0.03
_SAMPLE_M = 0.05


@dataclass(frozen=True)
class Pedestrian:
    """One robot with what it carries, and all else on the floor.

    Attributes:
        floor: What it must keep clear of.
        radius_m: Half of its width.
        reach_m: The radius that it sweeps when it turns.
    """

    floor: FloorMap
    radius_m: float = ROBOT_RADIUS_M
    reach_m: float = TURNING_RADIUS_M

    @classmethod
    def of(
        cls, agent: str, world: World, floor: FloorMap, ignore: Sequence[str] = ()
    ) -> "Pedestrian":
        """Measure a robot as it is now.

        Args:
            agent: The robot.
            world: The present state, as a batch of one.
            floor: The map of that state.
            ignore: Props and robots that it may walk into.

        Returns:
            The robot on a map without itself, and without what it has in its hands.
        """
        in_hand = [
            prop
            for prop in world.index.movable
            if world.held_by(prop, agent)[0] or world.carried_by(prop, agent)[0]
        ]
        others = floor.without(agent, *in_hand, *ignore)
        shapes = others.shapes.copy()
        shapes[shapes[:, TOP] < _KNEE_HEIGHT_M, ROUNDING] -= _SLIMMER_LEGS_M
        others = replace(others, shapes=shapes)
        carried = floor.only(*(prop for prop in in_hand if prop in floor.loose))
        if not len(carried.shapes):
            return cls(others)
        ahead_m, aside_m = np.abs(carried.bounds(pose_of(world, agent))).max(axis=0)
        reach_m = np.clip(math.hypot(ahead_m, aside_m), TURNING_RADIUS_M, _LONGEST_REACH_M)
        return cls(others, float(np.clip(aside_m, ROBOT_RADIUS_M, reach_m)), float(reach_m))

    def has_room_to_turn(self, pose: Pose) -> bool:
        """Whether it can turn on the spot at `pose`."""
        return bool(self.floor.clearance(Footprint.disc(self.reach_m), [pose])[0] > -_SWAY_M)

    def room_behind(self, pose: Pose, most_m: float) -> float:
        """Returns how far it can step back from `pose`, up to `most_m`."""
        steps_m = np.arange(0, most_m + _SAMPLE_M, _SAMPLE_M)
        distances = self.floor.distances(np.array([pose.moved(-step)[:2] for step in steps_m]))
        is_too_near = (distances < np.minimum(distances[0] - _SWAY_M, self.radius_m)).any(axis=1)
        return float((steps_m[is_too_near] - _SAMPLE_M).min(initial=most_m))

    def room_along(self, points: Array) -> float:
        """Measure by how much a way is wide enough.

        A robot must come near to what it works at. So near each end of the way, a thing may be as
        near as it is at that end.

        Args:
            points: The way's x and y at short intervals, of shape (points, 2).

        Returns:
            The least room to spare, in metres. It is negative if the way is too narrow.
        """
        steps_m = np.linalg.norm(np.diff(points, axis=0), axis=1)
        along_m = np.concatenate([[0], np.cumsum(steps_m)])[:, None]
        distances = self.floor.distances(points)
        at_the_ends = np.maximum(distances[[0, -1]], 0)
        leaving = at_the_ends[0] + _DRAW_OFF * along_m
        arriving = at_the_ends[1] + _DRAW_OFF * (along_m[-1] - along_m)
        is_between = distances < np.minimum(leaving, arriving) - _SWAY_M
        return float(distances[is_between].min(initial=np.inf) - self.reach_m)

    def room_on_line(self, start: Pose, end: Pose) -> float:
        """Returns `room_along` the straight way from `start` to `end`."""
        samples = 2 + int(math.dist(start[:2], end[:2]) / _SAMPLE_M)
        return self.room_along(np.linspace(start[:2], end[:2], samples))

    def can_go_straight(self, start: Pose, end: Pose, spare_m: float = 0.0) -> bool:
        """Whether the straight way from `start` to `end` is wide enough, with `spare_m` more."""
        return self.room_on_line(start, end) >= spare_m

    def plan(self, start: Pose, goal: Pose) -> FloorPath | None:
        """Returns its path from `start` to `goal`, or None if there is no way."""
        margin_m = self.reach_m + _SPARE_M - self.radius_m
        return plan_path(self.floor, Footprint.disc(self.radius_m), start, goal, margin_m)
