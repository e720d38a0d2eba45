"""From an action and a robot's sensor readings to its motor commands."""
