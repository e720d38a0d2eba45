"""The tick: physics, the state of the world, and the rules that judge it."""
