"""What a robot is shown as: the G1's meshes, or a person of simple shapes."""
