"""Many environments of one task, stepped as one batch."""
