"""Starts a real Ray head, runs examples/ray_torchrl.py against it, and writes seen.json.

Run it in a network namespace of its own.
"""

import copy
import json
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

os.environ |= {
    "HOME": str(Path.cwd()),
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_worker_niceness": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}

import ray
import torch

from tests.helpers import ROOT

RAY = [sys.executable, "-m", "ray.scripts.scripts"]
example = runpy.run_path(str(ROOT / "examples/ray_torchrl.py"))
seen = {"learner": os.getpid(), "batches": []}


def identity(collector):
    return {"process": os.getpid(), "seed": collector.env.unwrapped.episode_seed}


def distance(policy, batch):
    """How far the actions' means in the batch are from those that this policy gives."""
    with torch.no_grad():
        means = policy(batch.select(example["OBSERVATION"]))["robot", "loc"]
    return (means - batch["robot", "loc"]).abs().amax(dim=(1, 2, 3)).tolist()


def watched_train(collector, policy):
    first = copy.deepcopy(policy)
    newest = first
    for batch in example["train"](collector, policy):
        robots = batch["robot"]
        noise = (robots["action"].atanh() - robots["loc"]) / robots["scale"]
        actors = collector.remote_collectors
        facts = {
            "collectors": ray.get([actor.__ray_call__.remote(identity) for actor in actors]),
            "shapes": [robots[key].shape for key in ("observation", "action")],
            "noise": noise[:, 0, 0, 0].tolist(),
            "from_first_weights": distance(first, batch),
            "from_newest_weights": distance(newest, batch),
        }
        seen["batches"].append(facts)
        newest = copy.deepcopy(policy)
        yield batch


subprocess.run([*RAY, "get-auth-token", "--generate"], stdout=subprocess.DEVNULL, check=True)
with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # a socket's path must be short
    options = ["--num-cpus=2", f"--object-store-memory={10**8}", "--include-dashboard=false"]
    line = [*RAY, "start", "--head", "--block", "--port=6400", f"--temp-dir={folder}", *options]
    with subprocess.Popen(line, stdout=subprocess.DEVNULL) as head:
        try:
            sys.argv[1:] = ["--address=127.0.0.1:6400", "--steps=20", "--iterations=3"]
            example["main"].__globals__["train"] = watched_train
            example["main"]()  # Ray tries the address until the head is up
            Path("seen.json").write_text(json.dumps(seen))
        finally:
            ray.shutdown()
            head.terminate()
