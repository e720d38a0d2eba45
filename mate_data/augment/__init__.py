"""MimicGen-style augmentation: new episodes from recorded ones, each simulated and checked.

A *source* is a recorded episode, and a *variant* is made from it. `run` decides which variants to
make, and `variant` makes one. It changes the start (`shifts`) or the timing (`clock`), lets a
`follower` drive each robot along the `reference` (`rerun`), and runs the `checks`.
"""
