"""Rebuilds the scene of a stored episode, to render it or to simulate it again."""
