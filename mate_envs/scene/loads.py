"""Things that are moved with both hands on a loop handle: a cart, a bed, and a table for a team."""

from dataclasses import dataclass, replace
from itertools import product

import mujoco
import numpy as np

from mate_envs.base.pose import Pose
from mate_envs.scene.shapes import (
    INVISIBLE_GROUP,
    LOOKS_ONLY,
    SMOOTH,
    STEEL,
    WHITE,
    box,
    capsule,
    cylinder,
    set_pose,
    sphere,
)

_GRIP_HEIGHT_M = 0.92
_GRIPS_APART_M = 0.3
_HANDLE_STANDOFF_M = 0.13
_WHEEL_DIAMETER_M = 0.125
WHEEL_KG = 0.4  # with its fork
_FORK_KG = 0.1
_CASTER_TRAIL_M = 0.035
_ROLLING_RESISTANCE = 0.015
_GRAVITY_M_S2 = 9.81
_BLACK = (0.12, 0.12, 0.13)


def add_handle(
    body: mujoco.MjsBody,
    name: str,
    pose: Pose,
    bottom_m: float,
    standoff_m: float,
    grip_m: float = _GRIP_HEIGHT_M,
    has_solid_uprights: bool = False,
) -> None:
    """Add a loop whose two uprights are grips.

    Args:
        body: The load.
        name: The site between the grips. Those at the grips end in `_left` and `_right`.
        pose: Where the handle is in the load's frame, facing the load.
        bottom_m: The height of the two bars that join it to the load.
        standoff_m: The length of these bars.
        grip_m: The height of the grips.
        has_solid_uprights: Whether the uprights collide below the grips too.
    """
    handle = body.add_body()
    set_pose(handle, pose)
    handle.add_site(name=name, pos=(0, 0, grip_m))
    top = grip_m + 0.11
    half = _GRIPS_APART_M / 2
    capsule(handle, 0.025, (0, -half, top), (0, half, top), STEEL, density=0)
    for side, y in (("left", half), ("right", -half)):
        handle.add_site(name=f"{name}_{side}", pos=(0, y, grip_m))
        corner = (0, y, bottom_m)
        upright = capsule(handle, 0.025, corner, (0, y, top), STEEL, **LOOKS_ONLY)
        upright.contype = int(has_solid_uprights)
        upright.conaffinity = int(has_solid_uprights)
        capsule(handle, 0.025, corner, (standoff_m, y, bottom_m), STEEL, density=0)
        capsule(handle, 0.045, (0, y, grip_m - 0.09), (0, y, top - 0.02), _BLACK, density=0)


def _add_wheel(fork: mujoco.MjsBody, name: str, x: float, drag_nm: float) -> None:
    hub = (x, 0, 0)
    fork_top = (0, 0, 0.75 * _WHEEL_DIAMETER_M)
    capsule(fork, 0.04, hub, fork_top, STEEL, contype=0, conaffinity=0, mass=_FORK_KG)
    wheel = fork.add_body(pos=hub)
    wheel.add_joint(name=name, axis=(0, 1, 0), frictionloss=drag_nm, armature=0.001)
    # It collides as a sphere, and looks like a disc.
    sphere(
        wheel,
        _WHEEL_DIAMETER_M,
        (0, 0, 0),
        _BLACK,
        mass=WHEEL_KG - _FORK_KG,
        friction=(0.8, 0.005, 0.0001),
        group=INVISIBLE_GROUP,
    )
    cylinder(wheel, _WHEEL_DIAMETER_M, (0, -0.015, 0), (0, 0.015, 0), _BLACK, **LOOKS_ONLY)


def add_wheels(
    body: mujoco.MjsBody, wheelbase_m: float, track_m: float, mass_kg: float, has_axle: bool = True
) -> None:
    """Add four wheels of `WHEEL_KG` each. The two at the handle's end are casters.

    Args:
        body: The load.
        wheelbase_m: The distance between the wheels along x.
        track_m: The distance along y.
        mass_kg: The load's whole mass, from which the rolling resistance follows.
        has_axle: Whether the front wheels are fixed, as on a platform trolley, and have the site
            `axle` between them. Otherwise they are casters too.
    """
    radius = _WHEEL_DIAMETER_M / 2
    drag_nm = _ROLLING_RESISTANCE * mass_kg * _GRAVITY_M_S2 / 4 * radius
    if has_axle:
        body.add_site(name=f"{body.name}/axle", pos=(wheelbase_m / 2, 0, 0))
    for number, (front, left) in enumerate(product((1, -1), repeat=2)):
        fork = body.add_body(pos=(front * wheelbase_m / 2, left * track_m / 2, radius))
        is_caster = front < 0 or not has_axle
        if is_caster:
            swivel = f"{body.name}_swivel_{number}"
            fork.add_joint(name=swivel, axis=(0, 0, 1), damping=0.01, armature=0.001)
        hub_x = -_CASTER_TRAIL_M if is_caster else 0
        _add_wheel(fork, f"{body.name}_wheel_{number}", hub_x, drag_nm)


@dataclass(frozen=True)
class Cart:
    """A trolley with a rimmed tray. It needs a `Start`, with `z=0`.

    Its front wheels are fixed and its rear wheels swivel. The skills `take_handle` and `push`
    move it. All its frames have x forward.

    | Frame | Place |
    |---|---|
    | `<name>` | On the floor below its middle |
    | `<name>/tray` | The middle of the tray's surface |
    | `<name>/handle` | Between the two grips: 0.13 m behind the tray and 0.92 m above the floor |
    | `<name>/handle_left`, `<name>/handle_right` | The grips, 0.3 m apart |
    | `<name>/axle` | On the floor between the front wheels |

    Attributes:
        name: The name of the prop and its frame.
        mass_kg: Its mass, with the wheels.
        tray_height_m: The height of the tray's surface.
        length_m: The tray's size along x.
        width_m: The tray's size along y.
    """

    name: str = "cart"
    mass_kg: float = 15.0
    tray_height_m: float = 0.76
    length_m: float = 0.7
    width_m: float = 0.46

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        """Add the cart to `body` in the scene `spec`."""
        length = self.length_m
        width = self.width_m
        top = self.tray_height_m
        paint = (0.35, 0.4, 0.47)
        chassis_kg = self.mass_kg - 4 * WHEEL_KG
        body.add_freejoint(name=self.name)
        body.add_site(name=f"{self.name}/tray", pos=(0, 0, top))

        tray_size = (length, width, 0.02)
        grey = (0.8, 0.8, 0.78)
        box(body, tray_size, (0, 0, top - 0.01), grey, mass=0.3 * chassis_kg, friction=SMOOTH)
        box(body, (length, width - 0.06, 0.03), (0, 0, 0.18), paint, mass=0.7 * chassis_kg)
        rim_z = top + 0.0125
        for side in (-1, 1):
            box(body, (length, 0.012, 0.035), (0, side * width / 2, rim_z), paint, density=0)
            box(body, (0.012, width, 0.035), (side * length / 2, 0, rim_z), paint, density=0)
        for front, left in product((-1, 1), repeat=2):
            x = front * (length / 2 - 0.03)
            y = left * (width / 2 - 0.05)
            capsule(body, 0.025, (x, y, 0.18), (x, y, top - 0.025), STEEL, density=0)

        handle = Pose(-length / 2 - _HANDLE_STANDOFF_M, 0, 0)
        add_handle(body, f"{self.name}/handle", handle, top - 0.02, _HANDLE_STANDOFF_M)
        add_wheels(body, length - 0.12, width - 0.1, self.mass_kg)


@dataclass(frozen=True)
class Bed:
    """A hospital bed on wheels. It needs a `Start`, with `z=0`.

    Its front wheels are fixed and its rear wheels swivel. The skills `take_handle` and `push`
    move it. All its frames have x forward.

    | Frame | Place |
    |---|---|
    | `<name>` | On the floor below its middle |
    | `<name>/handle` | Between the two grips: 0.13 m behind the bed and 0.92 m above the floor |
    | `<name>/handle_left`, `<name>/handle_right` | The grips, 0.3 m apart |
    | `<name>/axle` | On the floor between the front wheels |
    | `<name>/front` | The middle of its front edge, 0.6 m above the floor |
    | `<name>/front_left`, `<name>/front_right` | Its front corners, at the same height |
    | `<name>/rear_left`, `<name>/rear_right` | Its rear corners |

    Attributes:
        name: The name of the prop and its frame.
        mass_kg: Its mass, with the wheels.
        length_m: Its size along x, without the handle.
        width_m: Its size along y.
    """

    name: str = "bed"
    mass_kg: float = 35.0
    length_m: float = 1.9
    width_m: float = 0.8

    def scaled(self, factor: float) -> "Bed":
        """Returns a copy that is `factor` times as long and wide, with the same mass."""
        return replace(self, length_m=factor * self.length_m, width_m=factor * self.width_m)

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        """Add the bed to `body` in the scene `spec`."""
        length = self.length_m
        width = self.width_m
        paint = (0.85, 0.83, 0.75)
        body.add_freejoint(name=self.name)
        body.add_site(name=f"{self.name}/front", pos=(length / 2, 0, 0.6))
        for end, x in (("front", length / 2), ("rear", -length / 2)):
            for side, y in (("left", width / 2), ("right", -width / 2)):
                body.add_site(name=f"{self.name}/{end}_{side}", pos=(x, y, 0.6))

        box(body, (length, width, 0.06), (0, 0, 0.45), paint, mass=self.mass_kg - 4 * WHEEL_KG)
        self._add_bedding(body)
        for front in (-1, 1):
            board_centre = (front * (length / 2 - 0.015), 0, 0.6)
            box(body, (0.03, width, 0.3), board_centre, paint, density=0)
            for left in (-1, 1):
                x = front * (length / 2 - 0.15)
                y = left * (width / 2 - 0.08)
                capsule(body, 0.045, (x, y, 0.17), (x, y, 0.43), STEEL, **LOOKS_ONLY)

        handle = Pose(-length / 2 - _HANDLE_STANDOFF_M, 0, 0)
        add_handle(body, f"{self.name}/handle", handle, 0.72, _HANDLE_STANDOFF_M)
        add_wheels(body, length - 0.3, width - 0.16, self.mass_kg)

    def _add_bedding(self, body: mujoco.MjsBody) -> None:
        length = self.length_m
        mattress_size = (length - 0.08, self.width_m - 0.04, 0.13)
        blanket_size = (0.62 * length, self.width_m - 0.02, 0.1)
        pillow_size = (0.3, 0.5, 0.07)
        box(body, mattress_size, (0, 0, 0.545), WHITE, density=0)
        box(body, blanket_size, (0.16 * length, 0, 0.575), (0.45, 0.62, 0.8), **LOOKS_ONLY)
        box(body, pillow_size, (0.25 - length / 2, 0, 0.645), (0.88, 0.9, 0.95), **LOOKS_ONLY)


@dataclass(frozen=True)
class TeamTable:
    """A long table with a handle for each robot, placed so that they share its weight evenly.

    | Frame | Place |
    |---|---|
    | `<name>` | On the floor below its middle |
    | `<name>/handle_<i>` | Between the grips of robot i, facing the table |
    | `<name>/handle_<i>_left`, `<name>/handle_<i>_right` | The grips |
    | `<name>/foot` | The tip of the front left leg |

    Attributes:
        name: The name of the prop and its frame.
        carriers: The number of robots, from 2 to 4.
        mass_kg: Its mass.
        length_m: Its size along x.
        width_m: Its size along y.
        height_m: The height of its top.
    """

    name: str
    carriers: int
    mass_kg: float
    length_m: float = 1.6
    width_m: float = 0.6
    height_m: float = 0.72

    def scaled(self, factor: float) -> "TeamTable":
        """Returns a copy that is `factor` times as long and wide, with the same mass."""
        return replace(self, length_m=factor * self.length_m, width_m=factor * self.width_m)

    @property
    def handles(self) -> list[Pose]:
        """The pose of each robot's handle in the table's frame. Each faces the table."""
        end_x = self.length_m / 2 + 0.12
        side_y = self.width_m / 2 + 0.12
        # Two robots at the sides, half as far from the middle, balance one at the back.
        side_x = end_x / 2 if self.carriers == 3 else 0
        back = Pose(-end_x, 0, 0)
        front = Pose(end_x, 0, np.pi)
        left = Pose(side_x, side_y, -np.pi / 2)
        right = Pose(side_x, -side_y, np.pi / 2)
        by_team_size = {2: [back, front], 3: [back, left, right], 4: [back, front, left, right]}
        return by_team_size[self.carriers]

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        """Add the table to `body` in the scene `spec`."""
        wood = (0.55, 0.36, 0.22)
        body.add_freejoint(name=self.name)
        top_size = (self.length_m, self.width_m, 0.03)
        box(body, top_size, (0, 0, self.height_m - 0.015), wood, mass=0.6 * self.mass_kg)

        leg_x = self.length_m / 2 - 0.1
        leg_y = self.width_m / 2 - 0.06
        for x, y in product((-leg_x, leg_x), (-leg_y, leg_y)):
            ends = ((x, y, 0.025), (x, y, self.height_m - 0.04))
            capsule(body, 0.05, *ends, wood, mass=0.1 * self.mass_kg, friction=(0.6, 0.005, 0.0001))
        body.add_site(name=f"{self.name}/foot", pos=(leg_x, leg_y, 0))
        for number, pose in enumerate(self.handles):
            add_handle(body, f"{self.name}/handle_{number}", pose, self.height_m - 0.02, 0.12)
