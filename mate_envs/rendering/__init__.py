"""Off-screen images of a scene, and a window. Nothing here loads OpenGL until it renders."""
