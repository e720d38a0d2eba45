"""The 50 Hz control loop. It has its own process, so that balance never waits for a policy."""
