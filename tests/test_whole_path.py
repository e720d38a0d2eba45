"""The commands of docs/walkthrough.md, made small by further options."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from deploy_g1.sdk import missing_sdk
from mate_data import EpisodeStore
from mate_envs.extras import missing_lerobot
from tests.cores import cores
from tests.helpers import (
    PRIVATE_NETWORK,
    ROOT,
    commands_in,
    has_private_network,
    mate,
    need,
    need_extra,
    need_page,
    python,
)


def documented(start):
    (words,) = (each for each in commands_in(ROOT / "docs/walkthrough.md") if " ".join(each).startswith(start))
    return words


def run(start, *options):
    result = mate(*documented(start), *options)
    assert result.returncode == 0, result.stdout + result.stderr
    return json.loads(result.stdout) if "--json" in options else result.stdout


def teleoperate():
    line = [sys.executable, "-m", "mate_cli", *documented("teleop serve"), "--port", "0", "--json"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as server:
        try:
            link = json.loads(server.stdout.readline())["links"]["robot_1"]
            join = [link if word == "LINK" else word for word in documented("teleop join")]
            # It runs in real time, so no two tries are alike.
            assert any("success" in mate(*join, "--scripted", 1).stdout for _ in range(3))
        finally:
            server.terminate()
    (source,) = (episode for episode in EpisodeStore("store") if episode.success)
    return source


def learn():
    source = teleoperate()
    assert [each["kind"] for each in source.provenance["drivers"].values()] == ["expert", "scripted"]
    assert source.streams.keys() == {"robot_1"}

    assert run("augment", "--variants", 1, "--workers", 1, "--json")["variants"] == 1
    assert run("verify", "--json")["failed"] == 0
    run("report")
    assert f'"parent":"{source.id}"' in Path("report.html").read_text()

    assert run("export", "--fps", 5, "--image-size", 64, "--workers", 1, "--json")["episodes"] == 2
    weights = run("eais", "--json")
    assert 0 < weights["effective_sample_size"] < weights["frames"]
    run("train", "--steps", 10, "--batch_size=32", "--policy.scheduler_warmup_steps=1")

    score = run("eval", "--episodes", 1, "--workers", 1, "-o", "max_cycles=10", "--json")
    assert (score["track"], score["drivers"]["robot_1"]["control_hz"], score["episodes"]) == ("pixels", 5, 1)
    return score["drivers"]["robot_1"]["checkpoint_sha256"]


@pytest.mark.takes_cores
def test_from_an_operator_to_the_stand_in():
    need_extra("msgspec")
    need_page()
    need(not missing_lerobot(), missing_lerobot())
    with cores(alone=False):
        evaluated = learn()

    need(not missing_sdk(), missing_sdk())
    need(has_private_network(), "needs a network namespace, to keep DDS off the real network")
    how = {"prefix": PRIVATE_NETWORK, "env": {"PYTHONPATH": str(ROOT), "XDG_STATE_HOME": str(Path.cwd())}}
    with cores(alone=True):
        result = python("tests.deploy.rehearse", *documented("deploy run"), "-o", "max_cycles=10", command="-m", **how)
    assert result.returncode == 0, result.stderr
    (trial,) = EpisodeStore("trials")
    assert (trial.provenance["world"], trial.failure) == ("standin", "time_limit")
    assert trial.provenance["drivers"]["robot_1"]["checkpoint_sha256"] == evaluated
