"""Props, the room, and the MJCF of a whole scene."""
