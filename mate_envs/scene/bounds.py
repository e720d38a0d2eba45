"""The box around a prop, which tells a skill how tall or wide the prop is."""

from itertools import product

import mujoco
import numpy as np

from mate_envs.base.arrays import Array, quat_to_matrix

_CORNERS = np.array(list(product((-1, 1), repeat=3)))


def _outline(model: mujoco.MjModel, geom: int) -> Array:
    """Points around a geom, in its body's frame."""
    if model.geom_type[geom] == mujoco.mjtGeom.mjGEOM_MESH:
        mesh = model.geom_dataid[geom]
        first = model.mesh_vertadr[mesh]
        points = model.mesh_vert[first : first + model.mesh_vertnum[mesh]]
    else:
        centre, half_size = model.geom_aabb[geom].reshape(2, 3)
        points = centre + half_size * _CORNERS
    return model.geom_pos[geom] + points @ quat_to_matrix(model.geom_quat[geom]).T


def prop_size(model: mujoco.MjModel, prop: str) -> Array:
    """Measure what collides of a prop's own body.

    Args:
        model: The compiled scene.
        prop: The prop's name.

    Returns:
        Its lengths along its own x, y and z axes, in metres. They are 0 if nothing collides.
    """
    geoms = np.flatnonzero((model.geom_bodyid == model.body(prop).id) & (model.geom_contype != 0))
    if not len(geoms):
        return np.zeros(3)
    return np.ptp(np.concatenate([_outline(model, geom) for geom in geoms.tolist()]), axis=0)
