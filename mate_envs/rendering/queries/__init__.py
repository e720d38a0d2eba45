"""What all back ends ask of a compiled model: colours, labels, cameras and what is in view."""
