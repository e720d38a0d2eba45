"""A planned way over the floor."""

from itertools import pairwise

import numpy as np

from mate_envs.base.arrays import Array, wrap_angle
from mate_envs.base.pose import Pose

_STEP_M = 0.02


class FloorPath:
    """Poses that lead from a start to a goal. `plan_path` makes one.

    Distances along a path include its turns: 1 rad counts as far as it moves the outer end of
    the footprint. A path has no memory, so robots that follow one together always agree.

    Args:
        corners: The poses between which it is straight, of shape (corners, 3).
        lever_m: How far a turn of 1 rad counts.

    Attributes:
        poses: The x, y and yaw at every 2 cm or less, of shape (poses, 3).
        length_m: Its whole length.
    """

    def __init__(self, corners: Array, lever_m: float) -> None:
        self._scale = np.array([1, 1, lever_m])
        corners = np.column_stack([corners[:, :2], np.unwrap(corners[:, 2])])
        pieces = [corners[:1]]
        for start, end in pairwise(corners):
            steps = 1 + int(np.linalg.norm((end - start) * self._scale) / _STEP_M)
            pieces.append(np.linspace(start, end, steps + 1)[1:])
        self.poses = np.concatenate(pieces)
        steps_m = np.linalg.norm(np.diff(self.poses, axis=0) * self._scale, axis=1)
        self._along_m = np.concatenate([[0], np.cumsum(steps_m)])
        self.length_m = float(self._along_m[-1])

    def remaining_m(self, pose: Pose) -> float:
        """Returns how far it is to the goal, from the point of the path nearest to `pose`."""
        offsets = self.poses - pose
        offsets[:, 2] = wrap_angle(offsets[:, 2])
        nearest = np.linalg.norm(offsets * self._scale, axis=1).argmin()
        return self.length_m - float(self._along_m[nearest])

    def ahead_of(self, pose: Pose, distance_m: float) -> Pose:
        """Find a pose to steer towards.

        Args:
            pose: Where the robot or the load is now.
            distance_m: How far to look ahead. A longer look is smoother, and cuts corners more.

        Returns:
            The pose that much further along the path, or the goal.
        """
        along_m = self.length_m - self.remaining_m(pose) + distance_m
        x, y, yaw = (float(np.interp(along_m, self._along_m, column)) for column in self.poses.T)
        return Pose(x, y, wrap_angle(yaw))
