"""The light that comes from all around, as the cube map that Filament reads."""

import struct

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.rendering.pbr.lights import DirectionalLight

_SIZES = (64, 32, 16, 8, 4)  # from a mirror's view to that of a matte surface
#: For each face of a cube map: its middle, and the directions of its columns and its rows.
_FACES = np.array(
    [
        [(1, 0, 0), (0, 0, -1), (0, -1, 0)],
        [(-1, 0, 0), (0, 0, 1), (0, -1, 0)],
        [(0, 1, 0), (1, 0, 0), (0, 0, 1)],
        [(0, -1, 0), (1, 0, 0), (0, 0, -1)],
        [(0, 0, 1), (1, 0, 0), (0, -1, 0)],
        [(0, 0, -1), (-1, 0, 0), (0, -1, 0)],
    ],
    float,
)
#: A cube map has y up.
_WORLD_TO_MAP = np.array([(1, 0, 0), (0, 0, 1), (0, -1, 0)], float)
#: How much more ambient light comes from the ceiling, and how much less from the floor.
_UPWARD_BIAS = 0.2
#: Where shiny things mirror something bright, like lamps and windows.
_HIGHLIGHTS = np.array([(0.6, 0.8, 0), (-0.36, 0.8, 0.48), (0, 0.28, -0.96), (-0.96, 0.28, 0)])

_KTX_MAGIC = b"\xabKTX 11\xbb\r\n\x1a\n\x01\x02\x03\x04"
_GL_HALF_FLOAT = 0x140B
_GL_RGBA = 0x1908
_GL_RGBA16F = 0x881A


def _directions(size: int) -> Array:
    """The unit vector of each pixel of a cube map, of shape (6 * size * size, 3)."""
    steps = (np.arange(size) + 0.5) * 2 / size - 1
    columns, rows = np.meshgrid(steps, steps)
    on_face = np.stack([np.ones(size * size), columns.ravel(), rows.ravel()], axis=1)
    vectors = (on_face @ _FACES).reshape(-1, 3)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _harmonics(ambient: Array, lights: list[DirectionalLight]) -> Array:
    """The colour of a white, matte surface by its normal, as Filament's nine coefficients."""
    normals = _directions(8)
    x, y, z = normals.T
    colours = np.outer(1 + _UPWARD_BIAS * y, ambient)
    for light in lights:
        cosines = -normals @ _WORLD_TO_MAP @ light.direction
        colours += np.outer(cosines.clip(0), light.rgb)
    basis = [np.ones_like(x), y, z, x, y * x, y * z, 3 * z * z - 1, z * x, x * x - y * y]
    return np.linalg.lstsq(np.transpose(basis), colours)[0]


def _reflections(size: int, ambient: Array, lights: list[DirectionalLight]) -> Array:
    """What a surface mirrors, as RGBA. The smaller the map, the rougher the surface."""
    directions = _directions(size)
    sharpness = size**2 / 16

    def lobe(centre: Array, sharpness: float) -> Array:
        """A bright patch whose mean over all directions is about 1."""
        return 2 * sharpness * np.exp(sharpness * (directions @ centre - 1))

    room = 0.85 + 0.35 * np.tanh(np.sqrt(sharpness) * directions[:, 1])
    lamps = np.mean([lobe(centre, min(sharpness, 40)) for centre in _HIGHLIGHTS], axis=0)
    colours = np.outer(room + 0.3 * lamps, ambient)
    for light in lights:
        source = -_WORLD_TO_MAP @ light.direction
        colours += np.outer(lobe(source, min(sharpness, 40)) / 4, light.rgb)
    return np.pad(colours, ((0, 0), (0, 1)), constant_values=1)


def environment_ktx(ambient: Array, lights: list[DirectionalLight]) -> bytes:
    """Make an image-based light.

    Args:
        ambient: The linear colour of the ambient light.
        lights: Further lights. They cast no shadows, and cost nothing per image.

    Returns:
        A file in the format KTX 1, with the diffuse light as spherical harmonics in its header.
    """
    coefficients = " ".join(f"{value:.6f}" for value in _harmonics(ambient, lights).ravel())
    entry = f"sh\0{coefficients}".encode()
    entry += b" " * (-len(entry) % 4)
    metadata = struct.pack("<I", len(entry)) + entry
    pixel_format = (_GL_HALF_FLOAT, 2, _GL_RGBA, _GL_RGBA16F, _GL_RGBA)
    shape = (_SIZES[0], _SIZES[0], 0, 0, len(_FACES), len(_SIZES))
    chunks = [_KTX_MAGIC, struct.pack("<12I", *pixel_format, *shape, len(metadata)), metadata]
    for size in _SIZES:
        level = _reflections(size, ambient, lights).astype("<f2").tobytes()
        chunks += [struct.pack("<I", len(level) // len(_FACES)), level]
    return b"".join(chunks)
