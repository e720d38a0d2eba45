"""What a G1's own sensors report."""

import numpy as np

from mate_envs.base.arrays import Array

GYRO = slice(0, 3)
GRAVITY = slice(3, 6)
JOINT_POS = slice(6, 49)
JOINT_VEL = slice(49, 92)
#: Where each reading lies among the numbers of one robot.
PARTS = {"gyro": GYRO, "gravity": GRAVITY, "joint_pos": JOINT_POS, "joint_vel": JOINT_VEL}
SIZE = JOINT_VEL.stop


class Readings:
    """The sensor readings of some robots at one moment.

    Vectors are in the pelvis frame, and joints are in the order of `g1.JOINT_NAMES`.

    Args:
        rows: One row per robot, of shape (robots, `SIZE`), laid out as `PARTS` says.

    Attributes:
        rows: The same numbers as a writable, C-contiguous float64 array, copied only if they were
            not one. Numba would compile the controller again for any other kind of array.
    """

    def __init__(self, rows: Array) -> None:
        if rows.ndim != 2 or rows.shape[1] != SIZE:  # compiled loops do not check their indices
            raise ValueError(f"Readings must have the shape (robots, {SIZE}), not {rows.shape}.")
        is_usable = rows.flags.carray and rows.dtype == np.float64
        self.rows = rows if is_usable else rows.astype(np.float64, order="C")

    @property
    def gyro(self) -> Array:
        """The pelvis's angular velocity in rad/s, of shape (robots, 3)."""
        return self.rows[:, GYRO]

    @property
    def gravity(self) -> Array:
        """The unit vector that points down, of shape (robots, 3)."""
        return self.rows[:, GRAVITY]

    @property
    def joint_pos(self) -> Array:
        """The joint angles in rad, of shape (robots, 43)."""
        return self.rows[:, JOINT_POS]

    @property
    def joint_vel(self) -> Array:
        """The joint speeds in rad/s, of shape (robots, 43)."""
        return self.rows[:, JOINT_VEL]
