"""Poses on the floor."""

from typing import NamedTuple

import numpy as np

from mate_envs.base.arrays import Array, wrap_angle


class Pose(NamedTuple):
    """A place and heading on the floor: metres and radians."""

    x: float
    y: float
    yaw: float

    def moved(self, forward: float = 0.0, left: float = 0.0, turn: float = 0.0) -> "Pose":
        """This pose after a move given in its own frame."""
        cos, sin = np.cos(self.yaw), np.sin(self.yaw)
        return Pose(
            self.x + cos * forward - sin * left,
            self.y + sin * forward + cos * left,
            self.yaw + turn,
        )

    def error_to(self, goal: "Pose") -> Array:
        """The move that leads to ``goal``: forward, left and turn."""
        cos, sin, x, y = np.cos(self.yaw), np.sin(self.yaw), goal.x - self.x, goal.y - self.y
        return np.array([cos * x + sin * y, cos * y - sin * x, wrap_angle(goal.yaw - self.yaw)])
