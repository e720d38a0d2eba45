"""A drawer that shuts by itself, and the cabinet that it belongs to."""

from dataclasses import dataclass

import mujoco

from mate_envs.base.errors import InputError
from mate_envs.base.options import number
from mate_envs.base.pose import Pose
from mate_envs.scene.containers import add_inside
from mate_envs.scene.shapes import SMOOTH, STEEL, WHITE, Vector, box, capsule, set_pose

_BOARD_M = 0.02
_GAP_M = 0.004  # the drawer runs on its joint, and touches the cabinet nowhere
_SIDE_HEIGHT_M = 0.03  # the wrist of a level hand that holds a small can clears no more
_HANDLE_STANDOFF_M = 0.11  # an open hand's fingers reach this far beyond what it grasps
_BAR_M = 0.048  # a thinner bar would lie loose in a closed hand
_LINING = (0.82, 0.8, 0.74)


@dataclass(frozen=True)
class Cabinet:
    """A fixed cabinet with an opening for one drawer, towards its -x side. It needs no `Start`.

    Its frame `<name>` is in the middle of its front, at the height of the drawer's floor, with x
    pointing inside. The drawer is a prop of its own, so list both.

    Attributes:
        name: The name of the prop and its frame.
        pose: Where the middle of its front is, in the room's frame. The heading points inside.
        height_m: The height of the drawer's floor above the room's, from 0.2 to 1.2 m. The skills
            need 0.65 to 0.85 m.
        headroom_m: The free height above the drawer's floor, from 0.2 to 0.6 m.
        depth_m: Its outer size along x, from 0.3 to 1 m.
        width_m: Its outer size along y, from 0.3 to 1.5 m.
        colour: RGB, from 0 to 1.

    Example:
        ```python
        cabinet = Cabinet("cabinet", Pose(0, 1.7, math.pi / 2))
        props = [Room(), cabinet, cabinet.drawer("drawer")]
        ```
    """

    name: str
    pose: Pose
    height_m: float = 0.72
    headroom_m: float = 0.29
    depth_m: float = 0.58
    width_m: float = 0.54
    colour: Vector = (0.72, 0.58, 0.42)

    def __post_init__(self) -> None:
        number(f"The height_m of {self.name}", self.height_m, 0.2, 1.2)
        number(f"The headroom_m of {self.name}", self.headroom_m, 0.2, 0.6)
        number(f"The depth_m of {self.name}", self.depth_m, 0.3, 1)
        number(f"The width_m of {self.name}", self.width_m, 0.3, 1.5)

    def drawer(self, name: str) -> "Drawer":
        """Make the cabinet's drawer.

        Args:
            name: The drawer's name.

        Returns:
            A container with the frame `<name>/handle` and the joint `<name>/slide`.
        """
        return Drawer(name, self)

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        """Add the cabinet to `body` in the scene `spec`."""
        set_pose(body, self.pose, self.height_m)
        x = self.depth_m / 2
        inner_width = self.width_m - 2 * _BOARD_M
        base_m = self.height_m - _BOARD_M - _GAP_M
        base_centre = (x, 0, base_m / 2 - self.height_m)
        box(body, (self.depth_m, inner_width, base_m), base_centre, self.colour)

        wall_m = self.height_m + self.headroom_m
        middle = wall_m / 2 - self.height_m
        for side in (-1, 1):
            y = side * (self.width_m - _BOARD_M) / 2
            box(body, (self.depth_m, _BOARD_M, wall_m), (x, y, middle), self.colour)
        back_centre = (self.depth_m - _BOARD_M / 2, 0, middle)
        box(body, (_BOARD_M, inner_width, wall_m), back_centre, self.colour)
        top_centre = (x, 0, self.headroom_m + _BOARD_M / 2)
        box(body, (self.depth_m, self.width_m, _BOARD_M), top_centre, WHITE, friction=SMOOTH)


@dataclass(frozen=True)
class Drawer:
    """A drawer that a spring shuts. `Cabinet.drawer` makes one. It needs no `Start`.

    It has a tall front and low sides, so a robot fills it from the side. It is a container for
    `world.inside` and `put_into`. The skills `open_drawer` and `release_drawer` work it.
    `world.joint("<name>/slide")` is how far it is out, from 0 (shut) to `travel_m`.

    | Frame | Place |
    |---|---|
    | `<name>` | When it is shut, the frame of the cabinet. It moves with the drawer. |
    | `<name>/handle` | The middle of a vertical bar |
    | `<name>/floor`, `<name>/rim` | The middle of its floor, and a corner at the top of its sides |

    Attributes:
        name: The name of the prop and its frame.
        cabinet: The cabinet, which gives it its place, size and colour.
        mass_kg: Its mass when empty, from 1 to 30 kg.
        closing_n: The spring's force when it is shut, from 0 to 100 N. It is twice that when the
            drawer is fully out.
        damping_n_s_m: The damper's force per m/s, from 0 to 500.

    Example:
        ```python
        stiff = Drawer("drawer", cabinet, closing_n=10)
        ```
    """

    name: str
    cabinet: Cabinet
    mass_kg: float = 5.0
    closing_n: float = 6.0
    damping_n_s_m: float = 40.0

    def __post_init__(self) -> None:
        if not isinstance(self.cabinet, Cabinet):
            raise InputError(f"The cabinet of {self.name} must be a Cabinet, not {self.cabinet!r}.")
        number(f"The mass_kg of {self.name}", self.mass_kg, 1, 30)
        number(f"The closing_n of {self.name}", self.closing_n, 0, 100)
        number(f"The damping_n_s_m of {self.name}", self.damping_n_s_m, 0, 500)

    @property
    def travel_m(self) -> float:
        """How far it comes out, which is 0.06 m less than the cabinet's depth."""
        return self.cabinet.depth_m - 3 * _BOARD_M

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        """Add the drawer to `body` in the scene `spec`."""
        cabinet = self.cabinet
        set_pose(body, cabinet.pose, cabinet.height_m)
        body.add_joint(
            name=f"{self.name}/slide",
            type=mujoco.mjtJoint.mjJNT_SLIDE,
            axis=(-1, 0, 0),
            range=(0, self.travel_m),
            stiffness=self.closing_n / self.travel_m,
            springref=-self.travel_m,
            damping=self.damping_n_s_m,
        )
        # It reaches from the underside of the floor to the cabinet's top.
        front_size = (_BOARD_M, cabinet.width_m, cabinet.headroom_m + _BOARD_M)
        front_centre = (-_GAP_M - _BOARD_M / 2, 0, (cabinet.headroom_m - _BOARD_M) / 2)
        box(body, front_size, front_centre, cabinet.colour, mass=self.mass_kg / 2)
        self._add_tray(body)
        self._add_handle(body)

    def _add_tray(self, body: mujoco.MjsBody) -> None:
        depth = self.cabinet.depth_m - 2 * _BOARD_M
        width = self.cabinet.width_m - 2 * (_BOARD_M + _GAP_M)
        x = depth / 2 - _GAP_M
        floor_size = (depth, width, _BOARD_M)
        box(
            body, floor_size, (x, 0, -_BOARD_M / 2), _LINING, mass=self.mass_kg / 2, friction=SMOOTH
        )
        for side in (-1, 1):
            centre = (x, side * (width - _BOARD_M) / 2, _SIDE_HEIGHT_M / 2)
            box(body, (depth, _BOARD_M, _SIDE_HEIGHT_M), centre, _LINING, density=0)
        back_m = 0.6 * self.cabinet.headroom_m
        back_centre = (x + (depth - _BOARD_M) / 2, 0, back_m / 2)
        box(body, (_BOARD_M, width - 2 * _BOARD_M, back_m), back_centre, _LINING, density=0)
        rim = ((depth - _BOARD_M) / 2, width / 2 - _BOARD_M, _SIDE_HEIGHT_M)
        add_inside(body, self.name, (x - _BOARD_M / 2, 0, 0), rim)

    def _add_handle(self, body: mujoco.MjsBody) -> None:
        face_x = -_GAP_M - _BOARD_M
        x = face_x - _HANDLE_STANDOFF_M
        bottom = _BOARD_M
        top = self.cabinet.headroom_m - _BOARD_M
        body.add_site(name=f"{self.name}/handle", pos=(x, 0, (bottom + top) / 2))
        capsule(body, _BAR_M, (x, 0, bottom), (x, 0, top), STEEL, density=0)
        for z in (bottom, top):
            capsule(body, 0.025, (x, 0, z), (face_x, 0, z), STEEL, density=0)
