"""Writes a store as a Minari or a LeRobot dataset."""
