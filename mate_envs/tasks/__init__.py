"""The registry of tasks, and the rules, starts and arguments that tasks share."""
