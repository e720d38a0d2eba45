"""Inverse kinematics for the arms, and steering for the legs. Both give entries of an action."""
