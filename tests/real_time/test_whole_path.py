"""The commands of docs/how_to/walkthrough.md, made small by further options."""

import json
from pathlib import Path

import pytest

from deploy_g1.protocol.sdk import missing_sdk
from mate_data import EpisodeStore
from mate_envs.base.extras import missing_lerobot
from tests.docs.offline import type_offline
from tests.docs.pages import commands_of
from tests.docs.terminal import serving
from tests.helpers import mate, mate_here, need, need_extra, need_page

pytestmark = pytest.mark.slow


def take(commands, name):
    """The arguments of the page's next command. So none is passed over."""
    command = commands.pop(0)
    assert command.matches(f"mate {name}"), f"This test does not run `{command}`."
    return command.words[1:]


def run(commands, name, *options):
    result = mate_here(*take(commands, name), *options)
    assert result.returncode == 0, result.stdout + result.stderr
    return json.loads(result.stdout) if "--json" in options else result.stdout


def teleoperate(commands):
    with serving(["mate", *take(commands, "teleop serve"), "--port", "0", "--json"]) as invitation:
        link = invitation["links"]["robot_1"]
        join = [link if word == "LINK" else word for word in take(commands, "teleop join")]
        # It runs in real time, so no two tries are alike.
        assert any("success" in mate(*join, "--scripted", 1).stdout for _ in range(3))
    (source,) = (episode for episode in EpisodeStore("store") if episode.success)
    return source


def learn(commands):
    source = teleoperate(commands)
    assert [each["kind"] for each in source.provenance["drivers"].values()] == [
        "expert",
        "scripted",
    ]
    assert source.streams.keys() == {"robot_1"}

    assert run(commands, "augment", "--variants", 1, "--workers", 1, "--json")["variants"] == 1
    assert run(commands, "verify", "--json")["failed"] == 0
    run(commands, "report")
    assert f'"parent":"{source.id}"' in Path("report.html").read_text()

    assert (
        run(commands, "export", "--fps", 5, "--image-size", 64, "--workers", 1, "--json")[
            "episodes"
        ]
        == 2
    )
    weights = run(commands, "eais", "--json")
    assert 0 < weights["effective_sample_size"] < weights["frames"]
    run(commands, "train", "--steps", 10, "--batch_size=32", "--policy.scheduler_warmup_steps=1")

    score = run(commands, "eval", "--episodes", 1, "--workers", 1, "-o", "max_cycles=10", "--json")
    assert (score["track"], score["drivers"]["robot_1"]["control_hz"], score["episodes"]) == (
        "pixels",
        5,
        1,
    )
    return score["drivers"]["robot_1"]["checkpoint_sha256"]


def test_from_an_operator_to_the_stand_in():
    need_extra("msgspec")
    need_page()
    need(not missing_lerobot(), missing_lerobot())
    commands = commands_of("how_to/walkthrough")
    evaluated = learn(commands)

    need(not missing_sdk(), missing_sdk())
    type_offline(commands)
    (trial,) = EpisodeStore("trials")
    assert (trial.provenance["world"], trial.failure) == ("standin", "time_limit")
    assert trial.provenance["drivers"]["robot_1"]["checkpoint_sha256"] == evaluated
