"""What all containers share: the frames that say where their inside is, and an open box."""

from typing import Unpack

import mujoco
import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.scene.shapes import GeomOptions, Vector, box

#: Soft contacts let a thing sink a little into the floor that it stands on.
_SINKING_M = 0.005
_ON_AXIS_M = 1e-4


def add_inside(
    body: mujoco.MjsBody, name: str, floor: Vector, rim: Vector, floor_radius_m: float | None = None
) -> None:
    """Make a prop a container, so that `world.inside` and `world.count_inside` take it.

    Args:
        body: The body that has the container's walls.
        name: The prop's name. It gets the frames `<name>/floor` and `<name>/rim`.
        floor: The middle of the inner floor, in the body's frame.
        rim: From there to an inner corner of the opening: half the depth, half the width, and
            the height. For a round container, give (radius, 0, height).
        floor_radius_m: For a round container with sloping walls, the radius of its floor. The
            prop then also gets the frame `<name>/foot`, at the floor's edge.
    """
    body.add_site(name=f"{name}/floor", pos=floor)
    body.add_site(name=f"{name}/rim", pos=np.add(floor, rim))
    if floor_radius_m is not None:
        body.add_site(name=f"{name}/foot", pos=np.add(floor, (floor_radius_m, 0, 0)))


def is_round(rim: Array) -> Array:
    """Whether a `rim` as in `add_inside` has no width, so that its half depth is a radius."""
    return rim[..., 1] < _ON_AXIS_M


def are_inside(points: Array, rim: Array, foot: Array) -> Array:
    """Test points against the inside that `add_inside` describes.

    Args:
        points: In the frame of the container's floor, of shape (..., 3).
        rim: The rim in the same frame. It is broadcast against `points`.
        foot: Likewise the edge of a round floor. For upright walls, it may be the rim.

    Returns:
        A boolean for each point.
    """
    x, y, z = (points[..., axis] for axis in range(3))
    half_depth, half_width, height = (rim[..., axis] for axis in range(3))
    floor_radius = foot[..., 0]
    in_circle = np.hypot(x, y) <= floor_radius + (half_depth - floor_radius) * z / height
    in_rectangle = (np.abs(x) <= half_depth) & (np.abs(y) <= half_width)
    within_walls = np.where(is_round(rim), in_circle, in_rectangle)
    return within_walls & (z >= -_SINKING_M) & (z <= height)


def open_box(
    body: mujoco.MjsBody,
    prop: str,
    size: Vector,
    wall_m: float,
    colour: Vector,
    mass_kg: float,
    base_m: float = 0.0,
    **options: Unpack[GeomOptions],
) -> None:
    """Add a floor, four walls and the frames of `add_inside`, centred on the body's z axis.

    Args:
        body: The body to add to.
        prop: The prop's name.
        size: The outer lengths along x, y and z, in metres.
        wall_m: The thickness of the floor and the walls.
        colour: RGB, from 0 to 1.
        mass_kg: The mass of all five together.
        base_m: The height of its underside in the body's frame.
        **options: Further attributes of each geom.
    """
    depth, width, height = size
    inner_height = height - wall_m
    middle = base_m + wall_m + inner_height / 2
    boards = [((depth, width, wall_m), (0.0, 0.0, base_m + wall_m / 2))]
    for side in (-1, 1):
        end_size = (wall_m, width, inner_height)
        side_size = (depth - 2 * wall_m, wall_m, inner_height)
        boards.append((end_size, (side * (depth - wall_m) / 2, 0, middle)))
        boards.append((side_size, (0, side * (width - wall_m) / 2, middle)))
    density = mass_kg / sum(np.prod(board) for board, _ in boards)
    for board, centre in boards:
        box(body, board, centre, colour, **options).density = density
    rim = (depth / 2 - wall_m, width / 2 - wall_m, inner_height)
    add_inside(body, prop, (0, 0, base_m + wall_m), rim)
