"""Uses a real Ray worker that has neither a model's files nor its cache, and writes seen.json.

Run it in a network namespace of its own, with the task of `made.py` in MATE_TASKS.
"""

import json
import os
import shutil
import tempfile
from pathlib import Path

os.environ |= {
    "HOME": str(Path.cwd()),
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_worker_niceness": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}

import ray

import mate_envs
from mate_data import EpisodeStore
from mate_data.augment.run import Order, augment
from mate_data.episode.codec import EpisodeFile
from mate_data.jobs.executor import Executor
from mate_data.recording.collect import Setting, collect
from mate_data.verification.verdicts import verify_all
from tests.models.made import first_frame, write_tin

store = EpisodeStore("store")
list(collect(Setting("Move", {"randomize": 1}), store, 1))
[source] = store.summaries().values()
frame = first_frame(EpisodeFile.at(source.path))

write_tin("other", height=0.2)
options = {"model": "other/tin.obj", "max_cycles": 5}
list(collect(Setting("Move", options), EpisodeStore("here"), 1))
options["mesh_sha256"] = mate_envs.parallel_env("Move", **options).env_options["mesh_sha256"]

cache = Path(os.environ["MATE_CACHE"])
project = Path(os.environ["MATE_TASKS"]).parent
for folder in (cache / "assets", cache / "models", project / "models", "other"):
    shutil.rmtree(folder)

with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # a socket's path must be short
    context = ray.init(
        "local", num_cpus=1, include_dashboard=False, object_store_memory=10**8, _temp_dir=folder
    )
    try:
        executor = Executor(ray=context.address_info["gcs_address"])
        [remote_frame] = executor.map(first_frame, [EpisodeFile.at(source.path)])
        list(augment(store, [Order([source], 1, kind="geometric")], executor))
        verdicts = verify_all(store.summaries(), executor, lambda done, total: None)
        list(collect(Setting("Move", options), EpisodeStore("there"), 1, executor=executor))
    finally:
        ray.shutdown()

seen = {"drifts": [verdict.drift for verdict in verdicts if verdict.ok]}
Path("seen.json").write_text(json.dumps(seen | {"same_frame": remote_frame == frame}))
