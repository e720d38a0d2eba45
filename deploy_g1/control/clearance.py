"""Keeps the arms of a rising robot off its legs and off the floor."""

import mujoco
import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.robot import g1
from mate_envs.robot.kinematics import pelvis_heights, tilt_quat
from mate_envs.robot.model import robot_spec
from mate_envs.robot.readings import Readings

#: An arm gives way when it is nearer than this to a leg or to the floor.
CLEARANCE_M = 0.04
#: How fast an arm that touches is moved away. The speed falls to zero at `CLEARANCE_M`.
_AWAY_M_S = 0.3
#: Keeps the joint speeds small where the arm can hardly move in the needed direction, in m^2.
_DAMPING = 0.01

_ARM_LINKS = ("shoulder_yaw", "elbow", "wrist", "hand")
_LEG_LINKS = ("hip", "knee", "ankle")


def _arms_against_legs() -> mujoco.MjModel:
    """A robot on a floor, whose only contacts are those of an arm with a leg or the floor."""
    spec = robot_spec()
    for geom in spec.geoms:
        link = geom.parent.name
        is_arm = any(word in link for word in _ARM_LINKS)
        geom.contype = int(is_arm)
        geom.conaffinity = int(any(word in link for word in _LEG_LINKS))
        geom.margin = CLEARANCE_M if is_arm else 0
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1), contype=0)
    return spec.compile()


class ArmClearance:
    """Finds how the arms must give way, from a model of the robot in its measured pose."""

    def __init__(self) -> None:
        self._model = _arms_against_legs()
        self._data = mujoco.MjData(self._model)
        joints = [self._model.joint(f"{name}_joint") for name in g1.JOINT_NAMES]
        self._qpos = np.array([joint.qposadr[0] for joint in joints])
        self._arm_dofs = np.array([joint.dofadr[0] for joint in joints[g1.ARMS]])

    def joint_speeds(self, readings: Readings) -> Array:
        """Returns 14 speeds (rad/s) for one robot's `readings`. A clear arm gets zeros."""
        model = self._model
        data = self._data
        data.qpos[2] = pelvis_heights(readings)[0]
        data.qpos[3:7] = tilt_quat(readings.gravity[0])
        data.qpos[self._qpos] = readings.joint_pos[0]
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        mujoco.mj_collision(model, data)

        gradients = np.zeros((data.ncon, len(self._arm_dofs)))
        for index in range(data.ncon):
            gradients[index] = self._distance_gradient(data.contact[index])
        wanted_m_s = _AWAY_M_S * (1 - data.contact.dist / CLEARANCE_M)
        hessian = gradients.T @ gradients + _DAMPING * np.eye(len(self._arm_dofs))
        return np.linalg.solve(hessian, gradients.T @ wanted_m_s)

    def _distance_gradient(self, contact: mujoco.MjContact) -> Array:
        """How a contact's distance grows with each arm joint, in m/rad."""
        jacobians = np.zeros((2, 3, self._model.nv))
        for geom, jacobian in zip(contact.geom, jacobians, strict=True):
            body = self._model.geom_bodyid[geom]
            mujoco.mj_jac(self._model, self._data, jacobian, None, contact.pos, body)
        first_to_second = contact.frame[:3]
        return first_to_second @ (jacobians[1] - jacobians[0])[:, self._arm_dofs]
