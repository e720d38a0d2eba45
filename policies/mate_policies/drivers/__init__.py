"""Policies as drivers: checkpoints, servers and functions."""
