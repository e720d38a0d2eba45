"""The page, in a real browser. The headset is Meta's emulator."""

import contextlib
import io
import json
import ssl

import mujoco
import numpy as np
import pytest
from PIL import Image

import mate_envs
from benchmarks.teleop.server import serving
from mate_data import EpisodeStore, verify
from mate_envs.robot import action as layout
from mate_teleop.scenery import shapes
from tests.helpers import PRIVATE_NETWORK, ROOT, chromium, has_private_network, need, need_chromium, python
from tests.teleop.pages import emulator, join, shows
from tests.teleop.wire import Wire

TYPED = "<img src=x onerror=alert(1)> ünï"
pytestmark = pytest.mark.usefixtures("page_built")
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


def tap(page, hand, button, until):
    page.wait_for_timeout(1000)
    page.evaluate(f"device.controllers.{hand}.updateButtonValue('{button}-button', 1)")
    shows(page, until)
    page.evaluate(f"device.controllers.{hand}.updateButtonValue('{button}-button', 0)")


def put(page, hand, *place):
    page.evaluate(f"device.controllers.{hand}.position.set{place}")


def picture(page):
    return np.asarray(Image.open(io.BytesIO(page.screenshot())).convert("RGB"), float)


def hand_height(watcher, env):
    env.data.qpos = watcher.frame.pose[: env.model.nq]
    env.simulation.sense()
    return env.simulation.world.position("robot_1/right_hand")[0, 2]


def test_in_vr_an_operator_calibrates_moves_a_hand_and_records_an_episode(tmp_path, env):
    with seated(tmp_path, "--tls", script=emulator() + COUNT_PULSES) as (page, server, _):

        def reaches(height_m):
            with Wire(server.links["spectators"], ssl=ssl._create_unverified_context()) as watcher:
                watcher.until(lambda status: abs(hand_height(watcher, env) - height_m) < 0.04)

        page.click("#enter")
        put(page, "left", -0.18, 1.38, -0.55)
        put(page, "right", 0.18, 1.38, -0.55)
        shows(page, "X: calibrate")
        tap(page, "left", "x", "page: calibrated")
        put(page, "left", -0.2, 1.1, -0.3)
        put(page, "right", 0.2, 1.1, -0.3)
        tap(page, "right", "a", "RECORDING")
        reaches(0.8)
        put(page, "right", 0.2, 1.4, -0.45)
        page.evaluate(
            "device.controllers.right.updateButtonValue('trigger', 1); device.quaternion.set(-0.2, 0, 0, 0.98)"
        )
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
        tap(page, "right", "b", "No success: interrupted")
        tap(page, "right", "a", "Kept 1")

    (episode,) = EpisodeStore(tmp_path)
    driver = episode.provenance["drivers"]["robot_1"]
    assert (episode.provenance["origin"], driver["operator"], driver["device"][:5]) == ("scripted", "page", "WebXR")
    assert episode.actions["robot_1"][-1, layout.GRIPS].tolist() == [0, 1]
    assert ("tracking_lost", "head") in {(event.kind, event.object) for event in episode.events}
    assert verify(episode).ok
    assert min(left.std(), right.std()) > 15
    assert 1 < np.abs(left - right).mean() < 30


def hold(page, key, ms):
    page.keyboard.down(key)
    page.wait_for_timeout(ms)
    page.keyboard.up(key)


PAD = """
    window.pad = {mapping: 'standard', axes: [0, 0, 0, 0], buttons: Array.from({length: 17}, () => ({value: 0}))};
    navigator.getGamepads = () => [window.plugged ? pad : null];
"""


def test_at_a_desk_keys_mouse_and_gamepad_drive_and_names_stay_text(tmp_path):
    with seated(tmp_path, name=TYPED, script=PAD) as (page, server, browser):
        shows(page, f"{TYPED}, lag")
        page.wait_for_timeout(500)
        page.keyboard.press("Enter")
        shows(page, "RECORDING")
        hold(page, "KeyS", 700)
        hold(page, "KeyQ", 700)
        page.keyboard.press("Space")
        page.mouse.move(300, 190)
        page.mouse.down()
        page.mouse.move(300, 90, steps=2)
        page.mouse.up()
        page.evaluate("plugged = true; pad.axes[0] = 1; pad.buttons[6].value = 0.5")
        page.wait_for_timeout(1500)
        page.evaluate("pad.buttons[1].value = 1")
        shows(page, "A: keep")
        page.wait_for_timeout(500)
        page.keyboard.press("Enter")
        shows(page, "Kept 1")
        assert page.locator("img").count() == 0
        second, _ = join(browser, server.links["robot_1"])
        assert second.inner_text("#trouble") == f"robot_1 is taken by {TYPED}."

    (episode,) = EpisodeStore(tmp_path)
    actions, right = episode.actions["robot_1"], episode.streams["robot_1"]["right"]
    assert (actions[:, 0].min(), actions[:, 1].min(), actions[:, 2].max()) == pytest.approx((-0.4, -0.28, 0.85))
    assert actions[-1, layout.GRIPS].tolist() == [0.5, 1]
    assert right[-1, :3] - right[0, :3] == pytest.approx((0, 0, -0.08), abs=0.001)


OVERHEAR = """
    const send = WebSocket.prototype.send;
    WebSocket.prototype.send = function (text) {
        window.socket = this;
        this.height = JSON.parse(text).head?.[1] ?? this.height;
        send.call(this, text);
    };
"""


def test_a_crouching_desk_stands_up_when_it_reconnects_in_practice_but_not_in_a_recording(tmp_path):
    with seated(tmp_path, script=OVERHEAR) as (page, _, _):

        def height_m():
            return page.wait_for_function("() => socket.height", polling=100).json_value()

        def crouch_and_reconnect():
            page.keyboard.down("KeyC")
            page.wait_for_function(f"() => socket.height < {upright_m - 0.1}", polling=100)
            page.keyboard.up("KeyC")
            page.evaluate("window.lost = socket; lost.close(4001)")
            page.wait_for_function("() => socket !== lost", polling=100)
            return height_m()

        upright_m = height_m()
        assert crouch_and_reconnect() == pytest.approx(upright_m)
        page.wait_for_timeout(500)
        page.keyboard.press("Enter")
        shows(page, "RECORDING")
        assert crouch_and_reconnect() < upright_m - 0.1


POSE = """async ([scene, pose]) => {
    const { Stage } = await import('/src/stage.js');
    const stage = new Stage(scene, {}, null);
    stage.pose({ pose: new Float32Array(pose), tick: 0 }, 0);
    stage.root.updateMatrixWorld();
    return stage.bodies.map((body) => body.matrixWorld.elements);
}"""


def test_a_spectator_sees_the_scene_with_every_body_where_mujoco_has_it(tmp_path):
    with serving("CokeInFridge", tmp_path) as server, chromium() as browser:
        page, faults = join(browser, server.links["spectators"])
        page.wait_for_timeout(1000)
        whole = picture(page)
        page.select_option("#camera", "robot_0/head_wide")
        page.wait_for_timeout(1000)
        assert np.abs(picture(page) - whole).mean() > 5
        for task in ("CokeInFridge", "PushHospitalBed"):
            simulation = mate_envs.parallel_env(task).simulation
            model, data = simulation.model, simulation.data
            mujoco.mj_integratePos(model, data.qpos, np.random.default_rng(0).normal(size=model.nv), 0.5)
            mujoco.mj_kinematics(model, data)
            given = json.loads(json.dumps([shapes(simulation), np.concatenate(simulation.pose, axis=None).tolist()]))
            matrices = np.reshape(page.evaluate(POSE, given), (-1, 4, 4)).swapaxes(1, 2)
            assert matrices[:, :3, 3] == pytest.approx(data.xpos, abs=1e-4)
            assert matrices[:, :3, :3].reshape(-1, 9) == pytest.approx(data.xmat, abs=1e-4)
    assert faults == []


def test_two_pages_hear_each_other_until_one_mutes(tmp_path):
    need_chromium()
    need(has_private_network(), "needs a network namespace, since WebRTC listens on every interface")
    result = python("tests.teleop.voice", tmp_path, command="-m", prefix=PRIVATE_NETWORK, cwd=ROOT)
    assert result.returncode == 0, result.stderr
    heard = json.loads(result.stdout)
    assert min(*heard["both"], *heard["rejoined"], heard["first muted"][0]) > 0.01
    assert heard["first muted"][1] < 0.0001
