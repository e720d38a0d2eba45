"""A policy for Bottle Relay in rooms, with objects and under renderers that it has not seen."""
