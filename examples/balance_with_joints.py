"""Balances a G1 with a controller of your own, in the action mode `joints`.

    python examples/balance_with_joints.py

No walker helps this robot. It waves one arm, and its ankles push against the tilt of its pelvis.
"""

import gymnasium as gym
import numpy as np

import mate_envs

SECONDS = 10
TILT_GAIN = 1.7  # rad of the ankles' targets per rad of tilt
RATE_GAIN_S = 0.1  # and per rad/s of its rate

ANKLES = [mate_envs.JOINT_NAMES.index(f"{side}_ankle_pitch") for side in ("left", "right")]
ELBOW = mate_envs.JOINT_NAMES.index("right_elbow")


def run(balances):
    """Returns for how many seconds the robot stays up."""
    env = gym.make("mate_envs/BottleRelay-v0", action_mode="joints", partner="zero")
    layout = env.unwrapped.layout
    observation, _ = env.reset(seed=0)
    for tick in range(50 * SECONDS):
        sensed = dict(zip(layout.agent_pos_names, observation["agent_pos"], strict=True))
        action = layout.ready()  # the 43 angles of the start pose
        action[ELBOW] += 0.4 * np.sin(np.pi * tick / 50)
        if balances:
            action[ANKLES] += TILT_GAIN * sensed["gravity_x"] + RATE_GAIN_S * sensed["gyro_y"]
        observation, _, terminated, _, _ = env.step(action)
        if terminated:
            break
    env.close()
    return (tick + 1) / 50


if __name__ == "__main__":
    print(f"With fixed leg targets, the robot stays up for {run(balances=False):.1f} s.")
    print(f"With feedback, the robot stays up for {run(balances=True):.1f} s.")
