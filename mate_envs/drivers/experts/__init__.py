"""Scripted experts. They read the true state, and act only through the public action."""
