"""MATE's speed against what a user would otherwise assemble, measured side by side in one run."""
