"""What looks are modelled with: materials, triangle meshes, and their way into a scene."""
