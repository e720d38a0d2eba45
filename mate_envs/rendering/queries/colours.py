"""The colours of a model's geoms and textures."""

import mujoco
import numpy as np

from mate_envs.base.arrays import Array

#: The columns of `mat_texid` that can hold a material's colours.
COLOUR_ROLES = [
    mujoco.mjtTextureRole.mjTEXROLE_RGB.value,
    mujoco.mjtTextureRole.mjTEXROLE_RGBA.value,
]
#: A geom with a material has the material's colour, unless it has another one than this.
_DEFAULT_RGBA = (0.5, 0.5, 0.5, 1)


def geom_colours(model: mujoco.MjModel) -> Array:
    """Returns the RGBA of each geom of `model`, from 0 to 1. It multiplies the geom's texture."""
    colours = model.geom_rgba.copy()
    from_material = (model.geom_matid >= 0) & (colours == _DEFAULT_RGBA).all(axis=1)
    colours[from_material] = model.mat_rgba[model.geom_matid[from_material]]
    return colours


def mean_texture_colour(model: mujoco.MjModel, texture: int) -> Array:
    """Returns the mean RGB, from 0 to 1, of the `texture` of `model` with that id."""
    channels = model.tex_nchannel[texture]
    start = model.tex_adr[texture]
    size = channels * model.tex_height[texture] * model.tex_width[texture]
    texels = model.tex_data[start : start + size].reshape(-1, channels)
    return np.broadcast_to(texels[:, :3].mean(axis=0) / 255, 3)  # a grey texture has one channel
