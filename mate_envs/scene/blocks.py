"""Loose things with flat sides: a box for two hands, and a cube for two fingertips."""

from dataclasses import dataclass, replace
from typing import ClassVar

import mujoco
import numpy as np

from mate_envs.scene.objects.grips import Grip, add_grip_sites
from mate_envs.scene.props import HARD_AND_SMOOTH
from mate_envs.scene.shapes import LOOKS_ONLY, Vector, box

_TAPE = (0.86, 0.76, 0.56)


@dataclass(frozen=True)
class Box:
    """A closed carton without handles, for `lift_box`. It needs a `Start`.

    | Frame | Place |
    |---|---|
    | `<name>` | The centre of its base |
    | `<name>/hold` | The centre of its top. A robot that lifts it faces along x. |
    | `<name>/hold_left`, `<name>/hold_right` | The middle of the top edge of each side |

    Attributes:
        name: The name of the prop and its frame.
        depth_m: Its size along x.
        width_m: Its size along y, between the palms.
        height_m: Its height.
        mass_kg: Its mass, which is spread evenly.
        colour: RGB, from 0 to 1.
    """

    name: str = "box"
    depth_m: float = 0.2
    width_m: float = 0.3
    height_m: float = 0.22
    mass_kg: float = 2.0
    colour: Vector = (0.7, 0.53, 0.33)
    noun: ClassVar[str] = "box"

    def scaled(self, factor: float) -> "Box":
        """Returns a copy that is `factor` times as large, with the same mass."""
        return replace(
            self,
            depth_m=factor * self.depth_m,
            width_m=factor * self.width_m,
            height_m=factor * self.height_m,
        )

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        """Add the box to `body` in the scene `spec`."""
        body.add_freejoint(name=self.name)
        top = self.height_m
        for site, y in (("hold", 0), ("hold_left", 0.5), ("hold_right", -0.5)):
            body.add_site(name=f"{self.name}/{site}", pos=(0, y * self.width_m, top))
        size = (self.depth_m, self.width_m, top)
        box(body, size, (0, 0, top / 2), self.colour, mass=self.mass_kg, **HARD_AND_SMOOTH)
        box(body, (0.05, self.width_m + 0.002, 0.06), (0, 0, top - 0.029), _TAPE, **LOOKS_ONLY)


@dataclass(frozen=True)
class Cube:
    """A small cube, for `pinch`. It needs a `Start`, such as `on_table`.

    | Frame | Place |
    |---|---|
    | `<name>` | The centre of its base |
    | `<name>/grip` | Its centre |

    Attributes:
        name: The name of the prop and its frame.
        size_m: The length of an edge.
        mass_kg: Its mass.
        colour: RGB, from 0 to 1.
    """

    name: str = "cube"
    size_m: float = 0.03
    mass_kg: float = 0.03
    colour: Vector = (0.85, 0.1, 0.1)
    noun: ClassVar[str] = "cube"

    def scaled(self, factor: float) -> "Cube":
        """Returns a copy that is `factor` times as large, with the same mass."""
        return replace(self, size_m=factor * self.size_m)

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        """Add the cube to `body` in the scene `spec`."""
        body.add_freejoint(name=self.name)
        centre = (0, 0, self.size_m / 2)
        grip = Grip(np.array(centre), 0, self.size_m, self.size_m, is_round=False, cost=0)
        add_grip_sites(body, {"grip": grip})
        box(body, [self.size_m] * 3, centre, self.colour, mass=self.mass_kg, **HARD_AND_SMOOTH)
