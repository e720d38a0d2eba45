"""Images of a scene. Nothing here loads OpenGL until the first image is needed."""
