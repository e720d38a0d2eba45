"""PPO teaches both robots of Team Carry, each from its own observations, to walk up and hold the table at once.

pip install stable-baselines3
python examples/ppo_all_robots.py
"""

from sb3_bridge import train_and_test

train_and_test(
    "mate_envs/TeamCarry-v0",
    {"robot_0": "table/handle_0", "robot_1": "table/handle_1"},
    seconds=6,
    steps=200_000,
)
