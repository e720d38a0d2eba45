"""The Python side of the player, which shows an episode live or from a recording."""
