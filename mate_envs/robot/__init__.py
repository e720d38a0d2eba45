"""The Unitree G1: its facts, its MuJoCo model, its sensors and its actions."""
