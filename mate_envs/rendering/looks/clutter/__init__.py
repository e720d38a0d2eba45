"""Small things that lie on a task's tables."""
