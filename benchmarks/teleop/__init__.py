"""What docs/measurements.md reports of teleoperation. All operators here are scripts."""
