"""Pictures of a scene: off-screen images and a window. Nothing here touches OpenGL until it draws."""
