"""Turns the parts of an object into geoms: primitives where they fit, and else convex meshes."""

from typing import Unpack

import mujoco
import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.scene.objects.form import Finish, Kind, Outline, Part, Rgb
from mate_envs.scene.objects.grips import Grip, find_grips
from mate_envs.scene.props import HARD_AND_SMOOTH
from mate_envs.scene.shapes import LOOKS_ONLY, WHITE, GeomOptions, Vector, box, cylinder

#: The colours of the finishes that do not have the object's own.
FIXED_COLOURS = {
    Finish.STEEL: (0.76, 0.77, 0.8),
    Finish.WHITE: WHITE,
    Finish.BLACK: (0.12, 0.12, 0.13),
    Finish.ACCENT: (0.78, 0.14, 0.12),
}


def _add_geom(
    body: mujoco.MjsBody,
    spec: mujoco.MjSpec,
    part: Part,
    slices: Array,
    x: float,
    colour: Vector,
    **options: Unpack[GeomOptions],
) -> None:
    """Add the solid between some `slices` of a `part`, with its axis at `x`."""
    width, length, bottom = slices[0]
    top = slices[-1, 2]
    is_straight = (slices[:, :2] == (width, length)).all()
    if is_straight and part.outline is Outline.ROUND:
        cylinder(body, width, (x, 0, bottom), (x, 0, top), colour, **options)
    elif is_straight and part.outline is Outline.RECTANGLE:
        box(body, (width, length, top - bottom), (x, 0, (bottom + top) / 2), colour, **options)
    else:
        name = f"{body.name}/{len(body.geoms)}"
        corners = part.corners(slices).round(5) + 0.0  # adding zero turns -0.0 into 0.0
        spec.add_mesh(name=name, uservert=corners.ravel())
        mesh = mujoco.mjtGeom.mjGEOM_MESH
        body.add_geom(type=mesh, meshname=name, pos=(x, 0, 0), rgba=(*colour, 1), **options)


def add_parts(
    body: mujoco.MjsBody,
    spec: mujoco.MjSpec,
    kind: Kind,
    size_m: Vector,
    mass_kg: float,
    colour: Rgb,
    one_colour: bool = False,
) -> None:
    """Give a body the shape of an object. Its mass is spread evenly over the solid parts.

    Args:
        body: The object's body.
        spec: The scene, for the meshes.
        kind: The object's kind.
        size_m: Its size along x, y and z.
        mass_kg: Its mass.
        colour: Its main colour.
        one_colour: Whether caps and lids have that colour too.
    """
    kg_per_m3 = 1000 * mass_kg / kind.litres(size_m)
    colours = FIXED_COLOURS | ({Finish.ACCENT: colour} if one_colour else {})
    for part in kind.parts:
        slices = part.slices(size_m)
        x = part.shift * size_m[0]
        own_colour = colours.get(part.finish, colour)
        if part.is_solid:
            volume_m3, _ = part.volume_and_height(size_m)
            mass = kg_per_m3 * volume_m3
            _add_geom(body, spec, part, slices, x, own_colour, mass=mass, **HARD_AND_SMOOTH)
        else:
            _add_geom(body, spec, part, slices, x, own_colour, **LOOKS_ONLY)
        if part.label:
            label_colour = colour if part.finish in FIXED_COLOURS else WHITE
            _add_geom(body, spec, part, part.label_slices(size_m), x, label_colour, **LOOKS_ONLY)


def grips_of(kind: Kind, size_m: Vector, two_handed: bool) -> dict[str, Grip]:
    """Returns the grips of an object of that `kind` and `size_m`, for one hand or `two_handed`."""
    pieces = [part.corners(part.slices(size_m)).reshape(-1, 3) for part in kind.solids]
    volumes, heights = np.transpose([part.volume_and_height(size_m) for part in kind.solids])
    centre_of_mass = np.array([0, 0, np.average(heights, weights=volumes)])
    return find_grips(pieces, centre_of_mass, two_handed)
