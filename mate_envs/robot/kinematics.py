"""What follows from joint angles and the IMU alone: gravity torques, the pelvis's height and tilt."""

import functools

import mujoco
import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.robot import g1
from mate_envs.robot.model import robot_spec
from mate_envs.robot.readings import Readings

_GRAVITY_M_S2 = 9.81
_ANKLE_HEIGHT_M = 0.035
_BODY_JOINTS = g1.FINGERS.start


@functools.cache
def _skeleton() -> mujoco.MjSpec:
    """The bare links, with the fingers fused into the wrists, on three slides in place of the free joint."""
    spec = robot_spec()
    joints = [
        joint
        for joint in spec.joints
        if "hand" in joint.name or joint.type == mujoco.mjtJoint.mjJNT_FREE
    ]
    for element in (
        *spec.actuators,
        *spec.excludes,
        *spec.geoms,
        *spec.cameras,
        *spec.sites,
        *joints,
    ):
        spec.delete(element)
    pelvis = spec.body("pelvis")
    pelvis.pos, spec.compiler.fusestatic = (0, 0, 0), True
    for body in spec.bodies:  # so that a unit acceleration loads the joints as gravity does
        body.mass *= _GRAVITY_M_S2
    for axis in -np.eye(3):
        pelvis.add_joint(type=mujoco.mjtJoint.mjJNT_SLIDE, axis=axis)
    spec.compile()
    return mujoco.MjSpec.from_string(spec.to_xml())


@functools.lru_cache(maxsize=8)
def _skeletons(count: int) -> mujoco.MjModel:
    spec = mujoco.MjSpec()
    spec.option.gravity, spec.memory = (0, 0, 0), 2**20 + count * 2**16
    spec.option.integrator = _skeleton().option.integrator
    for number in range(count):
        spec.attach(_skeleton().copy(), prefix=f"{number}/", frame=spec.worldbody.add_frame())
    return spec.compile()


def tilt_quat(gravity: Array) -> Array:
    """The orientation, without a heading, of a body that measures this direction of gravity."""
    mujoco.mju_quatZ2Vec(quat := np.zeros(4), -gravity)
    return quat * (1, -1, -1, -1)


class Kinematics:
    """For ``count`` robots. MuJoCo serves as a rigid-body library here, on hardware too; nothing is simulated.

    Each pelvis stays at the origin. Accelerating it against gravity loads the joints as gravity would.
    """

    def __init__(self, count: int) -> None:
        self._model = model = _skeletons(count)
        self._data = data = mujoco.MjData(model)
        self._angles, self._push = (
            data.qpos.reshape(count, -1)[:, 3:],
            data.qacc.reshape(count, -1)[:, :3],
        )
        self._forces = np.zeros(model.nv)
        left, right = (model.body(f"0/{side}_ankle_roll_link").id - 1 for side in g1.SIDES)
        self._ankles = (
            data.xpos[1:].reshape(count, -1, 3)[:, left : right + 1 : right - left].swapaxes(1, 2)
        )
        self._torques = self._forces.reshape(count, -1)[:, 3:]
        self._posed: Readings | None = None

    def _pose(self, readings: Readings) -> None:
        if readings is not self._posed:
            self._posed, self._angles[:] = readings, readings.joint_pos[:, :_BODY_JOINTS]
            mujoco.mj_kinematics(self._model, self._data)

    def gravity_torques(self, readings: Readings) -> Array:
        """The (robots, 29) torques that hold each body joint's links up. The next call overwrites them."""
        self._pose(readings)
        self._push[:] = readings.gravity
        mujoco.mj_comPos(self._model, self._data)
        mujoco.mj_rne(self._model, self._data, 1, self._forces)
        return self._torques

    def pelvis_heights(self, readings: Readings) -> list[float]:
        """Each pelvis's height above the sole of its lower foot, in metres."""
        self._pose(readings)
        below = np.vecmat(readings.gravity, self._ankles)
        return [max(ankles) + _ANKLE_HEIGHT_M for ankles in below.tolist()]
