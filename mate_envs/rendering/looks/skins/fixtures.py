"""The skins of `Shelf` and `Button`."""

from mate_envs.rendering.looks.modelling.builder import Builder
from mate_envs.rendering.looks.modelling.material import Material
from mate_envs.rendering.looks.modelling.measures import measure
from mate_envs.rendering.looks.skins.finishes import CHROME, GREY_STEEL, STAINLESS, WHITE_ENAMEL
from mate_envs.rendering.looks.skins.parts import add_box
from mate_envs.rendering.looks.skins.target import SkinTarget

_BEZEL_M = 0.006


def shelf(target: SkinTarget) -> None:
    """Show the `target` as a shelf of wood, or of the room's metal."""
    boards = measure(target.body)
    finishes = target.finishes
    is_wooden = target.sampler.chance(0.85 if finishes.is_homely else 0.3)
    material = target.material(boards[0].colour, finishes.wood if is_wooden else finishes.frame)
    thing = Builder()
    for board in boards:
        add_box(thing, board, material, radius=0.002)
    target.show(thing)


def button(target: SkinTarget) -> None:
    """Show the `target` as a housing on a steel post, with a cap that keeps its colour."""
    housing, post = measure(target.body)
    [cap_body] = target.body.bodies
    [cap] = measure(cap_body)
    painted = Material(housing.colour, roughness=0.4)

    thing = Builder()
    sampled = target.sampler.choice((painted, GREY_STEEL, STAINLESS, WHITE_ENAMEL))
    add_box(thing, housing, target.material(housing.colour, sampled), radius=0.006)
    add_box(thing, post, target.finishes.frame, radius=0.003)
    face_x = housing.low[0]
    thing.cylinder(cap.diameter + 2 * _BEZEL_M, (face_x - 0.002, 0, 0), (face_x, 0, 0), CHROME, 16)
    target.show(thing)

    thing = Builder()
    plastic = Material(cap.colour, roughness=0.25)
    thing.cylinder(cap.diameter, (cap.low[0], 0, 0), (cap.high[0], 0, 0), plastic, 16)
    target.show(thing, cap_body)
