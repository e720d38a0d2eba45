"""Stored episodes in the player of `mate_web`: served, or as one file."""
