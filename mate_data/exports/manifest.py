"""An export's list of the files that MATE wrote. Nothing else in its folder is ever removed or replaced."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path, PurePath

from mate_envs.base.files import replacing

NAME = ".mate-files.json"


def sha256_of(path: Path) -> str:
    """The hash of a file's content."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class Manifest:
    """Says which content MATE has given to which file."""

    library: str
    #: Hashes by path within the export. While one export replaces another, a file may have the content of either.
    files: dict[str, list[str]]
    #: False while the files are being moved into place.
    finished: bool = True

    @classmethod
    def of_folder(cls, library: str, folder: Path) -> "Manifest":
        """Lists every file of a folder that MATE has just filled."""
        paths = sorted(path for path in folder.rglob("*") if path.is_file())
        return cls(
            library, {path.relative_to(folder).as_posix(): [sha256_of(path)] for path in paths}
        )

    @classmethod
    def read(cls, folder: Path) -> "Manifest | None":
        """None if the folder has no sound manifest."""
        try:
            manifest = cls(**json.loads((folder / NAME).read_bytes()))
            paths = [PurePath(name) for name in manifest.files]
            has_lists = all(isinstance(hashes, list) for hashes in manifest.files.values())
        except (OSError, ValueError, TypeError, AttributeError):
            return None
        stays_inside = all(
            path.parts and not path.anchor and ".." not in path.parts for path in paths
        )
        return manifest if has_lists and stays_inside else None

    def write(self, folder: Path) -> Path:
        """Returns the file."""
        with replacing(folder / NAME) as file:
            file.write(json.dumps(asdict(self), indent=1).encode())
        return folder / NAME

    def becoming(self, new: "Manifest") -> "Manifest":
        """The manifest of a folder in which ``new`` is replacing this export."""
        names = sorted(self.files.keys() | new.files.keys())
        files = {name: self.files.get(name, []) + new.files.get(name, []) for name in names}
        return Manifest(self.library, files, finished=False)
