"""The skins of `Box` and `Cube`."""

from mate_envs.rendering.looks import surfaces
from mate_envs.rendering.looks.modelling.builder import Builder
from mate_envs.rendering.looks.modelling.material import Material
from mate_envs.rendering.looks.modelling.measures import measure
from mate_envs.rendering.looks.skins.parts import add_box
from mate_envs.rendering.looks.skins.target import SkinTarget
from mate_envs.rendering.looks.surfaces.colours import unlike_marks

#: Brown, beige and grey.
_TAPES = ((0.55, 0.36, 0.17), (0.86, 0.76, 0.56), (0.6, 0.61, 0.63))
_PAPER = Material((0.95, 0.95, 0.92))
_PAPER_M = 0.0005


def box(target: SkinTarget) -> None:
    """Show the `target` as a taped carton, perhaps with an address label."""
    sampler = target.sampler
    carton, tape = measure(target.body)
    thing = Builder()
    cardboard = target.material(carton.colour, surfaces.cardboard(sampler))
    add_box(thing, carton, cardboard, radius=0.002)
    add_box(thing, tape, Material(sampler.choice(_TAPES), roughness=0.25))
    if sampler.chance(0.6):
        _, width, height = carton.size
        y = sampler.uniform(-0.25, 0.25) * width
        centre = (carton.low[0], y, carton.centre[2])
        thing.box((2 * _PAPER_M, 0.35 * width, 0.3 * height), centre, _PAPER)
    target.show(thing)


def cube(target: SkinTarget) -> None:
    """Show the `target` as a plastic toy block. A wooden one would vanish on a wooden table."""
    sampler = target.sampler
    [block] = measure(target.body)
    paint = unlike_marks(sampler.colour(saturation=(0.6, 0.95), value=(0.5, 0.9)))
    plastic = Material(target.colour(block.colour, paint), roughness=0.35)
    thing = Builder()
    add_box(thing, block, plastic, radius=0.05 * block.size[0])
    target.show(thing)
