"""Things that are moved with both hands on a loop handle: a cart, a bed, and a table for a team."""

from dataclasses import dataclass, replace
from itertools import product

import mujoco
import numpy as np

from mate_envs.base.pose import Pose
from mate_envs.scene.shapes import (
    LOOKS_ONLY,
    SMOOTH,
    STEEL,
    WHITE,
    Vector,
    ball,
    box,
    cylinder,
    put,
    rod,
)

_GRIP_HEIGHT_M, _GRIP_APART_M = 0.92, 0.3
_WHEEL_M, _WHEEL_KG, _CASTER_TRAIL_M = 0.125, 0.4, 0.035
_ROLLING_RESISTANCE = 0.015
_BLACK = (0.12, 0.12, 0.13)


def _add_handle(body: mujoco.MjsBody, name: str, pose: Pose, foot_m: float, arm_m: float) -> None:
    """A loop whose two uprights are grips. It faces along ``pose``, and reaches ``arm_m`` ahead to the load.

    Its sites are ``name`` (between the grips) and ``name_left`` and ``name_right``.
    """
    handle = body.add_body()
    put(handle, pose)
    handle.add_site(name=name, pos=(0, 0, _GRIP_HEIGHT_M))
    top, half = _GRIP_HEIGHT_M + 0.11, _GRIP_APART_M / 2
    rod(handle, 0.025, (0, -half, top), (0, half, top), STEEL, density=0)
    for side, y in (("left", half), ("right", -half)):
        handle.add_site(name=f"{name}_{side}", pos=(0, y, _GRIP_HEIGHT_M))
        rod(handle, 0.025, (0, y, foot_m), (0, y, top), STEEL, **LOOKS_ONLY)
        rod(handle, 0.025, (0, y, foot_m), (arm_m, y, foot_m), STEEL, density=0)
        rod(handle, 0.045, (0, y, _GRIP_HEIGHT_M - 0.09), (0, y, top - 0.02), _BLACK, density=0)


def _add_wheels(body: mujoco.MjsBody, length_m: float, width_m: float, mass_kg: float) -> None:
    """Two fixed wheels in front and two swivel casters at the handle's end, as on a platform trolley."""
    radius, drag_nm = _WHEEL_M / 2, _ROLLING_RESISTANCE * mass_kg * 9.81 / 4 * _WHEEL_M / 2
    body.add_site(name=f"{body.name}/axle", pos=(length_m / 2, 0, 0))
    for number, (front, left) in enumerate(product((1, -1), repeat=2)):
        fork = body.add_body(pos=(front * length_m / 2, left * width_m / 2, radius))
        trail = 0 if front > 0 else -_CASTER_TRAIL_M
        if trail:
            fork.add_joint(
                name=f"{body.name}_swivel_{number}", axis=(0, 0, 1), damping=0.01, armature=0.001
            )
        rod(
            fork,
            0.04,
            (trail, 0, 0),
            (0, 0, 1.5 * radius),
            STEEL,
            contype=0,
            conaffinity=0,
            mass=0.1,
        )
        wheel = fork.add_body(pos=(trail, 0, 0))
        wheel.add_joint(
            name=f"{body.name}_wheel_{number}", axis=(0, 1, 0), frictionloss=drag_nm, armature=0.001
        )
        ball(
            wheel,
            _WHEEL_M,
            (0, 0, 0),
            _BLACK,
            mass=_WHEEL_KG - 0.1,
            friction=(0.8, 0.005, 0.0001),
            group=4,
        )
        cylinder(wheel, _WHEEL_M, (0, -0.015, 0), (0, 0.015, 0), _BLACK, **LOOKS_ONLY)


@dataclass(frozen=True)
class Cart:
    """A trolley with a rimmed tray. Its frame is on the floor below its middle, with x forward.

    Sites: ``handle`` (with ``_left`` and ``_right``), ``axle``, and ``tray``, the middle of the tray's floor.
    """

    name: str = "cart"
    mass_kg: float = 15.0
    tray_height_m: float = 0.76
    length_m: float = 0.7
    width_m: float = 0.46

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        length, width, top, paint = (
            self.length_m,
            self.width_m,
            self.tray_height_m,
            (0.35, 0.4, 0.47),
        )
        frame_kg = self.mass_kg - 4 * _WHEEL_KG
        body.add_freejoint(name=self.name)
        body.add_site(name=f"{self.name}/tray", pos=(0, 0, top))
        box(
            body,
            (length, width, 0.02),
            (0, 0, top - 0.01),
            (0.8, 0.8, 0.78),
            mass=0.3 * frame_kg,
            **SMOOTH,
        )
        box(body, (length, width - 0.06, 0.03), (0, 0, 0.18), paint, mass=0.7 * frame_kg)
        for side in (-1, 1):
            box(body, (length, 0.012, 0.035), (0, side * width / 2, top + 0.0125), paint, density=0)
            box(body, (0.012, width, 0.035), (side * length / 2, 0, top + 0.0125), paint, density=0)
        for front, left in product((-1, 1), repeat=2):
            x, y = front * (length / 2 - 0.03), left * (width / 2 - 0.05)
            rod(body, 0.025, (x, y, 0.18), (x, y, top - 0.025), STEEL, density=0)
        _add_handle(body, f"{self.name}/handle", Pose(-length / 2 - 0.13, 0, 0), top - 0.02, 0.13)
        _add_wheels(body, length - 0.12, width - 0.1, self.mass_kg)


@dataclass(frozen=True)
class Bed:
    """A hospital bed. Its frame is on the floor below its middle, with x forward.

    Sites: ``handle`` (with ``_left`` and ``_right``), ``axle``, ``front``, and corners such as ``rear_left``.
    """

    name: str = "bed"
    mass_kg: float = 35.0
    length_m: float = 1.9
    width_m: float = 0.8

    def scaled(self, factor: float) -> "Bed":
        return replace(self, length_m=factor * self.length_m, width_m=factor * self.width_m)

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        length, width, paint = self.length_m, self.width_m, (0.85, 0.83, 0.75)
        body.add_freejoint(name=self.name)
        body.add_site(name=f"{self.name}/front", pos=(length / 2, 0, 0.6))
        for (part, ahead), (side, left) in product(
            (("front", 1), ("rear", -1)), (("left", 1), ("right", -1))
        ):
            body.add_site(
                name=f"{self.name}/{part}_{side}", pos=(ahead * length / 2, left * width / 2, 0.6)
            )
        box(body, (length, width, 0.06), (0, 0, 0.45), paint, mass=self.mass_kg - 4 * _WHEEL_KG)
        box(body, (length - 0.08, width - 0.04, 0.13), (0, 0, 0.545), WHITE, density=0)
        box(
            body,
            (0.62 * length, width - 0.02, 0.1),
            (0.16 * length, 0, 0.575),
            (0.45, 0.62, 0.8),
            **LOOKS_ONLY,
        )
        box(body, (0.3, 0.5, 0.07), (0.25 - length / 2, 0, 0.645), (0.88, 0.9, 0.95), **LOOKS_ONLY)
        for end in (-1, 1):
            box(body, (0.03, width, 0.3), (end * (length / 2 - 0.015), 0, 0.6), paint, density=0)
            for left in (-1, 1):
                x, y = end * (length / 2 - 0.15), left * (width / 2 - 0.08)
                rod(body, 0.045, (x, y, 0.17), (x, y, 0.43), STEEL, **LOOKS_ONLY)
        _add_handle(body, f"{self.name}/handle", Pose(-length / 2 - 0.13, 0, 0), 0.72, 0.13)
        _add_wheels(body, length - 0.3, width - 0.16, self.mass_kg)


@dataclass(frozen=True)
class TeamTable:
    """A long table with a handle for each robot, placed so that they share its weight evenly.

    Its frame is on the floor below its middle. Robot ``i`` has the site ``handle_i`` (with ``_left`` and ``_right``).
    The site ``foot`` is the tip of the front left leg.
    """

    name: str
    carriers: int
    mass_kg: float
    length_m: float = 1.6
    width_m: float = 0.6
    height_m: float = 0.72

    def scaled(self, factor: float) -> "TeamTable":
        return replace(self, length_m=factor * self.length_m, width_m=factor * self.width_m)

    @property
    def handles(self) -> list[Pose]:
        """Each faces the table."""
        end, side = self.length_m / 2 + 0.12, self.width_m / 2 + 0.12
        back, front = Pose(-end, 0, 0), Pose(end, 0, np.pi)
        sides = [
            Pose(end / 2 if self.carriers == 3 else 0, y * side, -y * np.pi / 2) for y in (1, -1)
        ]
        return {2: [back, front], 3: [back, *sides], 4: [back, front, *sides]}[self.carriers]

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        wood: Vector = (0.55, 0.36, 0.22)
        body.add_freejoint(name=self.name)
        box(
            body,
            (self.length_m, self.width_m, 0.03),
            (0, 0, self.height_m - 0.015),
            wood,
            mass=0.6 * self.mass_kg,
        )
        for front, left in product((-1, 1), repeat=2):
            x, y = front * (self.length_m / 2 - 0.1), left * (self.width_m / 2 - 0.06)
            rod(
                body,
                0.05,
                (x, y, 0.025),
                (x, y, self.height_m - 0.04),
                wood,
                mass=0.1 * self.mass_kg,
                friction=(0.6, 0.005, 0.0001),
            )
        body.add_site(name=f"{self.name}/foot", pos=(x, y, 0))
        for number, pose in enumerate(self.handles):
            _add_handle(body, f"{self.name}/handle_{number}", pose, self.height_m - 0.02, 0.12)
