"""How large a model may be."""

from mate_envs.base.errors import InputError

MAX_TRIANGLES = 300_000
#: The most bytes in a model's file, its materials and its textures together.
MAX_BYTES = 128 * 2**20
#: The longest side of a texture in a file.
MAX_TEXTURE_PX = 8192
#: The longest side of a texture once it is read. Larger ones are scaled down.
TEXTURE_PX = 1024
#: The most materials, and the most geoms in an MJCF file.
MAX_PARTS = 256


class ModelError(InputError):
    """A model cannot be used. The message names the cause."""


def check_triangles(count: int) -> None:
    """Refuse a model that has `count` triangles, if those are too many."""
    if count > MAX_TRIANGLES:
        raise ModelError(
            f"it has more than the limit of {MAX_TRIANGLES:,} triangles. Reduce them, for example "
            "with Blender's Decimate modifier"
        )


def check_parts(count: int, what: str) -> None:
    """Refuse a model that has `count` of `what`, such as materials, if those are too many."""
    if count > MAX_PARTS:
        raise ModelError(f"it has {count} {what}, and the limit is {MAX_PARTS}")
