"""What follows from joint angles and the IMU alone: the arms' gravity torques and the pelvis height."""

import functools
from collections.abc import Sequence

import mujoco
import numpy as np

from mate_envs.arrays import Array, quat_to_matrix
from mate_envs.robot import g1
from mate_envs.robot.model import robot_model

_GRAVITY_M_S2 = 9.81
_ANKLE_HEIGHT_M = 0.035


class _Limbs:
    """The left and right copy of a chain of hinges that starts at the pelvis."""

    def __init__(self, chains: Sequence[Sequence[str]]) -> None:
        model = robot_model()
        self.joints = np.array([[g1.JOINT_NAMES.index(name) for name in chain] for chain in chains]).T
        ids = np.array([[model.joint(f"{name}_joint").id for name in chain] for chain in chains]).T
        self.bodies, self.axes = model.jnt_bodyid[ids], model.jnt_axis[ids]
        # Rodrigues' formula: a link's transform is constant + sin(q) * sine + cos(q) * cosine.
        fixed = quat_to_matrix(model.body_quat[self.bodies])
        skew = np.cross(np.eye(3), self.axes[..., None, :])
        self._constant, self._sine, self._cosine = np.zeros((3, *ids.shape, 4, 4))
        self._constant[..., :3, :3] = fixed @ (np.eye(3) + skew @ skew)
        self._constant[..., :3, 3], self._constant[..., 3, 3] = model.body_pos[self.bodies], 1
        self._sine[..., :3, :3], self._cosine[..., :3, :3] = fixed @ skew, -fixed @ skew @ skew

    def frames(self, joint_pos: Array) -> Array:
        """Each link in the pelvis frame, as (robot, link, side, 4, 4)."""
        angles = joint_pos[:, self.joints, None, None]
        frames = self._constant + np.sin(angles) * self._sine + np.cos(angles) * self._cosine
        stride = 1
        while stride < len(self.joints):  # a prefix product in log(n) calls
            frames[:, stride:] = frames[:, :-stride] @ frames[:, stride:]
            stride *= 2
        return frames


class _Arms(_Limbs):
    def __init__(self) -> None:
        super().__init__([[*g1.WAIST_JOINTS, *(f"{side}_{joint}" for joint in g1.ARM_JOINTS)] for side in g1.SIDES])
        model, links = robot_model(), self.bodies[3:]
        mass, centre = model.body_mass[links], model.body_ipos[links]
        data = mujoco.MjData(model)
        mujoco.mj_forward(model, data)
        for side, wrist in enumerate(links[-1]):  # the fingers count as part of the wrist
            mass[-1, side] = model.body_subtreemass[wrist]
            centre[-1, side] = (data.subtree_com[wrist] - data.xpos[wrist]) @ data.xmat[wrist].reshape(3, 3)
        self.carried_mass = model.body_subtreemass[links][..., None]
        self.columns = np.zeros((7, 2, 4, 2))  # per link: its first moment of mass, and its joint's axis
        self.columns[..., :3, 0], self.columns[..., 3, 0] = mass[..., None] * centre, mass
        self.columns[..., :3, 1] = self.axes[3:]


@functools.cache
def _arms() -> _Arms:
    return _Arms()


@functools.cache
def _legs() -> _Limbs:
    return _Limbs([[f"{side}_{joint}" for joint in g1.LEG_JOINTS] for side in g1.SIDES])


_CROSS = np.cross(np.eye(3)[None], np.eye(3)[:, None]).reshape(3, 9)  # v @ (g @ _CROSS).reshape(3, 3) = v x g


def arm_gravity_torques(joint_pos: Array, gravity: Array) -> Array:
    """The (robots, 14) torques that hold the empty arms up. ``gravity`` is a unit vector in the pelvis frame."""
    arms = _arms()
    frames = arms.frames(joint_pos)[:, 3:, :, :3]
    turned = frames @ arms.columns
    moments = turned[:, ::-1, ..., 0].cumsum(axis=1)[:, ::-1] - arms.carried_mass * frames[..., 3]
    load = moments @ (gravity @ _CROSS).reshape(-1, 1, 3, 3)
    return -_GRAVITY_M_S2 * np.vecdot(load, turned[..., 1]).swapaxes(1, 2).reshape(-1, 14)


def pelvis_height(joint_pos: Array, gravity: Array) -> Array:
    """The pelvis's height above the sole of the lower foot, in metres."""
    ankles = _legs().frames(joint_pos)[:, -1, :, :3, 3]
    return np.vecdot(ankles, gravity[:, None]).max(axis=1) + _ANKLE_HEIGHT_M
