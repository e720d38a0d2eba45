"""The skin of `Bed`."""

import numpy as np

from mate_envs.rendering.looks.modelling.builder import Builder
from mate_envs.rendering.looks.modelling.lofts import patch, sweep
from mate_envs.rendering.looks.modelling.material import Material
from mate_envs.rendering.looks.modelling.measures import Shape, measure
from mate_envs.rendering.looks.sampler import Sampler
from mate_envs.rendering.looks.skins.finishes import CHROME, GREY_STEEL, WHITE_ENAMEL
from mate_envs.rendering.looks.skins.loads import show_handles, show_wheels
from mate_envs.rendering.looks.skins.parts import SIDES, add_block, add_box
from mate_envs.rendering.looks.skins.target import SkinTarget

_CHASSIS_Z = 0.19
_LINEN = Material((0.96, 0.96, 0.95), roughness=1)


def _add_drape(
    thing: Builder, mattress: Shape, xs: list[float], lift: float, cloth: Material, sampler: Sampler
) -> None:
    """Lay a cloth across the mattress, `lift` above it, with a wrinkle at each of the `xs`."""
    half = mattress.size[1] / 2
    top = mattress.high[2]
    side = [(half + lift, top - 0.11 + lift), (half + lift, top - 0.02), (half - 0.025, top + lift)]
    middle = [(share * half, top + lift) for share in (0.5, 0, -0.5)]
    section = np.array([*side, *middle, *((-y, z) for y, z in reversed(side))])
    points = np.empty((len(xs), len(section), 3))
    points[..., 0] = np.reshape(xs, (-1, 1))
    points[..., 1:] = section
    points[1:-1, 3:6, 2] += sampler.rng.uniform(0, 0.012, (len(xs) - 2, 3))
    points[:, [0, -1], 2] -= sampler.rng.uniform(0, 0.015, (len(xs), 2))
    thing.add(patch(points), cloth)


def _add_pillow(thing: Builder, pillow: Shape, z: float) -> None:
    steps = np.array([-1, -0.85, -0.45, 0, 0.45, 0.85, 1])
    x, y = np.meshgrid(steps, -steps, indexing="ij")
    height = 1.25 * pillow.size[2] * np.sqrt((1 - x**4) * (1 - y**4))
    # The seams curve inwards between the corners.
    along = pillow.size[0] / 2 * x * (1 + 0.1 * y**2)
    across = pillow.size[1] / 2 * y * (1 + 0.06 * x**2)
    points = np.stack([along, across, height], axis=-1)
    thing.add(patch(points), _LINEN, (pillow.centre[0], 0, z + 0.002))


def _add_chassis(thing: Builder, frame: Shape, wheel_x: float, wheel_y: float) -> None:
    for side in SIDES:
        thing.box((2 * wheel_x + 0.06, 0.05, 0.04), (0, side * wheel_y, _CHASSIS_Z), WHITE_ENAMEL)
        x = side * 0.7 * wheel_x
        thing.box((0.24, 2 * wheel_y, 0.036), (x, 0, _CHASSIS_Z), WHITE_ENAMEL)
        # A lifting column of two stages.
        add_block(thing, (x - 0.09, -0.11, _CHASSIS_Z), (x + 0.09, 0.11, 0.31), WHITE_ENAMEL)
        add_block(thing, (x - 0.075, -0.095, 0.31), (x + 0.075, 0.095, frame.low[2]), GREY_STEEL)


def _add_side_rails(thing: Builder, frame: Shape, top: float) -> None:
    """They are lowered, so that they stay within what collides."""
    reach = 0.27 * frame.size[0]
    low = frame.high[2]
    hoop = [(-reach, low), (-reach, top - 0.04), (0.04 - reach, top)]
    hoop += [(-x, z) for x, z in reversed(hoop)]
    for side in SIDES:
        y = side * (frame.high[1] - 0.004)
        thing.add(sweep([(x, y, z) for x, z in hoop], 0.02), CHROME)
        middle = (low + top) / 2
        thing.add(sweep([(-reach, y, middle), (reach, y, middle)], 0.014), CHROME)


def bed(target: SkinTarget) -> None:
    """Show the `target` as a hospital bed, with bedding, side rails and lifting columns."""
    sampler = target.sampler
    frame, mattress, _, pillow, rear_board, _, _, front_board, *_ = measure(target.body)
    handle, *forks = target.body.bodies
    cream = Material((0.9, 0.88, 0.8), roughness=0.45)
    shell = target.material(frame.colour, sampler.choice((WHITE_ENAMEL, cream)))
    pastel = Material(sampler.colour(saturation=(0.2, 0.5), value=(0.5, 0.8)), roughness=0.5)
    inlay = target.finishes.wood if sampler.chance(0.5) else pastel

    thing = Builder()
    add_box(thing, frame, shell, radius=0.012)
    for board in (rear_board, front_board):
        add_box(thing, board, shell, radius=0.014)
        thing.box((board.size + (0.002, -0.14, -0.13)).tolist(), (board.centre[0], 0, 0.645), inlay)
    add_box(thing, mattress, _LINEN, radius=0.03)
    _add_pillow(thing, pillow, mattress.high[2])
    fold_x = sampler.uniform(-0.25, -0.05) * frame.size[0]
    xs = np.linspace(fold_x, mattress.high[0], 7).tolist()
    _add_drape(thing, mattress, xs, 0.004, target.finishes.cloth, sampler)
    _add_drape(thing, mattress, [fold_x - 0.16, fold_x + 0.02], 0.009, _LINEN, sampler)
    if sampler.chance(0.75):
        _add_side_rails(thing, frame, mattress.high[2])
    _add_chassis(thing, frame, forks[0].pos[0], forks[0].pos[1])
    target.show(thing)
    show_handles(target, [handle], CHROME)
    show_wheels(target, forks, _CHASSIS_Z)
