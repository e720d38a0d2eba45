"""The player as one file and in a notebook, videos, and machines without a display."""

import filecmp
import json
import os
import pty
import re
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import av
import numpy as np
import pytest

import mate_data
from mate_data import EpisodeStore
from mate_data.playback.player import replay_data
from mate_data.recording.collect import Setting, collect
from mate_envs.base.errors import InputError
from mate_web.files import STATIC
from tests.helpers import ROOT, mate_here, need_extra, need_page, need_vulkan
from tests.web.player import (
    MARKUP,
    clock_s,
    difference,
    expect,
    picture,
    press,
    rendered,
    tab,
)

pytestmark = pytest.mark.slow

linux = pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
BRIEF = ("view", "BottleRelay", "-o", "max_cycles=5")


@pytest.fixture
def headless(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def without_three(monkeypatch, tmp_path):
    monkeypatch.setattr("mate_web.files.STATIC", tmp_path)


def written(*line, name="page.html"):
    result = mate_here(*line, "--out", name)
    assert result.returncode == 0, result.stderr
    return Path(name).resolve()


def test_a_file_of_30_s_in_a_furnished_room_is_small_private_and_plays_offline(browser):
    store = EpisodeStore("störe")
    [outcome] = collect(Setting("BottleRelay", {}, "expert:pace=0.8"), store, 1)
    assert store[outcome.id].duration_s >= 30
    file = written("replay", store.folder.resolve(), outcome.id, "--look", "kitchen")
    assert file.stat().st_size < 15e6
    text = file.read_text()
    assert "default-src 'none'" in text
    for path in (Path.cwd(), ROOT, sys.prefix):
        assert f"{path}/" not in text

    with tab(browser, f"{file.as_uri()}#t=3", offline=True) as page:
        coarse = picture(page)
        assert coarse.std() > 15
        assert clock_s(page) == 3
        press(page, "End")
        assert difference(coarse, picture(page)) > 0.005
        expect(page).to_have_url(re.compile(r"#t=3\d\."))
        press(page, "?")
        licence = (STATIC / "vendor/LICENSE").read_text()
        assert page.text_content("#licence-text") == licence

    # A browser that renders with a GPU takes the finest meshes, and shadows.
    claims_a_gpu = """
        const {prototype} = WebGL2RenderingContext, real = prototype.getParameter;
        prototype.getParameter = function (name) {
            return name === 0x9246 ? "a GPU" : real.call(this, name);
        };"""
    with tab(
        browser, f"{file.as_uri()}#t=3", {"width": 200, "height": 200}, script=claims_a_gpu
    ) as page:
        expect(page.locator("#stage")).to_have_attribute("data-rendered", "fine")


@pytest.mark.parametrize(
    ("task", "look", "keys"),
    [
        ("PushHospitalBed", "ward", ""),
        # From behind the cupboards of the back wall.
        ("BottleRelay", "kitchen", "d" * 24 + "s---"),
    ],
)
def test_no_wall_furniture_or_ceiling_hides_a_robot(browser, task, look, keys):
    """In state 1 the first robot is far below the floor, and in state 2 the second."""
    store = EpisodeStore("store")
    [outcome] = collect(Setting(task, {"max_cycles": 60}), store, 1)
    episode = store[outcome.id]
    qpos = episode.qpos.copy()
    qpos[1:3] = qpos[0]
    for t, agent in enumerate(episode.agents, start=1):
        joint = episode.joint_names.index(f"{agent}/floating_base_joint")
        qpos[t, episode.scene.qpos_addresses[joint] + 2] = -100
    store.add(replace(episode, id="sunk", qpos=qpos))
    file = written("replay", "store", "sunk", "--look", look)
    with tab(browser, f"{file.as_uri()}#t=0") as page:
        rendered(page)
        press(page, *keys)
        both = picture(page)
        for _ in episode.agents:
            press(page, "ArrowRight")
            assert difference(both, picture(page)) > 0.001


def test_an_episode_whose_task_is_not_installed_plays_in_the_plain_room(browser, short_store):
    short_store.add(replace(next(iter(short_store)), id="other", task="lab/Gone-v0"))
    result = mate_here("replay", short_store.folder, "other", "--look", "lab", "--out", "a.html")
    assert "Warning: A look needs lab/Gone-v0 installed" in result.stderr
    with tab(browser, f"{Path('a.html').resolve().as_uri()}#t=1") as page:
        assert picture(page).std() > 15
        expect(page.locator("#remark")).to_contain_text("this is the plain room")


def test_view_writes_a_page_without_the_path_of_its_policy(browser):
    Path("secret_folder").mkdir()
    Path("secret_folder/policy.py").write_text("def act(observation): return [0] * 21")
    file = written(*BRIEF, "--seed", 3, "--driver", "robot_1=secret_folder/policy.py:act")
    assert "secret_folder" not in file.read_text()
    assert "--overwrite" in mate_here(*BRIEF, "--out", file).stderr
    with tab(browser, file.as_uri()) as page:
        expect(page.locator("#title")).to_have_text("BottleRelay-000003")
        expect(page.locator("#clock")).to_have_text("0.20 / 0.20 s")


def test_a_checkpoint_is_watched_on_its_robot_and_in_its_look(browser):
    need_extra("lerobot")
    policy = shutil.copytree(ROOT / "policies/bottle-relay-pixels", Path("policy"))
    contract = json.loads((policy / "mate.json").read_text())
    (policy / "mate.json").write_text(json.dumps(contract | {"looks": ["lab"]}))
    file = written(*BRIEF, "--policy", policy, "--driver", "zero")
    named = ("--driver", f"robot_1={policy}", "--driver", "robot_0=zero")
    by_hand = written(*BRIEF, *named, "--look", "lab", name="by_hand.html")
    assert filecmp.cmp(file, by_hand, shallow=False)
    with tab(browser, file.as_uri()) as page:
        expect(page.locator("#robots")).to_contain_text("robot_1 receiver · policy")


def video_of(name):
    with av.open(name) as video:
        return np.array([frame.to_ndarray(format="rgb24") for frame in video.decode()], float)


def test_view_writes_one_video_of_its_seeds_and_keeps_an_old_one():
    line = (*BRIEF, "--episodes", 2, "--seed", 4, "--width", 160, "--fps", 10, "--out", "a.mp4")
    assert mate_here(*line).stdout == "seed 4: time_limit\nseed 5: time_limit\nWrote a.mp4\n"
    plain = video_of("a.mp4")
    assert plain.shape == (6, 120, 240, 3)
    refused = mate_here(*line, "--look", "lab")
    assert (refused.stdout, "--overwrite" in refused.stderr) == ("", True)
    np.testing.assert_array_equal(video_of("a.mp4"), plain)
    assert mate_here(*line, "--look", "lab", "--overwrite").returncode == 0
    assert difference(video_of("a.mp4"), plain) > 0.2


def test_views_renderer_applies_to_the_video():
    need_vulkan()
    line = (*BRIEF, "--width", 64, "--fps", 5)
    classic = video_of(written(*line, name="classic.mp4"))
    filament = video_of(written(*line, "--renderer", "filament", name="filament.mp4"))
    assert difference(classic, filament) > 0.05


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("view BottleRelay --web --out a.mp4", "Give only one"),
        ("view BottleRelay --out a.gif", "must end in .mp4 or .html"),
        ("view BottleRelay --out a.html --episodes 2", "holds one episode"),
        ("view BottleRelay --out a.mp4 --fps 7", "fps"),
        ("view BottleRelay --web --camera hed", "Did you mean 'head'"),
        ("view BottleRelay --web --seed -1", "seed must be"),
        ("view BottleRelay --port 70000", "65535"),
        ("view BottleRelay --out a.mp4 --agent robot_0", "Give --policy too"),
        ("view BottleRelay --out a.mp4 --policy zero --agent robot_7", "robot_7"),
        ("replay . --out a.html", "holds no episodes"),
        ("replay STORE nothing --web", "has no episode 'nothing'"),
        ("replay STORE BottleRelay-000001 --web --look kichen", "kitchen"),
        ("replay STORE BottleRelay-000001 --web --renderer filament", "Give --out FILE.mp4"),
    ],
)
def test_bad_input_is_refused_before_anything_is_served_or_written(collected, line, message):
    need_page()
    result = mate_here(*(collected.folder if word == "STORE" else word for word in line.split()))
    assert (result.returncode != 0, result.stdout) == (True, "")
    assert message in result.stderr
    assert list(Path().iterdir()) == []


def test_too_long_an_episode_is_refused(episode, monkeypatch):
    monkeypatch.setattr(replay_data, "MOST_MINUTES", 0.1)
    with pytest.raises(InputError, match=r"takes at most 0\.1"):
        mate_data.show(episode)


@linux
@pytest.mark.usefixtures("headless")
def test_without_a_display_a_script_is_told_what_to_run(short_store):
    need_page()
    for line in (BRIEF, ("replay", short_store.folder, "BottleRelay-000001")):
        result = mate_here(*line)
        assert result.returncode == 1
        assert result.stderr.startswith("Error: No window can be opened")
        for option in ("--web", "--out FILE.mp4", "--out FILE.html"):
            assert f"{line[-1]} {option}" in result.stderr


@linux
@pytest.mark.usefixtures("headless")
@pytest.mark.parametrize("command", ["view", "replay"])
def test_without_a_display_a_terminal_goes_on_in_the_browser(browser, collected, command):
    subject = "BottleRelay" if command == "view" else collected.folder
    line = [sys.executable, "-m", "mate_cli", command, subject]
    ours, theirs = pty.openpty()
    with (
        subprocess.Popen(line, stdin=theirs, stdout=theirs, stderr=theirs) as process,
        os.fdopen(ours) as terminal,
    ):
        os.close(theirs)
        try:
            printed = ""
            while "Ctrl-C" not in printed:
                printed += next(terminal)
            assert "There is no display, so this goes on in your browser" in printed
            assert "--out FILE.mp4" in printed
            with tab(browser, re.search(r"http://\S+", printed)[0]) as page:
                expect(page.locator("#title")).to_contain_text(re.compile("Bottle ?Relay"))
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0
        finally:
            process.kill()


@linux
@pytest.mark.usefixtures("headless", "without_three")
@pytest.mark.parametrize("options", [(), ("--web",), ("--out", "a.html")])
def test_without_three_js_it_says_how_to_get_it_and_offers_the_video(options):
    result = mate_here(*BRIEF, *options)
    assert result.returncode == 1
    assert "Install Node.js with npm" in result.stderr
    assert "--out FILE.mp4 writes a video" in result.stderr


def displayed(value):
    """What IPython sends to a notebook for the value of a cell, by MIME type."""
    need_extra("IPython")
    from IPython.core.formatters import DisplayFormatter

    return DisplayFormatter().format(value)[0]


def test_episodes_show_themselves_side_by_side_in_a_notebook(browser, collected):
    first = replace(collected["BottleRelay-000001"], failure=MARKUP)
    outputs = [displayed(first), displayed(mate_data.show(first, look="kitchen"))]
    assert [output["text/plain"] for output in outputs] == [repr(first)] * 2
    cells = "".join(output["text/html"] for output in outputs)
    Path("notebook.html").write_text(f"<!doctype html><meta charset=utf-8><h1>Notes</h1>{cells}")
    size = {"width": 400, "height": 560}
    with tab(browser, Path("notebook.html").resolve().as_uri(), size, offline=True) as page:
        pictures = []
        for iframe in page.locator("iframe").all():
            iframe.scroll_into_view_if_needed()
            player = iframe.element_handle().content_frame()
            expect(player.locator("#outcome")).to_contain_text(MARKUP)
            assert player.evaluate("origin") == "null"  # so it cannot reach the notebook
            pictures.append(picture(player))
            assert clock_s(player) == 0
        assert difference(*pictures) > 0.2
        player.click("#orbit")
        press(page, "ArrowRight")
        assert [clock_s(frame) for frame in page.frames[1:]] == [0, 0.02]


@pytest.mark.usefixtures("without_three")
def test_without_three_js_a_notebook_shows_the_plain_text(episode):
    with pytest.warns(UserWarning, match="shown as text. The page lacks three.js"):
        assert displayed(episode) == {"text/plain": repr(episode)}
