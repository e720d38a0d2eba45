"""PPO teaches one robot of Team Carry to walk to the table and hold it.

An expert drives the other robot.

pip install stable-baselines3
python examples/ppo_one_robot.py
"""

from sb3_bridge import train_and_test

train_and_test("mate_envs/TeamCarry-v0", {"robot_1": "table/handle_1"}, seconds=7, steps=60_000)
