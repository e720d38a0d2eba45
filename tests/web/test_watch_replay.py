"""`mate replay --web` in a real browser."""

import io
import re
import runpy
import shutil
import warnings
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from PIL import Image

from mate_data import EpisodeStore, Event
from mate_data.episode.camera_frames import as_streams
from mate_data.recording.collect import Setting, collect
from mate_envs.robot.actions import modes
from mate_envs.tasks import registry
from tests.helpers import ROOT, need_page
from tests.models.conftest import TASK_ID
from tests.models.made import write_task
from tests.web.player import (
    MARKUP,
    PHONE,
    clock_s,
    difference,
    expect,
    fits,
    picture,
    press,
    served,
    tab,
)

pytestmark = pytest.mark.slow

COPIES = 105  # the list shows 100 at once
RED = (200, 40, 40)
BLUE = (40, 40, 200)


def brief(store, task, **options):
    [outcome] = collect(Setting(task, {"max_cycles": 5, **options}, "zero"), store, 1)
    return store[outcome.id]


def jpeg(colour):
    file = io.BytesIO()
    Image.new("RGB", (64, 48), colour).save(file, "JPEG")
    return file.getvalue()


def from_a_real_robot(episode):
    agent = "robot_1"
    return replace(
        episode,
        id="trial",
        scene=None,
        qpos=np.zeros((0, 0), np.float32),
        qvel=np.zeros((0, 0), np.float32),
        snapshots={},
        objects={},
        actions={agent: episode.actions[agent]},
        intended_actions={agent: episode.actions[agent]},
        observations={agent: episode.observations[agent]},
        streams={agent: as_streams("head", [(0, jpeg(RED)), (3, jpeg(BLUE))], (0, 0, 1, 1))},
        provenance=episode.provenance | {"world": "hardware"},
    )


def with_markup(episode):
    driver = {"kind": MARKUP, "role": MARKUP, "instruction": MARKUP}
    return replace(
        episode,
        id="markup",
        task=MARKUP.replace("/", ""),
        failure=MARKUP,
        events=[Event(1, "grasp", "robot_0", MARKUP), Event(2, "milestone", object=MARKUP)],
        action_names=(MARKUP, *episode.action_names[1:]),
        provenance=episode.provenance | {"drivers": {"robot_0": driver}},
    )


def add_what_the_server_has_not_installed(store, folder):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*Overriding environment")
        runpy.run_path(str(write_task(folder)))
    try:
        brief(store, TASK_ID)
    finally:
        del registry._ENTRIES[TASK_ID]
    with mock.patch.object(modes, "__path__", [*modes.__path__, str(ROOT / "tests/action_modes")]):
        brief(store, "BottleHandoff", action_mode="three_fingers")


@pytest.fixture(scope="module")
def mixed(collected, tmp_path_factory):
    folder = tmp_path_factory.mktemp("mixed")
    store = EpisodeStore(shutil.copytree(collected.folder, folder / "store"))
    shutil.copytree(ROOT / "tests/data/format_1", store.folder, dirs_exist_ok=True)
    add_what_the_server_has_not_installed(store, folder / "project")
    brief(store, "PassAlong", num_robots=8)
    tiny = brief(store, "BottleIntoCart")
    variant = tiny.provenance | {"origin": "variant", "parent_id": tiny.id}
    store.add(replace(tiny, id="variant", provenance=variant))
    store.add(replace(tiny, id="unfitting", qpos=np.tile(tiny.qpos, 2)))
    store.add(with_markup(tiny))
    trial = from_a_real_robot(tiny)
    store.add(trial)
    for number in range(COPIES):
        store.add(replace(trial, id=f"Zone-{number:03d}", observations={}))
    return store


@pytest.fixture(scope="module")
def server(mixed):
    need_page()
    with served("replay", mixed.folder, "BottleRelay-000000") as server:
        yield server


def shows_time(page, time_s):
    expect(page.locator("#clock")).to_have_text(re.compile(rf"^{time_s:.2f} /"))


def test_it_plays_by_itself_and_the_keys_and_the_slider_move_in_time(browser, server, episode):
    with tab(browser, server.link) as page:
        expect(page.locator("#title")).to_have_text(episode.id)
        expect(page.locator("#outcome")).to_have_text("Success")
        expect(page.locator("#clock")).not_to_have_text(re.compile(r"^0\.00"))
        press(page, "Home")
        expect(page.locator("#play")).to_have_text("Play")
        start = picture(page)
        press(page, "Shift+ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft")
        shows_time(page, 1.02)
        press(page, "End")
        shows_time(page, episode.duration_s)
        expect(page.locator("#milestones .reached")).to_have_count(4)
        assert difference(start, picture(page)) > 0.005

        page.click("#slider")
        assert clock_s(page) == pytest.approx(episode.duration_s / 2, abs=0.2)
        middle_s = clock_s(page)
        press(page, "ArrowRight")  # the slider has the focus, and must not add a step of its own
        shows_time(page, middle_s + 0.02)
        press(page, ".", ".")
        expect(page.locator("#speed")).to_have_value("4")
        press(page, "Space")
        shows_time(page, episode.duration_s)
        expect(page.locator("#play")).to_have_text("Play")


def test_events_lead_to_their_time_and_plots_show_the_actions_there(browser, server, episode):
    lifted = next(event for event in episode.events if event.kind == "milestone")
    with tab(browser, f"{server.link}&t=0") as page:
        expect(page.locator("#marks .milestone")).to_have_count(4)
        expect(page.locator("#timeline")).to_contain_text("lifted by sender")
        press(page, "t")
        expect(page.locator("#events")).to_contain_text(re.compile(r"robot_0 holds bottle, \d"))
        page.click("#events >> text=lifted by sender")
        shows_time(page, lifted.tick / 50)
        expect(page.locator("#milestones .reached")).to_have_count(1)
        press(page, "[")
        expect(page.locator("#milestones .reached")).to_have_count(0)
        press(page, "]")
        shows_time(page, lifted.tick / 50)

        press(page, "t")
        expect(page.locator(".plot .name")).to_have_text(list(episode.action_names))
        for agent in episode.agents:
            page.select_option("#plotted", agent)
            shown = [float(text) for text in page.locator(".plot .number").all_inner_texts()]
            assert shown == pytest.approx(episode.actions[agent][lifted.tick], abs=0.006)
        chart = page.locator(".plot .chart").first
        chart.click()
        assert clock_s(page) == pytest.approx(episode.duration_s / 2, abs=0.4)
        cursor_px = chart.evaluate("chart => parseFloat(getComputedStyle(chart, '::after').left)")
        assert cursor_px == pytest.approx(chart.bounding_box()["width"] / 2, abs=2)


def test_the_episode_and_the_time_are_in_the_address(browser, server, mixed, episode):
    with tab(browser, f"{server.link}&t=2.5") as page:
        shows_time(page, 2.5)
        press(page, "ArrowRight")
        expect(page).to_have_url(re.compile(r"t=2\.52"))
        page.reload()
        shows_time(page, 2.52)
        expect(page.locator("#next-episode")).to_be_enabled()
        press(page, "n", "n")
        expect(page.locator("#title")).to_contain_text("BottleRelay-000002")
        assert mixed.summary("BottleRelay-000002").id in page.url
        expect(page.locator("#milestones")).to_contain_text("not reached")
        page.evaluate("history.go(-2)")
        expect(page.locator("#title")).to_have_text(episode.id)
        shows_time(page, 2.52)


def test_a_long_list_is_searched_with_the_keyboard(browser, server, mixed):
    with tab(browser, f"{server.link}&episode=trial", PHONE) as page:
        expect(page.locator("#choose")).to_be_visible()
        press(page, "/")
        expect(page.locator("#found")).to_have_text(f"{len(mixed)} episodes")
        expect(page.locator("#episodes button")).to_have_count(100)
        page.click("#more")
        expect(page.locator("#episodes button")).to_have_count(len(mixed))
        page.click("#search")
        page.keyboard.type("zone-10 REAL", delay=60)
        expect(page.locator("#found")).to_have_text(f"5 of {len(mixed)} episodes")
        press(page, "ArrowDown", "ArrowDown", "Enter")
        expect(page.locator("#title")).to_have_text("Zone-101")
        press(page, "p")
        expect(page.locator("#title")).to_have_text("Zone-100")
        expect(page.locator("#previous-episode")).to_be_disabled()


def test_a_real_robots_episode_shows_its_camera_frames(browser, server):
    with tab(browser, f"{server.link}&episode=trial&t=0.04") as page:
        expect(page.locator("#facts")).to_contain_text("real robot")
        for colour in (RED, BLUE):
            page.locator("#cameras img").evaluate("image => image.decode()")
            shot = Image.open(io.BytesIO(page.locator("#cameras img").screenshot())).convert("RGB")
            assert shot.getpixel((shot.width // 2, shot.height // 2)) == pytest.approx(
                colour, abs=6
            )
            press(page, "ArrowRight")
        press(page, "t", "t")
        expect(page.locator(".plot")).to_have_count(21)


def test_every_kind_of_episode_plays(browser, server, mixed):
    starts = ("CokeInFridge", "Move", "BottleHandoff", "PassAlong", "variant")
    with tab(browser, f"{server.link}&episode=trial") as page:
        expect(page.locator("#title")).to_have_text("trial")
        press(page, "t", "t")
        for start in starts:
            episode = mixed[start]
            page.goto(f"{server.link}&episode={start}&t=0.1")
            expect(page.locator("#title")).to_have_text(episode.id)
            assert picture(page).std() > 15
            expect(page.locator("#cameras figure")).to_have_count(len(episode.agents))
            expect(page.locator(".plot .name")).to_have_text(list(episode.action_names))
    assert len(mixed["PassAlong"].agents) == 8
    assert len(mixed["BottleHandoff"].action_names) == 25
    assert mixed["Move"].scene.files


def test_text_stays_text_and_fits_a_phone(browser, server):
    with tab(browser, f"{server.link}&episode=markup&t=0", PHONE) as page:
        for part in ("#outcome", "#robots", "#milestones", "#timeline", "#events"):
            expect(page.locator(part)).to_contain_text(MARKUP)
        for _ in range(3):
            assert fits(page)
            press(page, "t")
        expect(page.locator("#actions")).to_contain_text(MARKUP)
        page.click("#choose")
        page.keyboard.type("<img", delay=60)
        expect(page.locator("#episodes")).to_contain_text(MARKUP)
        expect(page.locator("img")).to_have_count(0)


def test_an_episode_that_cannot_be_shown_is_explained_and_others_can_be_chosen(browser, server):
    with tab(browser, f"{server.link}&episode=../missing") as page:
        expect(page.locator("#trouble")).to_contain_text("has no episode '../missing'")
        page.goto(f"{server.link}&episode=unfitting")
        expect(page.locator("#trouble")).to_contain_text("do not fit its scene")
        expect(page.locator("#previous-episode")).to_be_enabled()
        press(page, "Space", "p")
        expect(page.locator("#title")).to_have_text("trial")
        expect(page.locator("#trouble")).to_be_hidden()


def test_the_episode_still_plays_when_the_connection_is_lost(browser, mixed):
    Path("few").mkdir()
    shutil.copy(mixed.summary("trial").path, "few")
    with served("replay", "few", "trial") as server, tab(browser, f"{server.link}&t=0") as page:
        expect(page.locator("#choose")).to_be_visible()
        server.process.kill()
        expect(page.locator("#trouble")).to_contain_text("the ssh tunnel")
        expect(page.locator("#reload")).to_be_visible()
        expect(page.locator("#choose")).to_be_disabled()
        press(page, "Space")
        shows_time(page, 0.1)
