"""The room around every task: floor, walls, lights, furnishings and the `scene` camera."""

from dataclasses import dataclass

import mujoco
import numpy as np

from mate_envs.base.arrays import yaw_quat
from mate_envs.scene.shapes import (
    INVISIBLE_GROUP,
    LOOKS_ONLY,
    SMOOTH,
    Vector,
    box,
    cylinder,
    sphere,
)

SCENE_CAMERA = "scene"
#: How far the middle of the plant's pot is from the walls at +x and +y.
PLANT_INSET_M = 0.35
_HEIGHT_M = 2.7
_WALL_THICKNESS_M = 0.5
_TRIM = (0.95, 0.95, 0.93)


@dataclass(frozen=True)
class Room:
    """The floor, four walls, the lights and the `scene` camera. Every task has one.

    The room's frame, in which all poses are given, has its origin on the floor in the middle,
    with z up. The floor and the walls collide, and so does a plant's pot in the corner at +x, +y.
    `world.touching(prop, "room")` is true for a prop that lies on the floor. It needs no `Start`.

    Attributes:
        length_m: Its size along x.
        width_m: Its size along y.
        view_from: The (x, y, z) of the `scene` camera, which videos and the viewer use. Keep it
            inside the room, or above it: the ceiling is seen only from below. The default shows
            about 1.8 m to each side of the middle.
        view_to: The (x, y, z) that this camera looks at.
        name: The name of the prop and its frame. `mishandled` expects the default.
    """

    length_m: float = 6.4
    width_m: float = 5.4
    view_from: Vector = (-0.1, -2.6, 2.0)
    view_to: Vector = (-0.1, 0.5, 0.7)
    name: str = "room"

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        """Add the room to `body` in the scene `spec`."""
        self._add_floor(body, spec)
        x = self.length_m / 2
        y = self.width_m / 2
        back = _add_wall(body, (0, y), -np.pi / 2, self.length_m, (0.86, 0.85, 0.8))
        _add_wall(body, (0, -y), np.pi / 2, self.length_m, (0.86, 0.85, 0.8))
        left = _add_wall(body, (-x, 0), 0, self.width_m, (0.62, 0.71, 0.74))
        right = _add_wall(body, (x, 0), np.pi, self.width_m, (0.8, 0.74, 0.64))
        self._add_ceiling(body)
        _add_window(back)
        _add_picture(back, -0.3 * self.length_m, (0.75, 0.45, 0.35))
        _add_picture(back, 0.3 * self.length_m, (0.3, 0.42, 0.55))
        _add_door(left, 0.2 * self.width_m)
        _add_picture(right, -0.2 * self.width_m, (0.85, 0.7, 0.3))
        _add_plant(body, x - PLANT_INSET_M, y - PLANT_INSET_M)
        self._add_light_and_camera(body)

    def _add_ceiling(self, body: mujoco.MjsBody) -> None:
        body.add_geom(
            type=mujoco.mjtGeom.mjGEOM_PLANE,
            size=(self.length_m / 2, self.width_m / 2, 10),
            pos=(0, 0, _HEIGHT_M),
            zaxis=(0, 0, -1),
            rgba=(1, 1, 1, 1),
            **LOOKS_ONLY,
        )

    def _add_floor(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        spec.add_texture(
            name="floor",
            type=mujoco.mjtTexture.mjTEXTURE_2D,
            builtin=mujoco.mjtBuiltin.mjBUILTIN_CHECKER,
            mark=mujoco.mjtMark.mjMARK_EDGE,
            rgb1=(0.62, 0.6, 0.57),
            rgb2=(0.58, 0.56, 0.53),
            markrgb=(0.47, 0.46, 0.44),
            width=128,
            height=128,
        )
        tiles = spec.add_material(name="floor", texuniform=True, texrepeat=(2, 2), specular=0)
        tiles.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = "floor"
        size = (self.length_m / 2, self.width_m / 2, 10)
        body.add_geom(
            name="floor",
            type=mujoco.mjtGeom.mjGEOM_PLANE,
            size=size,
            material="floor",
            friction=SMOOTH,
        )

    def _add_light_and_camera(self, body: mujoco.MjsBody) -> None:
        sun = mujoco.mjtLightType.mjLIGHT_DIRECTIONAL
        body.add_light(
            type=sun, pos=(-1, -1.5, 5), dir=(0.2, 0.3, -1), diffuse=[0.4] * 3, specular=[0.1] * 3
        )
        backward = np.subtract(self.view_from, self.view_to)
        rightward = np.cross((0, 0, 1), backward)
        upward = np.cross(backward, rightward)
        axes = (*rightward, *upward)
        body.add_camera(name=SCENE_CAMERA, pos=self.view_from, xyaxes=axes, fovy=52)


def _add_wall(
    room: mujoco.MjsBody, centre: Vector, facing_rad: float, length: float, colour: Vector
) -> mujoco.MjsBody:
    """Returns the wall's body, whose x axis points into the room."""
    wall = room.add_body(pos=(*centre, 0), quat=yaw_quat(facing_rad))
    # The wall is rendered as a plane, which is seen from one side only. It collides as a box,
    # because MuJoCo would test every body against a plane in every step.
    wall.add_geom(
        type=mujoco.mjtGeom.mjGEOM_PLANE,
        size=(_HEIGHT_M / 2, length / 2, 10),
        pos=(0, 0, _HEIGHT_M / 2),
        zaxis=(1, 0, 0),
        rgba=(*colour, 1),
        **LOOKS_ONLY,
    )
    solid_size = (_WALL_THICKNESS_M, length, _HEIGHT_M)
    solid_centre = (-_WALL_THICKNESS_M / 2, 0, _HEIGHT_M / 2)
    box(wall, solid_size, solid_centre, colour, group=INVISIBLE_GROUP)
    box(wall, (0.015, length, 0.1), (0.008, 0, 0.05), _TRIM, **LOOKS_ONLY)
    return wall


def _add_window(wall: mujoco.MjsBody) -> None:
    box(wall, (0.04, 1.7, 1.15), (0.02, 0, 1.6), _TRIM, **LOOKS_ONLY)
    for y in (-0.405, 0.405):
        box(wall, (0.046, 0.75, 1.03), (0.023, y, 1.6), (0.68, 0.84, 1.0), **LOOKS_ONLY)


def _add_picture(wall: mujoco.MjsBody, y: float, colour: Vector) -> None:
    box(wall, (0.02, 0.7, 0.5), (0.01, y, 1.6), (0.2, 0.17, 0.15), **LOOKS_ONLY)
    box(wall, (0.026, 0.62, 0.42), (0.013, y, 1.6), colour, **LOOKS_ONLY)


def _add_door(wall: mujoco.MjsBody, y: float) -> None:
    box(wall, (0.03, 1.04, 2.1), (0.015, y, 1.05), _TRIM, **LOOKS_ONLY)
    box(wall, (0.04, 0.9, 2.03), (0.02, y, 1.015), (0.55, 0.4, 0.28), **LOOKS_ONLY)
    box(wall, (0.02, 0.12, 0.025), (0.06, y - 0.34, 1.0), (0.75, 0.75, 0.78), **LOOKS_ONLY)


def _add_plant(room: mujoco.MjsBody, x: float, y: float) -> None:
    cylinder(room, 0.3, (x, y, 0), (x, y, 0.35), (0.68, 0.4, 0.28))
    cylinder(room, 0.03, (x, y, 0.35), (x, y, 0.8), (0.35, 0.25, 0.15), **LOOKS_ONLY)
    sphere(room, 0.5, (x, y, 0.95), (0.25, 0.45, 0.25), **LOOKS_ONLY)
