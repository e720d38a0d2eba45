"""Real shapes and materials for a task's props."""
