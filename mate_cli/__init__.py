"""The `mate` command: thin commands over the other packages."""
