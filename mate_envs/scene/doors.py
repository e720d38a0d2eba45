"""Doors that shut by themselves, and the fridge and the walls that they belong to."""

from dataclasses import dataclass

import mujoco

from mate_envs.base.pose import Pose
from mate_envs.scene.shapes import (
    INVISIBLE_GROUP,
    LOOKS_ONLY,
    SMOOTH,
    STEEL,
    WHITE,
    Vector,
    box,
    capsule,
    set_pose,
    sphere,
)

_LEAF_THICKNESS_M = 0.04
_HINGE_GAP_M = 0.02  # without it, the leaf would bind on the wall when wide open
_HANDLE_STANDOFF_M = 0.11  # an open hand's fingers reach this far beyond what it grasps
_HANDLE_HEIGHT_M = 0.95
_SPRING_PRELOAD_RAD = 1.6
_WALL_PAINT = (0.84, 0.88, 0.84)


@dataclass(frozen=True)
class Door:
    """A door that a spring shuts. `Fridge.door` and `Doorway.door` make one. It needs no `Start`.

    Seen along x, the hinge is on the left and the door opens towards you. The skill `hold_open`
    opens it. `world.joint("<name>/hinge")` is its angle, from 0 (shut) to 2.1 rad.

    | Frame | Place |
    |---|---|
    | `<name>` | The foot of the hinge. It turns with the door. |
    | `<name>/handle` | The middle of a vertical bar, 0.95 m above the floor |

    Attributes:
        name: The name of the prop and its frame.
        hinge: The pose of the hinge when the door is shut, in the room's frame.
        width_m: From the hinge to the free edge.
        height_m: From the floor to the top edge.
        mass_kg: The mass of the leaf.
        closing_nm: The spring's torque when the door is shut. It is twice that at 1.6 rad.
        damping_nm_s: The hinge's damping torque per rad/s.
        colour: RGB, from 0 to 1.
        seal_n: The pull at the door's edge, in newtons, that breaks its seal. 0 is no seal.
    """

    name: str
    hinge: Pose
    width_m: float
    height_m: float
    mass_kg: float
    closing_nm: float
    damping_nm_s: float
    colour: Vector
    seal_n: float = 0.0

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        """Add the door to `body` in the scene `spec`."""
        set_pose(body, self.hinge)
        body.add_joint(
            name=f"{self.name}/hinge",
            axis=(0, 0, -1),
            range=(0, 2.1),
            stiffness=self.closing_nm / _SPRING_PRELOAD_RAD,
            springref=-_SPRING_PRELOAD_RAD,
            damping=self.damping_nm_s,
            solref_limit=(0.01, 1),
        )
        leaf_size = (_LEAF_THICKNESS_M, self.width_m - _HINGE_GAP_M, self.height_m - 0.03)
        leaf_centre = (
            -_LEAF_THICKNESS_M / 2,
            -(self.width_m + _HINGE_GAP_M) / 2,
            self.height_m / 2 + 0.015,
        )
        box(body, leaf_size, leaf_centre, self.colour, mass=self.mass_kg)
        self._add_handle(body)
        if self.seal_n:
            self._add_seal(body, spec)

    def _add_handle(self, body: mujoco.MjsBody) -> None:
        x = -_LEAF_THICKNESS_M - _HANDLE_STANDOFF_M
        y = 0.06 - self.width_m
        bottom = 0.76
        top = 1.14
        handle = body.add_body()
        handle.add_site(name=f"{self.name}/handle", pos=(x, y, _HANDLE_HEIGHT_M))
        capsule(handle, 0.036, (x, y, bottom), (x, y, top), STEEL, density=0)
        for z in (bottom, top):
            capsule(handle, 0.025, (x, y, z), (-_LEAF_THICKNESS_M, y, z), STEEL, density=0)

    def _add_seal(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        """The gasket is one sticky contact with the door frame, which lets go after 4 mm."""

        def add_contact_point(parent: mujoco.MjsBody, name: str, x: float, y: float) -> None:
            # It collides only through the explicit pair below.
            centre = (x, y, _HANDLE_HEIGHT_M)
            sphere(parent, 0.02, centre, WHITE, name=name, group=INVISIBLE_GROUP, **LOOKS_ONLY)

        gasket = f"{self.name}/gasket"
        strike = f"{self.name}/strike"
        on_door_frame = self.hinge.moved(0.01, -self.width_m)
        add_contact_point(body, gasket, -0.01, -self.width_m)
        add_contact_point(spec.worldbody, strike, on_door_frame.x, on_door_frame.y)
        spec.add_pair(geomname1=gasket, geomname2=strike, condim=1, gap=0.004, adhesion=self.seal_n)


@dataclass(frozen=True)
class Fridge:
    """A fixed cabinet with shelves, open towards its -x side. It needs no `Start`.

    Its frame `<name>` is the middle of the main shelf's front edge, with x pointing inside. The
    door is a prop of its own, so list both.

    Attributes:
        name: The name of the prop and its frame.
        pose: Where the middle of its front is, in the room's frame. The heading points inside.
        shelf_height_m: The height of the main shelf above the floor.
        width_m: Its outer size along y.
        depth_m: Its outer size along x.
        height_m: Its outer height.

    Example:
        ```python
        fridge = Fridge("fridge", Pose(0, 1.7, math.pi / 2))
        props = [Room(), fridge, fridge.door("door"), Spot("spot", (0.1, 0.7, 0.3))]
        on_the_shelf = Start((0.1, 0.15), (-0.15, -0.05), z=0.78, origin=fridge.pose)
        ```
    """

    name: str
    pose: Pose
    shelf_height_m: float = 0.78
    width_m: float = 0.84
    depth_m: float = 0.6
    height_m: float = 1.75

    def door(self, name: str) -> Door:
        """Make the fridge's door, which has a seal.

        Args:
            name: The door's name.

        Returns:
            A prop with the frame `<name>/handle` and the joint `<name>/hinge`.
        """
        return Door(
            name,
            hinge=self.pose.moved(-0.006, self.width_m / 2),
            width_m=self.width_m,
            height_m=self.height_m,
            mass_kg=8,
            closing_nm=4.0,
            damping_nm_s=2.0,
            colour=(0.78, 0.82, 0.86),
            seal_n=20,
        )

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        """Add the cabinet to `body` in the scene `spec`."""
        set_pose(body, self.pose, self.shelf_height_m)
        self._add_cabinet(body)
        glass = (0.72, 0.84, 0.88)
        shelf_size = (self.depth_m - 0.03, self.width_m - 0.06, 0.02)
        for z in (0, 0.55):
            box(body, shelf_size, (self.depth_m / 2 - 0.015, 0, z - 0.01), glass, friction=SMOOTH)
        box(body, (0.09, 0.09, 0.22), (0.45, 0.22, 0.11), (0.95, 0.85, 0.4))  # a carton
        box(body, (0.14, 0.2, 0.09), (0.45, -0.1, 0.045), (0.55, 0.35, 0.3))  # a tub

    def _add_cabinet(self, body: mujoco.MjsBody) -> None:
        depth = self.depth_m
        height = self.height_m
        inner_width = self.width_m - 0.06
        floor = -self.shelf_height_m
        middle = floor + height / 2
        grey = (0.86, 0.88, 0.9)
        for side in (-1, 1):
            y = side * (self.width_m / 2 - 0.015)
            box(body, (depth, 0.03, height), (depth / 2, y, middle), grey)
        back_centre = (depth - 0.015, 0, middle)
        roof_centre = (depth / 2 - 0.015, 0, floor + height - 0.02)
        drawer_centre = (depth / 2 + 0.02, 0, floor + 0.15)
        box(body, (0.03, inner_width, height), back_centre, WHITE)
        box(body, (depth - 0.03, inner_width, 0.04), roof_centre, grey)
        box(body, (depth - 0.1, inner_width, 0.3), drawer_centre, WHITE)


@dataclass(frozen=True)
class Doorway:
    """A fixed wall across the room, 0.1 m thick, with an opening. It needs no `Start`.

    Its frame `<name>` is on the floor in the middle of the opening, with x leading through. The
    door is a prop of its own, so list both: `[doorway, doorway.door("door")]`.

    Attributes:
        name: The name of the prop and its frame.
        pose: Where its frame is, in the room's frame.
        opening_m: The width of the opening.
        wall_m: The length of the wall, both sides together.
    """

    name: str
    pose: Pose
    opening_m: float = 1.3
    wall_m: float = 10.0

    def door(self, name: str) -> Door:
        """Make the doorway's door, which opens towards the -x side.

        Args:
            name: The door's name.

        Returns:
            A prop with the frame `<name>/handle` and the joint `<name>/hinge`.
        """
        return Door(
            name,
            hinge=self.pose.moved(-0.006, self.opening_m / 2 + 0.01),
            width_m=self.opening_m + 0.02,
            height_m=2.05,
            mass_kg=14,
            closing_nm=6.0,
            damping_nm_s=8.0,
            colour=(0.35, 0.55, 0.65),
        )

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        """Add the wall to `body` in the scene `spec`."""
        set_pose(body, self.pose)
        for side in (-1, 1):
            wall_y = side * (self.opening_m / 2 + self.wall_m / 4)
            trim_y = side * (self.opening_m / 2 + 0.048)
            box(body, (0.1, self.wall_m / 2, 2.7), (0.05, wall_y, 1.35), _WALL_PAINT)
            box(body, (0.108, 0.1, 2.1), (0.05, trim_y, 1.05), WHITE, **LOOKS_ONLY)
        box(body, (0.1, self.opening_m, 0.65), (0.05, 0, 2.375), _WALL_PAINT)  # above the opening


@dataclass(frozen=True)
class Partition:
    """A fixed wall without an opening, 0.1 m thick and as high as the room. It needs no `Start`.

    Its frame `<name>` is on the floor in the middle of one face, with x pointing into the wall.
    Behind a `Doorway`, it makes a corridor.

    Attributes:
        name: The name of the prop and its frame.
        pose: Where its frame is, in the room's frame.
        wall_m: Its length along y. It may reach beyond the room. A look shows the room up to
            2.2 m larger on each side, so a wall across the whole room should be that much longer.
    """

    name: str
    pose: Pose
    wall_m: float = 10.0

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        """Add the wall to `body` in the scene `spec`."""
        set_pose(body, self.pose)
        box(body, (0.1, self.wall_m, 2.7), (0.05, 0, 1.35), _WALL_PAINT)
