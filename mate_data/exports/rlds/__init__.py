"""RLDS, written without TensorFlow. `to_rlds` exports it."""
