"""What a surface is made of."""

from dataclasses import dataclass

from mate_envs.base.arrays import Array

#: MuJoCo shows a texture's alpha only if the alpha of the material's colour is below 1.
NEARLY_OPAQUE = 0.99


@dataclass(frozen=True, eq=False)
class Texture:
    """An image on a surface. Materials that share one `Texture` share its memory.

    Attributes:
        pixels: uint8 RGB or RGBA, of shape (height, width, channels). The first row is the top.
        size_m: The width and height that it covers before it repeats. With None, it is a picture,
            which is stretched once over each face.
    """

    pixels: Array
    size_m: tuple[float, float] | None = None


@dataclass(frozen=True)
class Material:
    """A physically based material. The classic renderer approximates it.

    Attributes:
        colour: RGB or RGBA from 0 to 1. It multiplies the texture.
        texture: Its pattern, if it has one.
        roughness: From 0 for a mirror to 1 for chalk.
        metallic: 1 for bare metal, and otherwise 0.
        emission: How much it glows, from 0 to 1, like a screen or a lamp.
    """

    colour: tuple[float, ...] = (1, 1, 1)
    texture: Texture | None = None
    roughness: float = 0.7
    metallic: float = 0.0
    emission: float = 0.0
