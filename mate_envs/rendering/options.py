"""The options that say how images are rendered."""

from dataclasses import dataclass

CLASSIC = "classic"
FILAMENT = "filament"
RENDERERS = (CLASSIC, FILAMENT)


@dataclass(frozen=True)
class RenderOptions:
    """How a scene is turned into pixels.

    Attributes:
        fine: Whether to use finer meshes, shadows and anti-aliasing.
        renderer: One of `RENDERERS`.
    """

    fine: bool = False
    renderer: str = CLASSIC


DEFAULT_OPTIONS = RenderOptions()
