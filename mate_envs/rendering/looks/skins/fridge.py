"""The skin of `Fridge`."""

import numpy as np

from mate_envs.rendering.looks import surfaces
from mate_envs.rendering.looks.modelling.builder import Builder
from mate_envs.rendering.looks.modelling.material import Material
from mate_envs.rendering.looks.modelling.measures import Shape, measure
from mate_envs.rendering.looks.sampler import Sampler
from mate_envs.rendering.looks.skins.finishes import BLACK_STEEL, CHROME, WHITE_ENAMEL
from mate_envs.rendering.looks.skins.parts import SIDES, add_block, add_border, add_box
from mate_envs.rendering.looks.skins.target import SkinTarget
from mate_envs.rendering.looks.wording import instruction_words

#: It glows a little, as if the fridge's lamp lit it.
LINER = Material((0.8, 0.82, 0.83), roughness=0.5, emission=0.08)
_LAMP = Material((1, 0.98, 0.92), emission=1)
# The shelves are frosted, since a depth image would miss clear ones.
_FROSTED = Material((0.6, 0.7, 0.74), roughness=0.2)
_SLOTS = Material((0.55, 0.57, 0.6))
_FOODS = ((0.8, 0.2, 0.12), (0.95, 0.6, 0.12), (0.92, 0.82, 0.35), (0.5, 0.28, 0.16))
_LINER_M = 0.001


def _add_liner(thing: Builder, wall: Shape, back: Shape, roof: Shape) -> None:
    """The white inside, with rails for shelves, a lamp and an air duct."""
    half_width = wall.low[1] - _LINER_M
    depth = back.low[0] - _LINER_M
    floor = wall.low[2]
    ceiling = roof.low[2] - _LINER_M
    height = ceiling - floor
    middle = (floor + ceiling) / 2
    add_block(thing, (depth, -half_width, floor), (back.low[0], half_width, ceiling), LINER)
    add_block(thing, (0, -half_width, ceiling), (depth, half_width, roof.low[2]), LINER)
    add_block(thing, (0, -half_width, floor), (depth, half_width, floor + 0.003), LINER)
    front_size = (0.002, 2 * wall.high[1] - 0.01, wall.size[2] - 0.01)
    add_border(thing, front_size, (0, 0, wall.centre[2]), 0.026, LINER)
    for side in SIDES:
        facing_in = thing.at((depth / 2, side * half_width, 0), yaw=-side * np.pi / 2)
        facing_in.panel(depth, height, (0, 0, middle), LINER)
        for z in (-0.26, -0.03, 0.28, 0.52):
            facing_in.box((0.006, depth - 0.08, 0.014), (0, 0, z), _SLOTS)
    thing.box((0.12, 0.3, 0.008), (0.15, 0, ceiling), _LAMP)
    thing.box((0.004, 0.16, 0.6 * height), (depth, 0, ceiling - 0.32 * height), _FROSTED)
    facing_out = thing.at((depth - 0.003, 0, 0), yaw=np.pi)
    for z in (0.3, 0.33, 0.36, 0.75, 0.78):
        facing_out.panel(0.1, 0.01, (0, 0, z), _SLOTS)


def _add_drawers(thing: Builder, drawers: Shape) -> None:
    add_box(thing, drawers, LINER)
    front = drawers.low[0]
    width = drawers.size[1] / 2 - 0.02
    for side in SIDES:
        y = side * drawers.size[1] / 4
        thing.box((0.004, width, drawers.size[2] - 0.05), (front, y, drawers.centre[2]), _FROSTED)
        thing.box((0.008, 0.6 * width, 0.022), (front, y, drawers.high[2] - 0.05), CHROME)


def _add_tub(thing: Builder, tub: Shape, food: Material) -> None:
    """A plastic box with food in it."""
    lid_z = tub.high[2] - 0.014
    food_z = tub.low[2] + 0.6 * tub.size[2]
    low = tub.low + (0.003, 0.003, 0)
    high = tub.high - (0.003, 0.003, 0)
    add_block(thing, low.tolist(), (*high[:2], food_z), food)
    add_block(thing, (*low[:2], food_z), (*high[:2], lid_z), _FROSTED)
    add_block(thing, (*tub.low[:2], lid_z), tub.high.tolist(), WHITE_ENAMEL)


def _add_carton(thing: Builder, carton: Shape, sampler: Sampler) -> None:
    colour = sampler.choice(_FOODS)
    add_box(thing, carton, WHITE_ENAMEL)
    x, y, z = carton.centre
    depth, width, height = carton.size + 0.001
    thing.box((depth, width, 0.4 * height), (x, y, z - 0.3 * height), Material(colour))
    label = surfaces.label(sampler, colour)
    thing.box((depth, width, 0.3 * height), (x, y, z + 0.05 * height), label)
    thing.lathe([(0.014, 0), (0.014, 0.004), (0, 0.004)], (x - 0.02, y, carton.high[2]), _SLOTS, 8)


def _add_groceries(thing: Builder, shelf: Shape, foods: list[Material], sampler: Sampler) -> None:
    """They do not collide, so they stand at the back of a shelf that robots cannot reach."""
    on_shelf = thing.at((shelf.high[0] - 0.16, 0, shelf.high[2]))
    bowl_y, cheese_y, eggs_y = sampler.rng.permutation([-0.32, 0, 0.32]) * shelf.size[1]
    on_shelf.lathe([(0.05, 0), (0.09, 0.035), (0.1, 0.075), (0, 0.06)], (0, bowl_y, 0), CHROME, 10)
    for x, y in ((-0.04, -0.035), (-0.04, 0.04), (0.035, 0)):
        on_shelf.ellipsoid((0.075, 0.075, 0.07), (x, bowl_y + y, 0.085), foods[0], 8)
    on_shelf.cylinder(0.17, (0, cheese_y, 0), (0, cheese_y, 0.07), foods[1], 10)
    on_shelf.box((0.1, 0.16, 0.035), (0, eggs_y, 0.0175), _SLOTS)
    for y in (-0.05, 0, 0.05):
        on_shelf.ellipsoid((0.043, 0.043, 0.057), (-0.02, eggs_y + y, 0.045), foods[2], 6)


def fridge(target: SkinTarget) -> None:
    """Show the `target` as a fridge with a white inside, glass shelves, drawers and food."""
    sampler = target.sampler
    right, left, back, roof, drawers, shelf, upper_shelf, carton, tub = measure(target.body)
    outside = target.material(left.colour, target.finishes.appliance)
    foods = [Material(_FOODS[index], roughness=0.4) for index in sampler.rng.permutation(4)]

    thing = Builder()
    for panel in (right, left, back, roof):
        add_box(thing, panel, outside)
    for side in SIDES:
        plinth_centre = (left.centre[0], side * left.high[1], left.low[2] + 0.02)
        thing.box((left.size[0], 0.002, 0.04), plinth_centre, BLACK_STEEL)
    _add_liner(thing, left, back, roof)
    _add_drawers(thing, drawers)
    trim = sampler.choice((CHROME, WHITE_ENAMEL))
    for glass in (shelf, upper_shelf):
        add_box(thing, glass, _FROSTED)
        thing.box((0.02, glass.size[1], glass.size[2] + 0.001), (0.009, 0, glass.centre[2]), trim)
    _add_tub(thing, tub, foods[0])
    if instruction_words(target.look.task, target.editor.spec) & {"carton", "box"}:
        for level in (-1, 0, 1):
            size = carton.size / (1, 1, 3)
            storey = carton._replace(size=size, centre=carton.centre + (0, 0, level * size[2]))
            _add_tub(thing, storey, foods[level + 1])
    else:
        _add_carton(thing, carton, sampler)
    _add_groceries(thing, upper_shelf, foods, sampler)
    target.show(thing)
