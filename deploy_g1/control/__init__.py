"""The 50 Hz control loop. It has a process of its own, so that balance never waits for a policy."""
