"""The scripts of the built-in tasks' experts, one file per task."""
