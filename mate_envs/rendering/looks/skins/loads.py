"""The skins of `Cart`, `Bin` and `TeamTable`, and the handles and wheels that all loads have."""

import mujoco
import numpy as np

from mate_envs.rendering.looks.modelling.builder import Builder
from mate_envs.rendering.looks.modelling.material import Material
from mate_envs.rendering.looks.modelling.measures import measure
from mate_envs.rendering.looks.skins.finishes import (
    BLACK_STEEL,
    CHROME,
    GREY_STEEL,
    RUBBER,
    STAINLESS,
    WHITE_ENAMEL,
)
from mate_envs.rendering.looks.skins.legs import Underframe
from mate_envs.rendering.looks.skins.parts import SIDES, add_block, add_box, add_capsule
from mate_envs.rendering.looks.skins.tables import add_top
from mate_envs.rendering.looks.skins.target import SkinTarget
from mate_envs.rendering.looks.surfaces.colours import unlike_marks

_ORIGIN = (0, 0, 0)
_THICKEST_TUBE_M = 0.03  # what is thicker in a handle is a grip
_LIP_M = 0.0025


def show_handles(target: SkinTarget, handles: list[mujoco.MjsBody], tube: Material) -> None:
    """Show the bodies `handles` of the `target` as `tube` with rubber grips."""
    sampler = target.sampler
    coloured = Material(sampler.colour(saturation=(0.5, 0.9), value=(0.3, 0.8)), roughness=0.8)
    rubber = coloured if sampler.chance(0.3) else RUBBER
    for handle in handles:
        thing = Builder()
        for shape in measure(handle):
            if shape.diameter > _THICKEST_TUBE_M:
                add_capsule(thing, shape, rubber, sides=10)
            else:
                add_capsule(thing, shape, tube, sides=6)
        target.show(thing, handle)


def show_wheels(target: SkinTarget, forks: list[mujoco.MjsBody], mount_z: float) -> None:
    """Show the bodies `forks` of the `target` as casters, whose stems end at height `mount_z`."""
    tyre = target.sampler.choice((RUBBER, Material((0.33, 0.34, 0.36), roughness=0.9)))
    for fork in forks:
        [wheel] = fork.bodies
        _, disc = measure(wheel)
        radius = disc.diameter / 2
        half = disc.size[2] / 2
        hub = 0.62 * radius
        thing = Builder()
        on_axle = thing.at(roll=np.pi / 2)
        tread = [(hub, -half), (radius, -0.7 * half), (radius, 0.7 * half), (hub, half)]
        on_axle.lathe(tread, _ORIGIN, tyre, 14)
        on_axle.cylinder(2.1 * hub, (0, 0, -half), (0, 0, half), WHITE_ENAMEL, 10)
        target.show(thing, wheel)

        thing = Builder()
        hub_x = wheel.pos[0]
        crown_z = radius + 0.008
        lean = np.arctan2(-hub_x, crown_z)
        for side in SIDES:
            cheek = thing.at((hub_x / 2, side * (half + 0.004), crown_z / 2 - 0.005), pitch=lean)
            cheek.box((0.036, 0.004, crown_z + 0.012), _ORIGIN, STAINLESS)
        thing.box((0.056, 2 * half + 0.014, 0.016), (0, 0, crown_z + 0.005), STAINLESS)
        stem = [(0.014, crown_z), (0.014, mount_z - fork.pos[2])]
        thing.lathe(stem, _ORIGIN, STAINLESS, 8)
        target.show(thing, fork)


def _cart_materials(target: SkinTarget) -> tuple[Material, Material, Material]:
    """The materials of a cart's shelves, rims and tubes."""
    sampler = target.sampler
    finishes = target.finishes
    paint = Material(sampler.colour(saturation=(0.5, 0.85), value=(0.4, 0.8)), roughness=0.4)
    light_grey = Material((0.8, 0.8, 0.78), roughness=0.6)
    if finishes.is_homely and sampler.chance(0.7):
        return finishes.wood, sampler.choice((finishes.wood, finishes.frame)), finishes.frame
    return sampler.choice(
        (
            (STAINLESS, CHROME, CHROME),
            (light_grey, paint, CHROME),
            (GREY_STEEL, BLACK_STEEL, STAINLESS),
            (light_grey, WHITE_ENAMEL, finishes.frame),
            (Material((0.24, 0.24, 0.26)), paint, paint),
        )
    )


def cart(target: SkinTarget) -> None:
    """Show the `target` as a trolley of steel, plastic or wood."""
    tray, deck, *others = measure(target.body)
    rims, posts = others[:4], others[4:]
    shelf, rim_material, tube = _cart_materials(target)
    shelf = target.material(tray.colour, shelf)
    rim_material = target.material(deck.colour, rim_material)

    thing = Builder()
    add_box(thing, tray, shelf)
    add_box(thing, deck, rim_material, radius=0.008)
    length, width, _ = deck.size
    thing.sheet(length - 0.03, width - 0.03, (0, 0, deck.high[2] + 0.001), shelf)
    for rim in rims:
        # Longer by their thickness, the rims close the corners. They also cover the tray's edge.
        overhang = 0.006 * (rim.size > 0.1)
        low = rim.low - overhang
        high = rim.high + overhang
        add_block(thing, (*low[:2], tray.low[2] - 0.001), high.tolist(), rim_material)
    for post in posts:
        x, y, _ = post.centre
        radius = post.diameter / 2
        thing.lathe([(radius, deck.high[2]), (radius, tray.low[2])], (x, y, 0), tube, 8)
        collar = [(radius + 0.004, 0), (radius + 0.003, 0.03), (radius, 0.032)]
        thing.lathe(collar, (x, y, deck.high[2]), RUBBER, 8)
    target.show(thing)
    handle, *forks = target.body.bodies
    show_handles(target, [handle], tube)
    show_wheels(target, forks, deck.low[2])


def wheeled_bin(target: SkinTarget) -> None:
    """Show the `target` as a plastic tub with a lip, on a trolley."""
    floor, *walls, deck = measure(target.body)[:6]
    posts = measure(target.body)[6:]
    shelf, _, tube = _cart_materials(target)
    paint = unlike_marks(target.sampler.colour(saturation=(0.3, 0.85), value=(0.35, 0.8)))
    plastic = target.material(floor.colour, Material(paint, roughness=0.45))

    thing = Builder()
    add_box(thing, floor, plastic)
    for wall in walls:
        add_box(thing, wall, plastic)
        x, y, _ = wall.centre
        length, width, _ = wall.size + 2 * _LIP_M
        thing.box((length, width, 0.02), (x, y, wall.high[2] - 0.009), plastic)
    add_box(thing, deck, shelf, radius=0.008)
    for post in posts:
        add_capsule(thing, post, tube)
    target.show(thing)
    handle, *forks = target.body.bodies
    show_handles(target, [handle], tube)
    show_wheels(target, forks, deck.low[2])


def team_table(target: SkinTarget) -> None:
    """Show the `target` as a long table with round legs, an apron and steel handles."""
    top, *legs = measure(target.body)
    finishes = target.finishes
    is_wooden = target.sampler.chance(0.8 if finishes.is_homely else 0.25)
    material = target.material(top.colour, finishes.wood if is_wooden else finishes.frame)

    thing = Builder()
    add_top(thing, top, target, target.sampler)
    x, y, _ = legs[-1].centre
    under = Underframe(thing, x, y, top.low[2], legs[-1].diameter, finishes)
    under.add_apron(0.022, 0.08 if is_wooden else 0.04, material)
    radius = under.leg_m / 2
    foot = [(0, 0), (0.6 * radius, 0.002), (radius, 0.6 * radius), (radius, 0.035)]
    for x, y in under.feet:
        thing.lathe(foot, (x, y, 0), RUBBER, 10)
        thing.lathe([(radius, 0.035), (radius, under.height)], (x, y, 0), material, 10)
    target.show(thing)
    show_handles(target, target.body.bodies, CHROME if is_wooden else finishes.frame)
