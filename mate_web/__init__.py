"""The pages for operating, watching and auditing, and the 3D viewer that they share."""
