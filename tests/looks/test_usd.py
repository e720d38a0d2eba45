"""`mate export usd`, read back with usd-core."""

import dataclasses
import json
import shutil
from contextlib import closing, suppress
from pathlib import Path

import mujoco
import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from mate_data.exports.to_usd import SCENE_FILE, UsdView, export_usd
from mate_data.playback.looks import look_of
from mate_data.playback.rebuild import source_of
from mate_envs.base.errors import InputError
from mate_envs.rendering.looks.option import look_config
from mate_envs.rendering.options import RenderOptions
from mate_envs.rendering.renderer import Renderer
from tests.helpers import mate_here, need_extra

with suppress(ImportError):
    from pxr import Gf, Usd, UsdGeom, UsdLux, UsdShade, UsdValidation

pytestmark = pytest.mark.slow

FPS = 5
TICKS_PER_FRAME = 10
SHORT = "BottleRelay-000001"


@pytest.fixture(scope="module", autouse=True)
def usd_core():
    need_extra("pxr")


@pytest.fixture(scope="module")
def whole(collected):
    return collected["BottleRelay-000000"]


@pytest.fixture(scope="module")
def kitchen(whole):
    return look_of(whole, look_config("kitchen"))


@pytest.fixture(scope="module")
def stage(whole, kitchen, tmp_path_factory):
    """It is opened after its folder has moved."""
    folder = tmp_path_factory.mktemp("usd")
    export_usd(whole, folder / "new" / "a scène [1]", UsdView(FPS, kitchen))
    moved = shutil.move(folder / "new" / "a scène [1]", folder / "moved")
    return Usd.Stage.Open(str(Path(moved) / SCENE_FILE))


def to_world(prim, frame):
    """USD's matrices act on rows."""
    return np.array(UsdGeom.Xformable(prim).ComputeLocalToWorldTransform(frame))


def meshes_under(prim):
    return [UsdGeom.Mesh(child) for child in Usd.PrimRange(prim) if child.IsA(UsdGeom.Mesh)]


def world_points(mesh, frame):
    points = np.array(mesh.GetPointsAttr().Get())
    return (np.c_[points, np.ones(len(points))] @ to_world(mesh.GetPrim(), frame))[:, :3]


def triangles_of(mesh):
    return np.array(mesh.GetFaceVertexIndicesAttr().Get()).reshape(-1, 3)


def pixels_of(points, stage, camera, frame, size):
    """The (column, row) of world points, as USD's own camera model projects them."""
    frustum = UsdGeom.Camera.Get(stage, f"/World/Cameras/{camera}").GetCamera(frame).frustum
    matrix = frustum.ComputeViewMatrix() * frustum.ComputeProjectionMatrix()
    projected = np.array([matrix.Transform(Gf.Vec3d(*point)) for point in points.tolist()])
    assert (np.abs(projected[:, 2]) < 1).all(), "It lies outside the clipping range."
    return (projected[:, :2] * (1, -1) + 1) / 2 * size[::-1]


def test_the_stage_is_in_metres_with_z_up_and_lasts_as_long_as_the_episode(stage, whole):
    assert UsdGeom.GetStageMetersPerUnit(stage) == 1
    assert UsdGeom.GetStageUpAxis(stage) == "Z"
    seconds = (stage.GetEndTimeCode() - stage.GetStartTimeCode()) / stage.GetTimeCodesPerSecond()
    assert whole.duration_s - 1 / FPS < seconds <= whole.duration_s + 1e-9
    robot = meshes_under(stage.GetPrimAtPath("/World/robot_0"))
    heights = np.concatenate([world_points(mesh, 0)[:, 2] for mesh in robot])
    assert heights.min() == pytest.approx(0, abs=0.02)
    assert heights.max() == pytest.approx(1.3, abs=0.05)


def test_usds_validators_find_nothing(stage):
    validators = UsdValidation.ValidationRegistry().GetOrLoadAllValidators()
    errors = UsdValidation.ValidationContext(validators).Validate(stage)
    assert len(validators) > 10
    assert [error.GetMessage() for error in errors] == []


def test_bodies_are_where_the_episode_has_them(stage, whole):
    model = source_of(whole).compile()
    data = mujoco.MjData(model)
    robot = stage.GetPrimAtPath("/World/robot_1")
    links = {prim.GetName(): prim for prim in Usd.PrimRange(robot)}
    for frame in np.linspace(0, stage.GetEndTimeCode(), 6).round().astype(int).tolist():
        tick = frame * TICKS_PER_FRAME
        bottle = to_world(stage.GetPrimAtPath("/World/bottle"), frame)
        pose = whole.objects["bottle"][tick]
        rotation = Rotation.from_quat(pose[3:], scalar_first=True).as_matrix()
        assert bottle[3, :3] == pytest.approx(pose[:3], abs=2e-3)
        assert pytest.approx(rotation, abs=2e-2) == bottle[:3, :3].T

        data.qpos = whole.qpos[tick]
        mujoco.mj_kinematics(model, data)
        for link in ("pelvis", "left_ankle_roll_link", "right_hand_index_1_link"):
            matrix = to_world(links[link], frame)
            body = data.body(f"robot_1/{link}")
            assert matrix[3, :3] == pytest.approx(body.xpos, abs=1e-5)
            assert matrix[:3, :3].T.ravel() == pytest.approx(body.xmat, abs=1e-5)


@pytest.mark.parametrize("camera", ["scene", "robot_0/head", "robot_1/head_wide"])
def test_the_bottle_projects_onto_its_pixels_in_mates_own_image(stage, whole, kitchen, camera):
    size = (240, 320)
    bottle = meshes_under(stage.GetPrimAtPath("/World/bottle"))
    errors_px = []
    with closing(Renderer(source_of(whole), RenderOptions(), kitchen)) as renderer:
        label = renderer.segmentation_names.index("bottle")
        for frame in range(0, int(stage.GetEndTimeCode()), 6):
            renderer.pose(*whole.pose(frame * TICKS_PER_FRAME))
            seen = np.argwhere(renderer.segmentation(camera, size) == label)[:, ::-1] + 0.5
            if len(seen) < 10:
                continue
            points = np.concatenate([world_points(mesh, frame) for mesh in bottle])
            pixels = pixels_of(points, stage, camera.replace("/", "_"), frame, size)
            margins = np.r_[seen.min(0) - pixels.min(0), pixels.max(0) - seen.max(0)]
            assert margins.min() > -1
            errors_px.append(margins.max())
    assert len(errors_px) >= 3
    assert min(errors_px) < 2  # a hand hides a part of it in most frames


def texture_of(mesh):
    material, _ = UsdShade.MaterialBindingAPI(mesh.GetPrim()).ComputeBoundMaterial()
    surface, _, _ = material.ComputeSurfaceSource()
    assert surface.GetIdAttr().Get() == "UsdPreviewSurface"
    sources, _ = surface.GetInput("diffuseColor").GetConnectedSources()
    return sources[0].source.GetInput("file").Get() if sources else None


def test_meshes_are_shared_and_face_outward_and_have_their_textures(stage):
    meshes = meshes_under(stage.GetDefaultPrim())
    stored = stage.GetPrimAtPath("/World/Meshes").GetAllChildren()
    robot = meshes_under(stage.GetPrimAtPath("/World/robot_0"))
    assert len(stored) <= len(meshes) - len(robot)
    assert not [mesh for mesh in meshes if "shadow" in mesh.GetPrim().GetName()]
    files = [file for file in map(texture_of, meshes) if file]
    assert files
    for file in files:
        assert file.path.startswith("./textures/")
        assert Path(file.resolvedPath).is_file()
    for mesh in meshes:
        corners = np.array(mesh.GetPointsAttr().Get())[triangles_of(mesh)]
        normals = np.array(mesh.GetNormalsAttr().Get())[triangles_of(mesh)]
        outward = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        assert np.linalg.norm(normals, axis=2) == pytest.approx(1, abs=1e-3)
        assert np.vecdot(normals, outward[:, None]).min() >= -1e-9


def test_the_lights_are_inside_the_room(stage):
    [ceiling] = meshes_under(stage.GetPrimAtPath("/World/room/shell_ceiling"))
    corners = world_points(ceiling, 0)
    lights = [prim for prim in stage.Traverse() if prim.IsA(UsdLux.RectLight)]
    assert lights
    for light in lights:
        position = to_world(light, 0)[3, :3]
        assert (position < corners.max(axis=0)).all()
        assert (position > (*corners.min(axis=0)[:2], 2)).all()


def test_a_texture_lies_as_in_mates_own_image(collected):
    """The floor gets a random pattern, which no flip or turn leaves the same."""
    episode = collected[SHORT]
    spec = source_of(episode).spec()
    floor = spec.material("floor")
    floor.texuniform = False
    floor.texrepeat = (1, 1)
    texture = spec.texture("floor")
    texture.mark = mujoco.mjtMark.mjMARK_RANDOM
    texture.random = 0.5
    texture.markrgb = (0, 0, 0)
    texture.width = texture.height = 16
    scene = dataclasses.replace(episode.scene, mjcf=spec.to_xml())
    episode = dataclasses.replace(episode, scene=scene)
    stage = Usd.Stage.Open(str(export_usd(episode, Path("scene"), UsdView(FPS))))
    mesh = UsdGeom.Mesh.Get(stage, "/World/room/floor")
    texels = np.asarray(Image.open(texture_of(mesh).resolvedPath))[..., 0]

    # In USD, (0, 0) is the bottom left of an image.
    rows, columns = np.indices(texels.shape).reshape(2, -1)
    st = np.c_[(columns + 0.5) / 16, 1 - (rows + 0.5) / 16, np.ones(rows.size)]
    corner_st = np.array(UsdGeom.PrimvarsAPI(mesh).GetPrimvar("st").Get())
    points = st @ np.linalg.lstsq(np.c_[corner_st, np.ones(4)], world_points(mesh, 0))[0]
    is_ahead = points[:, 1] > -1.5
    size = (240, 320)
    pixels = pixels_of(points[is_ahead], stage, "scene", 0, size).astype(int)
    is_inside = ((pixels >= 0) & (pixels < size[::-1])).all(axis=1)
    with closing(Renderer(source_of(episode))) as renderer:
        renderer.pose(*episode.pose(0))
        shown = renderer.rgb("scene", size)[pixels[is_inside, 1], pixels[is_inside, 0], 0]
    assert len(shown) > 50
    assert np.corrcoef(shown, texels.ravel()[is_ahead][is_inside])[0, 1] > 0.7


def test_the_record_has_the_provenance_without_private_paths(collected):
    episode = collected[SHORT]
    provenance = {**episode.provenance, "drivers": {"robot_0": "policy:/home/ada/runs/best"}}
    episode = dataclasses.replace(episode, provenance=provenance)
    look = look_of(episode, look_config("office"))
    file = export_usd(episode, Path("scene"), UsdView(FPS, look, partner_look="hidden"))
    stage = Usd.Stage.Open(str(file))
    record = json.loads(stage.GetRootLayer().customLayerData["mate"])
    assert (record["mate_id"], record["look"], record["look_seed"]) == (episode.id, "office", 1)
    assert record["provenance"]["drivers"] == {"robot_0": "policy:best"}
    assert not meshes_under(stage.GetPrimAtPath("/World/robot_0"))
    assert meshes_under(stage.GetPrimAtPath("/World/robot_1"))


def test_the_command_replaces_only_its_own_export_and_only_when_asked(collected, tmp_path):
    line = ["export", "usd", collected.folder, SHORT, "--out", "scene", "--json"]
    file = Path(json.loads(mate_here(*line, "--fps", 5).stdout)["path"])
    first = file.read_bytes()
    Path("scene/mine.blend").write_text("mine")
    assert "--overwrite" in mate_here(*line).stderr
    assert file.read_bytes() == first
    assert mate_here(*line, "--overwrite").returncode == 0
    assert file.read_bytes() != first
    assert Path("scene/mine.blend").read_text() == "mine"
    file.write_bytes(b"edited")
    assert "left alone" in mate_here(*line, "--overwrite").stderr
    assert file.read_bytes() == b"edited"
    assert [path.name for path in tmp_path.iterdir()] == ["scene"]


@pytest.mark.parametrize(
    ("view", "message"),
    [
        (UsdView(fps=30), "fps"),
        (UsdView(agent="robot_7"), "Unknown agent"),
        (UsdView(partner_look="human"), "Unknown partner_look"),
        (UsdView(), "no scene state"),
    ],
)
def test_a_refused_export_leaves_nothing(collected, tmp_path, view, message):
    real = dataclasses.replace(collected[SHORT], scene=None)
    with pytest.raises(InputError, match=message):
        export_usd(real, tmp_path / "scene", view)
    assert list(tmp_path.iterdir()) == []
