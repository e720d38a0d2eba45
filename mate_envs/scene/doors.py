"""Doors that shut by themselves, and the fridge and the wall that they belong to."""

from dataclasses import dataclass

import mujoco

from mate_envs.base.pose import Pose
from mate_envs.scene.shapes import LOOKS_ONLY, SMOOTH, STEEL, WHITE, Vector, ball, box, put, rod

_LEAF_M = 0.04
_HEEL_M = 0.02  # from the hinge to the leaf, which would otherwise bind on the wall when wide open
_HANDLE_STANDOFF_M = 0.11  # an open hand's fingers reach this far beyond what it grasps


@dataclass(frozen=True)
class Door:
    """Its frame is the foot of the hinge. Seen along x, the hinge is on the left and the door opens towards you.

    The joint is ``<name>/hinge`` and the site ``<name>/handle``, on a vertical bar. A spring shuts the door with
    ``closing_nm`` at the end, and twice that when open.
    """

    name: str
    hinge: Pose
    width_m: float
    height_m: float
    mass_kg: float
    closing_nm: float
    damping_nm_s: float
    colour: Vector
    #: The pull at the door's edge that breaks its seal.
    seal_n: float = 0.0

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        put(body, self.hinge)
        body.add_joint(
            name=f"{self.name}/hinge",
            axis=(0, 0, -1),
            range=(0, 2.1),
            stiffness=self.closing_nm / 1.6,
            springref=-1.6,
            damping=self.damping_nm_s,
            solref_limit=(0.01, 1),
        )
        leaf = (_LEAF_M, self.width_m - _HEEL_M, self.height_m - 0.03)
        box(
            body,
            leaf,
            (-_LEAF_M / 2, -(self.width_m + _HEEL_M) / 2, self.height_m / 2 + 0.015),
            self.colour,
            mass=self.mass_kg,
        )
        x, y = -_LEAF_M - _HANDLE_STANDOFF_M, 0.06 - self.width_m
        handle = body.add_body()
        handle.add_site(name=f"{self.name}/handle", pos=(x, y, 0.95))
        rod(handle, 0.036, (x, y, 0.76), (x, y, 1.14), STEEL, density=0)
        for z in (0.76, 1.14):
            rod(handle, 0.025, (x, y, z), (-_LEAF_M, y, z), STEEL, density=0)
        if self.seal_n:
            self._add_seal(body, spec)

    def _add_seal(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        """The gasket as one sticky contact with the frame, which lets go after 4 mm. It acts on nothing else."""
        frame = self.hinge.moved(0.01, -self.width_m)
        ball(
            body,
            0.02,
            (-0.01, -self.width_m, 0.95),
            WHITE,
            name=f"{self.name}/gasket",
            group=4,
            **LOOKS_ONLY,
        )
        ball(
            spec.worldbody,
            0.02,
            (frame.x, frame.y, 0.95),
            WHITE,
            name=f"{self.name}/strike",
            group=4,
            **LOOKS_ONLY,
        )
        spec.add_pair(
            geomname1=f"{self.name}/gasket",
            geomname2=f"{self.name}/strike",
            condim=1,
            gap=0.004,
            adhesion=self.seal_n,
        )


@dataclass(frozen=True)
class Fridge:
    """A cabinet, open towards -x. Its frame is the middle of its main shelf's front edge."""

    name: str
    pose: Pose
    shelf_height_m: float = 0.78
    width_m: float = 0.84
    depth_m: float = 0.6
    height_m: float = 1.75

    def door(self, name: str) -> Door:
        hinge = self.pose.moved(-0.006, self.width_m / 2)
        return Door(
            name, hinge, self.width_m, self.height_m, 8, 4.0, 2.0, (0.78, 0.82, 0.86), seal_n=20
        )

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        put(body, self.pose, self.shelf_height_m)
        width, depth, height, floor = (
            self.width_m,
            self.depth_m,
            self.height_m,
            -self.shelf_height_m,
        )
        shell, glass = (0.86, 0.88, 0.9), (0.72, 0.84, 0.88)
        for side in (-1, 1):
            box(
                body,
                (depth, 0.03, height),
                (depth / 2, side * (width / 2 - 0.015), floor + height / 2),
                shell,
            )
        box(body, (0.03, width - 0.06, height), (depth - 0.015, 0, floor + height / 2), WHITE)
        box(
            body,
            (depth - 0.03, width - 0.06, 0.04),
            (depth / 2 - 0.015, 0, floor + height - 0.02),
            shell,
        )
        box(body, (depth - 0.1, width - 0.06, 0.3), (depth / 2 + 0.02, 0, floor + 0.15), WHITE)
        for z in (0, 0.55):
            box(
                body,
                (depth - 0.03, width - 0.06, 0.02),
                (depth / 2 - 0.015, 0, z - 0.01),
                glass,
                **SMOOTH,
            )
        box(
            body, (0.09, 0.09, 0.22), (0.45, 0.22, 0.11), (0.95, 0.85, 0.4)
        )  # a carton and a tub, at the back
        box(body, (0.14, 0.2, 0.09), (0.45, -0.1, 0.045), (0.55, 0.35, 0.3))


@dataclass(frozen=True)
class Doorway:
    """A wall across the room, with an opening. Its frame is the middle of the threshold, with x leading through."""

    name: str
    pose: Pose
    opening_m: float = 1.3
    wall_m: float = 10.0

    def door(self, name: str) -> Door:
        hinge = self.pose.moved(-0.006, self.opening_m / 2 + 0.01)
        return Door(name, hinge, self.opening_m + 0.02, 2.05, 14, 6.0, 8.0, (0.35, 0.55, 0.65))

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        put(body, self.pose)
        paint, half = (0.84, 0.88, 0.84), self.opening_m / 2
        for side in (-1, 1):
            box(
                body,
                (0.1, self.wall_m / 2, 2.7),
                (0.05, side * (half + self.wall_m / 4), 1.35),
                paint,
            )
            box(body, (0.108, 0.1, 2.1), (0.05, side * (half + 0.048), 1.05), WHITE, **LOOKS_ONLY)
        box(body, (0.1, self.opening_m, 0.65), (0.05, 0, 2.375), paint)
