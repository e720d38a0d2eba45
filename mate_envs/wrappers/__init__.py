"""What is put around an environment: other actions, other observations, and experts."""
