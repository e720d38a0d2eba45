"""Makes a `Solid` of a model: stands it up, finds its collision shape, and writes its assets."""
