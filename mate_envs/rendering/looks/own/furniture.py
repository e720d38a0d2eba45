"""The user's furniture: which models there are, and what each is good for."""

import functools
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from mate_envs.base.errors import InputError
from mate_envs.base.json_types import JsonObject
from mate_envs.rendering.looks.own.files import PinnedFile, files_in, pin, record_of, stamp
from mate_envs.scene.models.library import LIBRARY_SUFFIX, CatalogueEntry, Library
from mate_envs.scene.models.model import Model, Up
from mate_envs.scene.models.reader import SUFFIXES, read_model

MAX_MODEL_FILES = 500
#: The longest side of a model's textures. Furniture is far from the cameras, and clutter small.
TEXTURE_PX = 256

_LONGEST_M = 5.0
_NOT_FURNITURE = ("Characters", "Doors and windows", "Exterior", "Staircases", "Vehicles")
_READABLE = (*SUFFIXES, ".zip")


class Use(Enum):
    """Where a model goes."""

    FLOOR = auto()
    WALL = auto()
    TABLE = auto()


@dataclass(frozen=True)
class FurnitureModel:
    """One model, which is read when a room first needs it.

    Attributes:
        name: What it is called.
        use: Where it goes.
        size_m: Its width, depth and height.
        file: Its library, or its own file. The hash of that covers its materials and textures.
        entry: Its entry in the library, if it is from one.
        licence: That library's licence.
        unit_m: The length of the unit of its own file.
        up: The axis of its own file that points up.
    """

    name: str
    use: Use
    size_m: tuple[float, float, float]
    file: PinnedFile
    entry: CatalogueEntry | None = None
    licence: str = ""
    unit_m: float = 1.0
    up: Up = "z"

    @property
    def category(self) -> str:
        """Such as `"Kitchen"`. Only a library has categories."""
        return self.entry.category if self.entry else ""


@dataclass(frozen=True)
class Furniture:
    """Models for a room.

    Attributes:
        files: The libraries and model files.
        unit_m: The length of the unit of the model files.
        up: The axis that points up in OBJ and STL files, or None to find it.
        models: Those of their models that have a use.
    """

    files: tuple[PinnedFile, ...]
    unit_m: float
    up: Up | None
    models: tuple[FurnitureModel, ...] = field(compare=False, repr=False)

    def for_use(self, use: Use) -> list[FurnitureModel]:
        """Returns the models that have that `use`."""
        return [model for model in self.models if model.use is use]

    @property
    def depth_m(self) -> float:
        """How deep the pieces along the walls may be.

        The deepest tenth of a library is left out, or the others would stand far from the robots.
        """
        depths = sorted(model.size_m[1] for model in self.for_use(Use.FLOOR))
        has_library = any(model.entry for model in self.models)
        return depths[int(0.9 * len(depths))] if has_library else depths[-1]

    def credits(self) -> list[str]:
        """Returns a line for each model from a library, with its creator and licence."""
        return [
            f"{model.name} by {model.entry.creator or 'an unnamed creator'} ({model.file.name}): "
            f"{model.licence or 'no licence is stated'}"
            for model in self.models
            if model.entry
        ]

    def record(self) -> JsonObject:
        """Returns the names and hashes of the files, how they are read, and their licences."""
        licences = sorted({model.licence for model in self.models} - {""})
        return {**record_of(self.files), "unit_m": self.unit_m, "up": self.up, "licences": licences}


def _use(size_m: Sequence[float], elevation_m: float = 0.0) -> Use | None:
    """Where a model of this size and height above the floor goes, or None if it fits nowhere."""
    width, depth, height = size_m
    if elevation_m > 0.05:
        hangs = elevation_m >= 0.9 and elevation_m + height <= 2.6 and width >= 0.3 and depth <= 0.5
        return Use.WALL if hangs else None
    if 0.02 <= max(width, depth) <= 0.32 and height <= 0.35:
        return Use.TABLE
    # A thing that is both low and narrow, such as a microwave, does not belong on a floor.
    is_large = height >= 0.55 or (height >= 0.35 and width >= 0.7)
    return Use.FLOOR if is_large and height <= 2.6 and width <= 3.5 and depth <= 2.2 else None


def _library_models(file: PinnedFile) -> list[FurnitureModel]:
    library = Library(file.path)
    models = []
    for entry in library.entries:
        use = _use(entry.size_m, entry.elevation_m)
        is_pendant = use is Use.WALL and entry.category == "Lights"
        is_readable = entry.member.lower().endswith(_READABLE)
        if use and is_readable and not is_pendant and entry.category not in _NOT_FURNITURE:
            model = FurnitureModel(entry.name, use, entry.size_m, file, entry, library.licence)
            models.append(model)
    return models


def _up_of(model: Model, path: Path) -> Up:
    from mate_envs.scene.models.preparation.standing import find_up  # SciPy is slow to import

    up = find_up(model)
    if up is None and path.suffix.lower() != ".stl":
        raise InputError(
            f"{path} does not say which axis is up, and its shape fits both y and z. Give "
            'furniture={"path": ..., "up": "y"}, or "z".'
        )
    return up or "z"


def _file_model(
    path: Path, unit_m: float, up: Up | None
) -> tuple[PinnedFile, FurnitureModel | None]:
    model = read_model(path, TEXTURE_PX)
    if model.missing:
        missing = ", ".join(model.missing)
        warnings.warn(f"{path} lacks some colours: {missing} cannot be read.", stacklevel=1)
    file = PinnedFile(path.name, model.sha256, path)
    up = model.up or up or _up_of(model, path)
    unit_m = 1.0 if model.up else unit_m  # the formats that define their top define metres too
    width, depth, height = (unit_m * model.z_up(up).size).tolist()
    if max(width, depth, height) > _LONGEST_M:
        advice = (
            "Save it in metres."
            if model.up
            else 'If its unit is not the metre, give furniture={"path": ..., "unit": "cm"}, or '
            '"mm" or "in".'
        )
        raise InputError(
            f"{path} measures {width:.4g} x {depth:.4g} x {height:.4g} m, which is too large for "
            f"furniture. {advice}"
        )
    size_m = (width, depth, height)
    use = _use(size_m)
    if use is None:
        return file, None
    return file, FurnitureModel(path.stem, use, size_m, file, unit_m=unit_m, up=up)


def _model_files(paths: Sequence[Path]) -> list[Path]:
    """Leaves out XML files of other programs, and meshes that are parts of an MJCF file."""
    formats = {path: SUFFIXES.get(path.suffix.lower()) for path in paths}
    starts = {}
    for path in paths:
        if formats[path] == "mjcf":
            with path.open("rb") as file:
                starts[path] = file.read(2**20).decode(errors="replace")
    mjcf = {path: text for path, text in starts.items() if "<mujoco" in text}

    def is_part(mesh: Path) -> bool:
        return any(mesh.is_relative_to(xml.parent) and mesh.name in mjcf[xml] for xml in mjcf)

    meshes = [path for path in paths if formats[path] not in (None, "mjcf") and not is_part(path)]
    return [*meshes, *mjcf]


@functools.lru_cache(maxsize=4)
def _read(
    source: Path, paths: tuple[Path, ...], _stamps: object, unit_m: float, up: Up | None
) -> Furniture:
    """`_stamps` is only a key of the cache, so that changed files are read again."""
    files = [pin(path) for path in paths if path.suffix.lower() == LIBRARY_SUFFIX]
    models = [model for file in files for model in _library_models(file)]
    model_files = _model_files(paths)
    if len(model_files) > MAX_MODEL_FILES:
        raise InputError(
            f"{source} holds {len(model_files)} models, and the limit is {MAX_MODEL_FILES}."
        )
    for path in model_files:
        file, model = _file_model(path, unit_m, up)
        files.append(file)
        if model is not None:
            models.append(model)
    if not files:
        suffixes = ", ".join([LIBRARY_SUFFIX, *SUFFIXES])
        raise InputError(f"{source} holds no model or library. Their names end in {suffixes}.")
    if not models:
        raise InputError(
            f"{source} holds no OBJ, glTF, STL or MJCF model of the size of furniture or clutter. "
            "Furniture is 0.55 to 2.6 m high, and clutter 0.02 to 0.32 m long. Check the unit."
        )
    return Furniture(tuple(files), unit_m, up, tuple(models))


def read_furniture(path: Path, unit_m: float, up: Up | None) -> Furniture:
    """Check furniture. Model files are read now, and of a library, the catalogue.

    Args:
        path: A `.sh3f` library, a model, or a folder of either.
        unit_m: The length of the unit of OBJ and STL files.
        up: The axis that points up in those, or None to find it.

    Returns:
        The furniture.
    """
    paths = tuple(files_in(path)) if path.is_dir() else (path,)
    # A single model's textures are not among `paths`, so it is read every time.
    stamps = tuple(map(stamp, paths)) if path.is_dir() else object()
    return _read(path, paths, stamps, unit_m, up)
