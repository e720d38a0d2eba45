"""The kinds of image.

They look too different for a policy that learned on one kind to be trusted on another.
"""

from mate_envs.rendering import options

OPENGL = "opengl"
#: With `fine_images`: finer meshes, shadows and anti-aliasing.
OPENGL_FINE = "opengl_fine"
#: With `renderer="filament"`: physically based materials, shadows and ambient occlusion.
FILAMENT = "filament"
#: With `renderer="filament"` and `fine_images`.
FILAMENT_FINE = "filament_fine"
#: Without OpenGL: no textures.
RAY_CASTING = "ray_casting"
#: The frames that a real robot, or its stand-in, has recorded.
CAMERA = "camera"


def rendering(fine: bool, renderer: str = options.CLASSIC) -> str:
    """Get the kind of image that this machine renders.

    Args:
        fine: The option `fine_images`.
        renderer: The option `renderer`.

    Returns:
        One of this module's constants.
    """
    if renderer == options.FILAMENT:
        return FILAMENT_FINE if fine else FILAMENT
    # Only those who render pay for finding OpenGL.
    from mate_envs.rendering.classic.opengl import shared_context

    _, context = shared_context()
    if context is None:
        return RAY_CASTING
    return OPENGL_FINE if fine else OPENGL
