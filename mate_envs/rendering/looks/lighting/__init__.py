"""The lights and shadows of looks."""
