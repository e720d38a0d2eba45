"""Which geoms a camera can see, and how large. MuJoCo draws every geom, and without a GPU each triangle costs."""

import mujoco
import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.robot.g1 import CAMERA_ASPECT


def in_view(model: mujoco.MjModel, data: mujoco.MjData, camera: int) -> Array:
    """False for the geoms whose bounding box lies wholly beyond one side of the camera's view."""
    half = np.tan(np.radians(model.cam_fovy[camera]) / 2)
    wide = CAMERA_ASPECT * half
    outward = data.cam_xmat[camera].reshape(3, 3) @ [
        (1, -1, 0, 0),
        (0, 0, 1, -1),
        (wide, wide, half, half),
    ]
    local = (data.geom_xmat.reshape(-1, 3, 3).swapaxes(1, 2).reshape(-1, 3) @ outward).reshape(
        -1, 3, 4
    )
    centres = (data.geom_xpos - data.cam_xpos[camera]) @ outward + np.vecmat(
        model.geom_aabb[:, :3], local
    )
    beyond = centres > np.vecmat(model.geom_aabb[:, 3:], np.abs(local))
    return ~beyond.any(axis=1) | (model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE.value)


def pixels_per_m(model: mujoco.MjModel, data: mujoco.MjData, camera: int, height: int) -> Array:
    """The scale at which each geom's centre appears in an image of that height."""
    focal = height / 2 / np.tan(np.radians(model.cam_fovy[camera]) / 2)
    return focal / (np.linalg.norm(data.geom_xpos - data.cam_xpos[camera], axis=1) + 1e-6)
