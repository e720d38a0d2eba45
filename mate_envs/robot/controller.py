"""Turns actions and a robot's own sensor readings into motor commands. It knows nothing of the simulator."""

from typing import NamedTuple

import numpy as np

from mate_envs.arrays import Array, slew
from mate_envs.robot import action as layout
from mate_envs.robot import g1
from mate_envs.robot.hand import finger_targets, measured_grips
from mate_envs.robot.kinematics import arm_gravity_torques, pelvis_height
from mate_envs.robot.walker import Walker, leg_pose

#: A standing robot steps above either of these, and a stepping one stops 0.3 s after both fall below half.
DEAD_ZONE_M_S, DEAD_ZONE_RAD_S = 0.05, 0.1
ARM_SPEED_RAD_S = 3.0  # faster arms can knock the walker over
GRIP_SPEED_PER_S = 2.0

AGENT_POS_NAMES = (
    *(f"gyro_{axis}" for axis in "xyz"),
    *layout.ACTION_NAMES[layout.HEIGHT :],
    *(f"gravity_{axis}" for axis in "xyz"),
)


class Readings(NamedTuple):
    """What a G1 reports, one row per robot. Vectors are in the pelvis frame; joints in ``JOINT_NAMES`` order."""

    gyro: Array
    gravity: Array
    joint_pos: Array
    joint_vel: Array

    def agent_pos(self) -> Array:
        """The 24 numbers of ``AGENT_POS_NAMES``. Entries 3 to 20 measure what the action's command."""
        height = pelvis_height(self.joint_pos, self.gravity) - g1.STANDING_HEIGHT_M
        waist_yaw, arms = self.joint_pos[:, g1.WAIST][:, :1], self.joint_pos[:, g1.ARMS]
        grips = measured_grips(self.joint_pos[:, g1.FINGERS])
        return np.concatenate([self.gyro, height[:, None], waist_yaw, arms, grips, self.gravity], 1, dtype=np.float32)


class MotorCommand(NamedTuple):
    """Each motor applies ``kp * (position - q) - kd * dq + torque``."""

    position: Array
    kp: Array
    kd: Array
    torque: Array


def start_pose() -> Array:
    """The 43 joint angles that a robot must have when its controller is reset."""
    legs = leg_pose(np.array([g1.STANDING_HEIGHT_M]))[0]
    return np.concatenate([legs, np.zeros(3), g1.ARMS_READY, finger_targets(np.zeros(2))])


class Controller:
    """The 50 Hz controller of ``count`` robots: the walker for legs and waist, servos for arms and fingers."""

    def __init__(self, count: int) -> None:
        self.walker = Walker(count)
        self._arms, self._grips = np.zeros((count, 14)), np.zeros((count, 2))
        #: All that the controller remembers, as live arrays with one row per robot.
        self.memory = {**self.walker.memory, "arm_targets": self._arms, "grip_targets": self._grips}
        self.reset()

    def reset(self) -> None:
        """Start standing in ``start_pose()``."""
        self.walker.reset()
        self._arms[:], self._grips[:] = g1.ARMS_READY, 0

    def __call__(self, actions: Array, readings: Readings) -> MotorCommand:
        """One tick. ``actions`` is (robots, 21), finite and within bounds."""
        actions = actions.astype(float)
        velocity = actions[:, layout.VELOCITY]
        demand = np.maximum(
            np.hypot(velocity[:, 0], velocity[:, 1]) / DEAD_ZONE_M_S, np.abs(velocity[:, 2]) / DEAD_ZONE_RAD_S
        )
        walk = demand > 1 - 0.5 * self.walker.stepping
        height = g1.STANDING_HEIGHT_M + actions[:, layout.HEIGHT]
        self.walker.command(velocity, walk, height, actions[:, layout.WAIST_YAW])
        slew(self._arms, actions[:, layout.ARMS], ARM_SPEED_RAD_S * g1.TICK_S)
        slew(self._grips, actions[:, layout.GRIPS], GRIP_SPEED_PER_S * g1.TICK_S)

        position = np.concatenate([self.walker.targets(*readings), self._arms, finger_targets(self._grips)], 1)
        torque = np.zeros(position.shape)
        torque[:, g1.ARMS] = arm_gravity_torques(readings.joint_pos, readings.gravity)
        return MotorCommand(position, g1.KP, g1.KD, torque)
