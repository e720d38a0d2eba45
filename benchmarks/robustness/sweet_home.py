"""A look of other people's models and photographs, from Debian's `sweethome3d-furniture`."""

import json
import re
import zipfile
from pathlib import Path

LIBRARIES = Path("/usr/share/sweethome3d/furniture")
#: The other textures are of faces, labels, leaves and the like.
SURFACE_NAMES = re.compile(
    "wood|madera|bois|oak|^beech|mahagoni|mohogany|parquet|tileable|tabletop|worktop|"
    "marble|granite|stone|brick|tile|fabric|cloth-|leather|denim|tatami|carpet|rug|wallpaper|checked",
    re.IGNORECASE,
)


def write_look(folder: Path) -> Path:
    """Copy the libraries' surface textures to `folder`, and return a look file that uses them."""
    textures = folder / "textures"
    textures.mkdir(parents=True, exist_ok=True)
    for library in sorted(LIBRARIES.glob("*.sh3f")):
        with zipfile.ZipFile(library) as archive:
            for member in map(Path, archive.namelist()):
                if member.suffix.lower() == ".jpg" and SURFACE_NAMES.search(member.stem):
                    (textures / member.name).write_bytes(archive.read(member.as_posix()))

    surfaces = dict.fromkeys(("floor", "walls", "tables"), textures.name)
    look = {"base": "unseen", "furniture": str(LIBRARIES), "clutter": 6, **surfaces}
    file = folder / "look.json"
    file.write_text(json.dumps(look))
    return file
