"""The tasks that come with MATE, one to a file."""
