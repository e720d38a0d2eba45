"""Fixed things that a robot bends down to or presses: a shelf and a button."""

from dataclasses import dataclass
from typing import Protocol

import mujoco

from mate_envs.base.arrays import Array
from mate_envs.base.options import number
from mate_envs.base.pose import Pose
from mate_envs.scene.shapes import SMOOTH, STEEL, Vector, box, cylinder, set_pose

_BOARD_M = 0.02
_TRAVEL_M = 0.01
_PRESSED_M = 0.007
_CAP_LENGTH_M = 0.016
_PANEL_M = 0.12
_FORCES_N = (0.1, 100)


class _World(Protocol):
    """What a prop asks of a `World`, which this layer may not import."""

    def joint(self, name: str) -> Array: ...


@dataclass(frozen=True)
class Shelf:
    """A fixed shelf with two boards, open towards its -x side. It needs no `Start`.

    Its frame `<name>` is the middle of the lower board's front edge, with x pointing inside.

    Attributes:
        name: The name of the prop and its frame.
        pose: Where the middle of its front is, in the room's frame. The heading points inside.
        height_m: The height of the lower board above the floor.
        headroom_m: The free height above that board.
        depth_m: Its size along x.
        width_m: Its size along y.
        colour: RGB, from 0 to 1.
    """

    name: str
    pose: Pose
    height_m: float = 0.25
    headroom_m: float = 0.4
    depth_m: float = 0.3
    width_m: float = 0.9
    colour: Vector = (0.8, 0.68, 0.5)

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        """Add the shelf to `body` in the scene `spec`."""
        set_pose(body, self.pose, self.height_m)
        x = self.depth_m / 2
        board = (self.depth_m, self.width_m, _BOARD_M)
        for z in (-_BOARD_M / 2, self.headroom_m + _BOARD_M / 2):
            box(body, board, (x, 0, z), self.colour, friction=SMOOTH)
        tall_m = self.height_m + self.headroom_m + _BOARD_M
        middle = tall_m / 2 - self.height_m
        for side in (-1, 1):
            y = side * (self.width_m + _BOARD_M) / 2
            box(body, (self.depth_m, _BOARD_M, tall_m), (x, y, middle), self.colour)
        back = (_BOARD_M, self.width_m + 2 * _BOARD_M, tall_m)
        box(body, back, (self.depth_m + _BOARD_M / 2, 0, middle), self.colour)


@dataclass(frozen=True)
class Button:
    """A push button on a post, which a spring brings back. It needs no `Start`.

    Its frame `<name>/cap` is the middle of the cap's face, with x pointing the way that it is
    pressed. `world.joint("<name>/slide")` is how far it is in, from 0 to 0.01 m.

    Attributes:
        name: The name of the prop and its frame.
        pose: Where the cap's face is, in the room's frame. A robot presses it along this heading.
        height_m: The height of the cap's middle above the floor.
        diameter_m: The cap's diameter.
        force_n: The force that pushes it in far enough for `pressed`, from 0.1 to 100 N.
        colour: The cap's RGB, from 0 to 1.

    Example:
        ```python
        bell = Button("bell", Pose(1, 0, 0))
        rung = Rule("rung", bell.pressed, hold_s=0.2)
        ```
    """

    name: str
    pose: Pose
    height_m: float = 0.95
    diameter_m: float = 0.03
    force_n: float = 3.0
    colour: Vector = (0.85, 0.1, 0.1)

    def __post_init__(self) -> None:
        number(f"The force_n of {self.name}", self.force_n, *_FORCES_N)

    def pressed(self, world: _World) -> Array:
        """Whether, in the `World` `world`, the cap is 7 mm in. The shape is (envs,)."""
        return world.joint(f"{self.name}/slide") > _PRESSED_M

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        """Add the button to `body` in the scene `spec`."""
        set_pose(body, self.pose, self.height_m)
        x = _CAP_LENGTH_M + 0.025
        box(body, (0.05, _PANEL_M, _PANEL_M), (x, 0, 0), (0.9, 0.78, 0.15))
        box(body, (0.04, 0.04, self.height_m), (x, 0, -self.height_m / 2), STEEL)

        cap = body.add_body(name=f"{self.name}/cap")
        cap.add_site(name=f"{self.name}/cap")
        cap.add_joint(
            name=f"{self.name}/slide",
            type=mujoco.mjtJoint.mjJNT_SLIDE,
            axis=(1, 0, 0),
            range=(0, _TRAVEL_M),
            stiffness=self.force_n / _PRESSED_M,
            damping=10,
            armature=0.2,  # a lighter cap would be too quick for the time step
            solref_limit=(0.01, 1),
        )
        cylinder(cap, self.diameter_m, (0, 0, 0), (_CAP_LENGTH_M, 0, 0), self.colour, mass=0.02)
        spec.add_exclude(bodyname1=self.name, bodyname2=cap.name)
