"""The simple props. A prop adds one top-level body, and its sites become frames that rules can name."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Protocol

import mujoco
import numpy as np

from mate_envs.base.arrays import yaw_quat
from mate_envs.base.pose import Pose
from mate_envs.scene.shapes import LOOKS_ONLY, SMOOTH, WHITE, Vector, box, cylinder, put, rod


class Prop(Protocol):
    """Anything with a name that can fill in a body. One with a ``scaled(factor)`` method varies in size."""

    @property
    def name(self) -> str: ...

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        """Give ``body``, which carries the prop's name, its geoms, joints and children."""


@dataclass(frozen=True)
class Table:
    """A fixed table. Its frame is the centre of its top, with x along its depth."""

    name: str
    pose: Pose
    height_m: float = 0.78
    depth_m: float = 0.36
    width_m: float = 0.9
    colour: Vector = (0.76, 0.6, 0.42)

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        put(body, self.pose, self.height_m)
        box(body, (self.depth_m, self.width_m, 0.03), (0, 0, -0.015), self.colour, **SMOOTH)
        for front, left in product((-1, 1), repeat=2):
            corner = (
                front * (self.depth_m / 2 - 0.035),
                left * (self.width_m / 2 - 0.035),
                -self.height_m / 2 - 0.015,
            )
            box(body, (0.035, 0.035, self.height_m - 0.03), corner, (0.22, 0.22, 0.24))


@dataclass(frozen=True)
class Spot:
    """A patch of tape that marks a place. Cameras see it; it has no effect on the physics."""

    name: str
    colour: Vector
    length_m: float = 0.14
    width_m: float = 0.14

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        body.mocap = True
        box(body, (self.length_m, self.width_m, 0.002), (0, 0, 0), self.colour, **LOOKS_ONLY)


@dataclass(frozen=True)
class Lane:
    """Three lines of tape that curve to a mat, whose site is ``goal``. Its frame is where the middle line starts."""

    name: str
    length_m: float
    turn_rad: float
    mat_m: tuple[float, float]
    colour: Vector

    def pose_at(self, along_m: float) -> Pose:
        """The middle line, in the lane's frame."""
        turn = self.turn_rad * along_m / self.length_m
        return Pose(0, 0, turn / 2).moved(along_m * np.sinc(turn / 2 / np.pi), turn=turn / 2)

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        body.mocap = True
        marks_m = np.arange(-1.0, self.length_m - self.mat_m[0] / 2, 0.3)
        for along_m, side in product(marks_m, (-1, 0, 1)):
            x, y, yaw = self.pose_at(along_m).moved(0, side * self.mat_m[1] / 2)
            box(body, (0.24, 0.08, 0.002), (x, y, 0), self.colour, quat=yaw_quat(yaw), **LOOKS_ONLY)
        mat = body.add_body()
        put(mat, self.pose_at(self.length_m))
        mat.add_site(name=f"{self.name}/goal")
        box(mat, (*self.mat_m, 0.002), (0, 0, 0), self.colour, **LOOKS_ONLY)


_VESSEL = {**SMOOTH, "solref": (0.01, 1)}


@dataclass(frozen=True)
class Bottle:
    """A plastic drink bottle, part full. Its frame is the centre of its base.

    Its sites are places to hold it: ``grip``, or ``low`` and ``high`` for two hands at once.
    """

    name: str = "bottle"
    diameter_m: float = 0.06
    height_m: float = 0.22
    mass_kg: float = 0.3
    colour: Vector = (0.9, 0.35, 0.1)
    two_handed: bool = False

    def scaled(self, factor: float) -> "Bottle":
        return replace(self, diameter_m=factor * self.diameter_m, height_m=factor * self.height_m)

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        width, top, shoulder = self.diameter_m, self.height_m, self.height_m - 0.05
        body.add_freejoint(name=self.name)
        for site, height in (
            {"low": 0.07, "high": 0.18} if self.two_handed else {"grip": 0.1}
        ).items():
            body.add_site(name=f"{self.name}/{site}", pos=(0, 0, height))
        cylinder(body, width, (0, 0, 0), (0, 0, width / 2), self.colour, density=0, **_VESSEL)
        rod(
            body,
            width,
            (0, 0, width / 2 + 0.002),
            (0, 0, shoulder),
            self.colour,
            density=0,
            **_VESSEL,
        )
        cylinder(body, 0.03, (0, 0, top - 0.025), (0, 0, top), WHITE, density=0, **_VESSEL)
        drink = {"contype": 0, "conaffinity": 0, "mass": self.mass_kg, "group": 4}
        cylinder(body, width, (0, 0, 0.001), (0, 0, 0.7 * shoulder), self.colour, **drink)
        cylinder(
            body,
            width + 0.001,
            (0, 0, 0.35 * shoulder),
            (0, 0, 0.6 * shoulder),
            WHITE,
            **LOOKS_ONLY,
        )


@dataclass(frozen=True)
class Can:
    """A full 355 ml drink can. Its frame is the centre of its base, and its site is ``grip``."""

    name: str = "can"
    diameter_m: float = 0.066
    height_m: float = 0.123
    mass_kg: float = 0.38
    colour: Vector = (0.8, 0.05, 0.08)

    def scaled(self, factor: float) -> "Can":
        return replace(self, diameter_m=factor * self.diameter_m, height_m=factor * self.height_m)

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        width, top = self.diameter_m, self.height_m
        body.add_freejoint(name=self.name)
        body.add_site(name=f"{self.name}/grip", pos=(0, 0, 0.072))
        cylinder(body, width, (0, 0, 0), (0, 0, top), self.colour, mass=self.mass_kg, **_VESSEL)
        cylinder(
            body, 0.85 * width, (0, 0, top), (0, 0, top + 0.002), (0.8, 0.8, 0.82), **LOOKS_ONLY
        )
        cylinder(body, width + 0.001, (0, 0, 0.45 * top), (0, 0, 0.58 * top), WHITE, **LOOKS_ONLY)
