"""Policies in another process or on another machine. Each protocol has a client of its own."""
