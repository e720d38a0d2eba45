"""An episode holds its models, and names no other file."""

import json
import shutil
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import minari
import numpy as np
import pytest

from mate_data import EpisodeStore
from mate_data.episode.codec import encode
from mate_data.episode.joint_episode import StoreError
from mate_data.exports.keypoints import keypoints
from mate_data.exports.to_minari import export_minari
from mate_data.exports.view import View
from mate_data.playback.rebuild import closed_source, rebuild_options, simulation_of, source_of
from mate_data.recording.collect import Setting, collect
from mate_data.store.selection import Selection
from mate_data.verification import verify
from mate_envs.base.errors import InputError
from mate_envs.rendering.renderer import Renderer
from mate_envs.scene.assets import asset_name
from tests.helpers import PRIVATE_NETWORK, ROOT, has_private_network, need, python
from tests.models.conftest import TASK_ID
from tests.models.made import image, write_tin

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("own_cache_with_meshes")]


def collected(folder="store", **options):
    store = EpisodeStore(folder)
    [outcome] = collect(Setting(TASK_ID, {"max_cycles": 5, **options}), store, 1)
    return store[outcome.id]


@pytest.fixture
def episode(task_file):
    return collected()


def test_only_an_episode_with_assets_has_format_2(episode):
    assert b"\nformat 2\n" in encode(episode)[:40]
    assert {name[65:] for name in episode.scene.files} == {"obj", "png", "json"}
    episode.scene = replace(episode.scene, files={})
    assert b"\nformat 1\n" in encode(episode)[:40]


def test_an_episode_verifies_and_renders_without_the_models_files(episode, task_file):
    shutil.rmtree(task_file.parent / "models")
    assert verify(episode).ok
    renderer = Renderer(source_of(episode))
    renderer.pose(*episode.pose(0))
    picture = renderer.rgb("robot_0/head_wide", (240, 320)).astype(int)
    rows, columns = np.nonzero(picture[..., 1] + picture[..., [0, 2]].min(axis=2) < 20)
    camera = "robot_0/head_wide"
    values, names = keypoints(episode, simulation_of(episode), renderer, camera, np.array([0]))
    at = dict(zip(names, (values[0] + 1) / 2, strict=True))
    is_thing = np.abs(columns - 320 * at["thing/grip.x"]) < 10
    assert rows[is_thing].min() == pytest.approx(240 * at["thing/top.y"], abs=4)
    assert rows[is_thing].max() == pytest.approx(240 * at["thing/bottom.y"], abs=4)


def test_a_minari_export_needs_no_models_file(episode, task_file):
    shutil.rmtree(task_file.parent / "models")
    view = View("robot_0", "pixels", image_size=32)
    export_minari(EpisodeStore("store"), "mine/tins-v0", view, Selection())
    env = minari.load_dataset("mine/tins-v0").recover_environment()
    assert env.unwrapped.team.simulation.source.mjcf == episode.scene.mjcf


def test_a_changed_model_is_another_task_but_leaves_old_episodes_valid(episode, task_file):
    write_tin(task_file.parent / "models", height=0.17)
    assert verify(episode).ok
    with pytest.raises(InputError, match=r"model of thing .* has changed since"):
        collected()
    assert collected("other").id != episode.id


def test_an_options_file_is_recorded_by_name_and_hash(task_file, tmp_path):
    first = collected(model=write_tin(tmp_path / "alice"))
    assert collected(model=str(write_tin("bob"))).id == first.id
    assert collected(model=str(write_tin("bob", height=0.2))).id != first.id
    assert first.provenance["task_options"]["model"] == "tin.obj"
    assert "alice" not in json.dumps(first.provenance) + first.scene.mjcf

    first.provenance["task_options"]["model"] = str(tmp_path / "alice/tin.obj")
    del first.provenance["env_options"]["mesh_sha256"]
    with pytest.raises(StoreError, match="does not hold the model of thing"):
        rebuild_options(first)


def test_a_scene_may_name_only_its_own_whole_assets(episode):
    mjcf, files = episode.scene.mjcf, episode.scene.files
    mesh, texture = (next(name for name in files if name.endswith(end)) for end in ("obj", "png"))
    Path(mesh).write_bytes(files[mesh])  # where MuJoCo would look next

    def swapped(name, content):
        new_name = asset_name(content, name[-4:])
        return mjcf.replace(name, new_name), {**files, new_name: content}

    huge = image()[:16] + (20_000).to_bytes(4) * 2 + image()[24:]
    cases = [
        (mjcf, {texture: files[texture]}, "refers to files"),
        (mjcf.replace(mesh, f"./{mesh}"), files, "refers to files"),
        (mjcf.replace("<compiler ", '<compiler meshdir="." '), files, "refers to files"),
        (mjcf.replace("model/obj", "model/usd"), files, "refers to files"),
        (mjcf.replace(f'file="{texture}"', f'fileup="{texture}"'), files, "refers to files"),
        (mjcf.replace("<asset>", f'<asset><hfield file="{texture}"/>'), files, "refers to files"),
        (mjcf, {**files, mesh: files[mesh] + b"\n"}, "not named by the hash"),
        (*swapped(mesh, b"mtllib a.mtl\n" + files[mesh]), "plain list of triangles"),
        (*swapped(mesh, files[mesh] + b"f 1/1/99999 2/2/2 3/3/3\n"), "plain list of triangles"),
        (*swapped(texture, huge), "more than 512 MiB"),
    ]
    assert closed_source(mjcf, files, "it").assets == files
    for text, assets, cause in cases:
        with pytest.raises(StoreError, match=cause):
            closed_source(text, assets, "it")


def test_a_bare_ray_worker_renders_augments_verifies_and_collects(task_file):
    need(find_spec("ray") and has_private_network(), "needs Ray, ip and a network namespace")
    variables = {"PYTHONPATH": str(ROOT), "MATE_TASKS": str(task_file)}
    result = python("tests.models.on_ray", command="-m", prefix=PRIVATE_NETWORK, env=variables)
    assert result.returncode == 0, result.stderr
    source, variant = EpisodeStore("store")
    assert source.success
    assert variant.provenance["parent_id"] == source.id
    assert variant.scene == source.scene
    seen = json.loads(Path("seen.json").read_text())
    assert seen["same_frame"]
    assert seen["drifts"] == pytest.approx([0, 0], abs=1e-5)
    [here], [there] = EpisodeStore("here"), EpisodeStore("there")
    assert here.id == there.id
    np.testing.assert_array_equal(here.qpos, there.qpos)
