"""What a robot observes: its own sensors, the privileged state and images."""
