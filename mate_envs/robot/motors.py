"""What a G1's motors are told."""

from typing import NamedTuple

from mate_envs.base.arrays import Array


class MotorCommand(NamedTuple):
    """Each motor applies ``kp * (position - q) - kd * dq + torque``."""

    position: Array
    kp: Array
    kd: Array
    torque: Array

    @property
    def servo_target(self) -> Array:
        """The target with which a plain position servo, such as MuJoCo's, applies the same torque."""
        return self.position + self.torque / self.kp
