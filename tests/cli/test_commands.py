import dataclasses
import json
import textwrap

import av
import pytest

from mate_data import EpisodeStore
from tests.helpers import mate, mate_here, python

pytestmark = pytest.mark.slow


def test_the_demo_runs_without_torch_and_its_printed_lines_work(tmp_path):
    (tmp_path / "blocked/torch").mkdir(parents=True)
    (tmp_path / "blocked/torch/__init__.py").write_text(
        "raise SystemExit('the demo imported torch')"
    )
    result = mate("demo", "--out", "my démo", env={"PYTHONPATH": str(tmp_path / "blocked")})
    assert result.returncode == 0, result.stderr
    assert "3 succeeded" in result.stdout
    lines = textwrap.dedent(result.stdout.split("Python:")[1])
    assert python(f"{lines}\nprint(episode.success, len(dataset))").stdout == "True 3\n"
    with av.open(tmp_path / "my démo/bottle_relay.mp4") as video:
        assert video.duration / 1e6 == pytest.approx(
            next(iter(EpisodeStore("my démo/store"))).duration_s, abs=0.3
        )


def test_list_and_doctor_report():
    assert "robot_1 (receiver): Wait" in mate("list").stdout
    assert json.loads(mate("list", "--json").stdout)[0]["milestones"][-1] == "delivered"
    assert json.loads(mate("doctor", "--json").stdout)["simulation"]["status"] == "ok"
    broken = mate("doctor", env={"MATE_MENAGERIE": "nowhere"})
    assert broken.returncode == 1
    assert "nowhere holds no unitree_g1" in broken.stdout


def test_info_and_verify_name_bad_files_and_go_on(short_store):
    (short_store.folder / "notes.txt").touch()
    assert mate("verify", short_store.folder).returncode == 0
    (short_store.folder / "cut.h5").write_bytes(b"MATE joint episode\nformat 1\n")
    info = mate_here("info", short_store.folder, "--json")
    verified = mate_here("verify", short_store.folder)
    summary = json.loads(info.stdout)
    assert (summary["episodes"], summary["hours"], summary["by_origin"]) == (
        2,
        pytest.approx(6 / 3600),
        {"scripted": 2},
    )
    assert "notes.txt" in info.stderr
    assert (verified.returncode, verified.stdout) == (1, "2 of 3 episodes verified.\n")
    assert "cut.h5: damaged" in verified.stderr


def test_text_from_a_file_stays_text(episode):
    EpisodeStore("store").add(dataclasses.replace(episode, success=False, failure="[bold]\x1b[2Jx"))
    assert "[bold]\\x1b[2Jx" in mate_here("info", "store").stdout


def test_replay_writes_the_scene_beside_each_robots_view_and_keeps_an_old_video(short_store):
    line = (
        "replay",
        short_store.folder,
        "BottleRelay-000001",
        "--out",
        "a.mp4",
        "--fps",
        5,
        "--width",
        160,
    )
    assert mate(*line).returncode == 0
    with av.open("a.mp4") as video:
        assert [(frame.width, frame.height) for frame in video.decode()] == [(240, 120)] * 16
    assert "--overwrite" in mate_here(*line).stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("collect BotleRelay --out s", "Did you mean 'BottleRelay-v0'"),
        ("collect BottleRelay --out s --episodes 0", "episodes must be a whole number from 1"),
        ("collect BottleRelay --out s --seed -1", "seed must be"),
        ("collect BottleRelay --out s --workers 0", "workers must be"),
        ("collect BottleRelay --out s -o colour", "NAME=VALUE"),
        ("collect BottleRelay --out file", "file is a file"),
        ("view BottleRelay -o control_hz=10", "sets control_hz itself"),
        ("info ~nobodys-home", "no store at ~nobodys-home"),
        ("info missing", "no store at missing"),
        ("verify .", "file: not a MATE episode"),
        ("replay STORE nothing", "has no episode 'nothing'"),
        ("replay STORE BottleRelay-000001 --out a.gif", ".mp4"),
        ("export minari STORE --id a-v0 --agent robot_7", "Unknown agent"),
        ("export minari STORE --id a-v0 --image-size big", "HEIGHTxWIDTH"),
        ("export minari STORE --id a-v0 --outcome success", "None of the 2 episodes"),
        ("export minari STORE --id a-v0 --origin humans", "Did you mean 'human'"),
        ("export minari STORE --id a-v0 --operator ann", "Unknown operator 'ann'"),
        ("export minari STORE --id a-v0 --split train", "--validation 0.1"),
        ("export minari STORE --id a-v0 -o randomise=0", "Did you mean 'randomize'"),
        ("replay STORE BottleRelay-000001 --out file/a.mp4", "a.mp4: file is not a folder"),
        ("collect BottleRelay --out s -o depth=True", "depth need obs_mode='pixels'"),
        ("collect BottleRelay --out s --allow walkr", "Did you mean 'walker'"),
        ("augment STORE", "has no source"),
        ("augment STORE --source BottleRelay-000001", "cannot be a source"),
        ("augment STORE --variants 0", "variants must be"),
        ("lineage STORE nothing", "has no episode 'nothing'"),
        ("report STORE --out page.txt", ".html"),
        ("build-dataset --out s --task BotleRelay", "Did you mean 'BottleRelay-v0'"),
        ("build-dataset --out s --scale 0", "scale must be"),
        ("build-dataset --out s -o table_height=0.7", "Unknown option 'table_height'"),
    ],
)
def test_bad_input_gets_a_message_and_no_traceback(short_store, tmp_path, line, message):
    (tmp_path / "file").touch()
    result = mate_here(*(short_store.folder if word == "STORE" else word for word in line.split()))
    assert result.returncode != 0
    assert message in result.stderr
    assert "Traceback" not in result.stderr
