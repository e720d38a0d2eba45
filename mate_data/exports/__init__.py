"""Exports: datasets for Minari, LeRobot and RLDS, and scenes in USD."""
