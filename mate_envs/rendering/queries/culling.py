"""Which geoms a camera can see, and how large.

MuJoCo renders every geom, and without a GPU each triangle costs time.
"""

import mujoco
import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.robot.g1 import CAMERA_ASPECT


def tan_half_fovy(model: mujoco.MjModel, camera: int) -> float:
    """Returns half the height of the view of `camera` in `model`, at a distance of 1."""
    return np.tan(np.radians(model.cam_fovy[camera]) / 2)


def _shadow_reach(model: mujoco.MjModel, data: mujoco.MjData, normals: Array) -> Array:
    """How far each geom's shadows reach against each of the `normals`, as (geoms, normals)."""
    casts = model.light_castshadow.astype(bool)
    directions = data.light_xdir[casts]
    is_sun = model.light_type[casts] == mujoco.mjtLightType.mjLIGHT_DIRECTIONAL.value
    if not (is_sun & (directions[:, 2] < 0)).all():
        return np.array(np.inf)
    # A shadow ends on the floor at the latest.
    heights = np.maximum(0, data.geom_xpos[:, 2] + model.geom_rbound)
    per_height = (directions @ normals / directions[:, 2:]).max(axis=0, initial=0)
    return np.outer(heights, per_height)


def in_view(model: mujoco.MjModel, data: mujoco.MjData, camera: int) -> Array:
    """Frustum culling.

    Args:
        model: The scene.
        data: Its state, with the poses of geoms and cameras computed.
        camera: The camera's id.

    Returns:
        A boolean per geom. It is false if the geom's bounding box lies wholly beyond one side of
        the camera's view, and so does any shadow that the model's shadow map would give it.
    """
    half_height = tan_half_fovy(model, camera)
    half_width = CAMERA_ASPECT * half_height
    # The outward normals of the frustum's four sides, as columns. A camera looks along its -z.
    in_camera = np.transpose(
        [(1, 0, half_width), (-1, 0, half_width), (0, 1, half_height), (0, -1, half_height)]
    )
    in_world = data.cam_xmat[camera].reshape(3, 3) @ in_camera
    geom_axes = data.geom_xmat.reshape(-1, 3, 3).swapaxes(1, 2)
    in_geoms = (geom_axes.reshape(-1, 3) @ in_world).reshape(-1, 3, 4)

    # Each of these has the shape (geoms, sides), and is measured along a side's normal.
    origins = (data.geom_xpos - data.cam_xpos[camera]) @ in_world
    box_centres = origins + np.vecmat(model.geom_aabb[:, :3], in_geoms)
    box_radii = np.vecmat(model.geom_aabb[:, 3:], np.abs(in_geoms))
    if model.vis.quality.shadowsize:
        box_radii += _shadow_reach(model, data, in_world)

    is_outside = (box_centres > box_radii).any(axis=1)
    is_plane = model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE.value
    return ~is_outside | is_plane


def pixels_per_m(model: mujoco.MjModel, data: mujoco.MjData, camera: int, height: int) -> Array:
    """The scale at which geoms appear in an image.

    Args:
        model: The scene.
        data: Its state, with the poses of geoms and cameras computed.
        camera: The camera's id.
        height: The image's height in pixels.

    Returns:
        Pixels per metre at the centre of each geom.
    """
    focal_length = height / 2 / tan_half_fovy(model, camera)
    distances = np.linalg.norm(data.geom_xpos - data.cam_xpos[camera], axis=1)
    return focal_length / (distances + 1e-6)
