"""Which geoms cast shadows."""

import mujoco
import numpy as np

from mate_envs.rendering.queries.geom_names import SHADOW_PREFIX, SHELL_PREFIX, geoms_named

_UNDER_CEILING_M = 2.45


def shadowless_geoms(model: mujoco.MjModel) -> set[int]:
    """Returns the walls, ceiling and lamps of `model`, which would shade the whole room."""
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    is_plane = model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE.value
    is_wall_or_ceiling = is_plane & (data.geom_xmat[:, 8] < 0.5)
    is_lamp = data.geom_xpos[:, 2] > _UNDER_CEILING_M
    geoms = np.flatnonzero(is_wall_or_ceiling | is_lamp)
    return {*geoms, *geoms_named(model, SHELL_PREFIX), *geoms_named(model, SHADOW_PREFIX)}
