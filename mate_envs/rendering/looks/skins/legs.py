"""The usual families of a table's legs. Their feet are where the table's legs collide."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mate_envs.rendering.looks.modelling.builder import Builder
from mate_envs.rendering.looks.modelling.material import Material
from mate_envs.rendering.looks.skins.finishes import RUBBER, Finishes
from mate_envs.rendering.looks.skins.parts import CORNERS, SIDES


@dataclass(frozen=True)
class Underframe:
    """The space below a table's top, in a frame on the floor below its middle.

    Attributes:
        thing: What the legs are added to.
        x: How far each leg's axis is from the middle, along the table's depth.
        y: The same along its width.
        height: The height of the top's underside.
        leg_m: A leg's thickness.
        finishes: The materials to choose from.
    """

    thing: Builder
    x: float
    y: float
    height: float
    leg_m: float
    finishes: Finishes

    @property
    def feet(self) -> list[tuple[float, float]]:
        """The x and y of each leg."""
        return [(front * self.x, left * self.y) for front, left in CORNERS]

    def add_apron(self, thickness: float, height: float, material: Material) -> None:
        """Join the legs' tops by rails of that `thickness`, `height` and `material`."""
        z = self.height - height / 2
        for side in SIDES:
            self.thing.box((thickness, 2 * self.y, height), (side * self.x, 0, z), material)
            self.thing.box((2 * self.x, thickness, height), (0, side * self.y, z), material)

    def add_posts(self, low: float, material: Material) -> None:
        """Add square legs of that `material`, from the height `low` up."""
        size = (self.leg_m, self.leg_m, self.height - low)
        for x, y in self.feet:
            self.thing.box(size, (x, y, (low + self.height) / 2), material)


#: Adds a table's legs.
Legs = Callable[[Underframe], None]


def square_wood(under: Underframe) -> None:
    """Add plain wooden legs with an apron `under` a table."""
    under.add_posts(0, under.finishes.wood)
    under.add_apron(0.02, 0.07, under.finishes.wood)


def tapered_wood(under: Underframe) -> None:
    """Add round legs that narrow to brass tips `under` a table."""
    radius = under.leg_m / 2
    brass = Material((0.78, 0.62, 0.3), roughness=0.3, metallic=1)
    tip = [(0.6 * radius, 0), (0.65 * radius, 0.04)]
    shaft = [(0.65 * radius, 0.04), (1.2 * radius, under.height)]
    for x, y in under.feet:
        under.thing.lathe(tip, (x, y, 0), brass, 8)
        under.thing.lathe(shaft, (x, y, 0), under.finishes.wood, 8)
    under.add_apron(0.018, 0.04, under.finishes.wood)


def turned_wood(under: Underframe) -> None:
    """Add the legs of a farmhouse table `under` a table."""
    block_z = under.height - 0.11
    shares = [(0.6, 0), (0.9, 0.07), (0.6, 0.11), (1.2, 0.72), (0.65, 0.86), (1.15, 0.93), (0.7, 1)]
    profile = (np.array(shares) * (under.leg_m / 2, block_z)).tolist()
    for x, y in under.feet:
        under.thing.lathe(profile, (x, y, 0), under.finishes.wood, 7)
    under.add_posts(block_z, under.finishes.wood)
    under.add_apron(0.02, 0.08, under.finishes.wood)


def steel_tubes(under: Underframe) -> None:
    """Add round steel legs with rubber feet `under` a table."""
    radius = under.leg_m / 2
    foot = [(radius + 0.002, 0), (radius + 0.002, 0.025), (radius, 0.026)]
    for x, y in under.feet:
        under.thing.lathe(foot, (x, y, 0), RUBBER, 8)
        under.thing.lathe(
            [(radius, 0.025), (radius, under.height)], (x, y, 0), under.finishes.frame, 8
        )
    under.add_apron(0.02, 0.03, under.finishes.frame)


def steel_loops(under: Underframe) -> None:
    """Add a closed loop of square tube at each end `under` a table."""
    under.add_posts(0, under.finishes.frame)
    size = (2 * under.x - under.leg_m, under.leg_m, 0.02)
    for side in SIDES:
        for z in (0.01, under.height - 0.01):
            under.thing.box(size, (0, side * under.y, z), under.finishes.frame)


def bench_frame(under: Underframe) -> None:
    """Add a workbench's welded frame on levelling feet `under` a table."""
    under.add_posts(0.02, under.finishes.frame)
    under.add_apron(0.03, 0.05, under.finishes.frame)
    for x, y in under.feet:
        under.thing.lathe([(0.022, 0), (0.022, 0.008), (0.006, 0.02)], (x, y, 0), RUBBER, 8)
    for side in SIDES:
        under.thing.box((2 * under.x, 0.025, 0.035), (0, side * under.y, 0.2), under.finishes.frame)
