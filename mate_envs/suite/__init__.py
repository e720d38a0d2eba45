"""The built-in tasks. They and their experts use only the public parts in `mate_envs.authoring`."""
