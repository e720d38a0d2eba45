"""Many environments of one task, stepped together on MuJoCo's threads."""
