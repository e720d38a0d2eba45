"""The families of clutter. Each models one thing that stands at z = 0, in sampled sizes."""
