"""The furniture that the option `obstacles` puts in the robots' way."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple, TypedDict

import mujoco
import numpy as np

from mate_envs.base.errors import unknown
from mate_envs.base.pose import Pose
from mate_envs.scene.shapes import Vector, box, cylinder, set_pose

MAX_OBSTACLES = 8

_SIZE_FACTORS = (0.88, 1.0)
#: Woods and muted paints. None is like the green and the blue of marks.
_COLOURS = (
    (0.45, 0.29, 0.17),
    (0.72, 0.56, 0.38),
    (0.55, 0.25, 0.22),
    (0.78, 0.62, 0.3),
    (0.32, 0.32, 0.35),
    (0.84, 0.81, 0.74),
)
_DARK = (0.22, 0.2, 0.19)
_LEAVES = (0.24, 0.38, 0.2)
_BOARD_M = 0.035
_DECIMALS = 4


class ObstacleParameters(TypedDict):
    """What an episode samples for an obstacle. The fields are those of `Obstacle`."""

    kind: str
    pose: list[float]
    scale: float
    colour: list[float]


def _add_legs(body: mujoco.MjsBody, depth_m: float, width_m: float, height_m: float) -> None:
    for front, left in product((-1, 1), repeat=2):
        centre = (front * (depth_m - _BOARD_M) / 2, left * (width_m - _BOARD_M) / 2, height_m / 2)
        box(body, (_BOARD_M, _BOARD_M, height_m), centre, _DARK)


def _stool(body: mujoco.MjsBody, size: Vector, colour: Vector) -> None:
    diameter, _, height = size
    cylinder(body, diameter, (0, 0, height - _BOARD_M), (0, 0, height), colour)
    _add_legs(body, 0.68 * diameter, 0.68 * diameter, height - _BOARD_M)


def _pouffe(body: mujoco.MjsBody, size: Vector, colour: Vector) -> None:
    diameter, _, height = size
    cylinder(body, diameter, (0, 0, 0.04), (0, 0, height), colour)
    cylinder(body, 0.9 * diameter, (0, 0, 0), (0, 0, 0.04), _DARK)


def _planter(body: mujoco.MjsBody, size: Vector, colour: Vector) -> None:
    diameter, _, height = size
    rim_m = height - 0.8 * diameter
    cylinder(body, 0.9 * diameter, (0, 0, 0), (0, 0, rim_m), colour)
    bush = mujoco.mjtGeom.mjGEOM_SPHERE
    centre = (0, 0, height - diameter / 2)
    body.add_geom(type=bush, size=(diameter / 2, 0, 0), pos=centre, rgba=(*_LEAVES, 1))


def _bench(body: mujoco.MjsBody, size: Vector, colour: Vector) -> None:
    depth, width, height = size
    box(body, (depth, width, _BOARD_M), (0, 0, height - _BOARD_M / 2), colour)
    _add_legs(body, depth, width, height - _BOARD_M)


def _chair(body: mujoco.MjsBody, size: Vector, colour: Vector) -> None:
    depth, width, height = size
    seat_m = 0.56 * height
    _bench(body, (depth, width, seat_m), colour)
    back_centre = ((_BOARD_M - depth) / 2, 0, (seat_m + height) / 2)
    box(body, (_BOARD_M, width, height - seat_m), back_centre, colour)


def _cupboard(body: mujoco.MjsBody, size: Vector, colour: Vector) -> None:
    depth, width, height = size
    box(body, (depth, width, height - 0.06), (0, 0, height / 2 + 0.03), colour)
    box(body, (depth - 0.04, width - 0.04, 0.06), (0, 0, 0.03), _DARK)


class _Kind(NamedTuple):
    add: Callable[[mujoco.MjsBody, Vector, Vector], None]
    size_m: tuple[float, float, float]
    is_round: bool = False


#: All are lower than a table, so that none hides a partner's hands from a camera.
KINDS: Mapping[str, _Kind] = {
    "stool": _Kind(_stool, (0.3, 0.3, 0.55), is_round=True),
    "pouffe": _Kind(_pouffe, (0.36, 0.36, 0.42), is_round=True),
    "planter": _Kind(_planter, (0.3, 0.3, 0.68), is_round=True),
    "chair": _Kind(_chair, (0.36, 0.36, 0.74)),
    "cupboard": _Kind(_cupboard, (0.34, 0.5, 0.68)),
    "bench": _Kind(_bench, (0.3, 0.8, 0.44)),
}


def obstacle_name(number: int) -> str:
    """Returns the name of the prop that is the obstacle with this `number`, from 0."""
    return f"obstacle_{number}"


@dataclass(frozen=True)
class Obstacle:
    """A fixed piece of furniture. Its frame is on the floor below its middle.

    Its sites `front_left`, `front_right`, `rear_left` and `rear_right` are the upper corners of the
    box around it. They tell a policy its place and its size, whatever its kind.

    Attributes:
        name: The name of the prop and its frame.
        kind: One of `KINDS`.
        pose: Where it stands.
        scale: A factor on its kind's size.
        colour: Its main RGB.
    """

    name: str
    kind: str
    pose: Pose
    scale: float = 1.0
    colour: Vector = _COLOURS[0]

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise unknown("kind of obstacle", self.kind, KINDS)

    @classmethod
    def sample(cls, name: str, kind: str, rng: np.random.Generator) -> "Obstacle":
        """Returns an obstacle of that `name` and `kind` at the origin, varied by `rng`."""
        pose = Pose(0, 0, rng.uniform(-np.pi, np.pi))
        scale = rng.uniform(*_SIZE_FACTORS)
        return cls(name, kind, pose, scale, _COLOURS[rng.integers(len(_COLOURS))])

    @classmethod
    def of(cls, name: str, sampled: ObstacleParameters) -> "Obstacle":
        """Returns the obstacle `name` with what an episode has `sampled`."""
        pose = Pose(*sampled["pose"])
        return cls(name, sampled["kind"], pose, sampled["scale"], tuple(sampled["colour"]))

    def parameters(self) -> ObstacleParameters:
        """Returns its fields as plain JSON, rounded to four decimals."""
        pose = np.round(self.pose, _DECIMALS).tolist()
        scale = round(float(self.scale), _DECIMALS)
        return ObstacleParameters(kind=self.kind, pose=pose, scale=scale, colour=list(self.colour))

    @property
    def size_m(self) -> list[float]:
        """Its depth, width and height."""
        return [self.scale * length for length in KINDS[self.kind].size_m]

    @property
    def is_round(self) -> bool:
        """Whether it is a disc, seen from above."""
        return KINDS[self.kind].is_round

    @property
    def radius_m(self) -> float:
        """The radius of the circle around it."""
        depth, width, _ = self.size_m
        return depth / 2 if self.is_round else math.hypot(depth, width) / 2

    def build(self, body: mujoco.MjsBody, spec: mujoco.MjSpec) -> None:
        """Add the obstacle to `body` in the scene `spec`."""
        set_pose(body, self.pose)
        KINDS[self.kind].add(body, self.size_m, self.colour)
        depth, width, height = self.size_m
        for end, x in (("front", depth / 2), ("rear", -depth / 2)):
            for side, y in (("left", width / 2), ("right", -width / 2)):
                body.add_site(name=f"{self.name}/{end}_{side}", pos=(x, y, height))
        spec.add_text(name=f"{self.name}/obstacle", data=self.kind)  # for `obstacles_in`


def obstacles_in(spec: mujoco.MjSpec) -> list[Obstacle]:
    """Returns the obstacles of the scene `spec` by name and kind, for a look to measure."""
    found = []
    for name in map(obstacle_name, range(MAX_OBSTACLES)):
        kind = spec.text(f"{name}/obstacle")
        if kind is not None:
            found.append(Obstacle(name, kind.data, Pose(0, 0, 0)))
    return found
