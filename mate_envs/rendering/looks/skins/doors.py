"""The skins of `Door`, `Doorway` and `Partition`."""

import numpy as np

from mate_envs.rendering.looks import surfaces
from mate_envs.rendering.looks.modelling.builder import Builder
from mate_envs.rendering.looks.modelling.material import Material
from mate_envs.rendering.looks.modelling.measures import Shape, measure
from mate_envs.rendering.looks.skins.finishes import (
    BLACK_STEEL,
    CHROME,
    GREY_STEEL,
    STAINLESS,
    WHITE_ENAMEL,
)
from mate_envs.rendering.looks.skins.fridge import LINER
from mate_envs.rendering.looks.skins.parts import SIDES, add_border, add_box, add_capsule
from mate_envs.rendering.looks.skins.target import SkinTarget
from mate_envs.scene.doors import Door

_PAPER = Material((0.97, 0.96, 0.9), roughness=1)
_FROSTED_PANE = Material((0.76, 0.85, 0.88), roughness=0.15, emission=0.15)
_GASKET = Material((0.55, 0.56, 0.58))


def _faces(thing: Builder, leaf: Shape) -> tuple[Builder, Builder]:
    """Frames at the middle of the bottom edges of a leaf's front and back, with x pointing out."""
    y = leaf.centre[1]
    front = thing.at((leaf.low[0], y, leaf.low[2]), yaw=np.pi)
    return front, thing.at((leaf.high[0], y, leaf.low[2]))


def _add_fridge_door(thing: Builder, leaf: Shape, target: SkinTarget) -> None:
    sampler = target.sampler
    _, width, height = leaf.size
    add_box(thing, leaf, target.material(leaf.colour, target.finishes.appliance), radius=0.01)
    front, back = _faces(thing, leaf)
    front.box((0.003, 0.13, 0.022), (0, 0, height - 0.08), CHROME)
    front.box((0.002, width - 0.02, 0.06), (0, 0, 0.035), BLACK_STEEL)
    if sampler.chance(0.6):  # an ice dispenser with a display
        front.box((0.004, 0.2, 0.34), (0, -0.08, 0.64 * height), BLACK_STEEL)
        front.box((0.006, 0.16, 0.2), (0, -0.08, 0.64 * height - 0.05), GREY_STEEL)
        front.panel(0.1, 0.035, (0.003, -0.08, 0.64 * height + 0.11), _FROSTED_PANE)
    magnet = Material(sampler.colour(hue=(-0.05, 0.15), saturation=(0.7, 0.9), value=(0.8, 0.95)))
    for y in (-0.28, 0.02, 0.24)[: sampler.integer(0, 3)]:
        place = (0.001, y * width, sampler.uniform(0.8, 0.86) * height)
        note = front.at(place, roll=sampler.uniform(-0.15, 0.15))
        note.panel(sampler.uniform(0.08, 0.14), 0.15, (0, 0, 0), _PAPER)
        note.cylinder(0.025, (0, 0, 0.06), (0.003, 0, 0.06), magnet, 6)

    # Bins would stand out where nothing collides, so the inside has only their rails.
    back.panel(width - 0.04, height - 0.04, (0.001, 0, height / 2), LINER)
    add_border(back, (0.008, width - 0.03, height - 0.03), (0, 0, height / 2), 0.022, _GASKET)
    for share in (0.15, 0.4, 0.62, 0.82):
        back.box((0.006, width - 0.14, 0.09), (0, 0, share * height), _FROSTED_PANE)
        back.box((0.008, width - 0.14, 0.012), (0, 0, share * height + 0.048), _GASKET)


def _add_room_door(thing: Builder, leaf: Shape, target: SkinTarget) -> None:
    sampler = target.sampler
    _, width, height = leaf.size
    paint = Material(sampler.colour(saturation=(0.05, 0.45), value=(0.5, 0.9)), roughness=0.45)
    material = target.material(leaf.colour, target.finishes.wood if sampler.chance(0.5) else paint)
    add_box(thing, leaf, material)
    pane_width = sampler.choice((0.18, 0.4, 0.6 * width))
    moulding = Material((0.3, 0.27, 0.24))
    for face, towards_handle in zip(_faces(thing, leaf), (1, -1), strict=True):
        if target.finishes.is_homely:
            for side in SIDES:
                for z, share in ((0.24, 0.3), (0.7, 0.44)):
                    size = (0.004, 0.28 * width, share * height)
                    add_border(face, size, (0, side * 0.2 * width, z * height), 0.012, moulding)
            continue
        pane_centre = (0.001, towards_handle * (0.3 * width - pane_width / 2), 0.74 * height)
        face.panel(pane_width, 0.55, pane_centre, _FROSTED_PANE)
        add_border(face, (0.006, pane_width + 0.04, 0.59), pane_centre, 0.025, STAINLESS)
        face.box((0.003, width - 0.04, 0.25), (0, 0, 0.14), STAINLESS)
        face.box((0.003, 0.09, 0.5), (0, towards_handle * (width / 2 - 0.055), 0.935), STAINLESS)
    for share in (0.12, 0.5, 0.88):
        z = share * height
        y = leaf.high[1]
        thing.cylinder(0.016, (-0.006, y, z - 0.05), (-0.006, y, z + 0.05), STAINLESS, 6)


def door(target: SkinTarget) -> None:
    """Show the `target` as a fridge's door if it has a seal, and otherwise as a room's door."""
    assert isinstance(target.prop, Door)
    leaf, *_ = measure(target.body)
    thing = Builder()
    add_leaf = _add_fridge_door if target.prop.seal_n else _add_room_door
    add_leaf(thing, leaf, target)
    target.show(thing)

    [handle] = target.body.bodies
    metal = target.sampler.choice((CHROME, STAINLESS, BLACK_STEEL))
    thing = Builder()
    for bar in measure(handle):
        add_capsule(thing, bar, metal, sides=10)
    target.show(thing, handle)


def _trim_of(target: SkinTarget) -> Material:
    return WHITE_ENAMEL if target.finishes.is_homely else target.finishes.frame


def _add_skirting(thing: Builder, panel: Shape, trim: Material) -> None:
    x, y, _ = panel.centre
    thing.box((panel.size[0] + 0.006, panel.size[1], 0.1), (x, y, 0.05), trim)


def doorway(target: SkinTarget) -> None:
    """Show the `target` as a wall like the room's, with a door frame, skirting and a switch."""
    right, right_trim, left, left_trim, lintel = measure(target.body)
    wall = surfaces.walls(target.look)
    trim = _trim_of(target)

    thing = Builder()
    for panel in (right, left, lintel):
        add_box(thing, panel, wall)
    for post in (right_trim, left_trim):
        add_box(thing, post, trim)
    head_size = (left_trim.size[0] + 0.002, 2 * left_trim.high[1], 0.1)
    thing.box(head_size, (left_trim.centre[0], 0, lintel.low[2] + 0.048), trim)
    for panel in (right, left):
        _add_skirting(thing, panel, trim)
    switch_centre = (right.centre[0], right_trim.low[1] - 0.14, 1.15)
    thing.box((right.size[0] + 0.006, 0.08, 0.08), switch_centre, _PAPER)
    thing.box((right.size[0] + 0.01, 0.03, 0.045), switch_centre, _GASKET)
    target.show(thing)


def partition(target: SkinTarget) -> None:
    """Show the `target` as a wall like the room's, with skirting."""
    [panel] = measure(target.body)
    thing = Builder()
    add_box(thing, panel, surfaces.walls(target.look))
    _add_skirting(thing, panel, _trim_of(target))
    target.show(thing)
