"""STL, binary or text."""

import io

from trimesh.exchange.stl import load_stl

from mate_envs.scene.models.formats.files import ModelFiles
from mate_envs.scene.models.formats.parts import Material, make_part, merged
from mate_envs.scene.models.limits import ModelError, check_triangles
from mate_envs.scene.models.model import Model

_HEADER_BYTES = 84
_TRIANGLE_BYTES = 50


def read_stl(files: ModelFiles, name: str) -> Model:
    """Returns the model in the file `name` of `files`."""
    content = files.read(name)
    count = int.from_bytes(content[_HEADER_BYTES - 4 : _HEADER_BYTES], "little")
    binary_bytes = _HEADER_BYTES + count * _TRIANGLE_BYTES
    if len(content) >= binary_bytes:
        content = content[:binary_bytes]  # some programs add padding
    elif b"endsolid" in content[-1024:].lower():
        content = content.decode("ascii", "ignore").lower().encode()
        count = content.count(b"endfacet")
    else:
        raise ModelError("it is cut short, or is not an STL file")
    check_triangles(count)
    loaded = load_stl(io.BytesIO(content))
    solids = loaded["geometry"].values() if "geometry" in loaded else [loaded]
    parts = [make_part(solid["vertices"], solid["faces"], Material()) for solid in solids]
    return Model(merged(parts))
