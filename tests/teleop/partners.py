"""Partners for the tests. They run in other processes, so they are steered through files."""

import ctypes
import os
import time
from pathlib import Path

import numpy as np

from mate_envs import Driver
from mate_envs.robot.actions import STANDARD


def wait_until(condition):
    deadline_s = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline_s
        time.sleep(0.001)


def numbered_action(number):
    """It walks, closes the hands, and shows its number in the left elbow."""
    action = STANDARD.ready()
    action[0] = 0.2
    action[STANDARD.hands] = 1
    action[STANDARD.arm["left"]][3] = number / 100
    return action


class Gated(Driver):
    """Gives an episode's action number n once the file `go-n` exists, or does what that says."""

    def __init__(self, folder):
        self.folder = folder

    def reset(self, seed):
        self.number = 0

    def act(self, observation):
        self.number += 1
        order = self.folder / f"go-{self.number}"
        wait_until(order.exists)
        if order.read_text() == "raise":
            raise LookupError("a secret")
        if order.read_text() == "die":
            os._exit(1)
        return numbered_action(self.number)

    def describe(self):
        return {"kind": "policy", "name": "gated", "process": os.getpid()}


class Watchful(Driver):
    """Its action depends on all that it observes, on its seed and on what it has done before."""

    image_size = 32
    control_hz = 10
    observe_instruction = True

    def __init__(self, obs_mode):
        self.obs_mode = obs_mode

    def reset(self, seed):
        self.rng = np.random.default_rng(seed)

    def act(self, observation):
        images = observation.pop("pixels", {})
        letters = len(observation.pop("instruction"))
        total = sum(np.sum(each, dtype=float) for each in (*observation.values(), *images.values()))
        self.intended_action = STANDARD.ready() + 0.1 * np.sin(total + letters)
        return self.intended_action + self.rng.normal(0, 0.01, STANDARD.size)


def hog(observation):
    """Answers once. Then it never lets go of Python's lock again."""
    called = Path("called")
    if called.exists():
        Path("hogging").touch()
        ctypes.PyDLL(None).sleep(600)
    called.touch()
    return numbered_action(1)


hog.obs_mode = "proprio"
