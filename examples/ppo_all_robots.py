"""PPO teaches both robots of Team Carry to walk to the table and hold it.

The robots share one policy, and each acts on its own observations.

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
