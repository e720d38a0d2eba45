"""PPO teaches one robot, beside an expert partner, to walk to the cart and set it rolling.

pip install stable-baselines3
python examples/ppo_one_robot.py
"""

from sb3_bridge import train_and_test

train_and_test("mate_envs/BottleIntoCart-v0", {"robot_0": "cart/handle"}, seconds=5, steps=30_000)
