"""Props from 3D model files: reading them, their collision shapes, and `Mesh`."""
