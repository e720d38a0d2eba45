"""A user's program for the fault tests.

SIGUSR1 makes its policy give a NaN, and SIGUSR2 makes it raise.
"""

import itertools
import signal
import sys

import gymnasium as gym
import numpy as np

from mate_envs.robot.actions import STANDARD

signals = set()
for number in (signal.SIGUSR1, signal.SIGUSR2):
    signal.signal(number, lambda number, _: signals.add(number))
env = gym.make(
    "deploy_g1:deploy_g1/G1Real-v0",
    task="BottleRelay",
    interface="lo",
    walking=sys.argv[1],
    control_hz=25,
)
env.reset()
for step in itertools.count():
    action = STANDARD.ready()
    action[0] = np.nan if signal.SIGUSR1 in signals else -0.2
    action[20] = 0.3
    action[15] += 0.2 * np.sin(step / 4)
    if signal.SIGUSR2 in signals:
        raise ZeroDivisionError
    _, _, terminated, truncated, info = env.step(action)
    if step == 25:
        print("walking", flush=True)
    if terminated or truncated:
        print(info["failure"], flush=True)
        break
signal.pause()
