"""Looks: rooms, materials, clutter and lights that change the images and never the physics."""
