"""Model files as people really have them."""

import contextlib
import struct
import zipfile
from pathlib import Path

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from mate_envs.base.errors import InputError
from mate_envs.scene.models import limits
from mate_envs.scene.models.library import Library
from mate_envs.scene.models.limits import ModelError
from mate_envs.scene.models.reader import read_member, read_model
from tests.models.made import BLUE, RED, cylinder, edited_glb, image, obj_text, write_tin

TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\n"


def colour_at(part, vertex):
    height, width = part.texture.shape[:2]
    u, v = part.uv[vertex]
    return tuple(part.texture[int(v * height), int(u * width)].tolist())


def is_red_above_blue(model):
    [part] = model.parts
    heights = part.vertices[:, 2]
    return (colour_at(part, heights.argmax()), colour_at(part, heights.argmin())) == (RED, BLUE)


def glb():
    return trimesh.load_scene(write_tin("source")).export(file_type="glb")


def write_mjcf(body, head=""):
    Path("thing.xml").write_text(
        f"<mujoco>{head}<worldbody><body>{body}</body></worldbody></mujoco>"
    )
    return "thing.xml"


def test_every_format_gives_the_same_shape_and_an_upright_texture():
    write_tin("assets")
    Path("tin.GLB").write_bytes(glb())
    for name, content in trimesh.load_scene("assets/tin.obj").export(file_type="gltf").items():
        Path(name).write_bytes(content)
    cylinder().export("binary.STL", file_type="stl")
    cylinder().export("text.stl", file_type="stl_ascii")
    assets = """<compiler assetdir="assets"/><asset><mesh file="tin.obj"/>
        <texture type="2d" file="label.png"/><material name="m" texture="label"/></asset>"""
    mjcf = write_mjcf('<geom type="mesh" mesh="tin" material="m"/>', assets)
    for file in ("assets/tin.obj", "tin.GLB", "model.gltf", mjcf, "binary.STL", "text.stl"):
        model = read_model(file)
        np.testing.assert_allclose(model.bounds, cylinder().bounds, atol=1e-6)
        assert model.triangle_count == len(cylinder().faces)
        assert file.lower().endswith(".stl") or is_red_above_blue(model), file


def test_computed_normals_are_smooth_on_a_round_side_and_sharp_at_its_rim():
    cylinder().export("tin.stl")
    [part] = read_model("tin.stl").parts
    on_side = np.abs(part.normals[:, 2]) < 0.5
    np.testing.assert_allclose(np.abs(part.normals[~on_side, 2]), 1)
    np.testing.assert_allclose(
        part.normals[on_side, :2], part.vertices[on_side, :2] / 0.03, atol=0.06
    )


def test_an_obj_from_windows_finds_its_materials():
    Path("Textures").mkdir()
    Path("Textures/Étiquette 1.JPG").write_bytes(image("PNG"))
    mtl = (
        "newmtl my label\r\n\tmap_Kd -s 1 1 1 -bm 0.5 C:\\Users\\Zoé\\textures\\étiquette 1.jpg\r\n"
    )
    Path("My Tin.MTL").write_bytes(mtl.encode("latin-1"))
    text = obj_text(cylinder(), "mtllib my tin.mtl\nusemtl my label")
    Path("TIN.OBJ").write_bytes(text.replace("\n", "\r\n").replace("v ", "v\t").encode("utf-8-sig"))
    model = read_model("TIN.OBJ")
    assert is_red_above_blue(model)
    assert not model.missing


def test_an_obj_keeps_its_materials_apart_and_counts_negative_indices_from_their_line():
    obj = f"mtllib a.mtl\n{TRIANGLE}usemtl red\nf -3 -2 -1\n"
    obj += "v 0 0 5\nv 1 0 5\nv 1 1 5\nv 0 1 5\nusemtl glass\nf -4 -3 -2 -1\n"
    mtl = b"newmtl red\nKd 1 0 0\nnewmtl glass\nKd 0 0 1\nd 0.5\n"
    model = read_member({"x/a.obj": obj.encode(), "x/a.mtl": mtl}, "x/a.obj")
    found = {part.colour: (len(part.faces), part.vertices[0, 2]) for part in model.parts}
    assert found == {(1, 0, 0, 1): (1, 0), (0, 0, 1, 0.5): (2, 5)}


def test_vertex_colours_become_a_texture():
    shape = trimesh.util.concatenate(cylinder(), cylinder().apply_translation((0, 0, 1)))
    shape.visual.vertex_colors = np.where(shape.vertices[:, 2:] > 0.5, RED, BLUE).astype(np.uint8)
    for file in ("colours.obj", "colours.glb"):
        shape.export(file)
        assert is_red_above_blue(read_model(file))


def test_a_glb_places_its_nodes_and_keeps_mirrored_faces_outwards():
    scene = trimesh.Scene()
    scene.add_geometry(cylinder(), transform=np.diag([-2.0, 1, 1, 1]))
    scene.export("mirrored.glb")
    model = read_model("mirrored.glb")
    assert model.size[0] == pytest.approx(0.12)
    assert np.linalg.det(model.triangles).sum() > 0


@pytest.mark.parametrize("lost", ["tin.mtl", "label.png"])
def test_a_missing_material_or_texture_is_named(lost):
    write_tin(".")
    Path(lost).unlink()
    model = read_model("tin.obj")
    assert model.missing == (lost,)
    assert model.parts[0].texture is None


@pytest.mark.parametrize("reference", ["../private.png", "{}/private.png", "link.png", "file://{}"])
def test_nothing_outside_the_models_folder_is_read(reference, tmp_path):
    file = write_tin("model")
    Path("private.png").write_bytes(image())
    Path("model/link.png").symlink_to(tmp_path / "private.png")
    reference = reference.format(tmp_path)
    Path("model/tin.mtl").write_text(f"newmtl label\nmap_Kd {reference}\n")

    def refer(header):
        header["images"] = [{"uri": reference}]

    Path("model/tin.glb").write_bytes(edited_glb(glb(), refer))
    for model in (read_model(file), read_model("model/tin.glb")):
        assert model.parts[0].texture is None
        assert model.missing == (reference,)


@pytest.mark.parametrize(
    ("head", "message"),
    [
        ('<asset><mesh file="../outside.stl"/></asset>', "not in its folder"),
        ('<compiler meshdir=".."/><asset><mesh file="outside.stl"/></asset>', "not in its folder"),
        ('<include file="../outside.stl"/>', "not in its folder"),
        ('<include file="thing.xml"/>', "includes itself"),
        ('<extension><plugin plugin="mujoco.sdf.torus"/></extension>', "<plugin>"),
        ('<asset><texture builtin="flat" width="99999" height="9"/></asset>', "generates"),
    ],
)
def test_an_mjcf_loads_nothing_foreign(head, message, monkeypatch):
    cylinder().export("outside.stl")
    Path("model").mkdir()
    monkeypatch.chdir("model")
    with pytest.raises(ModelError, match=message):
        read_model(write_mjcf('<geom size="1"/>', head))


def test_broken_files_are_refused_with_their_cause():
    stl = cylinder().export(file_type="stl")

    def compress(header):
        header["extensionsRequired"] = ["KHR_draco_mesh_compression"]

    def loop(header):
        header["nodes"][0]["children"] = [0]

    cases = [
        ("a.obj", b"", "is empty"),
        ("a.obj", TRIANGLE.encode(), "no triangles"),
        ("a.obj", f"{TRIANGLE}f 1 2 9\n".encode(), "damaged"),
        ("a.obj", b"v 0 0 nan\nv 1 0 0\nv 0 1 0\nf 1 2 3\n", "NaN"),
        ("a.obj", b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        ("a.stl", stl[:-20], "cut short"),
        ("a.glb", glb()[:-20], "cut short"),
        ("a.glb", edited_glb(glb(), compress), "Draco"),
        ("a.glb", edited_glb(glb(), loop), "tree"),
        ("a.xml", b"<robot/>", "not MJCF"),
        ("a.fbx", b"Kaydara", r"must end in one of \.obj"),
    ]
    for name, content, cause in cases:
        with pytest.raises(ModelError, match=f"{name}.*{cause}"):
            read_member({name: content}, name)
    with pytest.raises(ModelError, match="no such file"):
        read_model("gone.obj")


@pytest.mark.parametrize("kind", ["obj", "stl", "glb"])
@given(data=st.data())
def test_a_damaged_file_gives_a_valid_model_or_an_error_of_ours(kind, data):
    content = cylinder().export(file_type=kind)
    content = bytearray(content.encode() if kind == "obj" else content)
    for place in data.draw(st.lists(st.integers(0, len(content) - 1), max_size=4)):
        content[place] = data.draw(st.integers(0, 255))
    with contextlib.suppress(ModelError), np.errstate(all="ignore"):
        model = read_member({f"a.{kind}": bytes(content)}, f"a.{kind}")
        assert np.isfinite(model.triangles).all()


def test_what_is_beyond_a_limit_is_refused():
    count = limits.MAX_TRIANGLES + 1
    many = {"a.stl": bytes(80) + struct.pack("<I", count) + bytes(50 * count)}
    many["a.obj"] = (TRIANGLE + "f 1 2 3\n" * count).encode()
    for name in many:
        with pytest.raises(ModelError, match="300,000 triangles"):
            read_member(many, name)
    with Path("large.glb").open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(ModelError, match="128 MiB"):
        read_model("large.glb")
    write_tin(".")
    Image.new("RGB", (4096, 2)).save("label.png")
    assert read_model("tin.obj").parts[0].texture.shape[1] == limits.TEXTURE_PX
    Image.new("RGB", (limits.MAX_TEXTURE_PX + 1, 2)).save("label.png")
    with pytest.raises(ModelError, match=r"label\.png has a side of more than 8192"):
        read_model("tin.obj")


def test_a_library_gives_its_models_upright_at_the_catalogues_size():
    catalogue = "id#1=Me#tin\nname#1=Bo\\u00eete\nmodel#1=/m/tin.obj\nwidth#1=6\ndepth#1=8\n"
    catalogue += "height#1=20\nmodelRotation#1=1 0 0 0 0 1 0 -1 0\n"
    with zipfile.ZipFile("my.sh3f", "w") as archive:
        archive.writestr("PluginFurnitureCatalog.properties", catalogue)
        for file in write_tin("m").parent.iterdir():
            archive.write(file)
    library = Library("my.sh3f")
    model = library.read(library.find("boîte"))
    np.testing.assert_allclose(model.bounds, [(-0.03, -0.04, 0), (0.03, 0.04, 0.2)], atol=1e-9)
    assert is_red_above_blue(model)
    with pytest.raises(InputError, match="Did you mean 'tin'"):
        library.find("tinn")
