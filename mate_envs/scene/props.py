"""What a prop is, and the simple ones: tables, marks on the floor, bottles and cans."""

from dataclasses import dataclass, replace
from itertools import product
from typing import ClassVar, Protocol, TypedDict

import mujoco
import numpy as np

from mate_envs.base.arrays import yaw_quat
from mate_envs.base.pose import Pose
from mate_envs.scene.shapes import (
    INVISIBLE_GROUP,
    LOOKS_ONLY,
    SMOOTH,
    WHITE,
    Vector,
    box,
    capsule,
    cylinder,
    set_pose,
)

_TAPE_M = 0.002


class Prop(Protocol):
    """A thing in the room. Any object with a `name` and a method `build` is a prop.

    A prop is one top-level MuJoCo body, and its name is a frame that rules and skills can use.
    What `build` adds decides how the prop behaves:

    | `build` adds | Effect |
    |---|---|
    | No joint | It is fixed where `body.pos` and `body.quat` put it. |
    | `body.add_freejoint(name=self.name)` | It moves freely, from its `Start`. |
    | `body.mocap = True` | It stays at its `Start`, like a mark. |
    | A site named `<prop>/<site>` | The site is a frame, and is in `environment_state`. |
    | A joint named `<prop>/<joint>` | `world.joint` reads it, and it is in `environment_state`. |

    For `pick_up`, `place` and `placed`, put the body's origin at the centre of the prop's base,
    and a site where the hand should close. A prop with a method `scaled(factor)`, which returns a
    resized copy, gets a random size when the environment's `randomize` is 1 or more.

    Example:
        ```python
        @dataclass(frozen=True)
        class Jar:
            name: str = "jar"

            def build(self, body, spec):
                body.add_freejoint(name=self.name)
                body.add_site(name=f"{self.name}/grip", pos=(0, 0, 0.08))
                shape = mujoco.mjtGeom.mjGEOM_CYLINDER
                body.add_geom(type=shape, size=(0.03, 0.07, 0), pos=(0, 0, 0.07), mass=0.3)
        ```
    """

    @property
    def name(self) -> str:
        """A name that is unique in the task, of letters, digits and `_`."""

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        """Add the prop's geoms, sites, joints and child bodies. For files, use `Mesh`.

        Args:
            body: An empty body at the room's origin, which has the prop's name.
            spec: The whole scene, for materials and contact pairs. Its angles are in radians.
        """


@dataclass(frozen=True)
class Table:
    """A fixed table. It needs no `Start`.

    Its frame `<name>` is the centre of its top, with x along its depth. Skills approach it from
    its -x side, so a robot that works at the table has the table's heading.

    Attributes:
        name: The name of the prop and its frame.
        pose: Where its centre is, in the room's frame.
        height_m: The height of its top. The built-in tasks allow 0.65 to 0.9.
        depth_m: Its size along x.
        width_m: Its size along y.
        colour: The top's RGB, from 0 to 1.
    """

    name: str
    pose: Pose
    height_m: float = 0.78
    depth_m: float = 0.36
    width_m: float = 0.9
    colour: Vector = (0.76, 0.6, 0.42)

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        """Add the table to `body` in the scene `spec`."""
        set_pose(body, self.pose, self.height_m)
        top_size = (self.depth_m, self.width_m, 0.03)
        box(body, top_size, (0, 0, -0.015), self.colour, friction=SMOOTH)
        leg_size = (0.035, 0.035, self.height_m - 0.03)
        for front, left in product((-1, 1), repeat=2):
            x = front * (self.depth_m / 2 - 0.035)
            y = left * (self.width_m / 2 - 0.035)
            box(body, leg_size, (x, y, -self.height_m / 2 - 0.015), (0.22, 0.22, 0.24))


@dataclass(frozen=True)
class Spot:
    """A patch of tape that marks a place. Cameras see it, and it has no effect on the physics.

    Its frame `<name>` is its centre. It needs a `Start`: `on_table` for a spot on a table, or one
    with `z=0` for a mat on the floor.

    Attributes:
        name: The name of the prop and its frame.
        colour: RGB, from 0 to 1. Randomisation keeps the hue, so an instruction may name it.
        length_m: Its size along x.
        width_m: Its size along y.
    """

    name: str
    colour: Vector
    length_m: float = 0.14
    width_m: float = 0.14

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        """Add the spot to `body` in the scene `spec`."""
        body.mocap = True
        box(body, (self.length_m, self.width_m, _TAPE_M), (0, 0, 0), self.colour, **LOOKS_ONLY)


@dataclass(frozen=True)
class Lane:
    """Three dashed lines of tape that lead along an arc to a mat.

    Its frame `<name>` is where the middle line starts, and `<name>/goal` is the mat's centre.

    Attributes:
        name: The name of the prop and its frame.
        length_m: The length of the arc.
        turn_rad: By how much the arc turns to the left.
        mat_m: The mat's length and width. The lane is as wide as the mat.
        colour: RGB, from 0 to 1.
    """

    name: str
    length_m: float
    turn_rad: float
    mat_m: tuple[float, float]
    colour: Vector

    def pose_at(self, along_m: float) -> Pose:
        """Returns the pose on the middle line after `along_m` metres, in the lane's frame."""
        turn = self.turn_rad * along_m / self.length_m
        # The chord of an arc points half-way through the turn.
        chord_m = along_m * np.sinc(turn / 2 / np.pi)
        return Pose(0, 0, turn / 2).moved(chord_m, turn=turn / 2)

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        """Add the lane to `body` in the scene `spec`."""
        body.mocap = True
        mat_length, mat_width = self.mat_m
        dash_size = (0.24, 0.08, _TAPE_M)
        dashes_m = np.arange(-1.0, self.length_m - mat_length / 2, 0.3)
        for along_m, side in product(dashes_m, (-1, 0, 1)):
            x, y, yaw = self.pose_at(along_m).moved(0, side * mat_width / 2)
            box(body, dash_size, (x, y, 0), self.colour, quat=yaw_quat(yaw), **LOOKS_ONLY)
        mat = body.add_body()
        set_pose(mat, self.pose_at(self.length_m))
        mat.add_site(name=f"{self.name}/goal")
        box(mat, (mat_length, mat_width, _TAPE_M), (0, 0, 0), self.colour, **LOOKS_ONLY)


class _Surface(TypedDict):
    friction: Vector
    solref: Vector


#: Pass as `**HARD_AND_SMOOTH` for a geom of something to carry.
HARD_AND_SMOOTH = _Surface(friction=SMOOTH, solref=(0.01, 1))


def _vertical(height: float) -> Vector:
    """The point at that height on a body's z axis."""
    return (0, 0, height)


@dataclass(frozen=True)
class Bottle:
    """A plastic drink bottle, part full. It needs a `Start`, such as `on_table`.

    | Frame | Place |
    |---|---|
    | `<name>` | The centre of its base |
    | `<name>/grip` | Where a hand holds it, 0.1 m up. Not with `two_handed`. |
    | `<name>/low`, `<name>/high` | With `two_handed`: two places to hold it, 0.07 and 0.18 m up |

    Attributes:
        name: The name of the prop and its frame.
        diameter_m: Its diameter.
        height_m: Its height, with the cap.
        mass_kg: Its mass, with the drink.
        colour: RGB, from 0 to 1.
        two_handed: Whether it has sites for two hands at once, as a handover needs. Make such a
            bottle about 0.28 m tall.
    """

    name: str = "bottle"
    diameter_m: float = 0.06
    height_m: float = 0.22
    mass_kg: float = 0.3
    colour: Vector = (0.9, 0.35, 0.1)
    two_handed: bool = False
    noun: ClassVar[str] = "bottle"

    def scaled(self, factor: float) -> "Bottle":
        """Returns a copy that is `factor` times as wide and tall, with the same mass and sites."""
        return replace(self, diameter_m=factor * self.diameter_m, height_m=factor * self.height_m)

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        """Add the bottle to `body` in the scene `spec`."""
        body.add_freejoint(name=self.name)
        site_heights = {"low": 0.07, "high": 0.18} if self.two_handed else {"grip": 0.1}
        for site, height in site_heights.items():
            body.add_site(name=f"{self.name}/{site}", pos=_vertical(height))

        # The shell collides: a flat base, a rounded body and a cap.
        width = self.diameter_m
        shoulder = self.height_m - 0.05
        base = (_vertical(0), _vertical(width / 2))
        trunk = (_vertical(width / 2 + 0.002), _vertical(shoulder))
        cap = (_vertical(self.height_m - 0.025), _vertical(self.height_m))
        cylinder(body, width, *base, self.colour, density=0, **HARD_AND_SMOOTH)
        capsule(body, width, *trunk, self.colour, density=0, **HARD_AND_SMOOTH)
        cylinder(body, 0.03, *cap, WHITE, density=0, **HARD_AND_SMOOTH)

        # The drink has all the mass.
        drink = (_vertical(0.001), _vertical(0.7 * shoulder))
        cylinder(
            body,
            width,
            *drink,
            self.colour,
            mass=self.mass_kg,
            contype=0,
            conaffinity=0,
            group=INVISIBLE_GROUP,
        )
        label = (_vertical(0.35 * shoulder), _vertical(0.6 * shoulder))
        cylinder(body, width + 0.001, *label, WHITE, **LOOKS_ONLY)


@dataclass(frozen=True)
class Can:
    """A full 355 ml drink can. It needs a `Start`, such as `on_table`.

    | Frame | Place |
    |---|---|
    | `<name>` | The centre of its base |
    | `<name>/grip` | Where a hand holds it, 0.072 m up |

    Attributes:
        name: The name of the prop and its frame.
        diameter_m: Its diameter.
        height_m: Its height.
        mass_kg: Its mass.
        colour: RGB, from 0 to 1.
    """

    name: str = "can"
    diameter_m: float = 0.066
    height_m: float = 0.123
    mass_kg: float = 0.38
    colour: Vector = (0.8, 0.05, 0.08)
    noun: ClassVar[str] = "can"

    def scaled(self, factor: float) -> "Can":
        """Returns a copy that is `factor` times as wide and tall, with the same mass and site."""
        return replace(self, diameter_m=factor * self.diameter_m, height_m=factor * self.height_m)

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        """Add the can to `body` in the scene `spec`."""
        body.add_freejoint(name=self.name)
        body.add_site(name=f"{self.name}/grip", pos=_vertical(0.072))
        width = self.diameter_m
        top = self.height_m
        shell = (_vertical(0), _vertical(top))
        lid = (_vertical(top), _vertical(top + 0.002))
        label = (_vertical(0.45 * top), _vertical(0.58 * top))
        cylinder(body, width, *shell, self.colour, mass=self.mass_kg, **HARD_AND_SMOOTH)
        cylinder(body, 0.85 * width, *lid, (0.8, 0.8, 0.82), **LOOKS_ONLY)
        cylinder(body, width + 0.001, *label, WHITE, **LOOKS_ONLY)
