"""The kinds of image.

They look too different for a policy that learned on one kind to be trusted on another.
"""

OPENGL = "opengl"
#: With `fine_images`: finer meshes, shadows and anti-aliasing.
OPENGL_FINE = "opengl_fine"
#: Without OpenGL: no textures.
RAY_CASTING = "ray_casting"
#: The frames that a real robot, or its stand-in, has recorded.
CAMERA = "camera"


def rendering(fine: bool) -> str:
    """Returns the kind of image that this machine renders when `fine_images` is `fine`."""
    # Only those who render pay for finding OpenGL.
    from mate_envs.rendering.opengl import shared_context

    _, context = shared_context()
    if context is None:
        return RAY_CASTING
    return OPENGL_FINE if fine else OPENGL
