"""An open bin on casters."""

from dataclasses import dataclass
from itertools import product

import mujoco

from mate_envs.base.options import number
from mate_envs.base.pose import Pose
from mate_envs.scene.containers import open_box
from mate_envs.scene.loads import WHEEL_KG, add_handle, add_wheels
from mate_envs.scene.shapes import STEEL, Vector, box, capsule

_WALL_M = 0.015
_DECK_HEIGHT_M = 0.18
_HANDLE_STANDOFF_M = 0.13
_TUB_SHARE = 0.2  # of the mass; the rest is low down, so that the bin does not tip easily
_PLASTIC = (0.6, 0.005, 0.0001)


@dataclass(frozen=True)
class Bin:
    """An open tub on a trolley with four casters. It needs a `Start`, with `z=0`.

    Unlike a `Cart`, it also rolls sideways and turns on the spot. The skills `take_handle` and
    `wheel` move it. `lower_into` fills it, and `world.inside` tells what is in it. All its frames
    have x forward.

    | Frame | Place |
    |---|---|
    | `<name>` | On the floor below its middle |
    | `<name>/floor` | The middle of the tub's floor |
    | `<name>/rim` | The front left corner of the opening |
    | `<name>/handle` | Between the two grips: 0.13 m behind the tub and 0.92 m above the floor |
    | `<name>/handle_left`, `<name>/handle_right` | The grips, 0.3 m apart |

    Attributes:
        name: The name of the prop and its frame.
        mass_kg: Its mass, with the wheels: 3 to 100.
        length_m: The tub's outer size along x: 0.35 to 1.5.
        width_m: The tub's outer size along y: 0.35 to 1.5.
        height_m: The height of the rim: 0.6 to 0.8.
        depth_m: How far the tub's floor is below the rim: 0.05 to 0.35.
        colour: The tub's RGB, from 0 to 1.
    """

    name: str = "bin"
    mass_kg: float = 12.0
    length_m: float = 0.6
    width_m: float = 0.44
    height_m: float = 0.76
    depth_m: float = 0.125
    colour: Vector = (0.3, 0.33, 0.36)

    def __post_init__(self) -> None:
        number(f"The mass_kg of {self.name}", self.mass_kg, 3, 100)
        number(f"The length_m of {self.name}", self.length_m, 0.35, 1.5)
        number(f"The width_m of {self.name}", self.width_m, 0.35, 1.5)
        number(f"The height_m of {self.name}", self.height_m, 0.6, 0.8)
        number(f"The depth_m of {self.name}", self.depth_m, 0.05, 0.35)

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        """Add the bin to `body` in the scene `spec`."""
        length = self.length_m
        width = self.width_m
        body.add_freejoint(name=self.name)

        tub_size = (length, width, self.depth_m + _WALL_M)
        underside_m = self.height_m - tub_size[2]
        tub_kg = _TUB_SHARE * self.mass_kg
        open_box(
            body, self.name, tub_size, _WALL_M, self.colour, tub_kg, underside_m, friction=_PLASTIC
        )

        deck_kg = self.mass_kg - tub_kg - 4 * WHEEL_KG
        deck_size = (length - 0.04, width - 0.04, 0.03)
        box(body, deck_size, (0, 0, _DECK_HEIGHT_M), STEEL, mass=deck_kg)
        for front, left in product((-1, 1), repeat=2):
            x = front * (length / 2 - 0.05)
            y = left * (width / 2 - 0.05)
            capsule(body, 0.025, (x, y, _DECK_HEIGHT_M), (x, y, underside_m - 0.005), STEEL, mass=0)

        handle = Pose(-length / 2 - _HANDLE_STANDOFF_M, 0, 0)
        bars_m = _HANDLE_STANDOFF_M - 0.005  # their round ends stay out of the tub
        add_handle(body, f"{self.name}/handle", handle, self.height_m - 0.03, bars_m)
        add_wheels(body, length - 0.1, width - 0.1, self.mass_kg, has_axle=False)
