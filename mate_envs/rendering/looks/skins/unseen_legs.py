"""The families of a table's legs that only `look="unseen"` gives."""

import numpy as np

from mate_envs.rendering.looks.modelling.lofts import sweep
from mate_envs.rendering.looks.modelling.material import Material
from mate_envs.rendering.looks.skins.legs import Underframe
from mate_envs.rendering.looks.skins.parts import SIDES


def hairpins(under: Underframe) -> None:
    """Add legs of bent steel rod `under` a table."""
    for x, y in under.feet:
        corner = under.thing.at((x, y, 0))
        along_depth = (-0.08 * np.sign(x), 0, under.height)
        along_width = (0, -0.08 * np.sign(y), under.height)
        for top in (along_depth, (0, 0, under.height), along_width):
            corner.add(sweep([(0, 0, 0), top], 0.011, 5), under.finishes.frame)


def crossed_ends(under: Underframe) -> None:
    """Add square legs with a cross brace at each end `under` a table."""
    under.add_posts(0, under.finishes.frame)
    rise = under.height - 0.14
    length = np.hypot(2 * under.x, rise)
    for side in SIDES:
        for lean in SIDES:
            centre = (0, side * under.y + 0.004 * lean, under.height / 2)
            brace = under.thing.at(centre, pitch=lean * np.arctan2(2 * under.x, rise))
            brace.box((0.024, 0.008, length), (0, 0, 0), under.finishes.frame)


def slatted_ends(under: Underframe) -> None:
    """Add wooden legs with upright slats between them `under` a table."""
    wood = under.finishes.wood
    under.add_posts(0, wood)
    for side in SIDES:
        y = side * under.y
        for z in (0.12, under.height - 0.025):
            under.thing.box((2 * under.x, 0.024, 0.05), (0, y, z), wood)
        for x in np.linspace(-under.x, under.x, 6)[1:-1]:
            under.thing.box(
                (0.028, 0.01, under.height - 0.12), (x, y, under.height / 2 + 0.06), wood
            )


def bamboo(under: Underframe) -> None:
    """Add legs and rails of bamboo cane `under` a table."""
    cane = Material((0.78, 0.64, 0.36), roughness=0.45)
    knot = Material((0.42, 0.28, 0.13))
    radius = under.leg_m / 2
    for x, y in under.feet:
        under.thing.lathe([(radius, 0), (radius, under.height)], (x, y, 0), cane, 8)
        for z in np.linspace(0, under.height, 5)[1:-1]:
            under.thing.lathe([(radius + 0.003, -0.005), (radius, 0.007)], (x, y, z), knot, 8)
    z = under.height - 0.06
    for start, end in zip(under.feet, np.roll(under.feet, 1, axis=0), strict=True):
        under.thing.cylinder(0.022, (*start, z), (*end, z), cane, 6)
