"""The skins of the furniture that the option `obstacles` adds."""

import numpy as np

from mate_envs.rendering.looks.modelling.builder import Builder
from mate_envs.rendering.looks.modelling.material import Material
from mate_envs.rendering.looks.modelling.measures import Shape, measure
from mate_envs.rendering.looks.sampler import Sampler
from mate_envs.rendering.looks.skins.finishes import CHROME, RUBBER
from mate_envs.rendering.looks.skins.parts import SIDES, add_box
from mate_envs.rendering.looks.skins.target import SkinTarget
from mate_envs.scene.obstacles import Obstacle

_ROUND_SIDES = 20
_TUFTS = 14


def _add_drum(thing: Builder, shape: Shape, material: Material, edge_m: float) -> None:
    """An upright cylinder with a rounded upper edge."""
    radius = shape.diameter / 2
    height = shape.size[2]
    edge = [(radius, height - edge_m), (radius - 0.3 * edge_m, height - 0.3 * edge_m)]
    profile = [(0, 0), (radius, 0), *edge, (radius - edge_m, height), (0, height)]
    thing.lathe(profile, (0, 0, shape.low[2]), material, _ROUND_SIDES)


def _add_bush(thing: Builder, ball: Shape, sampler: Sampler) -> None:
    """Tufts of leaves that fill a ball."""
    greens = [Material(ball.colour), Material(tuple(0.75 * np.array(ball.colour)))]
    thing.ellipsoid((0.85 * ball.size).tolist(), ball.centre.tolist(), greens[1])
    for tuft in range(_TUFTS):
        around = thing.at(ball.centre.tolist(), 2.4 * tuft, -np.arcsin(1.4 * tuft / _TUFTS - 0.4))
        size = (0.4 * ball.size).tolist()
        around.ellipsoid(size, (0.3 * ball.diameter, 0, 0), sampler.choice(greens), sides=6)


def _add_doors(thing: Builder, case: Shape) -> None:
    front = case.high[0]
    thing.box((0.002, 0.005, case.size[2] - 0.04), (front, 0, case.centre[2]), RUBBER)
    for side in SIDES:
        thing.box((0.02, 0.012, 0.1), (front, side * 0.035, case.high[2] - 0.16), CHROME)


def obstacle(target: SkinTarget) -> None:
    """Show the `target` in the wood, cloth or metal of the room's other furniture."""
    assert isinstance(target.prop, Obstacle)
    kind = target.prop.kind
    finishes = target.finishes
    main, *others = measure(target.body)
    paint = Material(main.colour, roughness=0.45)
    is_wooden = target.sampler.chance(0.8 if finishes.is_homely else 0.3)
    surface = finishes.wood if is_wooden else paint
    thing = Builder()
    if kind == "pouffe":
        _add_drum(thing, main, finishes.cloth, edge_m=0.04)
        _add_drum(thing, others[0], RUBBER, edge_m=0.002)
    elif kind == "planter":
        _add_drum(thing, main, paint, edge_m=0.01)
        _add_bush(thing, others[0], target.sampler)
    else:
        if kind == "stool":
            _add_drum(thing, main, surface, edge_m=0.01)
        else:
            add_box(thing, main, surface, radius=0.008)
        if kind == "cupboard":
            _add_doors(thing, main)
        for part in others:
            is_board = part.colour == main.colour
            add_box(thing, part, surface if is_board else finishes.frame, radius=0.005)
    target.show(thing)
