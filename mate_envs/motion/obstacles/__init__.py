"""Chooses where the furniture of the option `obstacles` stands."""
