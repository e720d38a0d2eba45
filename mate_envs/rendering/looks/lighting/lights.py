"""Samples the lights of a look."""

from dataclasses import dataclass
from typing import NamedTuple

import mujoco
import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.sampler import Sampler

#: A shadow map makes an image several times as slow without a GPU, so few looks have one.
_SHADOW_MAP_SHARE = 0.08
_SHADOW_MAP_PIXELS = 1024
_KEY_DISTANCE_M = 6.0


class Light(NamedTuple):
    """A light from far away: the unit vector along which it shines, and its RGB strength."""

    direction: Array
    colour: Array


@dataclass(frozen=True)
class Lighting:
    """The lights of a room. Together they give a white floor a brightness of about 1.

    Attributes:
        ambient: The RGB light that reaches every surface.
        key: The main light, from above. Only this one casts shadows.
        fills: Weaker lights, which stand for what the walls and the floor reflect.
        has_shadow_map: Whether all images have true shadows, and not only fine images.
    """

    ambient: Array
    key: Light
    fills: tuple[Light, ...]
    has_shadow_map: bool

    @property
    def key_share(self) -> float:
        """The share of the floor's light that a shadow takes away."""
        from_key = -self.key.direction[2] * self.key.colour.mean()
        return float(from_key / (from_key + self.ambient.mean()))


def _direction(azimuth_deg: float, elevation_deg: float) -> Array:
    """Of the light from a source that lies at these angles."""
    azimuth, elevation = np.radians([azimuth_deg, elevation_deg])
    level = np.cos(elevation)
    return -np.array([level * np.cos(azimuth), level * np.sin(azimuth), np.sin(elevation)])


def _tint(warmth: float) -> Array:
    """From -1 for a blue sky to 1 for a light bulb."""
    return 1 + warmth * np.array([0.1, 0, -0.16])


def _steady(sampler: Sampler) -> Lighting:
    # From behind the scene camera, and to one side, so that what it sees is well lit.
    azimuth = -90 + sampler.choice((-1, 1)) * sampler.uniform(30, 55)
    warmth = sampler.uniform(0, 0.4)
    key = Light(_direction(azimuth, sampler.uniform(55, 65)), 0.47 * _tint(warmth))
    fills = (
        Light(_direction(-180 - azimuth, 5), 0.27 * _tint(warmth - 0.4)),
        Light(_direction(90, -25), 0.3 * _tint(warmth)),
    )
    return Lighting(0.5 * _tint(warmth - 0.2), key, fills, has_shadow_map=False)


def _varied(sampler: Sampler) -> Lighting:
    brightness = sampler.uniform(0.6, 1.2)
    ambient_share = sampler.uniform(0.3, 0.7)
    warmth = sampler.uniform(-1, 1)

    def colour(strength: float) -> Array:
        return brightness * strength * _tint(warmth + sampler.uniform(-0.5, 0.5))

    azimuth = sampler.uniform(0, 360)
    key = Light(_direction(azimuth, sampler.uniform(40, 85)), colour(1.05 - ambient_share))
    fills = tuple(
        Light(
            _direction(azimuth + turn, sampler.uniform(-25, 15)), colour(sampler.uniform(0.1, 0.35))
        )
        for turn in (120, 240)
    )
    return Lighting(colour(ambient_share), key, fills, sampler.chance(_SHADOW_MAP_SHARE))


def sample_lighting(look: Look) -> Lighting:
    """Returns the lights of the `look`: even daylight in a named room, and otherwise any."""
    sampler = look.sampler("lights")
    return _varied(sampler) if look.is_randomized else _steady(sampler)


def set_lights(room: mujoco.MjsBody, spec: mujoco.MjSpec, lighting: Lighting) -> None:
    """Replace the lights of the `room` in the scene `spec` with those of `lighting`."""
    for plain_light in room.find_all("light"):
        spec.delete(plain_light)
    spec.visual.headlight.ambient = lighting.ambient
    spec.visual.headlight.diffuse = (0.08, 0.08, 0.08)
    for light in (lighting.key, *lighting.fills):
        is_key = light is lighting.key
        room.add_light(
            type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL,
            pos=-_KEY_DISTANCE_M * light.direction,
            dir=light.direction,
            diffuse=light.colour,
            specular=light.colour * (0.7 if is_key else 0.3),
            castshadow=is_key,
        )
    if lighting.has_shadow_map:
        spec.visual.quality.shadowsize = max(spec.visual.quality.shadowsize, _SHADOW_MAP_PIXELS)
