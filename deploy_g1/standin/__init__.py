"""A simulated G1 behind the real one's topics, services and camera stream, for rehearsals."""
