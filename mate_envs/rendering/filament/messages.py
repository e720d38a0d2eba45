"""What the back end sends to the process that runs Filament. Each message names a scene."""

from typing import NamedTuple

from mate_envs.base.arrays import Array
from mate_envs.rendering.pbr.geoms import PbrGeom
from mate_envs.rendering.pbr.lights import PbrLights


class OpenScene(NamedTuple):
    """Begin a `scene` with `lights` and no geoms. A `fine` one has softer shadows."""

    scene: int
    lights: PbrLights
    fine: bool


class AddGeoms(NamedTuple):
    """Add `geoms`, by id, to a `scene`. Those in `casters` cast shadows."""

    scene: int
    geoms: dict[int, PbrGeom]
    casters: set[int]


class Camera(NamedTuple):
    """A pinhole camera.

    Attributes:
        position: Where it is in the world.
        rotation: Its axes as columns. It looks along -z, with y up.
        half_width: Half the width of its view, at a distance of 1.
        half_height: Half the height of that view.
        near_m: The distance from which things are shown.
        far_m: The distance up to which shadows are shown.
    """

    position: Array
    rotation: Array
    half_width: float
    half_height: float
    near_m: float
    far_m: float


class Render(NamedTuple):
    """Ask for an image. It is the only message that has an answer.

    Attributes:
        scene: The scene.
        camera: The view, which fills the image.
        height: The image's height in pixels.
        width: Its width in pixels.
        geoms: The ids of the geoms to show.
        positions: Their positions, of shape (geoms, 3).
        rotations: Their rotation matrices, of shape (geoms, 9).
    """

    scene: int
    camera: Camera
    height: int
    width: int
    geoms: Array
    positions: Array
    rotations: Array


class CloseScene(NamedTuple):
    """Free all that belongs to a `scene`."""

    scene: int


Message = OpenScene | AddGeoms | Render | CloseScene
