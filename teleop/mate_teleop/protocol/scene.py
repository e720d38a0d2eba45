"""The `scene` message.

It has MuJoCo's conventions: z is up, quaternions are (w, x, y, z), sizes are half sizes, and each
`pos` and `quat` is relative to the parent body.
"""

from typing import Literal, NotRequired, TypedDict


class Mesh(TypedDict):
    """Triangles: float32 vertices and uint32 faces, both in base 64."""

    vertices: str
    faces: str


class Joint(TypedDict):
    """A joint. `address` is its index in `qpos`, and `zero` its value there at rest."""

    type: str
    address: int
    zero: float
    pos: list[float]
    axis: list[float]


class Body(TypedDict):
    """A body. `parent` is an index among the bodies, and `mocap` among the mocap bodies, or -1."""

    name: str
    parent: int
    mocap: int
    joints: list[Joint]
    pos: list[float]
    quat: list[float]


class Shape(TypedDict):
    """A visible geom. If its `type` is `robot`, `mesh` names a mesh that is fetched separately."""

    body: int
    type: str
    size: NotRequired[list[float]]
    pos: list[float]
    quat: list[float]
    rgba: list[float]
    mesh: NotRequired[Mesh | str]
    texture: NotRequired[str]
    repeat: NotRequired[list[float]]


class Camera(TypedDict):
    """A camera. `fovy` is its vertical field of view in degrees."""

    body: int
    fovy: float
    pos: list[float]
    quat: list[float]


class GraspPoint(TypedDict):
    """Where a hand grasps."""

    body: int
    pos: list[float]


class ShapesScene(TypedDict):
    """The scene for a client without MuJoCo. `hands` has each robot's left and right hand."""

    type: Literal["scene"]
    nq: int
    nmocap: int
    bodies: list[Body]
    shapes: list[Shape]
    cameras: dict[str, Camera]
    hands: dict[str, list[GraspPoint]]


class MjcfScene(TypedDict):
    """The scene for a client with MuJoCo."""

    type: Literal["scene"]
    mjcf: str
