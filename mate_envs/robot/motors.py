"""The command that a G1's motors receive."""

from typing import NamedTuple

from mate_envs.base.arrays import Array


class MotorCommand(NamedTuple):
    """Each motor applies the torque `kp * (position - q) - kd * dq + torque`.

    All arrays have the shape (..., 43), in the order of `g1.JOINT_NAMES`.

    Attributes:
        position: The target angle, in rad.
        kp: The stiffness, in N m/rad.
        kd: The damping, in N m s/rad.
        torque: The feed-forward torque, in N m.
    """

    position: Array
    kp: Array
    kd: Array
    torque: Array

    @property
    def servo_target(self) -> Array:
        """The target with which a plain position servo, like MuJoCo's, gives the same torque."""
        return self.position + self.torque / self.kp
