"""Objects to carry: the built-in kinds, and where a hand holds any shape."""
