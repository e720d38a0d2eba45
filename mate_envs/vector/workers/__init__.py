"""Runs the shards of a vector environment in worker processes."""
