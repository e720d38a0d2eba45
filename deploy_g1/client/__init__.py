"""The real robot's Gymnasium environment, which runs in the user's program."""
