"""Builds the stage: bodies, their meshes, cameras and lights."""

from collections.abc import Sequence
from pathlib import Path

import mujoco
import numpy as np
from pxr import Gf, Kind, Sdf, Usd, UsdGeom, Vt

from mate_data.episode.joint_episode import JointEpisode
from mate_data.exports.usd.lights import add_lights
from mate_data.exports.usd.materials import UV_NAME, Materials
from mate_data.exports.usd.motion import episode_motion
from mate_data.exports.usd.prims import Track, free_path, set_pose, set_track
from mate_envs.rendering.pbr.geoms import PbrGeoms
from mate_envs.rendering.pbr.lights import model_lights
from mate_envs.rendering.pbr.meshes import PbrMesh
from mate_envs.rendering.queries.culling import tan_half_fovy
from mate_envs.rendering.queries.geom_names import LOOK_PREFIX
from mate_envs.rendering.visual_model import VisualModel
from mate_envs.robot.g1 import CAMERA_ASPECT

_WORLD = Sdf.Path("/World")
_MESHES = _WORLD.AppendChild("Meshes")
_MATERIALS = _WORLD.AppendChild("Materials")
_CAMERAS = _WORLD.AppendChild("Cameras")
_LIGHTS = _WORLD.AppendChild("Lights")
#: USD's default. Programs disagree on its unit, but only its ratio to the focal length counts.
_APERTURE = 20.955


def _add_bodies(stage: Usd.Stage, model: mujoco.MjModel, tracks: list[Track]) -> list[Sdf.Path]:
    """Returns the path of each body. `robot_0/pelvis` becomes `/World/robot_0/pelvis`."""
    paths = [_WORLD]
    for body in range(1, model.nbody):
        owner, _, name = model.body(body).name.rpartition("/")
        parent = paths[model.body_parentid[body]]
        if owner and parent == _WORLD:
            parent = UsdGeom.Xform.Define(stage, free_path(stage, _WORLD, owner)).GetPath()
        prim = UsdGeom.Xform.Define(stage, free_path(stage, parent, name or "part"))
        set_track(prim, tracks[body])
        paths.append(prim.GetPath())
    return paths


def _add_mesh(stage: Usd.Stage, path: Sdf.Path, mesh: PbrMesh) -> None:
    prim = UsdGeom.Mesh.Define(stage, path)
    points = Vt.Vec3fArray.FromNumpy(mesh.vertices.astype(np.float32))
    prim.CreatePointsAttr(points)
    prim.CreateExtentAttr(UsdGeom.PointBased.ComputeExtent(points))
    prim.CreateFaceVertexCountsAttr([3] * len(mesh.faces))
    prim.CreateFaceVertexIndicesAttr(Vt.IntArray.FromNumpy(mesh.faces.ravel().astype(np.int32)))
    prim.CreateSubdivisionSchemeAttr(UsdGeom.Tokens.none)
    prim.CreateNormalsAttr(Vt.Vec3fArray.FromNumpy(mesh.normals.astype(np.float32)))
    prim.SetNormalsInterpolation(UsdGeom.Tokens.vertex)
    uv = UsdGeom.PrimvarsAPI(prim).CreatePrimvar(
        UV_NAME, Sdf.ValueTypeNames.TexCoord2fArray, UsdGeom.Tokens.vertex
    )
    from_bottom_left = mesh.uv * (1, -1) + (0, 1)
    uv.Set(Vt.Vec2fArray.FromNumpy(from_bottom_left.astype(np.float32)))


def _geom_name(model: mujoco.MjModel, geom: int) -> str:
    geom_type = mujoco.mjtGeom(model.geom_type[geom])
    name = model.geom(geom).name.removeprefix(LOOK_PREFIX)
    return name or geom_type.name.removeprefix("mjGEOM_").lower()


def _add_geoms(
    stage: Usd.Stage,
    model: mujoco.MjModel,
    geoms: PbrGeoms,
    bodies: list[Sdf.Path],
    materials: Materials,
) -> None:
    """Each geom refers to a mesh, which the file holds once."""
    meshes: dict[PbrMesh, Sdf.Path] = {}
    for geom in geoms.shown().tolist():
        mesh, material = geoms.convert(geom)
        if mesh not in meshes:
            meshes[mesh] = _MESHES.AppendChild(f"mesh_{len(meshes)}")
            _add_mesh(stage, meshes[mesh], mesh)
        path = free_path(stage, bodies[model.geom_bodyid[geom]], _geom_name(model, geom))
        prim = UsdGeom.Mesh.Define(stage, path)
        prim.GetPrim().GetReferences().AddInternalReference(meshes[mesh])
        set_pose(prim, model.geom_pos[geom], model.geom_quat[geom])
        materials.bind(prim.GetPrim(), material)


def _add_cameras(stage: Usd.Stage, model: mujoco.MjModel, tracks: list[Track]) -> None:
    """In USD, as in MuJoCo, a camera looks along its -z, with y up."""
    near_m = model.vis.map.znear * model.stat.extent
    far_m = model.vis.map.zfar * model.stat.extent
    for camera, track in enumerate(tracks):
        path = free_path(stage, _CAMERAS, model.camera(camera).name or "camera")
        prim = UsdGeom.Camera.Define(stage, path)
        set_track(prim, track)
        aperture_height = _APERTURE / CAMERA_ASPECT
        prim.CreateHorizontalApertureAttr(_APERTURE)
        prim.CreateVerticalApertureAttr(aperture_height)
        prim.CreateFocalLengthAttr(aperture_height / 2 / float(tan_half_fovy(model, camera)))
        prim.CreateClippingRangeAttr(Gf.Vec2f(near_m, far_m))


def _room(geoms: PbrGeoms, data: mujoco.MjData) -> Gf.Range3d:
    """The bounds of all that is shown. USD's own are too large for a mesh that is turned."""
    room = Gf.Range3d()
    for geom in geoms.shown().tolist():
        rotation = data.geom_xmat[geom].reshape(3, 3)
        points = geoms.convert(geom).mesh.vertices @ rotation.T + data.geom_xpos[geom]
        room.UnionWith(Gf.Range3d(points.min(axis=0).tolist(), points.max(axis=0).tolist()))
    return room


def _empty_stage(frames: int, fps: int) -> Usd.Stage:
    stage = Usd.Stage.CreateInMemory()
    UsdGeom.SetStageMetersPerUnit(stage, UsdGeom.LinearUnits.meters)
    UsdGeom.SetStageUpAxis(stage, UsdGeom.Tokens.z)
    stage.SetTimeCodesPerSecond(fps)
    stage.SetFramesPerSecond(fps)
    stage.SetStartTimeCode(0)
    stage.SetEndTimeCode(frames - 1)
    world = UsdGeom.Xform.Define(stage, _WORLD).GetPrim()
    Usd.ModelAPI(world).SetKind(Kind.Tokens.component)
    stage.SetDefaultPrim(world)
    # These come first, so that a prop cannot take one of their names.
    stage.CreateClassPrim(_MESHES)
    for scope in (_MATERIALS, _CAMERAS, _LIGHTS):
        UsdGeom.Scope.Define(stage, scope)
    return stage


def build_stage(
    scene: VisualModel, episode: JointEpisode, ticks: Sequence[int], fps: int, folder: Path
) -> Usd.Stage:
    """Turn an episode into a stage in memory.

    Args:
        scene: The episode's scene, as it is to be shown.
        episode: The episode.
        ticks: The state of each frame.
        fps: Frames per second.
        folder: Where the stage will be saved. The textures are written there.

    Returns:
        The stage.
    """
    stage = _empty_stage(len(ticks), fps)
    motion = episode_motion(scene, episode, ticks)
    bodies = _add_bodies(stage, scene.model, motion.bodies)
    geoms = PbrGeoms(scene.model)
    _add_geoms(stage, scene.model, geoms, bodies, Materials(stage, _MATERIALS, folder))
    _add_cameras(stage, scene.model, motion.cameras)
    add_lights(stage, _LIGHTS, model_lights(scene.model, scene.data), _room(geoms, scene.data))
    return stage
