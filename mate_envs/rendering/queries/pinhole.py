"""A camera's matrices, in OpenCV's conventions: x to the right, y down and z forward."""

import mujoco
import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.rendering.queries.culling import tan_half_fovy
from mate_envs.robot.g1 import CAMERA_ASPECT

#: MuJoCo's cameras have y up, and look along -z.
_AXIS_SIGNS = (1, -1, -1)


def intrinsics(model: mujoco.MjModel, camera: int, size: tuple[int, int]) -> Array:
    """Get the matrix that takes a point in a camera's frame to its pixel.

    Args:
        model: The scene.
        camera: The camera's id.
        size: The image's (height, width). Unless that is 4:3, the two focal lengths differ.

    Returns:
        A float32 matrix of shape (3, 3). The centre of the top left pixel is at (0, 0).
    """
    height, width = size
    half_height = tan_half_fovy(model, camera)
    focal_x = width / 2 / (CAMERA_ASPECT * half_height)
    focal_y = height / 2 / half_height
    rows = [(focal_x, 0, (width - 1) / 2), (0, focal_y, (height - 1) / 2), (0, 0, 1)]
    return np.array(rows, np.float32)


def camera_pose(data: mujoco.MjData, camera: int) -> Array:
    """Get the matrix that takes a point in a camera's frame to the room's frame.

    Args:
        data: The scene's state, with the poses of the cameras computed.
        camera: The camera's id.

    Returns:
        A float32 matrix of shape (4, 4), in metres.
    """
    pose = np.eye(4, dtype=np.float32)
    pose[:3, :3] = data.cam_xmat[camera].reshape(3, 3) * _AXIS_SIGNS
    pose[:3, 3] = data.cam_xpos[camera]
    return pose
