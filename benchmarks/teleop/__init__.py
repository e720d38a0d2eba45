"""What docs/reference/measurements.md reports of teleoperation. All operators here are scripts."""
