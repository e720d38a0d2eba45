"""The things in a scene. A prop adds one top-level body, and its sites become frames that rules can name."""

from dataclasses import dataclass
from itertools import product
from typing import Protocol

import mujoco

from mate_envs.arrays import yaw_quat
from mate_envs.scene.shapes import LOOKS_ONLY, Vector, ball, box, cylinder


class Prop(Protocol):
    """Anything with a name that can fill in a body."""

    @property
    def name(self) -> str: ...

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        """Give ``body``, which carries the prop's name, its geoms, joints and children."""


@dataclass(frozen=True)
class Table:
    """A fixed table. Its frame is the centre of its top, with x along its depth."""

    name: str
    x: float
    y: float
    yaw_rad: float = 0.0
    height_m: float = 0.78
    depth_m: float = 0.36
    width_m: float = 0.9
    colour: Vector = (0.76, 0.6, 0.42)

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        body.pos, body.quat = (self.x, self.y, self.height_m), yaw_quat(self.yaw_rad)
        box(body, (self.depth_m, self.width_m, 0.03), (0, 0, -0.015), self.colour, friction=(0.35, 0.005, 0.0001))
        for front, left in product((-1, 1), repeat=2):
            corner = (front * (self.depth_m / 2 - 0.035), left * (self.width_m / 2 - 0.035), -self.height_m / 2 - 0.015)
            box(body, (0.035, 0.035, self.height_m - 0.03), corner, (0.22, 0.22, 0.24))


@dataclass(frozen=True)
class Spot:
    """A square of tape that marks a place. Cameras see it; it has no effect on the physics."""

    name: str
    colour: Vector
    size_m: float = 0.14

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        body.mocap = True
        box(body, (self.size_m, self.size_m, 0.002), (0, 0, 0), self.colour, **LOOKS_ONLY)


@dataclass(frozen=True)
class Bottle:
    """A plastic drink bottle, part full. Its frame is the centre of its base; its ``grip`` site is half way up."""

    name: str = "bottle"
    diameter_m: float = 0.06
    height_m: float = 0.22
    mass_kg: float = 0.3
    colour: Vector = (0.9, 0.35, 0.1)

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        width, top, shoulder = self.diameter_m, self.height_m, self.height_m - 0.05
        white = (0.95, 0.95, 0.92)
        body.add_freejoint(name=self.name)
        body.add_site(name=f"{self.name}/grip", pos=(0, 0, 0.1))
        plastic = {"density": 0, "friction": (0.35, 0.005, 0.0001), "solref": (0.01, 1)}
        cylinder(body, width, (0, 0, 0), (0, 0, shoulder), self.colour, **plastic)
        cylinder(body, 0.03, (0, 0, shoulder), (0, 0, top), white, **plastic)
        cylinder(
            body,
            width,
            (0, 0, 0.001),
            (0, 0, 0.7 * shoulder),
            self.colour,
            contype=0,
            conaffinity=0,
            mass=self.mass_kg,
            group=4,
        )
        ball(body, 0.99 * width, (0, 0, shoulder), self.colour, **LOOKS_ONLY)
        cylinder(body, width + 0.001, (0, 0, 0.35 * shoulder), (0, 0, 0.6 * shoulder), white, **LOOKS_ONLY)
