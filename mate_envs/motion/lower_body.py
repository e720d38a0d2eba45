"""Where the torso and the legs are in a squat or a lean, so that an arm's IK can allow for them.

The *ground frame* has its origin on the floor, below the pelvis of the robot when it stands
upright. Its x axis points forward and its z axis up. It stays with the feet while the robot bends.
"""

import functools
from typing import NamedTuple

import mujoco
import numpy as np

from mate_envs.base.arrays import Array, yaw_matrix
from mate_envs.control.posture import posture_at
from mate_envs.robot import g1
from mate_envs.robot.model import robot_model, robot_spec

#: The thighs, the shins and the feet.
LEG_LINKS = tuple(
    f"{side}_{joint}_link" for side in g1.SIDES for joint in ("hip_yaw", "knee", "ankle_roll")
)
_WAIST_YAW = g1.JOINT_NAMES.index("waist_yaw")


class Legs(NamedTuple):
    """The poses of the `LEG_LINKS` in the torso's frame.

    Attributes:
        positions: In metres, of shape (6, 3).
        quats: As (w, x, y, z), of shape (6, 4).
    """

    positions: Array
    quats: Array

    def place(self, data: mujoco.MjData) -> None:
        """Move the legs that `add_legs` gave to the model of `data`. Then update its kinematics."""
        data.mocap_pos[:] = self.positions
        data.mocap_quat[:] = self.quats


def add_legs(spec: mujoco.MjSpec) -> list[mujoco.MjsGeom]:
    """Add the legs' colliders as obstacles, in the standing posture. `Legs.place` moves them.

    Args:
        spec: A model whose world frame is the torso's, and that has no mocap bodies yet.

    Returns:
        The new capsules. Each has the name of its link.
    """
    robot = robot_model()
    standing = LowerBody().commanded(0, 0).legs
    capsules = []
    for link, position, quat in zip(LEG_LINKS, *standing, strict=True):
        is_capsule = robot.geom_type == mujoco.mjtGeom.mjGEOM_CAPSULE
        collider = robot.geom(np.argmax(is_capsule & (robot.geom_bodyid == robot.body(link).id)))
        body = spec.worldbody.add_body(name=link, mocap=True, pos=position, quat=quat)
        capsule = body.add_geom(
            name=link,
            type=mujoco.mjtGeom.mjGEOM_CAPSULE,
            size=collider.size,
            pos=collider.pos,
            quat=collider.quat,
        )
        capsules.append(capsule)
    return capsules


class BodyPose(NamedTuple):
    """A standing robot's torso and legs.

    Attributes:
        torso_position: In the ground frame, in metres.
        torso_rotation: The torso's axes in the ground frame, as the columns of a matrix.
        legs: In the torso's frame.
        pelvis_position: In the ground frame, in metres.
    """

    torso_position: Array
    torso_rotation: Array
    legs: Legs
    pelvis_position: Array


@functools.cache
def _model() -> mujoco.MjModel:
    spec = robot_spec()
    spec.option.disableflags = mujoco.mjtDisableBit.mjDSBL_CONSTRAINT
    spec.memory = 2**17  # the default of 13 MB is slow to allocate for thousands of experts
    return spec.compile()


class LowerBody:
    """Forward kinematics of the legs and the waist."""

    def __init__(self) -> None:
        self._model = _model()
        self._data = mujoco.MjData(self._model)
        joints = [self._model.joint(f"{name}_joint").id for name in g1.JOINT_NAMES[g1.LOWER_BODY]]
        self._angles = self._model.jnt_qposadr[joints]
        self._links = [self._model.body(link).id for link in LEG_LINKS]
        self._feet = [self._model.body(f"{side}_ankle_roll_link").id for side in g1.SIDES]
        self._torso = self._model.body("torso_link").id

        self._pose(posture_at(np.array([g1.STANDING_HEIGHT_M]), np.zeros(1)).angles[0], 0)
        self._ankles_m = self._data.xpos[self._feet].mean(axis=0)  # in the ground frame
        self._ankles_m[2] += g1.STANDING_HEIGHT_M

    def commanded(self, height_m: float, lean_rad: float, waist_yaw_rad: float = 0.0) -> BodyPose:
        """Find the posture that the whole-body walker aims at.

        Args:
            height_m: The pelvis height relative to standing, as in an action.
            lean_rad: The torso's forward lean, as in an action.
            waist_yaw_rad: The waist's yaw.

        Returns:
            The torso and the legs. A deep squat leans even if `lean_rad` is 0.
        """
        posture = posture_at(np.array([g1.STANDING_HEIGHT_M + height_m]), np.array([lean_rad]))
        angles = posture.angles[0]
        angles[_WAIST_YAW] = waist_yaw_rad
        self._pose(angles, posture.pelvis_pitch[0])
        pelvis = self._ankles_m - self._data.xpos[self._feet].mean(axis=0)
        rotation = self._data.xmat[self._torso].reshape(3, 3).copy()
        return BodyPose(pelvis + self._data.xpos[self._torso], rotation, self._legs(), pelvis)

    def legs(self, angles: Array) -> Legs:
        """Returns where the legs are at the 15 measured `angles` of the legs and the waist."""
        self._pose(angles, 0)
        return self._legs()

    def ground_frame(self, angles: Array, position: Array, rotation: Array) -> tuple[Array, Array]:
        """Find the ground frame of a standing robot from its feet.

        Args:
            angles: The 15 measured angles of the legs and the waist.
            position: The pelvis's position in the room, in metres.
            rotation: The pelvis's rotation matrix in the room.

        Returns:
            The frame's origin and its rotation matrix, in the room.
        """
        self._pose(angles, 0)
        ankles = position + rotation @ self._data.xpos[self._feet].mean(axis=0)
        forward = rotation @ self._data.xmat[self._feet].reshape(2, 3, 3)[:, :, 0].mean(axis=0)
        axes = yaw_matrix(np.arctan2(forward[1], forward[0]))
        return (ankles - axes @ self._ankles_m) * (1, 1, 0), axes

    def _pose(self, angles: Array, pelvis_pitch: float) -> None:
        self._data.qpos[:7] = (0, 0, 0, np.cos(pelvis_pitch / 2), 0, np.sin(pelvis_pitch / 2), 0)
        self._data.qpos[self._angles] = angles
        mujoco.mj_kinematics(self._model, self._data)

    def _legs(self) -> Legs:
        data = self._data
        axes = data.xmat[self._torso].reshape(3, 3)
        positions = (data.xpos[self._links] - data.xpos[self._torso]) @ axes
        into_torso = data.xquat[self._torso] * (1, -1, -1, -1)
        quats = np.empty((len(LEG_LINKS), 4))
        for quat, link in zip(quats, self._links, strict=True):
            mujoco.mju_mulQuat(quat, into_torso, data.xquat[link])
        return Legs(positions, quats)
