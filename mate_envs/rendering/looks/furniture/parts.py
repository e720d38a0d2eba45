"""Joinery and fittings that all families of furniture may share."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product

from mate_envs.rendering.looks.furniture.kit import Kit, Span
from mate_envs.rendering.looks.furniture.palette import BLACK, GREY, STEEL, WHITE
from mate_envs.rendering.looks.modelling.material import Material

#: A function that models one piece, or one small thing.
Family = Callable[[Kit], None]

#: The height of every furnished room, up to which ducts and cords reach.
CEILING_M = 2.95
#: The turn from one leaf of a plant to the next, in radians.
GOLDEN_ANGLE = 2.4

# Profiles for `Kit.lathe`.
CONE = ((0.5, 0), (0.33, 1), (0, 1))
TUB = ((0.38, 0), (0.5, 1), (0, 1))
BOWL = ((0.22, 0), (0.5, 1), (0, 0.45))
BOTTLE = ((0.5, 0), (0.5, 0.6), (0.18, 0.78), (0.18, 1))
DOME = ((0.5, 0), (0.38, 0.65), (0, 1))
SLEEVE = ((0.5, 0), (0.5, 1))
DISC = ((0.5, 0), (0, 0))  # flat, and a triangle if it has three sides

_FRONT_M = 0.018
_GAP_M = 0.008


def around(middle: float, size: float) -> Span:
    """Returns the span of that `size` around `middle`."""
    return middle - size / 2, middle + size / 2


def inset(span: Span, margin: float) -> Span:
    """Returns the `span` without a `margin` at each end."""
    return span[0] + margin, span[1] - margin


def middle(span: Span) -> float:
    """Returns the middle of the `span`."""
    return (span[0] + span[1]) / 2


def split(span: Span, count: int, gap: float = 0) -> list[Span]:
    """Returns `count` equal parts of the `span`, each made smaller by the `gap`."""
    step = (span[1] - span[0]) / count
    return [around(span[0] + (i + 0.5) * step, step - gap) for i in range(count)]


def shaded(material: Material, factor: float = 0.86) -> Material:
    """Returns a darker `material`, for a recess or a fold."""
    return replace(material, colour=tuple(factor * value for value in material.colour[:3]))


def front(kit: Kit, x: float, y: Span, z: Span, material: Material) -> None:
    """Add the face of a door or a drawer on a carcass that ends at `x`."""
    kit.box((x, x + _FRONT_M), y, z, material)
    if kit.palette.has_framed_fronts and z[1] - z[0] > 0.2:
        kit.panel(x + _FRONT_M + 0.001, inset(y, 0.055), inset(z, 0.055), shaded(material))


def handle(kit: Kit, x: float, y: float, z: float, is_upright: bool = False) -> None:
    """Add a knob or a bar on the face of a carcass that ends at `x`."""
    size = (0.03, 0.03) if kit.palette.has_framed_fronts else (0.16, 0.014)
    width, height = size[::-1] if is_upright else size
    kit.box((x + _FRONT_M, x + 0.045), around(y, width), around(z, height), kit.palette.handle)


def _carcass(kit: Kit, depth: float, y: Span, z: Span, material: Material) -> None:
    kit.box((0, depth), y, z, material)
    # This shows in the gaps between the fronts. Black would flicker in a small image.
    kit.panel(depth + 0.001, inset(y, 0.002), z, shaded(material, 0.5))


def cupboard(kit: Kit, depth: float, y: Span, z: Span, material: Material) -> None:
    """Add a cupboard with doors of about 0.45 m, whose handles are within reach."""
    _carcass(kit, depth, y, z, material)
    doors = split(y, max(1, round((y[1] - y[0]) / 0.45)), _GAP_M)
    handle_z = min(max(1.05, z[0] + 0.12), z[1] - 0.12)
    for i, door in enumerate(doors):
        front(kit, depth, door, inset(z, _GAP_M / 2), material)
        handle(kit, depth, door[0] + 0.035 if i % 2 else door[1] - 0.035, handle_z, True)


def drawers(kit: Kit, depth: float, y: Span, z: Span, material: Material, count: int) -> None:
    """Add a stack of `count` drawers."""
    _carcass(kit, depth, y, z, material)
    for drawer in split(z, count, _GAP_M):
        front(kit, depth, inset(y, _GAP_M / 2), drawer, material)
        handle(kit, depth, middle(y), max(middle(drawer), drawer[1] - 0.08))


def legs(kit: Kit, x: Span, y: Span, height: float, thickness: float, material: Material) -> None:
    """Add four square legs in the corners of the spans."""
    for leg_x, leg_y in product(inset(x, thickness / 2), inset(y, thickness / 2)):
        kit.box(around(leg_x, thickness), around(leg_y, thickness), (0, height), material)


def star_base(kit: Kit, diameter: float, height: float, material: Material) -> None:
    """Add five feet on castors around the origin, and a column of that `height`."""
    for i in range(5):
        foot = kit.at(yaw=0.4 * math.pi * i)
        foot.box((0, diameter / 2), around(0, 0.035), (0.055, 0.085), material)
        foot.box(around(diameter / 2 - 0.02, 0.05), around(0, 0.03), (0, 0.055), BLACK)
    kit.lathe(SLEEVE, (0.035, height - 0.06), (0, 0, 0.06), STEEL, 6)


def fill(
    kit: Kit, y: Span, things: Sequence[Family], share: float = 0.8, slot_m: float = 0.28
) -> None:
    """Put small things in a row.

    Args:
        kit: A kit whose origin is on the shelf, at the middle of its depth.
        y: The span of the row.
        things: What may stand there. Each is centred on its origin.
        share: The chance that a slot is taken.
        slot_m: The width of the widest thing.
    """
    slots = split(y, max(1, int((y[1] - y[0]) / slot_m)))
    order = kit.rng.permutation(len(things))
    for i, slot in enumerate(slots):
        if kit.chance(share):
            play = max(0, slot[1] - slot[0] - slot_m) / 2
            things[order[i % len(things)]](kit.at(y=middle(slot) + kit.uniform(-play, play)))


def shelves(
    kit: Kit,
    depth: float,
    y: Span,
    heights: Sequence[float],
    material: Material,
    things: Sequence[Family],
    share: float = 0.8,
    slot_m: float = 0.28,
) -> None:
    """Add boards whose tops are at the `heights`, and `fill` them with `things`."""
    for z in heights:
        kit.box((0, depth), y, (z - 0.025, z), material)
        fill(kit.at(depth / 2, 0, z), inset(y, 0.02), things, share, slot_m)


def open_case(kit: Kit, depth: float, y: Span, height: float, material: Material) -> None:
    """Add the plinth, sides, top and back of a bookcase, around the span `y`."""
    for side in ((y[0] - 0.025, y[0]), (y[1], y[1] + 0.025)):
        kit.box((0, depth + 0.005), side, (0, height), material)
    kit.box((0, depth), y, (height - 0.025, height), material)
    kit.box((0, depth - 0.02), y, (0, 0.075), material)
    kit.box((0, 0.02), y, (0.075, height - 0.025), shaded(material, 0.65))


def framed(
    kit: Kit, y: Span, z: Span, picture: Material, frame: Material, border: float = 0.025
) -> None:
    """Add a `picture` on a board that shows as a `border` around it."""
    kit.box((0, 0.03), y, z, frame)
    kit.panel(0.032, inset(y, border), inset(z, border), picture)


def glazing(kit: Kit, y: Span, z: Span, frame: Material = WHITE) -> None:
    """Add a window with its frame, its sill and the view."""
    kit.panel(0.02, y, z, kit.palette.outdoors)
    for rail in ((z[0], z[0] + 0.06), (z[1] - 0.06, z[1])):
        kit.box((0, 0.05), inset(y, 0.01), rail, frame)
    panes = split(inset(y, 0.03), max(2, round((y[1] - y[0]) / 0.7)))
    for stile in [panes[0][0], *(pane[1] for pane in panes)]:
        kit.box((0, 0.054), around(stile, 0.06), inset(z, -0.002), frame)
    if kit.palette.has_framed_fronts:
        kit.box((0, 0.04), inset(y, 0.01), around(z[0] + 0.68 * (z[1] - z[0]), 0.03), frame)
    kit.box((0, 0.12), inset(y, -0.03), (z[0] - 0.03, z[0]), frame)


def pleats(kit: Kit, x: float, y: Span, z: Span, material: Material) -> None:
    """Add a gathered curtain of 7 cm depth around `x`. It is seen from both sides."""
    folds = split(y, 2 * max(2, round((y[1] - y[0]) / 0.13)))
    step = folds[0][1] - folds[0][0]
    # From one side, only every second face is seen, and those must differ too.
    cloths = (material, material, shaded(material, 0.84), shaded(material, 0.84))
    for i, fold in enumerate(folds):
        yaw = math.atan2(0.06, step) * (-1) ** i
        width = around(0, math.hypot(0.06, step))
        for turn in (0, math.pi):
            kit.at(x, middle(fold), yaw=yaw + turn).panel(0, width, z, cloths[i % 4])


def sink(kit: Kit, y: float, z: float) -> None:
    """Add a sink with its tap to a worktop of 0.6 m, whose top is at `z`."""
    kit.box((0.1, 0.55), around(y, 0.6), (z, z + 0.006), STEEL)
    kit.sheet((0.17, 0.52), around(y, 0.53), z + 0.008, GREY)
    kit.sheet(around(0.33, 0.05), around(y, 0.05), z + 0.01, BLACK)
    spout = [(0.13, 0), (0.13, 0.26), (0.18, 0.32), (0.27, 0.32), (0.32, 0.23)]
    kit.rod(0.03, [(x, y, z + height) for x, height in spout], kit.palette.handle)
    kit.box((0.11, 0.15), (y + 0.07, y + 0.1), (z, z + 0.09), kit.palette.handle)
