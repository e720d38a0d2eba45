"""The skins of `OpenBottle`, `Cup`, `CupHolder` and `Bead`."""

import numpy as np

from mate_envs.rendering.looks import surfaces
from mate_envs.rendering.looks.modelling.builder import Builder
from mate_envs.rendering.looks.modelling.material import Material
from mate_envs.rendering.looks.modelling.measures import Shape, measure
from mate_envs.rendering.looks.skins.parts import add_box
from mate_envs.rendering.looks.skins.target import SkinTarget
from mate_envs.rendering.looks.surfaces.colours import unlike_marks
from mate_envs.scene.vessels import WALL_M

_SIDES = 16
_AXIS = (0, 0, 0)
#: A wall collides as flat staves. Its skin is round, and lies between their faces and their edges.
_BULGE_M = 0.0013
_GLASSES = ((0.85, 0.92, 0.97), (0.62, 0.8, 0.95), (0.6, 0.85, 0.68), (0.9, 0.75, 0.5))


def _ends(stave: Shape) -> list[tuple[float, float]]:
    """The skin's outer radius and its height, at the lower and at the upper end of a stave."""
    half_length = stave.axes[:, 2] * stave.size[2] / 2
    ends = (stave.centre - half_length, stave.centre + half_length)
    return [(float(np.hypot(x, y)) + WALL_M / 2 + _BULGE_M, z) for x, y, z in ends]


def open_bottle(target: SkinTarget) -> None:
    """Show the `target` as a bottle of tinted glass, in which its contents can be seen."""
    sampler = target.sampler
    base, trunk, *_, neck = measure(target.body)
    radius, _ = _ends(trunk)[0]
    shoulder, mouth = _ends(neck)
    floor_z = base.high[2]
    outside = [(0, 0), (radius - 0.003, 0), (radius, 0.003), shoulder, mouth]
    inside = [(each - WALL_M, z) for each, z in (mouth, shoulder, (radius, floor_z))]
    tint = target.colour(base.colour, sampler.choice(_GLASSES))
    glass = Material((*tint, sampler.uniform(0.25, 0.45)), roughness=0.1)
    thing = Builder()
    thing.lathe([*outside, *inside, (0, floor_z)], _AXIS, glass, _SIDES)
    target.show(thing)


def cup(target: SkinTarget) -> None:
    """Show the `target` as a cone of glazed pottery, with a white inside."""
    sampler = target.sampler
    base, stem, stave, *_ = measure(target.body)
    foot, rim = _ends(stave)
    stem_radius = stem.diameter / 2
    angles = np.linspace(0, np.pi / 2, 4)
    tip = [(stem_radius * np.sin(angle), stem_radius * (1 - np.cos(angle))) for angle in angles]
    underside = [(stem_radius, base.low[2]), (base.diameter / 2, base.low[2])]
    floor_z = base.high[2]
    inside = [rim, (rim[0] - WALL_M, rim[1]), (base.diameter / 2, floor_z), (0, floor_z)]
    glaze = unlike_marks(sampler.colour(saturation=(0.3, 0.85), value=(0.5, 0.95)))
    outer = Material(target.colour(base.colour, glaze), roughness=0.25)
    thing = Builder()
    thing.lathe([*tip, *underside, foot, rim], _AXIS, outer, _SIDES)
    thing.lathe(inside, _AXIS, Material((0.94, 0.93, 0.9), roughness=0.25), _SIDES)
    target.show(thing)


def cup_holder(target: SkinTarget) -> None:
    """Show the `target` as a block of stone."""
    blocks = measure(target.body)
    stone = target.material(blocks[0].colour, surfaces.stone(target.sampler))
    thing = Builder()
    for block in blocks:
        add_box(thing, block, stone)
    target.show(thing)


def bead(target: SkinTarget) -> None:
    """Show the `target` as a marble of a strong colour."""
    [ball] = measure(target.body)
    colour = target.sampler.colour(saturation=(0.75, 1.0), value=(0.55, 0.95))
    thing = Builder()
    thing.ellipsoid(
        ball.size.tolist(), _AXIS, Material(target.colour(ball.colour, colour), roughness=0.15), 8
    )
    target.show(thing)
