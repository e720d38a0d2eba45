"""What a G1's own sensors report."""

from mate_envs.base.arrays import Array

#: Where each reading lies in a row.
PARTS = {
    "gyro": slice(0, 3),
    "gravity": slice(3, 6),
    "joint_pos": slice(6, 49),
    "joint_vel": slice(49, 92),
}
SIZE = 92


class Readings:
    """One row per robot. Vectors are in the pelvis frame, and joints in ``JOINT_NAMES`` order. Never change one."""

    def __init__(self, rows: Array) -> None:
        self.rows = rows
        self.gravity, self.joint_pos = rows[:, PARTS["gravity"]], rows[:, PARTS["joint_pos"]]
