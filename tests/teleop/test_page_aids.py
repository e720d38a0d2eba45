"""The page's aids for grasping, its guided practice and its player, in a real browser."""

import json
import re
from contextlib import closing

import numpy as np
import pytest

from benchmarks.teleop.keyboard import HAND, Player
from benchmarks.teleop.server import serving
from mate_data import EpisodeStore
from mate_envs.motion.steering import pose_of
from mate_teleop.link import Identity, Link
from tests.teleop.pages import (
    OVERHEAR,
    UNPAINTED,
    board_shows,
    counts_now,
    emulator,
    enter_vr,
    join,
    next_images,
    picture,
    press,
    put,
    shows,
    submit,
    tap,
)
from tests.teleop.wire import Wire

pytestmark = pytest.mark.slow

#: robot_1 starts near the bottle.
LAYOUT = {"robot_1": (-1.5, 0.4, 90), "robot_0": (1.3, 0, 180)}
LAPTOP = {"width": 800, "height": 500}
PHONE = {"width": 390, "height": 760}
GREEN = (0x19, 0xE6, 0x73)
PINK = (0xFF, 0x59, 0xCC)
BLUE = (0x1E, 0x90, 0xFF)
UNCOVERED = """() => {
    const { left, top, width, height } = stage.getBoundingClientRect();
    const shares = Array.from({length: 19}, (_, index) => (index + 1) / 20);
    const points = shares.flatMap((x) => shares.map((y) => [left + x * width, top + y * height]));
    return points.every((point) => document.elementFromPoint(...point) === stage);
}"""


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return tmp_path_factory.mktemp("store")


@pytest.fixture(scope="module")
def server(page_built, store):
    with serving("BottleRelay", store, "-o", f"layout={json.dumps(LAYOUT)}") as served:
        yield served


@pytest.fixture
def seat(browser, server):
    """Joins as robot_1. Afterwards, the page may have had no error."""
    visits = []

    def take_seat(script=UNPAINTED, **options):
        visits.append(join(browser, server.links["robot_1"], "Ada", script, **options))
        return visits[-1][0]

    yield take_seat
    ((page, faults),) = visits
    page.close()
    assert faults == []


def pixels_of(page, colour, area="#stage"):
    """How many pixels of an area have the colour of a marker."""
    image = picture(page, clip=page.locator(area).bounding_box())
    return int((np.abs(image - colour).max(axis=-1) < 30).sum())


def hold_until(page, key, text, where="#guide"):
    page.keyboard.down(key)
    shows(page, text, where)
    page.keyboard.up(key)


def test_the_ring_turns_green_in_reach_and_closing_the_hand_then_gets_the_bottle(seat, server):
    page = seat(size=LAPTOP)
    assert pixels_of(page, PINK) == 0
    spectator = Link(server.links["spectators"], Identity("keys", "none", automated=True))
    with closing(spectator):
        player = Player(page, spectator, layout=LAYOUT)
        grip = player.reach_for_bottle(pose_of(player.look(), "pickup_table").yaw)
        assert "in reach" not in page.inner_text("#right")
        assert pixels_of(page, GREEN) == 0
        assert min(pixels_of(page, BLUE), pixels_of(page, BLUE, "#inset")) > 20
        player.bring(HAND, grip)
        shows(page, "Bottle in reach", "#right")
        assert min(pixels_of(page, GREEN), pixels_of(page, GREEN, "#inset")) > 20
        assert page.evaluate(UNCOVERED)
        page.keyboard.press("Space", delay=80)
        shows(page, "Holds bottle", "#right")
        assert player.look().held_by("bottle", "robot_1")[0]
        assert pixels_of(page, PINK) > 5
    shows(page, "Open", "#left")
    shows(page, "The orange frames show what your robot's cameras record")
    press(page, "b", "Ada skipped scene")


def test_the_keyboard_alone_reaches_every_control_and_drives_after_each(seat):
    page = seat(UNPAINTED + OVERHEAR, size=LAPTOP)

    def tab_to(control):
        for _ in range(20):
            page.keyboard.press("Tab", delay=30)
            if page.evaluate("document.activeElement.id") == control:
                break
        assert page.locator(f"#{control}:focus-visible").count() == 1

    def drives():
        yaw = page.evaluate("sent.head[4]")
        page.keyboard.down("KeyJ")
        page.wait_for_function("(yaw) => sent.head[4] > yaw + 0.05", arg=yaw, polling=50)
        page.keyboard.up("KeyJ")
        page.keyboard.press("KeyO", delay=80)
        page.wait_for_function("() => sent.head[4] === 0", polling=50)

    page.wait_for_function("() => window.sent", polling=50)
    drives()
    tab_to("left")
    page.keyboard.press("Enter", delay=80)
    page.keyboard.press("Space", delay=80)
    shows(page, "Closed", "#left")
    assert page.get_attribute("#right", "aria-pressed") == "false"
    page.click("#inset-view")
    page.keyboard.press("Space", delay=80)
    shows(page, "Open", "#left")
    page.keyboard.press("KeyN", delay=80)
    shows(page, "Wrist camera", "#inset")
    page.keyboard.press("?", delay=80)
    assert page.is_visible("#legend")
    page.keyboard.press("Escape", delay=80)
    drives()

    counts_now(page, "a")
    tab_to("a")
    page.keyboard.press("Space", delay=80)
    shows(page, "RECORDING")
    press(page, "b", "Failure")
    page.keyboard.press("Space", delay=80)
    page.wait_for_selector("#camera")
    tab_to("camera")
    page.keyboard.press("ArrowDown", delay=80)
    assert page.input_value("#camera") == "scene"
    tab_to("discard")
    press(page, "discard", "Practice, scene", key="Space")
    drives()

    for size in (LAPTOP, PHONE):
        page.set_viewport_size(size)
        assert page.evaluate(UNCOVERED)
        assert page.evaluate("document.documentElement.scrollWidth") == size["width"]
        for part in ("#headline", "#a", "#b", "#restore", "#log li:last-child", "#inset"):
            expect_in_view(page, part)


def expect_in_view(page, part):
    from playwright.sync_api import expect

    expect(page.locator(part)).to_be_in_viewport(ratio=0.95)


def test_a_take_is_played_paused_and_sought_before_it_is_kept(seat, server, store):
    page = seat(UNPAINTED + OVERHEAR)
    press(page, "a", "RECORDING")
    page.keyboard.down("KeyS")
    with Wire(server.links["spectators"]) as watcher:
        watcher.until(lambda status: watcher.frame.tick > 200)
    page.keyboard.up("KeyS")
    press(page, "b", "Failure")

    def image_at(tick):
        page.wait_for_function("(tick) => seek.valueAsNumber === tick", arg=tick, polling=50)
        shows(page, f"at {tick / 50:.1f} of", "#headline")
        return picture(page, clip=page.locator("#stage").bounding_box())

    page.keyboard.press("Space", delay=80)
    page.wait_for_function("() => seek.valueAsNumber > 5 && play.innerText.includes('Pause')")
    page.keyboard.press("Space", delay=80)
    shows(page, "Play", "#play")
    page.focus("#seek")
    page.keyboard.press("Home", delay=80)
    start = image_at(0)
    for _ in range(4):
        page.keyboard.press("ArrowRight", delay=80)
    later = image_at(200)
    page.keyboard.press("Home", delay=80)
    assert np.abs(image_at(0) - start).max() < 10 < np.abs(later - start).max()
    head = page.evaluate("sent.head")
    page.keyboard.press("KeyI", delay=200)
    assert np.abs(image_at(0) - start).max() > 10
    assert page.evaluate("sent.head") == head
    press(page, "a", "Ada kept take")
    assert not page.is_visible("#player")
    assert [len(episode) > 200 for episode in EpisodeStore(store)] == [True]


def test_the_desks_guided_practice_waits_for_each_deed_and_is_remembered(seat, store):
    page = seat(first_time=True)
    recorded = len(EpisodeStore(store))
    shows(page, "Guided practice, 1 of 6", "#guide")
    shows(page, "in the guided practice", "#seats")
    keys = {"forward": "Up", "back": "Down", "left": "Left", "right": "Right"}
    keys = {way: f"Arrow{key}" for way, key in keys.items()} | {"up": "KeyR", "down": "KeyF"}
    page.keyboard.press("KeyJ", delay=400)  # that is for a later step
    page.keyboard.press("KeyO", delay=80)
    for _ in range(100):
        if "1 of 6" not in page.inner_text("#guide-title"):
            break
        for way in re.findall("|".join(keys), page.inner_text("#guide-tip")):
            page.keyboard.press(keys[way], delay=100)
        next_images(page)
    shows(page, "2 of 6", "#guide")
    for step in (3, 4):
        page.keyboard.press("Space", delay=80)
        shows(page, f"{step} of 6", "#guide")
    hold_until(page, "KeyS", "5 of 6")
    hold_until(page, "KeyQ", "6 of 6")
    hold_until(page, "KeyL", "Well done")
    page.reload()
    submit(page)
    assert not page.is_visible("#guide")
    page.click("#practise")
    shows(page, "1 of 6", "#guide")
    page.keyboard.press("Escape", delay=80)
    page.wait_for_selector("#guide", state="hidden")
    assert len(EpisodeStore(store)) == recorded
    press(page, "b", "Ada skipped scene")


def test_in_a_headset_an_operator_is_guided_and_watches_a_take_from_a_fixed_place(seat, server):
    page = seat(UNPAINTED + emulator() + OVERHEAR, first_time=True)

    def control(hand, call):
        page.evaluate(f"device.controllers.{hand}.{call}")

    enter_vr(page)
    board_shows(page, "Guided practice, 1 of 6")
    put(page, "left", -0.18, 1.38, -0.55)
    put(page, "right", 0.18, 1.38, -0.55)
    next_images(page)
    tap(page, "left", "x", "2 of 6")
    put(page, "left", -0.3, 1.1, -0.2)
    place = np.array([0.15, 1.25, -0.35])
    ways = {"right": 0, "left": 0, "up": 1, "down": 1, "back": 2, "forward": 2}
    for _ in range(100):
        put(page, "right", *place.tolist())
        next_images(page)
        if "2 of 6" not in page.evaluate("board"):
            break
        for way in re.findall("|".join(ways), page.text_content("#guide-tip")):
            place[ways[way]] += 0.01 if way in ("right", "up", "back") else -0.01
    board_shows(page, "3 of 6")
    for trigger, step in ((1, 4), (0, 5)):
        control("right", f"updateButtonValue('trigger', {trigger})")
        board_shows(page, f"{step} of 6")
    for hand, stick, text in (("left", "0, 1", "6 of 6"), ("right", "1, 0", "Well done")):
        control(hand, f"updateAxes('thumbstick', {stick})")
        board_shows(page, text)
        control(hand, "updateAxes('thumbstick', 0, 0)")
    tap(page, "left", "y", "Hold Y: skip")
    tap(page, "left", "y", "Practice, scene")

    tap(page, "right", "a", "RECORDING")
    control("right", "updateAxes('thumbstick', 1, 0)")
    with Wire(server.links["spectators"]) as watcher:
        watcher.until(lambda status: watcher.frame.tick > 250)
    control("right", "updateAxes('thumbstick', 0, 0)")
    tap(page, "right", "b", "Ada stopped it")
    riding = picture(page)
    tap(page, "right", "b", "Watching take")
    early = picture(page)
    shows(page, "Play", "#play")
    late = picture(page)
    assert np.median(np.abs(late - early)) == 0 < np.median(np.abs(late - riding))
    assert np.abs(late - early).max() > 30
    tap(page, "right", "a", "Ada kept take")
