"""Rooms with the user's surfaces and furniture."""

import pickle
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image

import mate_envs
from mate_envs.base.errors import InputError
from mate_envs.rendering.looks.apply import apply_look
from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.modelling.editor import SceneEditor
from mate_envs.rendering.looks.option import look_config
from mate_envs.rendering.looks.own.furniture import Use
from mate_envs.rendering.looks.own.pieces import TRIANGLES, piece_of
from mate_envs.rendering.looks.rooms import own_lining
from mate_envs.rendering.looks.rooms.extent import standard_room
from tests.helpers import need
from tests.looks.helpers import posed

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("own_cache_with_meshes")]

DEBIAN = Path("/usr/share/sweethome3d/furniture")
MAGENTA = (1, 0, 1)
SIZE = (120, 160)


@pytest.fixture(autouse=True)
def nothing_read_yet():
    piece_of.cache_clear()


@pytest.fixture(scope="module")
def relay():
    environment = mate_envs.parallel_env("BottleRelay")
    environment.reset(seed=0)
    yield environment
    environment.close()


def image_of(env, look, seed=0):
    renderer = posed(env, look, seed)
    image = renderer.rgb("scene", SIZE).astype(int)
    renderer.close()
    return image


def is_magenta(image):
    return image[..., [0, 2]].min(axis=-1) > 2 * image[..., 1] + 30


def parts_of(env, look, seed=0):
    editor = SceneEditor(env.simulation.source.spec())
    apply_look(editor, Look(look_config(look), env.task, seed))
    return editor.parts


def own_parts(parts, config, use):
    pieces = filter(None, map(piece_of, config.furniture.for_use(use)))
    materials = {material for piece in pieces for material in piece.thing.parts}
    return [part for part in parts if part.material in materials]


def save_box(name, size, colour=MAGENTA):
    """An OBJ file of a box that stands on the origin, with y up."""
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    width, depth, height = size
    box = trimesh.creation.box(bounds=[(-width / 2, 0, -depth / 2), (width / 2, height, depth / 2)])
    path.with_suffix(".mtl").write_text("newmtl paint\nKd {} {} {}\n".format(*colour))
    obj = trimesh.exchange.obj.export_obj(box, header=None)
    path.write_text(f"mtllib {path.stem}.mtl\nusemtl paint\n{obj}")


@pytest.mark.parametrize(("key", "share"), [("floor", 0.4), ("walls", 0.15), ("tables", 0.005)])
def test_a_plain_base_changes_only_what_is_named(relay, key, share):
    Image.new("RGB", (50, 37), (255, 0, 255)).save("photo.png")
    plain = image_of(relay, "plain")
    for value in (MAGENTA, "photo.png"):
        changed = image_of(relay, {"base": "plain", key: value})
        named = is_magenta(changed)
        assert named.mean() > share
        assert (changed != plain)[~named].any(axis=-1).mean() < 0.002  # edges


@pytest.mark.parametrize("base", ["kitchen", "living_room", "random", "unseen"])
def test_nothing_covers_or_replaces_the_users_tables(relay, base):
    for seed in range(4):
        parts = parts_of(relay, {"base": base, "tables": MAGENTA, "clutter": 0}, seed)
        bodies = {part.geom.parent.name for part in parts if part.material.colour == MAGENTA}
        assert len(bodies) == 3


@pytest.mark.parametrize("base", ["plain", "kitchen"])
def test_a_folder_of_models_lines_the_walls_where_no_robot_walks(relay, base):
    save_box("models/Wardrobe/WARDROBE.OBJ", (1.0, 0.6, 2.0))
    save_box("models/bed.obj", (1.4, 2.0, 0.6))
    for stray in (".DS_Store", "._bed.obj", "readme.txt", "settings.xml"):
        Path("models", stray).write_text("<stray/>")
    config = look_config({"base": base, "furniture": "models"})
    sizes = [model.size_m for model in config.furniture.models]
    np.testing.assert_allclose(sizes, [(1.0, 0.6, 2.0), (1.4, 2.0, 0.6)])

    parts = own_parts(parts_of(relay, config), config, Use.FLOOR)
    vertices = np.concatenate([part.mesh.vertices for part in parts])
    room = standard_room(relay.task)
    assert (np.abs(vertices[:, :2]) >= (room.length_m / 2, room.width_m / 2)).any(axis=1).all()
    assert set(vertices[:, 2].round(3)) == {0, 0.6, 2.0}
    assert is_magenta(image_of(relay, config)).mean() > 0.03


def test_small_models_are_clutter_unless_they_could_be_taken_for_the_object_or_a_mark(relay):
    save_box("things/stamp.obj", (0.04, 0.04, 0.06))
    save_box("things/WaterFlask.obj", (0.04, 0.04, 0.07))
    save_box("things/coaster.obj", (0.08, 0.08, 0.005), (0.1, 0.4, 0.9))
    config = look_config({"base": "plain", "furniture": "things", "clutter": 6})
    parts = [part for seed in range(3) for part in parts_of(relay, config, seed)]
    heights = {
        np.ptp(part.mesh.vertices[:, 2]).round(3) for part in own_parts(parts, config, Use.TABLE)
    }
    assert heights == {0.06}


def test_a_model_in_centimetres_is_refused_until_its_unit_is_given():
    save_box("models/sofa.obj", (200, 90, 80))
    with pytest.raises(InputError, match=r'sofa.obj measures 200 x 90 x 80 m.*"unit": "cm"'):
        look_config({"furniture": "models"})
    [sofa] = look_config({"furniture": {"path": "models", "unit": "cm"}}).furniture.models
    assert piece_of(sofa)[1:4] == pytest.approx((2, 0.9, 0.8))


def test_a_model_without_its_materials_gives_a_warning():
    save_box("models/chest.obj", (1, 0.5, 0.8))
    Path("models/chest.mtl").unlink()
    with pytest.warns(UserWarning, match=r"lacks some colours: chest\.mtl"):
        look_config({"furniture": "models"})


def test_a_changed_material_changes_the_record_and_stops_a_worker():
    save_box("models/chest.obj", (1, 0.5, 0.8))
    config = pickle.loads(pickle.dumps(look_config({"furniture": "models"})))
    Path("models/chest.mtl").write_text("newmtl paint\nKd 0.1 0.1 0.1\n")
    assert look_config({"furniture": "models"}).record() != config.record()
    with pytest.raises(InputError, match=r"chest\.obj has changed"):
        piece_of(config.furniture.models[0])
    shutil.rmtree("models")
    with pytest.raises(InputError, match="not on this machine"):
        piece_of(config.furniture.models[0])


def test_a_detailed_model_is_simplified_and_keeps_its_size_and_its_texture():
    ball = trimesh.creation.icosphere(5, 0.5)
    picture = Image.new("RGB", (64, 64), (255, 0, 0))
    picture.paste((0, 0, 255), (32, 0, 64, 64))
    ball.visual = trimesh.visual.TextureVisuals(0.5 + 0.9 * ball.vertices[:, :2], image=picture)
    ball.export("ball.glb")
    [model] = look_config({"furniture": "ball.glb"}).furniture.models
    piece = piece_of(model)
    [(material, [mesh])] = piece.thing.parts.items()
    assert len(mesh.faces) <= TRIANGLES[Use.FLOOR] < len(ball.faces)
    assert piece[1:4] == pytest.approx((1, 1, 1), abs=0.02)
    assert material.texture.pixels[0, -1].tolist() == [0, 0, 255]
    assert mesh.uv[:, 0] == pytest.approx(0.5 + 0.9 * mesh.vertices[:, 1], abs=0.02)


def test_a_library_gives_only_indoor_furniture_and_its_credits(relay):
    save_box("cube.obj", (1, 1, 1))
    entries = [
        ("Chest", "Living room", "cube.obj", 0),
        ("Shelf", "Living room", "cube.obj", 140),
        ("Broken", "Living room", "broken.obj", 0),
        ("Collada", "Living room", "cube.dae", 0),
        ("Scooter", "Vehicles", "cube.obj", 0),
    ]
    lines = ["license=CC0"]
    for n, (name, category, model, elevation) in enumerate(entries, 1):
        lines += [f"name#{n}={name}", f"category#{n}={category}", f"model#{n}=/{model}"]
        lines += [f"width#{n}=90", f"depth#{n}=40", f"height#{n}=70", f"creator#{n}=Zoë"]
        lines += [f"elevation#{n}={elevation}"]
    with zipfile.ZipFile("MINE.SH3F", "w") as library:
        library.writestr("PluginFurnitureCatalog.properties", "\n".join(lines).encode("latin-1"))
        library.writestr("broken.obj", "f 1 2 3")
        library.write("cube.obj")
        library.write("cube.mtl")
    config = look_config({"base": "living_room", "furniture": "MINE.SH3F"})
    chest, shelf, broken = config.furniture.models
    assert config.furniture.credits()[0] == "Chest by Zoë (MINE.SH3F): CC0"
    assert piece_of(chest)[1:] == pytest.approx((0.9, 0.4, 0.7, 0))
    assert piece_of(shelf)[1:] == pytest.approx((0.9, 0.4, 2.1, 1.4))
    with pytest.warns(UserWarning, match="leaves out Broken"):
        assert piece_of(broken) is None
    assert is_magenta(image_of(relay, config)).mean() > 0.01


def test_debians_libraries_furnish_a_room(relay, monkeypatch):
    need(DEBIAN.is_dir(), "Install Debian's sweethome3d-furniture.")
    offered = {}

    def noting(model):
        offered[model] = piece_of(model)
        return offered[model]

    monkeypatch.setattr(own_lining, "piece_of", noting)
    config = look_config({"base": "living_room", "furniture": DEBIAN, "clutter": 0})
    assert len(config.furniture.for_use(Use.FLOOR)) > 200
    shown = {part.material for part in parts_of(relay, config)}
    placed = {model: piece for model, piece in offered.items() if shown >= set(piece.thing.parts)}
    assert len(placed) >= 10
    for model, piece in placed.items():
        size_m = (piece.width_m, piece.depth_m, piece.height_m - piece.bottom_m)
        assert size_m == pytest.approx(model.size_m, rel=0.15)
        triangles = sum(len(mesh.faces) for [mesh] in piece.thing.parts.values())
        assert triangles <= 2 * TRIANGLES[model.use]

    from_the_files = image_of(relay, config)
    piece_of.cache_clear()
    assert np.array_equal(image_of(relay, config), from_the_files)
    built_in = image_of(relay, {"base": "living_room", "clutter": 0})
    assert (np.abs(from_the_files - built_in).max(axis=-1) > 30).mean() > 0.05
