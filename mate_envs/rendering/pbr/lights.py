"""The lights of a model that was lit for the classic renderer, as physical ones."""

from typing import NamedTuple

import mujoco
import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.rendering.pbr.colour import linear_rgb, luminance

#: The share of the headlight that falls on a typical surface. It becomes ambient light.
_HEADLIGHT_SHARE = 0.6
#: The share of the direct light that the room scatters.
_BOUNCE = 0.22
#: The share of a directional light that falls on a typical surface.
_DIRECT_SHARE = 0.7
#: How far the exposure makes up for dark or bright lights, from 0 to 1, as a camera's does.
_AUTO_EXPOSURE = 0.7
_TARGET_BRIGHTNESS = 0.9


class DirectionalLight(NamedTuple):
    """Parallel light.

    Attributes:
        direction: The unit vector along which it travels.
        rgb: The linear colour of a white, matte surface that faces it.
    """

    direction: Array
    rgb: Array


class PbrLights(NamedTuple):
    """All light in a scene, at an exposure at which 1 is white.

    Attributes:
        directional: The lights that have a direction, brightest first.
        ambient: The linear colour of a white, matte surface that none of them reaches.
    """

    directional: list[DirectionalLight]
    ambient: Array


def model_lights(model: mujoco.MjModel, data: mujoco.MjData) -> PbrLights:
    """Convert a scene's lights.

    Args:
        model: The scene. Each of its lights is taken to be directional.
        data: Its state, with the poses of the lights computed.

    Returns:
        Lights with about the same colours and contrast as in the classic renderer.
    """
    active = np.flatnonzero(model.light_active)
    headlight = model.vis.headlight
    ambient = model.light_ambient[active].sum(axis=0, dtype=float)
    if headlight.active:
        ambient += headlight.ambient + _HEADLIGHT_SHARE * headlight.diffuse
    diffuse = model.light_diffuse[active]
    all_diffuse = diffuse.sum(axis=0)

    # The classic renderer adds lights up as sRGB values.
    direct = linear_rgb(ambient + all_diffuse) - linear_rgb(ambient)
    indirect = linear_rgb(ambient) + _BOUNCE * direct
    brightness = max(luminance(indirect + _DIRECT_SHARE * direct), 1e-3)
    exposure = _TARGET_BRIGHTNESS * brightness**-_AUTO_EXPOSURE

    colours = exposure * direct * diffuse / all_diffuse.clip(1e-6)
    directions = data.light_xdir[active]
    lights = [DirectionalLight(*light) for light in zip(directions, colours, strict=True)]
    lights.sort(key=lambda light: -luminance(light.rgb))
    return PbrLights(lights, exposure * indirect)
