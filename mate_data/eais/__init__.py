"""Execution-aligned interaction sampling (EAIS): one sampling weight per training window.

A window is the chunk of actions that begins at a frame. Its *executed prefix* is the first
`n_action_steps` of them. docs/reference/eais.md has the formula.

EAIS assumes no action layout. It finds out from the data which entries are speeds, targets and
grips, so it serves every action mode, and other robots too.
"""
