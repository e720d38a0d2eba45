"""The benchmark: attempts on fixed seeds, their statistics and their reports."""
