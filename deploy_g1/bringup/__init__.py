"""Checks of a robot before it moves."""
