"""The kinds of image. They look too different for a policy that learned on one to be trusted on another."""

OPENGL = "opengl"
#: With ``fine_images``: finer meshes, shadows and anti-aliasing.
OPENGL_FINE = "opengl_fine"
#: Without OpenGL: no textures.
RAY_CASTING = "ray_casting"
#: The frames that a real robot, or its stand-in, has recorded.
CAMERA = "camera"


def rendering(fine: bool) -> str:
    """The kind of image that this machine renders, with or without ``fine_images``."""
    from mate_envs.rendering.opengl import (
        shared_context,  # only those who render pay for finding OpenGL
    )

    if shared_context()[1] is None:
        return RAY_CASTING
    return OPENGL_FINE if fine else OPENGL
