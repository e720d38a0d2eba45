"""Leads one robot to a pose, round furniture and other robots."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.base.pose import Pose
from mate_envs.motion.planning import traffic
from mate_envs.motion.planning.floor_map import FloorMap
from mate_envs.motion.planning.path import FloorPath
from mate_envs.motion.planning.pedestrian import Pedestrian
from mate_envs.motion.steering import facing_travel, pose_of
from mate_envs.sim.world import World

_LOGGER = logging.getLogger(__name__)

_PLAN_EVERY_S = 0.4
#: From this near, the robot goes straight to its goal.
_ARRIVING_M = 0.3
_LOOK_AHEAD_M = 0.35
#: A robot on a detour returns to the straight way only if that has this much more room.
_HYSTERESIS_M = 0.08
#: Without room to turn, a robot steps sideways or backwards where it would turn further.
_SHARP_TURN_RAD = 1.0
#: A robot whose goal is taken by another waits this far from it.
_QUEUE_M = 1.2
_AT_REFUGE_M = 0.15
#: How long a robot waits for others before it makes room, if it has the right of way.
PATIENCE_S = 5.0


class Navigator:
    """Chooses the way of one walk, and chooses again as things move.

    The robot goes straight while that is free, and otherwise follows a planned path. Without any
    way, it stands and waits for one. Where robots meet, the one with the lower number goes first.

    Args:
        agent: The robot.
        floor_map: Returns the present map.
        ignore: Props and robots that it may walk into.
    """

    def __init__(
        self, agent: str, floor_map: Callable[[], FloorMap], ignore: Sequence[str] = ()
    ) -> None:
        if isinstance(ignore, str):
            raise InputError(f"ignore must be a list of names, such as [{ignore!r}].")
        self._agent = agent
        self._floor_map = floor_map
        self._ignore = ignore
        self._until_plan_s = 0.0
        self._path: FloorPath | None = None
        self._stands = False
        self._has_room_to_turn = True
        self._refuge: Pose | None = None
        self._blocked_s = 0.0
        self._has_warned = False

    def error(self, world: World, goal: Pose, within_m: float, step_s: float) -> Array | None:
        """Find what to steer for in this step.

        Args:
            world: The present state, as a batch of one.
            goal: The pose for the robot's pelvis.
            within_m: How near to the goal the walk ends.
            step_s: The length of the step.

        Returns:
            The error for `steer`, or None if the robot should stand.
        """
        pose = pose_of(world, self._agent)
        to_goal = pose.error_to(goal)
        if np.hypot(*to_goal[:2]) < max(_ARRIVING_M, within_m):
            return facing_travel(to_goal)
        if self._until_plan_s <= 0:
            self._until_plan_s = _PLAN_EVERY_S
            self._plan(world, pose, goal, within_m)
        self._until_plan_s -= step_s
        if self._stands:
            return None
        if self._path is None:
            return facing_travel(to_goal)
        return self._along(self._path, pose, to_goal[2])

    def _along(self, path: FloorPath, pose: Pose, last_turn: float) -> Array:
        """As if the goal lay at the path's remaining length, in the direction of its next part."""
        forward, left, _ = pose.error_to(path.ahead_of(pose, _LOOK_AHEAD_M))
        stretch = max(1, path.remaining_m(pose) / _LOOK_AHEAD_M)
        error = facing_travel(np.array([stretch * forward, stretch * left, last_turn]))
        if abs(error[2]) > _SHARP_TURN_RAD and not self._has_room_to_turn:
            error[2] = 0
        return error

    def _plan(self, world: World, pose: Pose, goal: Pose, within_m: float) -> None:
        pedestrian = Pedestrian.of(self._agent, world, self._floor_map(), self._ignore)
        end = _short_of(goal, pose, within_m)
        others = [
            robot for robot in world.index.agents if robot not in (self._agent, *self._ignore)
        ]
        on_the_goal = traffic.standing_at(world, others, end)
        spare_m = 0.0 if self._path is None else _HYSTERESIS_M
        self._path = None
        self._stands = False
        self._has_room_to_turn = pedestrian.has_room_to_turn(pose)

        if not on_the_goal or (math.dist(pose[:2], end[:2]) > _QUEUE_M and not self._refuge):
            later = replace(pedestrian, floor=pedestrian.floor.without(*on_the_goal))
            is_free = later.can_go_straight(pose, end, spare_m)
            if not is_free:
                self._path = later.plan(pose, goal) or later.plan(pose, end)
            if is_free or self._path:
                self._refuge = None
                self._blocked_s = 0.0
                next_stop = self._path.ahead_of(pose, 1.0) if self._path else end
                self._stands = traffic.must_give_way(world, self._agent, others, next_stop)
                return
        self._wait(world, pedestrian, others, pose, end)

    def _wait(
        self, world: World, pedestrian: Pedestrian, others: list[str], pose: Pose, end: Pose
    ) -> None:
        """There is no way. If that is because of robots, they may be waiting for this one."""
        self._blocked_s += _PLAN_EVERY_S
        is_impatient = self._blocked_s > PATIENCE_S
        if not self._refuge and (is_impatient or traffic.is_outranked(world, self._agent, others)):
            self._refuge = traffic.find_refuge(world, pedestrian, others, pose, end)
        if self._refuge and math.dist(pose[:2], self._refuge[:2]) > _AT_REFUGE_M:
            self._path = pedestrian.plan(pose, self._refuge)
        self._stands = self._path is None
        if is_impatient and not self._has_warned:
            self._has_warned = True
            warn_of_no_way(self._agent, pose, end)


def warn_of_no_way(mover: str, start: Pose, goal: Pose) -> None:
    """Log that `mover` waits, because it cannot get from `start` to `goal`."""
    message = "%s has no free way from (%.2f, %.2f) to (%.2f, %.2f), and waits for one."
    _LOGGER.warning(message, mover, start.x, start.y, goal.x, goal.y)


def _short_of(goal: Pose, start: Pose, distance_m: float) -> Pose:
    """The pose that lies that far before the goal, on the straight way from the start."""
    share = distance_m / math.dist(start[:2], goal[:2])
    return Pose(goal.x + share * (start.x - goal.x), goal.y + share * (start.y - goal.y), goal.yaw)
