"""One episode as an animated USD scene, for Isaac Sim and Blender."""
