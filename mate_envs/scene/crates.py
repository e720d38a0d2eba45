"""A crate that two robots carry, and a ball that rolls about in it."""

from dataclasses import dataclass, replace
from typing import ClassVar

import mujoco
import numpy as np

from mate_envs.base.pose import Pose
from mate_envs.scene.containers import add_inside
from mate_envs.scene.loads import add_handle
from mate_envs.scene.shapes import Vector, box, sphere

_BOARD_M = 0.015
_BATTEN_M = 0.04
#: How far the battens are from the crate's ends.
_BATTEN_INSET_M = 0.08
#: The lowest grips that both hands reach, upright and without a steep lean.
_GRIP_HEIGHT_M = 0.36
_HANDLE_STANDOFF_M = 0.06
_WOOD_FRICTION = (0.6, 0.005, 0.0001)
#: A ball starts to roll on a slope of this many radians.
_ROLLING_RESISTANCE = 0.04


@dataclass(frozen=True)
class Crate:
    """An open wooden crate on two battens, with a loop handle at each end. It needs a `Start`.

    It is a container, so `world.inside` takes it. Its inside reaches as high as its grips, because
    things may stick out above its sides. A thing in it starts at `Start(..., z=Crate.floor_m,
    origin=<name>)`. The skills `take_low_handle` and `rise_with_load` lift it from the floor.

    | Frame | Place |
    |---|---|
    | `<name>` | The centre of its base, with x along its length |
    | `<name>/handle_0`, `<name>/handle_1` | Between the grips at the -x and the +x end, 0.36 m up |
    | `<name>/handle_<i>_left`, `<name>/handle_<i>_right` | The grips, 0.3 m apart |
    | `<name>/corner` | The front left corner of what it stands on |
    | `<name>/floor`, `<name>/rim` | The middle of its floor, and an upper corner of its inside |

    Attributes:
        name: The name of the prop and its frame.
        length_m: Its size along x, without the handles.
        width_m: Its size along y.
        side_m: How high its long sides are above its floor.
        end_m: The same for its ends. Above 0.2, they are in the hands' way.
        mass_kg: Its mass when it is empty.
        colour: RGB, from 0 to 1.
        floor_m: The height of its floor above its base. It is the same for every crate.
    """

    name: str = "crate"
    length_m: float = 1.1
    width_m: float = 0.7
    side_m: float = 0.15
    end_m: float = 0.15
    mass_kg: float = 4.7
    colour: Vector = (0.74, 0.56, 0.33)
    floor_m: ClassVar[float] = _BATTEN_M + _BOARD_M
    noun: ClassVar[str] = "crate"

    def scaled(self, factor: float) -> "Crate":
        """Returns a copy that is `factor` times as long and wide, with the same mass."""
        return replace(self, length_m=factor * self.length_m, width_m=factor * self.width_m)

    @property
    def handles(self) -> list[Pose]:
        """The pose of each handle in the crate's frame. Each faces the crate."""
        end_x = self.length_m / 2 + _HANDLE_STANDOFF_M
        return [Pose(-end_x, 0, 0), Pose(end_x, 0, np.pi)]

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        """Add the crate to `body` in the scene `spec`."""
        body.add_freejoint(name=self.name)
        length = self.length_m
        width = self.width_m
        batten_x = length / 2 - _BATTEN_INSET_M
        end_z = self.floor_m + self.end_m / 2
        side_z = self.floor_m + self.side_m / 2
        inner_x = length / 2 - _BOARD_M
        inner_y = width / 2 - _BOARD_M

        boards: list[tuple[Vector, Vector]] = []  # each is a size and a centre
        boards.append(((length, width, _BOARD_M), (0, 0, self.floor_m - _BOARD_M / 2)))
        for sign in (-1, 1):
            end_centre = (sign * (length - _BOARD_M) / 2, 0, end_z)
            side_centre = (0, sign * (width - _BOARD_M) / 2, side_z)
            boards.append(((_BOARD_M, 2 * inner_y, self.end_m), end_centre))
            boards.append(((length, _BOARD_M, self.side_m), side_centre))
            boards.append(((_BATTEN_M, width, _BATTEN_M), (sign * batten_x, 0, _BATTEN_M / 2)))
        density = self.mass_kg / float(sum(np.prod(size) for size, _ in boards))
        for size, centre in boards:
            box(body, size, centre, self.colour, density=density, friction=_WOOD_FRICTION)

        rim = (inner_x, inner_y, _GRIP_HEIGHT_M - self.floor_m)
        add_inside(body, self.name, (0, 0, self.floor_m), rim)
        body.add_site(name=f"{self.name}/corner", pos=(batten_x + _BATTEN_M / 2, width / 2, 0))
        for number, pose in enumerate(self.handles):
            name = f"{self.name}/handle_{number}"
            add_handle(
                body,
                name,
                pose,
                _BATTEN_M,
                _HANDLE_STANDOFF_M,
                _GRIP_HEIGHT_M,
                has_solid_uprights=True,
            )


@dataclass(frozen=True)
class Ball:
    """A ball. It starts to roll on a slope of about 2 degrees, and comes to rest on a level one.

    Its frame `<name>` is its centre. It needs a `Start` whose `z` is half its diameter above the
    surface, so `randomize` leaves its size as it is.

    Attributes:
        name: The name of the prop and its frame.
        diameter_m: Its diameter.
        mass_kg: Its mass.
        colour: RGB, from 0 to 1.
    """

    name: str = "ball"
    diameter_m: float = 0.16
    mass_kg: float = 0.15
    colour: Vector = (0.9, 0.4, 0.1)
    noun: ClassVar[str] = "ball"

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        """Add the ball to `body` in the scene `spec`."""
        body.add_freejoint(name=self.name)
        friction = (0.8, 0.005, _ROLLING_RESISTANCE * self.diameter_m / 2)
        shell = sphere(body, self.diameter_m, (0, 0, 0), self.colour, mass=self.mass_kg)
        shell.friction = friction
        shell.condim = 6  # with fewer dimensions, MuJoCo ignores the rolling friction
