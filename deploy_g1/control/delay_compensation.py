"""Makes up for the delay between a reading and the command that follows from it.

The walker can fall if that delay reaches 40 ms. So it is shown the state that the robot will be in when its command
arrives: a model of the robot on a floor is run on from the readings, under the commands that are still on their way.
"""

from collections import deque

import mujoco
import numpy as np

from mate_envs.base.arrays import Array, quat_to_matrix
from mate_envs.robot import g1
from mate_envs.robot.hardware import Hardware
from mate_envs.robot.kinematics import tilt_quat
from mate_envs.robot.motors import MotorCommand
from mate_envs.robot.readings import PARTS, Readings
from mate_envs.scene.build import SUBSTEPS
from mate_envs.scene.lone_robot import lone_robot

_SINKING_M = 0.001
#: A corner of a sole that is this much above the lowest one counts as a third as planted.
_PLANTED_M = 0.002


class DelayCompensation:
    def __init__(self, delay_s: float, kp: Array, kd: Array, locked_waist: bool = False) -> None:
        robot = lone_robot(kp, kd, "hand")
        Hardware(locked_waist).apply(robot)
        self._model = model = robot.compile()
        self._data = mujoco.MjData(model)
        self._corners = np.flatnonzero(model.geom_type == mujoco.mjtGeom.mjGEOM_SPHERE)
        #: One per substep.
        self._underway: deque[Array] = deque(maxlen=round(delay_s / model.opt.timestep))

    def sent(self, command: MotorCommand) -> None:
        self._underway.extend([command.servo_target[g1.BODY]] * SUBSTEPS)

    def _stand_on_floor(self, row: Array) -> None:
        """The pelvis's height and velocity are not measured. They follow from the planted foot."""
        model, data = self._model, self._data
        data.qpos[:3], data.qvel[:3], data.qvel[3:6] = 0, 0, row[PARTS["gyro"]]
        data.qpos[3:7] = tilt_quat(row[PARTS["gravity"]])
        data.qpos[7:], data.qvel[6:] = (
            row[PARTS["joint_pos"]][g1.BODY],
            row[PARTS["joint_vel"]][g1.BODY],
        )
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        heights = data.geom_xpos[self._corners, 2] - model.geom_size[self._corners, 0]
        jacobians = np.zeros((len(heights), 3, model.nv))
        for corner, jacobian in zip(self._corners, jacobians, strict=True):
            mujoco.mj_jacGeom(model, data, jacobian, None, corner)
        planted = np.exp((heights.min() - heights) / _PLANTED_M)
        data.qvel[:3], data.qpos[2] = (
            -planted @ (jacobians @ data.qvel) / planted.sum(),
            -heights.min() - _SINKING_M,
        )

    def __call__(self, readings: Readings) -> Readings:
        row, data = readings.rows[0].copy(), self._data
        self._stand_on_floor(row)
        for data.ctrl[:] in self._underway:
            mujoco.mj_step(self._model, data)
        if data.warning.number.any():  # the model blew up
            mujoco.mj_resetData(self._model, data)
            return readings
        row[PARTS["gyro"]], row[PARTS["gravity"]] = (
            data.qvel[3:6],
            -quat_to_matrix(data.qpos[3:7])[2],
        )
        row[PARTS["joint_pos"]][g1.BODY], row[PARTS["joint_vel"]][g1.BODY] = (
            data.qpos[7:],
            data.qvel[6:],
        )
        return Readings(row[None])
