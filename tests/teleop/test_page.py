"""The page, in a real browser. The headset is Meta's emulator."""

import contextlib
import json
import ssl

import mujoco
import numpy as np
import pytest

import mate_envs
from benchmarks.teleop.server import serving
from mate_data import EpisodeStore, verify
from mate_envs.robot.actions import STANDARD
from mate_web.scene.scenery import shapes
from tests.helpers import (
    PRIVATE_NETWORK,
    ROOT,
    chromium,
    has_private_network,
    need,
    need_chromium,
    python,
)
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

TYPED = "<img src=x onerror=alert(1)> ünï"
pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("page_built")]
COUNT_PULSES = """
    window.pulses = 0;
    const { gamepad } = device.controllers.right.inputSource;
    Object.getPrototypeOf(gamepad.hapticActuators[0]).pulse = () => ++window.pulses;
"""


@contextlib.contextmanager
def seated(store, *options, **how):
    with serving("BottleRelay", store, *options) as server, chromium() as browser:
        page, faults = join(browser, server.links["robot_1"], **how)
        yield page, server, browser
        assert faults == []


def hand_height(watcher, env):
    env.data.qpos = watcher.frame.pose[: env.model.nq]
    env.simulation.sense()
    return env.simulation.world.position("robot_1/right_hand")[0, 2]


def test_in_vr_an_operator_calibrates_moves_a_hand_and_records_an_episode(tmp_path, env):
    script = UNPAINTED + emulator() + OVERHEAR + COUNT_PULSES
    with seated(tmp_path, "--tls", script=script) as (page, server, _):

        def reaches(height_m):
            with Wire(server.links["spectators"], ssl=ssl._create_unverified_context()) as watcher:
                watcher.until(lambda status: abs(hand_height(watcher, env) - height_m) < 0.04)

        enter_vr(page)
        put(page, "left", -0.18, 1.38, -0.55)
        put(page, "right", 0.18, 1.38, -0.55)
        board_shows(page, "X: calibrate")
        tap(page, "left", "x", "page calibrated")
        put(page, "left", -0.2, 1.1, -0.3)
        put(page, "right", 0.2, 1.1, -0.3)
        tap(page, "right", "a", "RECORDING")
        reaches(0.8)
        put(page, "right", 0.2, 1.4, -0.45)
        page.evaluate("device.controllers.right.updateButtonValue('trigger', 1)")
        page.evaluate("device.quaternion.set(-0.2, 0, 0, 0.98)")
        reaches(1.04)
        left, right = np.split(picture(page), 2, axis=1)
        assert page.evaluate("pulses") == 0
        put(page, "left", 0.05, 1.25, -0.4)
        put(page, "right", -0.05, 1.25, -0.4)  # the hands meet
        page.wait_for_function("() => pulses > 0", polling=200, timeout=30_000)
        page.evaluate("device.controllers.left.connected = false")
        shows(page, "LEFT NOT TRACKED")
        page.evaluate("device.updateVisibilityState('visible-blurred')")
        shows(page, "HEAD NOT TRACKED")
        page.evaluate("device.updateVisibilityState('visible')")
        tap(page, "right", "b", "Failure: interrupted")
        tap(page, "right", "a", "Kept 1")

    (episode,) = EpisodeStore(tmp_path)
    driver = episode.provenance["drivers"]["robot_1"]
    assert (episode.provenance["origin"], driver["operator"], driver["device"][:5]) == (
        "scripted",
        "page",
        "WebXR",
    )
    assert episode.actions["robot_1"][-1, STANDARD.hands].tolist() == [0, 1]
    assert ("tracking_lost", "head") in {(event.kind, event.object) for event in episode.events}
    assert verify(episode).ok
    assert min(left.std(), right.std()) > 15
    assert 1 < np.abs(left - right).mean() < 30


def hold(page, key, ms):
    page.keyboard.down(key)
    page.wait_for_timeout(ms)
    page.keyboard.up(key)


PAD = """
    const buttons = Array.from({length: 17}, () => ({value: 0}));
    window.pad = {mapping: 'standard', axes: [0, 0, 0, 0], buttons};
    navigator.getGamepads = () => [window.plugged ? pad : null];
"""


def test_at_a_desk_keys_mouse_and_gamepad_drive_and_names_stay_text(tmp_path):
    with seated(tmp_path, name=TYPED, script=PAD + UNPAINTED) as (page, server, browser):
        shows(page, f"{TYPED}, lag")
        record(page)
        hold(page, "KeyS", 700)
        hold(page, "KeyQ", 700)
        page.keyboard.press("Space")
        page.mouse.move(200, 160)
        page.mouse.down()
        page.mouse.move(200, 60, steps=2)
        page.mouse.up()
        page.evaluate("plugged = true; pad.axes[0] = 1; pad.buttons[6].value = 0.5")
        page.wait_for_timeout(1500)
        page.evaluate("pad.buttons[1].value = 1")
        shows(page, "Keep A")
        press(page, "a", "Kept 1")
        assert page.locator("img").count() == 0
        second, _ = join(browser, server.links["robot_1"], script=UNPAINTED)
        shows(second, f"robot_1 is taken by {TYPED}.", "#refusal")
        assert second.locator("img").count() == 0

    (episode,) = EpisodeStore(tmp_path)
    actions = episode.actions["robot_1"]
    right = episode.streams["robot_1"]["right"]
    assert (actions[:, 0].min(), actions[:, 1].min(), actions[:, 2].max()) == pytest.approx(
        (-0.4, -0.28, 0.85)
    )
    assert actions[-1, STANDARD.hands].tolist() == [0.5, 1]
    assert right[-1, :3] - right[0, :3] == pytest.approx((0, 0, -0.08), abs=0.001)


def record(page):
    press(page, "a", "RECORDING")
    counts_now(page, "b")


def test_at_a_desk_no_stop_discards_and_keys_mouse_and_gamepad_discard_and_restore(tmp_path):
    with seated(tmp_path, script=PAD + UNPAINTED) as (page, _, _):

        def hold_mouse(button, until):
            counts_now(page, button)
            page.hover(f"#{button}")
            page.mouse.down()
            shows(page, until)
            page.mouse.up()

        def hold_stick(button, number, until):
            counts_now(page, button)
            page.evaluate(f"plugged = true; pad.buttons[{number}].value = 1")
            shows(page, until)
            page.evaluate(f"pad.buttons[{number}].value = 0")

        record(page)
        for key in ("Backspace", "Backspace", "Backspace", "Delete"):
            page.keyboard.press(key)
            page.wait_for_timeout(700)
        page.click("#discard")
        hold(page, "Backspace", 1500)
        shows(page, "Hold to discard Delete")
        assert "discarded 1" not in page.inner_text("#counts")

        press(page, "discard", "Hold to restore take 1 U")
        shows(page, "page discarded take 1")
        press(page, "restore", "Take 1, scene 0")
        shows(page, "page restored take 1", "#log")
        hold_mouse("discard", "Practice, scene 0")
        hold_mouse("restore", "Take 1, scene 0")
        hold_stick("discard", 10, "Hold to restore take 1 right stick in")
        hold_stick("restore", 11, "Take 1, scene 0")
        press(page, "a", "Kept 1")
    assert [verify(episode).ok for episode in EpisodeStore(tmp_path)] == [True]


def test_at_a_desk_keys_and_gamepad_roll_a_hand_far_enough_to_pour(tmp_path, env):
    def right_hand_up(tick):
        env.data.qpos = episode.qpos[tick]
        env.simulation.sense()
        world = env.simulation.world
        return world.rotation("robot_1/right_hand")[0, :, 2] @ world.rotation("robot_1")[0]

    with seated(tmp_path, script=OVERHEAR + PAD + UNPAINTED) as (page, server, _):
        record(page)
        hold_until(page, "Comma", "Math.abs(sent.right.pose[5]) > 0.81")
        rolled = tick_of(server)
        page.evaluate("plugged = true; pad.buttons[5].value = 1; pad.buttons[15].value = 1")
        page.wait_for_function("() => Math.abs(sent.right.pose[5]) < 0.3", polling=50)
        page.evaluate("plugged = false")
        back = tick_of(server)

    (episode,) = EpisodeStore(tmp_path)
    _, left, up = right_hand_up(rolled)
    assert np.degrees(np.arctan2(left, up)) > 110
    assert right_hand_up(back)[2] > 0


def hold_until(page, key, condition):
    page.keyboard.down(key)
    page.wait_for_function(f"() => {condition}", polling=50)
    page.keyboard.up(key)


def tick_of(server):
    """The recording's tick, once the robot has had time to follow its operator."""
    with Wire(server.links["spectators"]) as watcher:
        watcher.frames(60)
        return watcher.frame.tick


def assert_still(actions):
    assert np.abs(actions - actions[0]).max() < 1e-4


def reload_in_recording(page, server):
    """Returns a tick between the old page's last input and the new page's first."""
    page.reload()
    tick = tick_of(server)
    submit(page)  # the page remembers the pseudonym
    return tick


def test_a_desk_goes_on_from_the_robots_pose_after_a_reload_and_after_a_reconnect(tmp_path):
    with seated(tmp_path, script=OVERHEAR + PAD + UNPAINTED) as (page, server, _):
        record(page)
        upright_m = page.evaluate("sent.head[1]")
        page.keyboard.press("Digit3")
        page.keyboard.press("Space")
        hold_until(page, "KeyC", "sent.head[1] < 1.33")
        low_m = page.evaluate("sent.right.pose[1]")
        hold_until(page, "KeyR", f"sent.right.pose[1] > {low_m + 0.12}")
        hold(page, "KeyT", 300)
        page.mouse.move(260, 100)
        page.mouse.down(button="right")
        page.mouse.move(10, 100, steps=2)
        page.mouse.up(button="right")
        tick_of(server)
        before = reload_in_recording(page, server)
        tick_of(server)
        page.evaluate("window.lost = socket; lost.close(4001)")
        page.wait_for_function("() => socket !== lost", polling=100)
        after = tick_of(server)

        page.keyboard.press("Space")  # the right hand
        page.evaluate("plugged = true; pad.buttons[6].value = 1")
        hold_until(page, "KeyV", f"sent.head[1] > {upright_m - 1e-4}")
        page.evaluate("pad.buttons[6].value = 0")
        tick_of(server)

    (episode,) = EpisodeStore(tmp_path)
    actions = episode.actions["robot_1"]
    assert actions[before, STANDARD.height] < -0.1
    assert actions[before, STANDARD.waist_yaw] > 0.3
    assert actions[before, STANDARD.hands].tolist() == [1, 1]
    assert np.abs(actions[before] - actions[0])[STANDARD.arms].max() > 0.3
    assert_still(actions[before:after])
    assert actions[-1, STANDARD.height] == 0
    assert actions[-1, STANDARD.hands].tolist() == [0, 0]


def test_in_vr_a_reload_keeps_the_robots_pose_and_the_sticks_discard_and_restore(tmp_path):
    with seated(tmp_path, script=UNPAINTED + emulator() + OVERHEAR) as (page, server, _):

        def hold_stick(hand, button, until):
            counts_now(page, button)
            page.evaluate(f"device.controllers.{hand}.updateButtonValue('thumbstick', 1)")
            shows(page, until)
            page.evaluate(f"device.controllers.{hand}.updateButtonValue('thumbstick', 0)")

        enter_vr(page)
        tap(page, "left", "x", "page recentred")
        put(page, "left", -0.2, 1.1, -0.3)
        put(page, "right", 0.2, 1.1, -0.3)
        page.evaluate(
            "device.position.y -= 0.2; device.controllers.right.updateButtonValue('trigger', 1)"
        )
        tap(page, "right", "a", "RECORDING")
        for _ in range(3):
            tick_of(server)
        before = reload_in_recording(
            page, server
        )  # the emulator starts anew: upright, and with no trigger pulled
        page.click("#enter")
        shows(page, "The right hand stays closed")
        shows(page, "The robot keeps its height")
        after = tick_of(server)
        tap(page, "right", "b", "A: keep")
        hold_stick("left", "discard", "page discarded take 1")
        hold_stick("right", "restore", "page restored take 1")

    (episode,) = EpisodeStore(tmp_path)
    actions = episode.actions["robot_1"]
    assert actions[before, STANDARD.height] < -0.1
    assert actions[before, STANDARD.hands].tolist() == [0, 1]
    assert_still(actions[before:after])


POSE = """async ([scene, pose]) => {
    const { VisualModel } = await import('/viewer/visual_model.js');
    const model = new VisualModel(scene, {}, null);
    model.pose({ pose: new Float32Array(pose), tick: 0 }, 0);
    model.root.updateMatrixWorld();
    return model.bodies.map((body) => body.matrixWorld.elements);
}"""


def test_a_spectator_sees_the_scene_with_every_body_where_mujoco_has_it(tmp_path):
    with serving("CokeInFridge", tmp_path) as server, chromium() as browser:
        page, faults = join(browser, server.links["spectators"], script=UNPAINTED)
        page.wait_for_selector("#camera option", state="attached")
        next_images(page)

        def view():
            return picture(page, clip=page.locator("#stage").bounding_box())

        whole = view()
        page.mouse.move(100, 100)
        page.mouse.down()
        page.mouse.move(130, 100, steps=2)
        page.mouse.up()
        dragged = view()
        page.keyboard.press("KeyI", delay=80)
        raised = view()
        page.keyboard.press("KeyO", delay=80)
        assert np.median(np.abs(view() - whole)) == 0
        assert min(np.abs(dragged - whole).mean(), np.abs(raised - dragged).mean()) > 3
        page.select_option("#camera", "robot_0/head_wide")
        assert np.abs(view() - whole).mean() > 5
        for task in ("CokeInFridge", "PushHospitalBed"):
            simulation = mate_envs.parallel_env(task).simulation
            model = simulation.model
            data = simulation.data
            mujoco.mj_integratePos(
                model, data.qpos, np.random.default_rng(0).normal(size=model.nv), 0.5
            )
            mujoco.mj_kinematics(model, data)
            given = json.loads(
                json.dumps(
                    [shapes(simulation), np.concatenate(simulation.pose, axis=None).tolist()]
                )
            )
            matrices = np.reshape(page.evaluate(POSE, given), (-1, 4, 4)).swapaxes(1, 2)
            assert matrices[:, :3, 3] == pytest.approx(data.xpos, abs=1e-4)
            assert matrices[:, :3, :3].reshape(-1, 9) == pytest.approx(data.xmat, abs=1e-4)
    assert faults == []


def test_two_pages_hear_each_other_until_one_mutes(tmp_path):
    need_chromium()
    need(
        has_private_network(), "needs a network namespace, since WebRTC listens on every interface"
    )
    result = python("tests.teleop.voice", tmp_path, command="-m", prefix=PRIVATE_NETWORK, cwd=ROOT)
    assert result.returncode == 0, result.stderr
    heard = json.loads(result.stdout)
    assert min(*heard["both"], *heard["rejoined"], heard["first muted"][0]) > 0.01
    assert heard["first muted"][1] < 0.0001
