"""A result for people to read: in a terminal, in LaTeX, as a page, and beside others."""
