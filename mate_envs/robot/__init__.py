"""The Unitree G1: its facts, its MuJoCo model and its controller."""
