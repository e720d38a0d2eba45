"""The two versions of LeRobot's format. `to_lerobot` exports either."""
