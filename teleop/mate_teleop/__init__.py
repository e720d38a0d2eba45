"""Remote operators drive the robots of one simulation, from headsets or a keyboard. See docs/teleop.md."""
