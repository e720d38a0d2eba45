"""The skins of `Crate` and `Ball`."""

import numpy as np

from mate_envs.rendering.looks.modelling.builder import Builder
from mate_envs.rendering.looks.modelling.material import Material
from mate_envs.rendering.looks.modelling.measures import Shape, measure
from mate_envs.rendering.looks.skins.finishes import WHITE_ENAMEL
from mate_envs.rendering.looks.skins.loads import show_handles
from mate_envs.rendering.looks.skins.parts import CORNERS, add_box
from mate_envs.rendering.looks.skins.target import SkinTarget
from mate_envs.rendering.looks.surfaces.colours import unlike_marks

_GAP_M = 0.008
_SLAT_M = 0.08
_STRIP_M = 0.04
_SHEET_M = 0.001
#: From the lower pole to the upper one, in radians. The band in the middle is a stripe.
_BANDS = ((-np.pi / 2, -0.25), (-0.25, 0.25), (0.25, np.pi / 2))


def _add_slats(thing: Builder, board: Shape, across: int, material: Material) -> None:
    """Split a board into slats along the axis `across`."""
    count = max(1, round(board.size[across] / _SLAT_M))
    pitch_m = (board.size[across] + _GAP_M) / count
    size = board.size.copy()
    size[across] = pitch_m - _GAP_M
    for number in range(count):
        centre = board.centre.copy()
        centre[across] += (number - (count - 1) / 2) * pitch_m
        thing.box(size.tolist(), centre.tolist(), material)


def crate(target: SkinTarget) -> None:
    """Show the `target` as a crate of wooden or plastic slats, with metal strips at its corners."""
    sampler = target.sampler
    floor, *others = measure(target.body)
    walls = [board for board in others if board.centre[2] > floor.centre[2]]
    battens = [board for board in others if board.centre[2] < floor.centre[2]]
    paint = unlike_marks(sampler.colour(saturation=(0.4, 0.8), value=(0.35, 0.75)))
    is_wooden = sampler.chance(0.85 if target.finishes.is_homely else 0.6)
    sampled = target.finishes.wood if is_wooden else Material(paint, roughness=0.5)
    material = target.material(floor.colour, sampled)

    thing = Builder()
    _add_slats(thing, floor, 1, material)
    for wall in walls:
        _add_slats(thing, wall, 2, material)
    for batten in battens:
        add_box(thing, batten, material)
    x, y, _ = floor.high
    height = max(wall.high[2] for wall in walls) - floor.low[2]
    z = floor.low[2] + height / 2
    for front, left in CORNERS:
        on_side = (front * (x - _STRIP_M / 2), left * y, z)
        thing.box((_STRIP_M, 2 * _SHEET_M, height), on_side, target.finishes.frame)
    target.show(thing)
    show_handles(target, target.body.bodies, target.finishes.frame)


def ball(target: SkinTarget) -> None:
    """Show the `target` as a plastic ball with a white stripe, which shows how it rolls."""
    [shell] = measure(target.body)
    paint = unlike_marks(target.sampler.colour(saturation=(0.6, 0.95), value=(0.6, 0.95)))
    plastic = Material(target.colour(shell.colour, paint), roughness=0.35)
    thing = Builder()
    tipped = thing.at(pitch=target.sampler.uniform(0, np.pi / 2))
    for (low, high), material in zip(_BANDS, (plastic, WHITE_ENAMEL, plastic), strict=True):
        latitudes = np.linspace(low, high, 2 + int(4 * (high - low)))
        profile = shell.diameter / 2 * np.column_stack([np.cos(latitudes), np.sin(latitudes)])
        tipped.lathe(profile.tolist(), (0, 0, 0), material, 16)
    target.show(thing)
