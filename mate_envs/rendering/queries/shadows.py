"""Which geoms cast shadows."""

import mujoco
import numpy as np

from mate_envs.rendering.queries.geom_names import SHADOW_PREFIX, SHELL_PREFIX, geoms_named

#: A geom whose centre is higher than this is taken for a lamp.
_UNDER_CEILING_M = 2.45


def shadowless_geoms(model: mujoco.MjModel) -> set[int]:
    """Returns the ids of the geoms of `model` that must cast no shadow.

    These are the painted shadows, a look's floor, and what would shade the whole room: the walls,
    the ceiling and the lamps.
    """
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    is_plane = model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE.value
    normals = data.geom_xmat.reshape(-1, 3, 3)[:, :, 2]
    is_wall_or_ceiling = is_plane & (normals[:, 2] < 0.5)
    is_lamp = data.geom_xpos[:, 2] > _UNDER_CEILING_M
    geoms = np.flatnonzero(is_wall_or_ceiling | is_lamp)
    return {*geoms, *geoms_named(model, SHELL_PREFIX), *geoms_named(model, SHADOW_PREFIX)}
