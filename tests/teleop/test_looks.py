"""Operators see the room of a look, and props from files."""

import json
import threading
from contextlib import closing
from types import SimpleNamespace

import mujoco
import numpy as np
import pytest
import trimesh
from msgspec.structs import replace
from PIL import Image

import mate_envs
from benchmarks.teleop.server import serving
from mate_envs.base.errors import InputError, MateError
from mate_envs.rendering.classic.opengl import shared_context
from mate_envs.rendering.options import RenderOptions
from mate_envs.rendering.renderer import Renderer
from mate_teleop.link import Identity, Link
from mate_teleop.protocol import Frame, View
from mate_teleop.scene_source import received_source
from mate_teleop.server import scene_messages
from mate_teleop.server.feed import Feed
from mate_teleop.server.mjcf_scene import as_mjcf
from mate_teleop.server.peer import Peer
from mate_web.scene import furnished
from tests.helpers import chromium, need, need_extra
from tests.teleop.pages import UNPAINTED, join, picture
from tests.teleop.table import Table, hello

pytestmark = pytest.mark.slow

TASK = "BottleRelay"
SIZE = (240, 320)
_NO_SAMPLES = '<mujoco><visual><quality offsamples="0" shadowsize="0"/></visual></mujoco>'


def rendered(source, pose, look=None, camera="scene"):
    with closing(Renderer(source, RenderOptions(camera_faults=False), look)) as renderer:
        renderer.pose(*pose)
        return renderer.rgb(camera, SIZE).astype(float)


def likeness(first, second):
    """The correlation of two images' patterns. three.js has other lights than MuJoCo."""
    return np.corrcoef(first.ravel(), second.ravel())[0, 1]


_ONLY_THE_SCENE = """
    for (const part of document.querySelectorAll('header, #dock, #side')) part.hidden = true;
    session.style.gridTemplate = '"stage" 1fr / 1fr';
"""


def mujoco_update(server):
    who = Identity("mujoco", "none", automated=True)
    with closing(Link(server.links["spectators"], who, "mjcf")) as link:
        return link.newest(wait_s=60)


def screenshot(server):
    """What a spectator sees in the browser, without the text."""
    with chromium() as browser:
        size = {"height": SIZE[0], "width": SIZE[1]}
        page, faults = join(browser, server.links["spectators"], script=UNPAINTED, size=size)
        page.select_option("#camera", "scene")
        page.evaluate(_ONLY_THE_SCENE)
        page.wait_for_timeout(2000)
        shown = picture(page)
    assert faults == []
    return shown


def watcher(session):
    """A spectator who wants the shapes, and all that it is sent."""
    sent = []
    connection = SimpleNamespace(post=sent.append, full=False)
    return Peer(connection, replace(hello(), scene="shapes"), None, 1, session.now), sent


def kinds(sent):
    return ["frame" if isinstance(each, bytes) else json.loads(each)["type"] for each in sent]


def test_the_page_and_a_mujoco_client_show_the_environments_room(tmp_path, page_built):
    env = mate_envs.parallel_env(TASK, look="random")
    env.reset(seed=2)
    source = env.simulation.source
    pose = env.simulation.pose
    expected = rendered(source, pose, env.look)
    plain = rendered(source, pose)

    with serving(TASK, tmp_path / "store", "--look", "random", "--seed", "2") as server:
        scene = mujoco_update(server).scene
        shown = screenshot(server)
    assert np.abs(rendered(received_source(scene), pose) - expected).mean() < 3
    assert np.abs(plain - expected).mean() > 15
    assert likeness(shown, expected) > 0.8 > likeness(shown, plain)


def through_a_headset(scene, pose):
    """What the OpenXR client renders for one eye of robot_1's operator."""
    _, context = shared_context()
    need(context, "needs OpenGL")
    need_extra("OpenGL")
    from OpenGL import GL

    from mate_teleop.openxr.eye_renderer import EyeRenderer

    side = 128
    flat_pose = np.concatenate(pose, axis=None)
    with context.as_current(), closing(EyeRenderer(scene, "robot_1", [], (side, side))) as eye:
        target = mujoco.MjrContext(mujoco.MjModel.from_xml_string(_NO_SAMPLES), 50)
        eye.update(Frame(0.0, 0, 0, 0, 0, 0, 0, 0, View(), flat_pose), elapsed_s=0.02)
        angles = np.array([-0.7, 0.7, -0.7, 0.7])
        eye.render((0, 1.3, 0, 0, 0, 0, 1), angles, (side, side), target.offFBO)
        GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, target.offFBO)
        pixels = GL.glReadPixels(0, 0, side, side, GL.GL_RGB, GL.GL_UNSIGNED_BYTE)
        target.free()
    return np.frombuffer(pixels, np.uint8).reshape(side, side, 3).astype(float)


def test_the_openxr_client_shows_the_looks_floor():
    env = mate_envs.parallel_env(TASK, look={"base": "office", "floor": (0.9, 0.05, 0.05)})
    env.reset(seed=0)
    shares = []
    for look in (env.look, None):
        scene = as_mjcf(env.simulation.source, look)
        red, green, blue = np.moveaxis(through_a_headset(scene, env.simulation.pose), -1, 0)
        shares.append(np.mean(red > 2 * (green + blue) + 20))
    assert shares[0] > 0.1
    assert shares[1] < 0.01


def test_ticks_go_on_while_a_room_is_built_and_frames_wait_for_it(tmp_path, monkeypatch):
    may_build = threading.Event()
    build = furnished.as_shapes

    def build_when_allowed(*arguments):
        assert may_build.wait(60)
        return build(*arguments)

    monkeypatch.setattr(furnished, "as_shapes", build_when_allowed)
    table = Table(tmp_path, options={"look": "office"})
    feed = Feed(table.session)
    peer, sent = watcher(table.session)
    for _ in range(3):
        table.run(1)
        feed.send([peer], 0.0)
    assert set(kinds(sent)) == {"status"}

    may_build.set()
    parts = feed.scenes.of("shapes").result()
    sent.clear()
    for _ in parts:
        feed.send([peer], 0.0)
    order = [kind for kind in kinds(sent) if kind != "status"]
    assert order[: len(parts) + 1] == ["scene_part"] * len(parts) + ["frame"]
    assert max(map(len, sent)) < 100_000
    scene = json.loads("".join(json.loads(part)["text"] for part in parts))
    assert {shape.get("image") for shape in scene["shapes"]} == {None, *range(len(scene["images"]))}

    table.seat("robot_1")
    table.record()
    assert feed.scenes.of("shapes").result() is parts  # a recording has the room of its practice
    table.run(2)
    assert table.finish().provenance["look"] == "office"
    assert feed.scenes.of("shapes").result() != parts
    feed.scenes.close()
    table.session.close()


def test_a_plain_scene_is_one_message_in_the_first_tick(table):
    peer, sent = watcher(table.session)
    Feed(table.session).send([peer], 0.0)
    assert kinds(sent) == ["scene", "log", "status", "frame"]
    assert "images" not in json.loads(sent[0])


def test_a_scene_that_no_client_would_accept_is_refused(monkeypatch):
    monkeypatch.setattr(scene_messages, "MAX_SCENE_BYTES", 1000)
    env = mate_envs.parallel_env(TASK, look="lab")
    with (
        closing(scene_messages.SceneMessages(env, real_time=False)) as scenes,
        pytest.raises(InputError, match="lighter models"),
    ):
        scenes.of("shapes").result()


def test_a_scene_that_cannot_be_sent_ends_only_that_clients_connection(tmp_path, monkeypatch):
    monkeypatch.setattr(scene_messages, "MAX_SCENE_BYTES", 1000)
    table = Table(tmp_path, options={"look": "office"})
    feed = Feed(table.session)
    peer, _ = watcher(table.session)
    refusals = []
    peer.connection.refuse = refusals.append
    other, sent_to_other = watcher(table.session)
    other.hello = replace(other.hello, scene="none")
    with closing(feed.scenes), closing(table.session):
        feed.scenes.of("shapes").exception()
        feed.send([peer, other], 0.0)
    assert [refusal.code for refusal in refusals] == ["no_scene"]
    assert kinds(sent_to_other) == ["status", "frame"]


POSTER_TASK = """
from mate_envs import register_task
from mate_envs.authoring import Mesh, Role, Room, Rule, Start, Task

def declare():
    return Task(
        roles=[Role("only", "Stand.")],
        props=[Room(), Mesh("poster", "poster.glb", fixed=True, up="z")],
        starts={"robot_0": Start((1, 1), (1, 1)), "poster": Start((0, 0), (0, 0))},
        milestones=[Rule("never", lambda world: world.fallen("robot_0"))],
        failures=[],
        time_limit_s=10,
    )

register_task("mine/Poster-v0", declare)
"""


def write_poster(path):
    """A box of 1 m whose upper half is red, and whose lower half is blue."""
    box = trimesh.creation.box(bounds=[(-0.5, -0.5, 0), (0.5, 0.5, 1)])
    pixels = np.zeros((32, 32, 3), np.uint8)
    pixels[:16, :, 0] = 255
    pixels[16:, :, 2] = 255
    uv = 0.1 + 0.8 * (box.vertices[:, [0, 2]] + (0.5, 0))
    material = trimesh.visual.material.PBRMaterial(baseColorTexture=Image.fromarray(pixels))
    box.visual = trimesh.visual.TextureVisuals(uv, material)
    box.export(path)


def is_red_above_blue(image):
    red, green, blue = np.moveaxis(image, -1, 0)
    red_rows = np.nonzero(red > 3 * (green + blue) + 40)[0]
    blue_rows = np.nonzero(blue > 3 * (red + green) + 40)[0]
    return min(len(red_rows), len(blue_rows)) > 200 and red_rows.mean() < blue_rows.mean()


def test_both_kinds_of_client_show_a_mesh_prop_with_its_texture_upright(tmp_path, page_built):
    write_poster(tmp_path / "poster.glb")
    (tmp_path / "task.py").write_text(POSTER_TASK)
    variables = {"MATE_TASKS": str(tmp_path / "task.py")}
    with serving(
        "mine/Poster-v0", tmp_path / "store", "--partner", "zero", env=variables
    ) as server:
        (tmp_path / "poster.glb").unlink()
        update = mujoco_update(server)
        assert is_red_above_blue(screenshot(server))

    source = received_source(update.scene)
    model = source.compile()
    qpos, places, quats = np.split(update.frame.pose, [model.nq, model.nq + 3 * model.nmocap])
    assert is_red_above_blue(rendered(source, (qpos, places.reshape(-1, 3), quats.reshape(-1, 4))))
    with pytest.raises(MateError):
        received_source(update.scene | {"assets": {}})
