"""The skins of `Cabinet` and `Drawer`."""

import numpy as np

from mate_envs.rendering.looks.modelling.builder import Builder
from mate_envs.rendering.looks.modelling.material import Material
from mate_envs.rendering.looks.modelling.measures import measure
from mate_envs.rendering.looks.sampler import Rgb
from mate_envs.rendering.looks.skins.finishes import BLACK_STEEL, CHROME, STAINLESS, WHITE_ENAMEL
from mate_envs.rendering.looks.skins.parts import add_border, add_box, add_capsule
from mate_envs.rendering.looks.skins.target import SkinTarget

_PLINTH_M = 0.08
_MOULDING_M = 0.045


def _boards(target: SkinTarget, own: Rgb) -> Material:
    """Wood or paint, which a cabinet and its drawer have in common."""
    sampler = target.look.sampler("cabinets")
    is_wooden = sampler.chance(0.6 if target.finishes.is_homely else 0.2)
    paint = Material(sampler.colour(saturation=(0.03, 0.3), value=(0.4, 0.92)), roughness=0.45)
    return target.material(own, target.finishes.wood if is_wooden else paint)


def cabinet(target: SkinTarget) -> None:
    """Show the `target` as a cabinet with a worktop, a plinth, and a panel below its drawer."""
    base, right, left, back, top = measure(target.body)
    boards = _boards(target, base.colour)
    thing = Builder()
    for board in (base, right, left, back):
        add_box(thing, board, boards)
    add_box(thing, top, target.material(top.colour, target.finishes.table_top), radius=0.003)

    width = top.size[1]
    plinth_size = (base.size[0] + 0.004, width + 0.004, _PLINTH_M)
    thing.box(plinth_size, (base.centre[0], 0, base.low[2] + _PLINTH_M / 2), BLACK_STEEL)
    panel_size = (0.006, width - 0.01, base.size[2] - _PLINTH_M - 0.02)
    add_border(thing, panel_size, (0, 0, base.centre[2] + _PLINTH_M / 2), _MOULDING_M, boards)
    target.show(thing)


def drawer(target: SkinTarget) -> None:
    """Show the `target` as a tray with a front like its cabinet's, and a metal handle."""
    front, floor, right, left, back, *handle = measure(target.body)
    boards = _boards(target, front.colour)
    thing = Builder()
    add_box(thing, front, boards, radius=0.002)
    _, width, height = front.size
    face = thing.at((front.low[0], 0, front.centre[2]), yaw=np.pi)
    add_border(face, (0.006, width - 0.01, height - 0.01), (0, 0, 0), _MOULDING_M, boards)
    add_box(thing, floor, WHITE_ENAMEL)
    walls = target.sampler.choice((STAINLESS, WHITE_ENAMEL, boards))
    for wall in (right, left, back):
        add_box(thing, wall, walls)
    metal = target.sampler.choice((CHROME, STAINLESS, BLACK_STEEL))
    for bar in handle:
        add_capsule(thing, bar, metal, sides=10)
    target.show(thing)
