"""An export's list of the files that MATE wrote. No other file is ever removed or replaced."""

import json
from collections.abc import Collection
from dataclasses import asdict, dataclass
from pathlib import Path, PurePath

from mate_envs.base.files import replacing, sha256_of

NAME = ".mate-files.json"


@dataclass(frozen=True)
class Manifest:
    """Says which content MATE has given to which file.

    Attributes:
        library: The library that reads the export.
        files: Hashes by path within the export. While one export replaces another, a file may have
            the content of either.
        finished: False while the files are being moved into place.
    """

    library: str
    files: dict[str, list[str]]
    finished: bool = True

    @classmethod
    def of_folder(cls, library: str, folder: Path, but: Collection[Path] = ()) -> "Manifest":
        """Returns a list of all files `but` some in `folder`, just filled for `library`."""
        paths = sorted(path for path in folder.rglob("*") if path.is_file() and path not in but)
        files = {path.relative_to(folder).as_posix(): [sha256_of(path)] for path in paths}
        return cls(library, files)

    @classmethod
    def read(cls, folder: Path) -> "Manifest | None":
        """Returns the manifest in `folder`, or None if there is no valid one."""
        try:
            manifest = cls(**json.loads((folder / NAME).read_bytes()))
            stays_inside = all(_stays_inside(PurePath(name)) for name in manifest.files)
            has_lists = all(isinstance(hashes, list) for hashes in manifest.files.values())
        except (OSError, ValueError, TypeError, AttributeError):
            return None
        return manifest if has_lists and stays_inside else None

    def write(self, folder: Path) -> Path:
        """Writes the manifest into `folder`, and returns its file."""
        with replacing(folder / NAME) as file:
            file.write(json.dumps(asdict(self), indent=1).encode())
        return folder / NAME

    def becoming(self, new: "Manifest") -> "Manifest":
        """Returns the manifest of a folder in which `new` is replacing this export."""
        names = sorted(self.files.keys() | new.files.keys())
        files = {name: self.files.get(name, []) + new.files.get(name, []) for name in names}
        return Manifest(self.library, files, finished=False)


def _stays_inside(path: PurePath) -> bool:
    return bool(path.parts) and not path.anchor and ".." not in path.parts
