"""A MuJoCo model as triangles, physically based materials and lights, for other renderers."""
