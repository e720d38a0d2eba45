"""The options that say how images are rendered."""

from dataclasses import dataclass

from mate_envs.base.errors import unknown

CLASSIC = "classic"
FILAMENT = "filament"
RENDERERS = (CLASSIC, FILAMENT)


def checked_renderer(name: object) -> str:
    """Returns the option `renderer`, if that `name` is one of `RENDERERS`."""
    if name not in RENDERERS:
        raise unknown("renderer", name, RENDERERS)
    return str(name)


@dataclass(frozen=True)
class RenderOptions:
    """How a scene is turned into pixels.

    Attributes:
        fine: Whether to use finer meshes, shadows and anti-aliasing.
        renderer: One of `RENDERERS`.
        camera_faults: Whether a random look also gives the robots' cameras their mount errors,
            noise and other faults. Without them, it shows the same room to a perfect camera.
        people: Whether partners can be shown as people. Without them, a look is made sooner.
    """

    fine: bool = False
    renderer: str = CLASSIC
    camera_faults: bool = True
    people: bool = True


DEFAULT_OPTIONS = RenderOptions()
