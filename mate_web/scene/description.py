"""A scene as JSON.

It has MuJoCo's conventions: z is up, quaternions are (w, x, y, z), sizes are half sizes, and each
`pos` and `quat` is relative to the parent body.
"""

from typing import Literal, NotRequired, TypedDict


class Mesh(TypedDict):
    """Triangles: uint32 `faces`, and for each vertex the other fields as float32, in base 64."""

    vertices: str
    faces: str
    normals: NotRequired[str]
    #: A texture's top left corner is (0, 0).
    uv: NotRequired[str]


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
    #: A mesh's texture, as an index among the scene's `images`.
    image: NotRequired[int]
    emission: NotRequired[float]
    casts_shadow: NotRequired[bool]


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
    #: The distances from the origin to the walls that collide, along x and y.
    room_half_size_m: list[float] | None
    #: The textures of meshes, as data URLs.
    images: NotRequired[list[str]]
