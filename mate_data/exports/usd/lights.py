"""A scene's light as panels under its ceiling. A light from far away would not enter the room."""

import itertools
from typing import NamedTuple

import numpy as np
from pxr import Gf, Sdf, Usd, UsdLux

from mate_data.exports.usd.prims import free_path, set_pose
from mate_envs.base.arrays import Array
from mate_envs.rendering.pbr.lights import PbrLights

_LOWEST_CEILING_M = 2.5
_UNDER_CEILING_M = 0.15
#: Of a larger scene, only a square of this size in the middle is lit.
_LARGEST_ROOM_M = 14.0
_PANEL_M = 1.2
_MAIN_PANEL_M = 0.7
#: The light on the floor, with what the walls return, as a share of the light from the panels.
_UTILISATION = 0.8
#: A `RectLight` shines along its -z.
_DOWNWARD = np.array([1.0, 0, 0, 0])


class _Panel(NamedTuple):
    """A square light. `power` is the RGB of the white floor that it lights, times that area."""

    name: str
    position: Array
    size_m: float
    power: Array


def _panels(lights: PbrLights, lowest: Array, highest: Array) -> list[_Panel]:
    centre = (lowest + highest)[:2] / 2
    size = np.minimum((highest - lowest)[:2], _LARGEST_ROOM_M)
    height_m = max(highest[2], _LOWEST_CEILING_M) - _UNDER_CEILING_M
    floor_m2 = size.prod() / _UTILISATION
    on_floor = [max(-light.direction[2], 0) * light.rgb for light in lights.directional]
    diffuse = floor_m2 * sum(on_floor[1:], lights.ambient)

    panels = []
    for corner in itertools.product((-0.28, 0.28), repeat=2):
        position = np.append(centre + size * corner, height_m)
        panels.append(_Panel("panel", position, _PANEL_M, diffuse / 4))
    if on_floor and on_floor[0].any():
        # The brightest light reaches the middle of the room from its own direction.
        direction = lights.directional[0].direction
        offset = np.clip(height_m * direction[:2] / direction[2], -0.3 * size, 0.3 * size)
        position = np.append(centre + offset, height_m)
        panels.append(_Panel("main", position, _MAIN_PANEL_M, floor_m2 * on_floor[0] / 2))
    return panels


def add_lights(stage: Usd.Stage, scope: Sdf.Path, lights: PbrLights, room: Gf.Range3d) -> None:
    """Light a stage. A luminance of 1 is white, as the UsdLux schema defines it.

    Args:
        stage: The stage.
        scope: The path below which the lights lie.
        lights: The scene's lights.
        room: The bounds of all that is shown.
    """
    for panel in _panels(lights, np.array(room.min), np.array(room.max)):
        light = UsdLux.RectLight.Define(stage, free_path(stage, scope, panel.name))
        set_pose(light, panel.position, _DOWNWARD)
        radiance = panel.power / panel.size_m**2
        intensity = max(float(radiance.max()), 1e-6)
        light.CreateWidthAttr(panel.size_m)
        light.CreateHeightAttr(panel.size_m)
        light.CreateIntensityAttr(intensity)
        light.CreateColorAttr(Gf.Vec3f(*(radiance / intensity).tolist()))
