"""Makes up for the delay between a reading and the command that follows from it."""

from collections import deque

import mujoco
import numpy as np

from mate_envs.base.arrays import Array, quat_to_matrix
from mate_envs.robot import g1
from mate_envs.robot.hardware import Hardware
from mate_envs.robot.kinematics import tilt_quat
from mate_envs.robot.motors import MotorCommand
from mate_envs.robot.readings import Readings
from mate_envs.scene.build import SUBSTEPS
from mate_envs.scene.lone_robot import lone_robot

#: How deep the lowest corner of a sole is put into the floor, so that it has contact.
_PENETRATION_M = 0.001
#: A corner of a sole that is this much above the lowest one counts as a third as planted.
_PLANTED_M = 0.002


class DelayCompensation:
    """Predicts the readings at the time when the next command will take effect.

    The walker can fall if its commands are 40 ms late. So a model of the robot on a floor is run
    on from the readings, under the commands that are still on their way, and the walker is shown
    the result.

    Args:
        delay_s: The time from a reading to its command's effect.
        kp: Each joint's stiffness (N m/rad).
        kd: Each joint's damping (N m s/rad).
        locked_waist: Whether the waist's roll and pitch are locked.
    """

    def __init__(self, delay_s: float, kp: Array, kd: Array, locked_waist: bool = False) -> None:
        robot = lone_robot(kp, kd, "hand")
        Hardware(locked_waist).apply(robot)
        self._model = robot.compile()
        self._data = mujoco.MjData(self._model)
        self._sole_corners = np.flatnonzero(self._model.geom_type == mujoco.mjtGeom.mjGEOM_SPHERE)
        substeps = round(delay_s / self._model.opt.timestep)
        #: The servo targets that are on their way, one for each physics step.
        self._pending_targets: deque[Array] = deque(maxlen=substeps)

    def sent(self, command: MotorCommand) -> None:
        """Remember the `command` of this tick."""
        self._pending_targets.extend([command.servo_target[g1.BODY]] * SUBSTEPS)

    def __call__(self, readings: Readings) -> Readings:
        """Returns the prediction from one robot's `readings`, or those if the model blows up."""
        data = self._data
        self._copy_to_model(readings)
        self._stand_on_floor()
        for targets in self._pending_targets:
            data.ctrl[:] = targets
            mujoco.mj_step(self._model, data)
        if data.warning.number.any():
            mujoco.mj_resetData(self._model, data)
            return readings
        predicted = Readings(readings.rows.copy())
        predicted.gyro[0] = data.qvel[3:6]
        predicted.gravity[0] = -quat_to_matrix(data.qpos[3:7])[2]
        predicted.joint_pos[0, g1.BODY] = data.qpos[7:]
        predicted.joint_vel[0, g1.BODY] = data.qvel[6:]
        return predicted

    def _copy_to_model(self, readings: Readings) -> None:
        data = self._data
        data.qpos[:3] = 0
        data.qpos[3:7] = tilt_quat(readings.gravity[0])
        data.qpos[7:] = readings.joint_pos[0, g1.BODY]
        data.qvel[:3] = 0
        data.qvel[3:6] = readings.gyro[0]
        data.qvel[6:] = readings.joint_vel[0, g1.BODY]

    def _stand_on_floor(self) -> None:
        """The pelvis's height and velocity are not measured. They follow from the planted foot."""
        model = self._model
        data = self._data
        corners = self._sole_corners
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        heights = data.geom_xpos[corners, 2] - model.geom_size[corners, 0]
        jacobians = np.zeros((len(corners), 3, model.nv))
        for corner, jacobian in zip(corners, jacobians, strict=True):
            mujoco.mj_jacGeom(model, data, jacobian, None, corner)
        corner_velocities = jacobians @ data.qvel
        weights = np.exp((heights.min() - heights) / _PLANTED_M)
        data.qvel[:3] = -weights @ corner_velocities / weights.sum()
        data.qpos[2] = -heights.min() - _PENETRATION_M
