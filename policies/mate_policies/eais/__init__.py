"""Execution-aligned interaction sampling: one weight per training window. docs/eais.md has the formula."""
