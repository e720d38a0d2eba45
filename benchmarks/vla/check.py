"""Checks MATE's exports and clients against the code of openpi, GR00T and OpenVLA-OFT.

    python benchmarks/vla/check.py DIR --openpi PYTHON --groot PYTHON --oft PYTHON

Each PYTHON is that of an environment in which you have installed the project. Leave out those that
you lack. No GPU and no pretrained model is needed. The exit status is 1 if a check fails.
docs/reference/large_models.md has the method and the figures.
"""

import argparse
import contextlib
import io
import json
import socket
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import NamedTuple

import numpy as np
from truth import Truth

from mate_policies import Checkpoint

HERE = Path(__file__).resolve().parent
REFERENCE = HERE.parents[1] / "policies/bottle-relay-pixels"
TASKS = ("BottleRelay", "BottleHandoff", "CokeInFridge")
EXECUTED_STEPS = 4
#: The reference policy reads only the first camera, so it fails if the two are swapped.
EXPORT = (
    *("--agent", "each", "--cameras", "head,head_wide", "--wording", "random"),
    *("--fps", 10, "--image-size", 160, "--validation", 0.2, "--eais", EXECUTED_STEPS),
)
FIRST_CALL_S = 60
ALLOWED_GAP = 0.1


class Project(NamedTuple):
    dataset: str
    url: str


PROJECTS = {
    "openpi": Project("team_v21", "ws://127.0.0.1:{port}"),
    "groot": Project("team_v21", "groot://127.0.0.1:{port}:trained_on={dataset}"),
    "oft": Project("team_rlds", "oft+http://127.0.0.1:{port}:trained_on={dataset}"),
}


def mate(*arguments):
    line = [
        Path(sys.executable).with_name("mate"),
        *map(str, arguments),
        "--workers",
        "2",
        "--json",
    ]
    return json.loads(subprocess.run(line, stdout=subprocess.PIPE, check=True).stdout)


def make_datasets(folder):
    store = folder / "store"
    exports = {
        "team_v3": ["lerobot"],
        "team_v21": ["lerobot", "--format", "v2.1"],
        "team_rlds": ["rlds"],
    }
    if not (folder / "team_v3").exists():
        for task in TASKS:
            mate("collect", task, "--out", store, "--episodes", 5, "--driver", "expert:noise=0.03")
    for name, command in exports.items():
        if not (folder / name).exists():
            mate("export", *command, store, "--out", folder / name, *EXPORT)


def check_loader(name, python, folder):
    out = folder / f"samples_{name}"
    out.mkdir(exist_ok=True)
    script = HERE / f"projects/in_{name}.py"
    with (folder / f"{name}_loader.log").open("w") as log:
        line = [python, script, "samples", folder / PROJECTS[name].dataset, "--out", out]
        subprocess.run(line, stdout=log, stderr=log, check=True)
    truth = Truth(folder / "store", folder / "team_v21", EXECUTED_STEPS)
    return {file.stem: truth.compare(file) for file in sorted(out.iterdir())}


@contextlib.contextmanager
def reference_policy():
    """Yields a URL at which the projects' environments, which lack LeRobot 0.7, can call it."""
    policy = Checkpoint(REFERENCE)
    policy.use_whole_chunks()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = np.load(io.BytesIO(self.rfile.read(int(self.headers["Content-Length"]))))
            assert "green spot" in str(request["instruction"])
            state = request["state"].astype(np.float32)
            policy.reset(0)
            actions = policy.chunk({"agent_pos": state, "pixels": {"head": request["image"]}})
            answer = io.BytesIO()
            np.save(answer, actions)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(answer.getvalue())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@contextlib.contextmanager
def project_server(name, python, folder, reference):
    """Yields its URL, once it listens."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    dataset = folder / PROJECTS[name].dataset
    line = [python, HERE / f"projects/in_{name}.py", "serve", dataset, f"--port={port}"]
    line += [f"--reference={reference}", f"--first-call-s={FIRST_CALL_S}"]
    log_file = folder / f"{name}_server.log"
    with log_file.open("w") as log, subprocess.Popen(line, stdout=log, stderr=log) as process:
        try:
            while not is_listening(port):
                if process.poll() is not None:
                    sys.exit(f"The server has ended. See {log_file}.")
                time.sleep(1)
            yield PROJECTS[name].url.format(port=port, dataset=dataset)
        finally:
            process.terminate()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def successes(policy, episodes, *flags):
    line = ("eval", "BottleRelay", "--policy", policy, "--episodes", episodes, "--agent", "robot_1")
    return mate(*line, "--n-action-steps", EXECUTED_STEPS, *flags)["successes"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path, help="For the data and the logs.")
    for name in PROJECTS:
        parser.add_argument(f"--{name}", metavar="PYTHON")
    parser.add_argument("--episodes", type=int, default=50, help="0 checks only the loaders.")
    parser.add_argument("--no-loaders", action="store_true", help="Check only the servers.")
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    pythons = {name: getattr(arguments, name) for name in PROJECTS if getattr(arguments, name)}
    if not pythons:
        parser.error("give the Python of at least one project")

    make_datasets(folder)
    failures = []
    for name, python in {} if arguments.no_loaders else pythons.items():
        for kind, figures in check_loader(name, python, folder).items():
            print(f"{name} loader, {kind}: {json.dumps(figures)}", flush=True)
            failures += [f"{name} {kind} {wrong}" for wrong in figures["wrong"]]
    if episodes := arguments.episodes:
        direct = successes(REFERENCE, episodes, "--out", folder / "direct", "--videos", 0)
        print(f"directly: {direct} of {episodes}", flush=True)
        for name, python in pythons.items():
            with reference_policy() as url, project_server(name, python, folder, url) as server:
                served = successes(server, episodes)
            print(f"{name} server: {served} of {episodes}", flush=True)
            if abs(served - direct) > ALLOWED_GAP * episodes:
                failures.append(f"{name} score")
    if failures:
        sys.exit(f"Wrong: {', '.join(failures)}.")


if __name__ == "__main__":
    main()
