"""Which episodes the export commands take, and what an export says and keeps to itself."""

import dataclasses
import json
from pathlib import Path

import minari
import pyarrow.parquet as pq
import pytest

import mate_data
import mate_envs
from mate_data.datasets.tables import Tables
from mate_data.exports.card import card
from mate_data.exports.frames import Frames
from mate_data.exports.private_paths import hidden, is_token, public, revealed
from mate_data.exports.view import View
from mate_envs.base.extras import missing_lerobot
from mate_envs.base.seeds import EVALUATION_SEEDS
from mate_envs.robot.actions import action_layout, modes
from tests.helpers import mate_here, need, ready

pytestmark = pytest.mark.slow

LEROBOT = (
    "export",
    "lerobot",
    "mixed",
    "--out",
    "data",
    "--obs-mode",
    "proprio",
    "--fps",
    5,
    "--overwrite",
)
MINARI = ("export", "minari", "mixed", "--id", "relay-v0", "--overwrite")


def add(episode, name, success=True, failure="", **provenance):
    provenance = episode.provenance | {"root_id": name} | provenance
    changed = dataclasses.replace(
        episode, id=name, success=success, failure=failure, provenance=provenance
    )
    mate_data.EpisodeStore("mixed").add(changed)


@pytest.fixture
def short(collected):
    return collected["BottleRelay-000001"]


@pytest.fixture
def lerobot():
    need(not missing_lerobot(), missing_lerobot())


@pytest.fixture
def mixed(short):
    add(short, "good")
    add(short, "late", False, "time_limit")
    add(short, "cut", False, "interrupted")
    add(short, "test", seed=EVALUATION_SEEDS[3])
    add(
        short,
        "test-v1",
        seed=EVALUATION_SEEDS[3],
        root_id="test",
        parent_id="test",
        origin="variant",
    )


def test_lerobot_takes_successes_on_training_seeds_and_says_what_it_left_out(mixed, lerobot):
    def exported():
        return Tables("data").distinct("provenance.episode_id")

    text = mate_here(*LEROBOT).stdout
    assert exported() == ["good"]
    assert "Left out 2 by outcome (1 interrupted, 1 time_limit); --outcome all" in text
    assert "Left out 2 on evaluation seeds; --evaluation-seeds" in text
    left_out = json.loads(mate_here(*LEROBOT, "--json", "--evaluation-seeds").stdout)["left_out"]
    assert left_out == {
        "episodes": 2,
        "evaluation_seeds": 0,
        "outcomes": {"interrupted": 1, "time_limit": 1},
    }
    assert exported() == ["good", "test", "test-v1"]
    assert "evaluation seeds: 2" in Path("data/README.md").read_text()
    assert mate_here(*LEROBOT, "--outcome", "all").returncode == 0
    assert exported() == ["cut", "good", "late"]


def test_minari_keeps_failures_but_no_evaluation_seeds(mixed):
    result = json.loads(mate_here(*MINARI, "--json").stdout)
    assert (result["episodes"], result["left_out"]["evaluation_seeds"]) == (3, 2)
    assert "Wrote 5 episodes" in mate_here(*MINARI, "--evaluation-seeds").stdout


def test_when_nothing_is_left_the_error_names_the_option(lerobot):
    env = mate_data.Record(mate_envs.parallel_env("BottleRelay", max_cycles=1), "mixed")
    env.reset(seed=EVALUATION_SEEDS[0])
    env.step(ready(env))
    assert "--evaluation-seeds takes them" in mate_here(*MINARI).stderr
    assert (
        "(1 time_limit); --outcome all takes them"
        in mate_here(*LEROBOT, "--evaluation-seeds").stderr
    )


def test_augment_takes_no_source_on_an_evaluation_seed_unasked(short, monkeypatch):
    from mate_data.augment import run

    orders = []
    monkeypatch.setattr(
        run, "Order", lambda sources, *_: orders.append([source.id for source in sources])
    )
    monkeypatch.setattr(run, "augment", lambda *_: [])
    add(short, "test", seed=EVALUATION_SEEDS[3])
    assert "--evaluation-seeds" in mate_here("augment", "mixed").stderr
    assert "--evaluation-seeds" in mate_here("augment", "mixed", "--source", "test").stderr
    add(short, "good")
    assert "Left out 1 on evaluation seeds" in mate_here("augment", "mixed").stdout
    mate_here("augment", "mixed", "--evaluation-seeds")
    assert orders == [["good"], ["good", "test"]]


@pytest.mark.parametrize("line", [LEROBOT, MINARI], ids=["LeRobot", "Minari"])
def test_two_definitions_of_a_task_are_not_mixed(short, lerobot, line):
    add(short, "before", task_sha256="a" * 64)
    add(short, "unhashed")
    assert "Wrote 2 episodes" in mate_here(*line).stdout
    add(short, "after", task_sha256="b" * 64)
    assert "bbbbbbbbbbbb (after); aaaaaaaaaaaa (before)" in mate_here(*line).stderr
    assert "Wrote 1 episode " in mate_here(*line, "--task-sha256", "bbbb").stdout


@pytest.fixture
def in_other_mode(short, tmp_path, monkeypatch):
    """The short episode in a second action mode, which has other names for the grips."""
    folder = tmp_path / "modes"
    folder.mkdir()
    standard = Path(modes.__path__[0], "standard.py").read_text()
    renamed = standard.replace('"standard"', '"renamed"').replace('_grip"', '_curl"')
    (folder / "renamed.py").write_text(renamed)
    monkeypatch.setattr(modes, "__path__", [*modes.__path__, str(folder)])
    layout = action_layout("renamed")
    names = {"action_names": layout.names, "agent_pos_names": layout.agent_pos_names}
    provenance = short.provenance | {"env_options": {"action_mode": "renamed"}}
    return dataclasses.replace(short, provenance=provenance, **names)


def test_entries_are_named_by_the_episodes_layout(in_other_mode):
    features = Frames(in_other_mode, View("robot_1", "proprio"), 10).features()
    for key in ("action", "privileged.executed_action", "observation.state"):
        assert features[key]["names"][19:21] == ["left_curl", "right_curl"]


@pytest.mark.parametrize("line", [LEROBOT, MINARI], ids=["LeRobot", "Minari"])
def test_two_action_layouts_are_not_mixed(short, lerobot, line, in_other_mode):
    add(short, "usual")
    add(in_other_mode, "other")
    refused = mate_here(*line).stderr
    assert "standard (as in usual)" in refused and "renamed (as in other)" in refused
    assert "Wrote 1 episode " in mate_here(*line, "--option", "action_mode=standard").stdout


def test_training_holds_out_a_start_whoever_drove_from_it(short, lerobot):
    from mate_policies.plugin.split import split_by_family

    for name, seed in (("a", 7), ("b", 8), ("c", None), ("d", None), ("e", 7)):
        add(short, name, seed=seed)
    assert mate_here(*LEROBOT).returncode == 0
    assert split_by_family(Tables("data"), range(5), 0.4) == ([1, 2], [0, 3, 4])


def test_an_export_holds_no_path_of_the_machine(short, lerobot, tmp_path, monkeypatch):
    home = tmp_path / "home/marked user"
    home.mkdir(parents=True)
    monkeypatch.chdir(home)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.delenv("MINARI_DATASETS_PATH")
    drivers = short.provenance["drivers"]
    policy = {
        "kind": "policy",
        "checkpoint": str(home / "runs/first"),
        "name": f"{home}/agent.py:act",
    }
    for number in range(6):
        add(short, f"e{number}", drivers=drivers | {"robot_1": drivers["robot_1"] | policy})
    pixels = ("--obs-mode", "pixels", "--image-size", "32x32")
    assert mate_here(*LEROBOT, *pixels, "--out", home / "data").returncode == 0
    assert mate_here(*MINARI).returncode == 0
    files = [
        path
        for folder in ("data", ".minari")
        for path in (home / folder).rglob("*")
        if path.is_file()
    ]
    assert {".mp4", ".parquet", ".json", ".jsonl", ".md"} <= {path.suffix for path in files}
    for path in files:
        content = path.read_bytes()
        if path.suffix == ".parquet":
            table = pq.read_table(path)
            content += f"{table.to_pydict()} {table.schema.metadata}".encode()
        assert b"marked" not in content and str(tmp_path.parent).encode() not in content, path
    (record,) = minari.load_dataset("relay-v0").storage.get_episode_metadata([0])
    assert record["provenance"]["drivers"]["robot_1"]["checkpoint"] == "first"


@pytest.mark.parametrize(
    ("text", "published"),
    [
        ("/home/Ada Lovelace/runs/run 7", "run 7"),
        ("/home/Ada Lovelace", "~"),
        ("/srv/ada/runs/a/", "a/"),
        ("~ada/agent.py:act", "agent.py:act"),
        ("../../home/ada/run", "run"),
        ("runs/../../home/ada/run", "run"),
        ("C:\\Users\\ada\\run", "run"),
        ("file:///home/ada/run", "run"),
        ("policy:/home/ada/run,stats=/home/ada/x.json", "policy:run,stats=x.json"),
        ("openpi://ada:secret@robots:8000/v1", "openpi://robots:8000/v1"),
        *(
            (text, text)
            for text in (
                "mate_envs/BottleRelay-v0",
                "runs/a",
                "left / right",
                "2026-01-02T03:04+00:00",
            )
        ),
    ],
)
def test_paths_lose_their_folders_and_other_text_stays(text, published, monkeypatch, own_cache):
    monkeypatch.setenv("HOME", "/home/Ada Lovelace")
    assert public({"name": [text], "instruction": text}) == {
        "name": [published],
        "instruction": text,
    }

    in_a_run = hidden({"name": [text]})
    (shown,) = in_a_run["name"]
    assert is_token(shown) == (text != published)
    assert (shown.partition(">/")[2] if is_token(shown) else shown) == published
    assert revealed(in_a_run) == {"name": [text]}


@pytest.mark.parametrize(
    ("provenance", "said", "unsaid"),
    [
        ({}, "held the controls in none", "person was"),
        ({"origin": "mixed"}, "held the controls in 1", "none of"),
        (
            {"origin": "variant", "root_origin": "human"},
            "follows a demonstration by a person",
            "controls in 1",
        ),
        (
            {"world": "hardware", "partner": "person"},
            "a person was a real robot's partner",
            "controls in 1",
        ),
        ({"world": "standin", "partner": "scripted"}, "controls in none", "person was"),
    ],
)
def test_a_card_says_how_people_took_part(collected, provenance, said, unsaid):
    summary = collected.summary("BottleRelay-000001")
    text = card(
        "Minari",
        [dataclasses.replace(summary, provenance=summary.provenance | provenance)],
        (),
        View("all", "state"),
        50,
    )
    assert said in text and unsaid not in text


def test_a_card_does_not_guess_who_drove_through_record():
    env = mate_data.Record(mate_envs.parallel_env("BottleRelay", max_cycles=1), "mixed")
    env.reset(seed=0)
    env.step(ready(env))
    assert mate_here(*MINARI).returncode == 0
    text = Path("minari/relay-v0/README.md").read_text()
    assert "did not say who drove" in text and "held the controls" not in text
