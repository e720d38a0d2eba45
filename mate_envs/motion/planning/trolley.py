"""Finds the way for a cart or a bed, which rolls only along its heading."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.pose import Pose
from mate_envs.motion.planning.floor_map import FloorMap
from mate_envs.motion.planning.navigator import PATIENCE_S, warn_of_no_way
from mate_envs.motion.planning.path import FloorPath
from mate_envs.motion.planning.planner import plan_path
from mate_envs.motion.steering import SWING_SPEED_M_S, pose_of, trolley_swing
from mate_envs.sim.world import World

PUSH_SPEED_M_S = 0.36
#: On its line, a trolley loses this share of its speed while it is steered as hard as possible.
SLOWING_ON_LINE = 0.4

_PLAN_EVERY_S = 1.0
_LOOK_AHEAD_M = 0.3
_MARGIN_M = 0.3
_NEAR_M = 0.25
#: A trolley leaves its line if that would bring it nearer than this to something.
_LEAST_GAP_M = 0.03
#: It returns to the line if that has this much room, and ends this near to the goal (m, m, rad).
_AMPLE_GAP_M = 0.15
_AT_GOAL = (np.inf, 0.08, 0.12)
#: The steps and the longest distance of a prediction.
_STEP_M = 0.1
_LONGEST_M = 60.0


def onto_line(axle: Pose, goal: Pose, lever_m: float) -> Array:
    """Predict how a trolley moves if `trolley_swing` steers it onto the line through a goal.

    Args:
        axle: The pose of its fixed axle.
        goal: The pose for that axle.
        lever_m: How far the axle is ahead of the robot.

    Returns:
        The axle's poses until it is level with the goal, of shape (poses, 3).
    """
    poses = [axle]
    for _ in range(int(_LONGEST_M / _STEP_M)):
        ahead_m, off_line_m, heading = goal.error_to(poses[-1])
        if ahead_m > -_LEAST_GAP_M:
            break
        sideways = trolley_swing(lever_m, off_line_m, heading)
        forward = PUSH_SPEED_M_S * (1 - SLOWING_ON_LINE * abs(sideways) / SWING_SPEED_M_S)
        step_m = min(_STEP_M, -ahead_m)
        half_turn = -sideways / lever_m * step_m / forward / 2
        poses.append(poses[-1].moved(turn=half_turn).moved(step_m, turn=half_turn))
    return np.array(poses)


class Course(NamedTuple):
    """What to steer a trolley for in one step.

    Attributes:
        line: The axle should get onto the line through this pose.
        remaining_m: How far it still has to go.
        slowing: The share of its speed that it loses while it is steered as hard as possible.
            With 1, it turns on the spot.
    """

    line: Pose
    remaining_m: float
    slowing: float


class TrolleyNavigator:
    """Chooses the way of one push: onto the line through the goal, or if that is blocked, a path.

    Args:
        agent: The robot.
        prop: The trolley, which has the frame `<prop>/axle`.
        goal: The pose for the trolley's own frame.
        floor_map: Returns the present map.
    """

    def __init__(
        self, agent: str, prop: str, goal: Pose, floor_map: Callable[[], FloorMap]
    ) -> None:
        self._agent = agent
        self._prop = prop
        self._goal = goal
        self._floor_map = floor_map
        self._until_plan_s = 0.0
        self._is_on_line = True
        self._path: FloorPath | None = None
        self._blocked_s = 0.0

    def course(self, world: World, step_s: float) -> Course | None:
        """Returns the course for a step of `step_s` in `world`, or None while there is no way."""
        axle = pose_of(world, f"{self._prop}/axle")
        if self._until_plan_s <= 0:
            self._until_plan_s = _PLAN_EVERY_S
            self._plan(world, axle)
        self._until_plan_s -= step_s
        if self._is_on_line:
            remaining_m = -self._goal.error_to(pose_of(world, self._prop))[0]
            return Course(self._goal, remaining_m, SLOWING_ON_LINE)
        if self._path is None:
            return None
        ahead_m, _, turn = axle.error_to(Pose(*self._path.poses[-1]))
        if ahead_m < _LEAST_GAP_M and math.dist(axle[:2], self._path.poses[-1, :2]) < _NEAR_M:
            # It cannot reverse, so only the last turn remains.
            return Course(axle.moved(turn=turn), abs(turn) - _AT_GOAL[2] / 2, 1.0)
        return Course(self._path.ahead_of(axle, _LOOK_AHEAD_M), self._path.remaining_m(axle), 1.0)

    def _plan(self, world: World, axle: Pose) -> None:
        everything = self._floor_map()
        footprint = everything.footprint(axle, self._prop, self._agent, rolls=True)
        floor = everything.without(self._prop, self._agent)
        goal = self._goal.moved(*pose_of(world, self._prop).error_to(axle))
        line = onto_line(axle, goal, pose_of(world, self._agent).error_to(axle)[0])
        if self._is_on_line:
            # A partner may still be opening a door. And what is near already may stay so.
            gaps_m = floor.without(*floor.jointed).clearance(footprint, line)
            self._is_on_line = gaps_m.min() > min(_LEAST_GAP_M, gaps_m[0] - _LEAST_GAP_M)
        else:
            arrives = (np.abs(goal.error_to(Pose(*line[-1]))) < _AT_GOAL).all()
            has_room = floor.clearance(footprint, line).min() > _AMPLE_GAP_M
            self._is_on_line = bool(arrives and has_room)
        if self._is_on_line:
            self._path = None
            return

        if self._path:
            along_m = np.arange(0, self._path.remaining_m(axle) + _STEP_M, _STEP_M)
            rest = [self._path.ahead_of(axle, distance_m) for distance_m in along_m]
            gaps_m = floor.clearance(footprint, rest)
            if gaps_m.min() > min(0, gaps_m[0], gaps_m[-1]) - _LEAST_GAP_M:
                return
        self._path = plan_path(floor, footprint, axle, goal, _MARGIN_M)
        self._blocked_s = 0 if self._path else self._blocked_s + _PLAN_EVERY_S
        if self._blocked_s == PATIENCE_S:
            warn_of_no_way(self._prop, axle, goal)
