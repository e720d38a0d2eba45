import json
import shutil
from pathlib import Path

import pytest

from tests.helpers import mate_here

TASK = "CokeInFridge"
SMALL = ("--task", TASK, "--episodes", 2, "--phase-episodes", 1)
#: It walks into the robot beside it until one of them falls.
RAMMING = """
import os

import numpy as np

class Ram:
    obs_mode = "state"
    control_hz = 10

    def attach(self, env, agent):
        self.env = env

    def act(self, observation):
        world = self.env.simulation.world
        ahead, left, _ = world.position("robot_0")[0] - world.position("robot_1")[0]
        w, _, _, z = world.quat("robot_1")[0]
        error = np.arctan2(left, ahead) - 2 * np.arctan2(z, w)
        error = np.arctan2(np.sin(error), np.cos(error))
        action = self.env.layout.ready()
        action[0] = float(os.environ.get("RAM_SPEED", 0.8)) * (abs(error) < 0.5)
        action[2] = np.clip(2 * error, -0.8, 0.8)
        return action

    def describe(self):
        return {"kind": "policy", "name": "<b>ram</b>"}
"""


def benchmark(*arguments):
    done = mate_here("benchmark", *arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture(scope="package")
def of_expert(tmp_path_factory):
    out = tmp_path_factory.mktemp("benchmark") / "my résult"
    benchmark("--policy", "expert", *SMALL, "--out", out)
    return out


@pytest.fixture(scope="package")
def of_ram(tmp_path_factory):
    folder = tmp_path_factory.mktemp("benchmark")
    (folder / "ram.py").write_text(RAMMING)
    name = "<script>50% & $x_1 | a\\b"
    flags = ("--task", TASK, "--episodes", 1, "--phase-episodes", 0, "--name", name)
    benchmark("--policy", f"{folder}/ram.py:Ram", *flags, "--out", folder / "out")
    return folder / "out"


@pytest.fixture
def result(of_expert):
    return Path(shutil.copytree(of_expert, "result"))


def read(folder):
    return json.loads((folder / "benchmark.json").read_text())
