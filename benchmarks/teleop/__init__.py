"""What docs/teleop.md reports. All operators here are scripts."""
