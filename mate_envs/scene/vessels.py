"""Round containers to pour from and into: an open bottle, and a cup with its holder."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar

import mujoco
import numpy as np

from mate_envs.scene.containers import add_inside
from mate_envs.scene.props import HARD_AND_SMOOTH
from mate_envs.scene.shapes import Vector, box, capsule, cylinder

WALL_M = 0.004
#: (outer radius, height) in metres.
_Ring = tuple[float, float]

_BOTTLE_STAVES = 8
_BOTTLE_FLOOR_M = 0.01
#: A bottle's shoulder and its mouth, as shares of its height and of its diameter.
_SHOULDER = 0.78
_MOUTH = 0.78

_CUP_STAVES = 12
_STEM_DIAMETER_M = 0.024
_STEM_M = 0.035
_BOWL_BASE_RADIUS_M = 0.021
_BOWL_FLOOR_M = 0.02

_PLATE_M = 0.006
_SOCKET_M = _STEM_DIAMETER_M + 0.008
_SOCKET_DEPTH_M = _STEM_M + 0.002


def _add_wall(body: mujoco.MjsBody, low: _Ring, high: _Ring, staves: int, colour: Vector) -> None:
    """Add a round wall of flat staves, like a barrel's. MuJoCo has no hollow shapes."""
    outward_m, upward_m = np.subtract(high, low)
    lean = math.atan2(outward_m, upward_m)
    width_m = 2 * max(low[0], high[0]) * math.tan(math.pi / staves)
    size = (WALL_M, width_m, math.hypot(outward_m, upward_m))
    radius_m, z = np.add(low, high) / 2 - (WALL_M / 2, 0)
    for bearing in np.arange(staves) * 2 * np.pi / staves:
        quat = np.empty(4)
        mujoco.mju_euler2Quat(quat, (bearing, lean, 0), "zyx")
        centre = (radius_m * math.cos(bearing), radius_m * math.sin(bearing), z)
        box(body, size, centre, colour, quat=quat, **HARD_AND_SMOOTH)


def _share_mass(body: mujoco.MjsBody, base_kg: float, walls_kg: float) -> None:
    """Give the first geom `base_kg`, and divide `walls_kg` among the others."""
    base, *walls = body.geoms
    base.mass = base_kg
    for geom in walls:
        geom.mass = walls_kg / len(walls)


@dataclass(frozen=True)
class OpenBottle:
    """An empty bottle with a wide mouth and no cap. It is a container, and needs a `Start`.

    | Frame | Place |
    |---|---|
    | `<name>` | The centre of its base |
    | `<name>/grip` | Where a hand holds it, 0.07 m up |
    | `<name>/floor`, `<name>/rim` | Its inside, as `add_inside` describes it |
    | `<name>/mouth` | The middle of its opening |

    Attributes:
        name: The name of the prop and its frame.
        diameter_m: Its diameter. That of the mouth is 78% of it.
        height_m: Its height.
        mass_kg: Its mass, without contents.
        colour: RGBA, from 0 to 1.
    """

    name: str = "bottle"
    diameter_m: float = 0.062
    height_m: float = 0.21
    mass_kg: float = 0.25
    colour: Vector = (0.55, 0.78, 0.9, 0.45)
    noun: ClassVar[str] = "bottle"
    #: The height of its inner floor, at every size.
    floor_m: ClassVar[float] = _BOTTLE_FLOOR_M

    def scaled(self, factor: float) -> "OpenBottle":
        """Returns a copy that is `factor` times as wide and tall, with the same mass and grip."""
        return replace(self, diameter_m=factor * self.diameter_m, height_m=factor * self.height_m)

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        """Add the bottle to `body` in the scene `spec`."""
        body.add_freejoint(name=self.name)
        radius_m = self.diameter_m / 2
        floor = (0, 0, self.floor_m)
        shoulder = (radius_m, _SHOULDER * self.height_m)
        mouth = (_MOUTH * radius_m, self.height_m)
        cylinder(body, self.diameter_m, (0, 0, 0), floor, self.colour, **HARD_AND_SMOOTH)
        _add_wall(body, (radius_m, self.floor_m / 2), shoulder, _BOTTLE_STAVES, self.colour)
        _add_wall(body, shoulder, mouth, _BOTTLE_STAVES, self.colour)
        _share_mass(body, 0.5 * self.mass_kg, 0.5 * self.mass_kg)
        body.add_site(name=f"{self.name}/grip", pos=(0, 0, 0.07))
        body.add_site(name=f"{self.name}/mouth", pos=(0, 0, self.height_m))
        add_inside(body, self.name, floor, (radius_m - WALL_M, 0, self.height_m - self.floor_m))


@dataclass(frozen=True)
class Cup:
    """A cone-shaped cup on a short stem with a round end. It cannot stand by itself.

    It is a container. It starts in a `CupHolder`, at the height `CupHolder.seat_m`.

    | Frame | Place |
    |---|---|
    | `<name>` | The tip of its stem |
    | `<name>/grip` | Where a hand holds it, 0.09 m up |
    | `<name>/floor`, `<name>/rim`, `<name>/foot` | Its inside, as `add_inside` describes it |
    | `<name>/mouth` | The middle of its opening |

    Attributes:
        name: The name of the prop and its frame.
        diameter_m: The outer diameter of its rim.
        height_m: Its height, with the stem.
        mass_kg: Its mass, without contents.
        colour: RGB, from 0 to 1.
    """

    name: str = "cup"
    diameter_m: float = 0.096
    height_m: float = 0.165
    mass_kg: float = 0.15
    colour: Vector = (0.95, 0.8, 0.25)
    noun: ClassVar[str] = "cup"

    def scaled(self, factor: float) -> "Cup":
        """Returns a copy that is `factor` times as wide and tall. Its stem still fits a holder."""
        return replace(self, diameter_m=factor * self.diameter_m, height_m=factor * self.height_m)

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        """Add the cup to `body` in the scene `spec`."""
        body.add_freejoint(name=self.name)
        radius_m = self.diameter_m / 2
        floor_m = _STEM_M + _BOWL_FLOOR_M
        base = ((0, 0, _STEM_M), (0, 0, floor_m))
        stem = ((0, 0, _STEM_DIAMETER_M / 2), (0, 0, _STEM_M))
        cylinder(body, 2 * _BOWL_BASE_RADIUS_M, *base, self.colour, **HARD_AND_SMOOTH)
        capsule(body, _STEM_DIAMETER_M, *stem, self.colour, **HARD_AND_SMOOTH)
        foot = (_BOWL_BASE_RADIUS_M + WALL_M / 2, floor_m - _BOWL_FLOOR_M / 2)
        _add_wall(body, foot, (radius_m, self.height_m), _CUP_STAVES, self.colour)
        _share_mass(body, 0.4 * self.mass_kg, 0.6 * self.mass_kg)
        body.add_site(name=f"{self.name}/grip", pos=(0, 0, 0.09))
        body.add_site(name=f"{self.name}/mouth", pos=(0, 0, self.height_m))
        rim = (radius_m - WALL_M, 0, self.height_m - floor_m)
        add_inside(body, self.name, (0, 0, floor_m), rim, floor_radius_m=_BOWL_BASE_RADIUS_M)


@dataclass(frozen=True)
class CupHolder:
    """A heavy block with a hole for the stem of a `Cup`. It is loose, and needs a `Start`.

    Its frame `<name>` is the centre of its base.

    Attributes:
        name: The name of the prop and its frame.
        width_m: Its size along x and y.
        mass_kg: Its mass.
        colour: RGB, from 0 to 1.
    """

    name: str = "holder"
    width_m: float = 0.09
    mass_kg: float = 1.5
    colour: Vector = (0.3, 0.3, 0.33)
    #: How far above the holder's base the frame of a cup is that sits in it.
    seat_m: ClassVar[float] = _PLATE_M + _SOCKET_DEPTH_M - _STEM_M

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        """Add the holder to `body` in the scene `spec`."""
        body.add_freejoint(name=self.name)
        plate = (self.width_m, self.width_m, _PLATE_M)
        box(body, plate, (0, 0, _PLATE_M / 2), self.colour, solref=(0.01, 1))
        wall_m = (self.width_m - _SOCKET_M) / 2
        end = (wall_m, self.width_m, _SOCKET_DEPTH_M)
        side = (_SOCKET_M, wall_m, _SOCKET_DEPTH_M)
        z = _PLATE_M + _SOCKET_DEPTH_M / 2
        for sign in (-1, 1):
            offset_m = sign * (_SOCKET_M + wall_m) / 2
            box(body, end, (offset_m, 0, z), self.colour, **HARD_AND_SMOOTH)
            box(body, side, (0, offset_m, z), self.colour, **HARD_AND_SMOOTH)
        _share_mass(body, 0.5 * self.mass_kg, 0.5 * self.mass_kg)
