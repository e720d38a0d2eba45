"""A model that is ready for a scene. It consists of assets only, so an episode can hold it."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import mujoco
import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.cache import cache_folder, keep
from mate_envs.base.errors import InputError
from mate_envs.scene.assets import asset_name, check_assets, is_asset_name
from mate_envs.scene.models.model import Collider, Primitive

_SUFFIX = ".json"
_DECIMALS = 6
_MOST_KNOWN = 64


@dataclass(frozen=True)
class Visual:
    """One visible part: the names of its mesh and its texture, if it has one, and its RGBA."""

    mesh: str
    texture: str | None
    colour: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Shape:
    """What a solid is like, in metres. It stands on the origin, with z up.

    Attributes:
        visuals: What is seen.
        colliders: What touches.
        inertia_box: The box that has the same centre of mass and, for any mass, the same inertia.
        mass_kg: Its mass, unless the prop has its own.
        files_sha256: A hash of the files that it was made from.
    """

    visuals: tuple[Visual, ...]
    colliders: tuple[Collider, ...]
    inertia_box: Primitive
    mass_kg: float
    files_sha256: str


class Solid:
    """A `Shape` with its meshes and textures. It is pickled with them.

    Args:
        sha256: The hash of the asset that describes the shape, and names the other assets.
        read: Returns the contents of an asset, given its name.

    Attributes:
        assets: All that it consists of, by name.

    Raises:
        InputError: An asset is missing or damaged.
    """

    def __init__(self, sha256: str, read: Callable[[str], bytes]) -> None:
        self.sha256 = sha256
        self.assets: dict[str, bytes] = {}
        try:
            self.shape = _decoded(self._take(sha256 + _SUFFIX, read))
            for visual in self.shape.visuals:
                for name in filter(None, (visual.mesh, visual.texture)):
                    self._take(name, read)
            check_assets(self.assets)
        except (OSError, LookupError, TypeError, ValueError, RecursionError) as error:
            raise InputError(f"The model {sha256[:12]} is missing or damaged: {error}") from error

    def _take(self, name: str, read: Callable[[str], bytes]) -> bytes:
        if not is_asset_name(name):
            raise ValueError(f"{name!r:.80} is not the name of an asset")
        self.assets[name] = read(name)
        return self.assets[name]

    def __repr__(self) -> str:
        return f"<Solid {self.sha256[:12]}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Solid) and other.sha256 == self.sha256

    def __hash__(self) -> int:
        return hash(self.sha256)

    def __reduce__(self) -> tuple[Callable[..., "Solid"], tuple[str, dict[str, bytes]]]:
        return read_solid, (self.sha256, self.assets)


#: The solids that this process has used last, by their hash.
_known: dict[str, Solid] = {}


def new_solid(shape: Shape, assets: Mapping[str, bytes]) -> Solid:
    """Returns the solid of a `shape`, whose visuals name the `assets`."""
    description = _encoded(shape)
    name = asset_name(description, _SUFFIX)
    return read_solid(name.removesuffix(_SUFFIX), {**assets, name: description})


def read_solid(sha256: str, assets: Mapping[str, bytes]) -> Solid:
    """Returns the solid `sha256` among `assets`. Afterwards its hash finds it on this machine."""
    solid = Solid(sha256, assets.__getitem__)
    if _cached(sha256) is None:
        for name, content in solid.assets.items():
            keep(cache_folder() / "assets" / name, content)
    _known.pop(sha256, None)
    _known[sha256] = solid
    for oldest in list(_known)[:-_MOST_KNOWN]:
        _known.pop(oldest, None)
    return solid


def find_solid(sha256: str) -> Solid | None:
    """Returns the solid `sha256`, if this process has it or the cache has it whole."""
    return _known.get(sha256) or _cached(sha256)


def _cached(sha256: str) -> Solid | None:
    try:
        return Solid(sha256, lambda name: (cache_folder() / "assets" / name).read_bytes())
    except InputError:
        return None


def _rounded(values: Array) -> list[object]:
    return (np.round(values, _DECIMALS) + 0.0).tolist()  # adding zero turns -0.0 into 0.0


def _primitive_fields(primitive: Primitive) -> list[object]:
    arrays = (primitive.size, primitive.centre, primitive.rotation)
    return [primitive.kind.name, *map(_rounded, arrays)]


def _encoded(shape: Shape) -> bytes:
    description = {
        "visuals": [[each.mesh, each.texture, each.colour] for each in shape.visuals],
        "colliders": [
            [_rounded(each.points), _primitive_fields(each.primitive) if each.primitive else None]
            for each in shape.colliders
        ],
        "inertia_box": _primitive_fields(shape.inertia_box),
        "mass_kg": shape.mass_kg,
        "files_sha256": shape.files_sha256,
    }
    return json.dumps(description, separators=(",", ":")).encode()


def _array(values: object, *shape: int) -> Array:
    return np.asarray_chkfinite(values, float).reshape(shape)


def _primitive(kind: str, size: object, centre: object, rotation: object) -> Primitive:
    geom_type = mujoco.mjtGeom.__members__[kind]
    return Primitive(geom_type, _array(size, 3), _array(centre, 3), _array(rotation, 3, 3))


def _decoded(content: bytes) -> Shape:
    description = json.loads(content)
    visuals = [
        Visual(mesh, texture, tuple(_array(colour, 4).tolist()))
        for mesh, texture, colour in description["visuals"]
    ]
    colliders = [
        Collider(_array(points, -1, 3), _primitive(*primitive) if primitive else None)
        for points, primitive in description["colliders"]
    ]
    return Shape(
        visuals=tuple(visuals),
        colliders=tuple(colliders),
        inertia_box=_primitive(*description["inertia_box"]),
        mass_kg=float(description["mass_kg"]),
        files_sha256=str(description["files_sha256"]),
    )
