"""Turns running environments into stored episodes."""
