"""Poses on the floor."""

from typing import NamedTuple

import numpy as np

from mate_envs.base.arrays import Array, wrap_angle


class Pose(NamedTuple):
    """A position and a heading on the floor.

    The room's frame has its origin on the floor in the middle of the room, with z up. A pose is
    also a frame of its own, with x forward and y to the left.

    Attributes:
        x: The position along the room's length, in metres.
        y: The position along the room's width, in metres.
        yaw: The heading in radians, counter-clockwise from the x axis.

    Example:
        ```python
        table = Pose(0, 1.5, math.pi / 2)
        table.moved(-1.2)  # Pose(0, 0.3, pi / 2): 1.2 m in front of the table, facing it
        ```
    """

    x: float
    y: float
    yaw: float

    def moved(self, forward: float = 0.0, left: float = 0.0, turn: float = 0.0) -> "Pose":
        """Move and then turn, in this pose's own frame.

        Args:
            forward: Metres along the heading.
            left: Metres to the left of the heading.
            turn: Radians, counter-clockwise.

        Returns:
            A new pose.
        """
        cos = np.cos(self.yaw)
        sin = np.sin(self.yaw)
        return Pose(
            self.x + cos * forward - sin * left,
            self.y + sin * forward + cos * left,
            self.yaw + turn,
        )

    def error_to(self, goal: "Pose") -> Array:
        """Express another pose in this pose's frame. It is the inverse of `moved`.

        Args:
            goal: The other pose.

        Returns:
            The move that leads to `goal`: forward (m), left (m) and turn (rad, from -pi to pi).
        """
        cos = np.cos(self.yaw)
        sin = np.sin(self.yaw)
        dx = goal.x - self.x
        dy = goal.y - self.y
        forward = cos * dx + sin * dy
        left = cos * dy - sin * dx
        return np.array([forward, left, wrap_angle(goal.yaw - self.yaw)])
