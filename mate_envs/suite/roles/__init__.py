"""The roles of the built-in tasks, with all wordings of their instructions."""
