"""Describes a scene as bodies, joints and shapes, for a client that renders it without MuJoCo."""

import base64
import io
from collections.abc import Sequence

import mujoco
import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from mate_envs.base.arrays import Array
from mate_envs.rendering.robot.geoms import visual_geoms
from mate_envs.rendering.robot.meshes import light_meshes
from mate_envs.robot import g1
from mate_envs.robot.model import COLLIDER_GROUP
from mate_envs.sim.simulation import Simulation
from mate_web.scene.description import Body, Camera, GraspPoint, Joint, Mesh, Shape, ShapesScene


def _rounded(values: ArrayLike) -> list[float]:
    """Six decimals keep the message short."""
    return np.round(np.asarray(values, float), 6).tolist()


def as_base64(content: bytes) -> str:
    """Returns `content` in base 64."""
    return base64.b64encode(content).decode()


def as_floats(values: Array) -> str:
    """Returns the `values` as float32, in base 64."""
    return as_base64(values.astype("<f4").tobytes())


def mesh_of(vertices: Array, faces: Array) -> Mesh:
    """Returns the triangles with these `vertices` and `faces`, as a message holds them."""
    return Mesh(vertices=as_floats(vertices), faces=as_base64(faces.astype("<u4").tobytes()))


def robot_meshes(detail: str) -> dict[str, Mesh]:
    """Returns the robot's meshes by name. `detail` is `"far"`, `"near"` or `"fine"`."""
    suffix = f".{detail}"
    return {
        name.removesuffix(suffix): mesh_of(*mesh)
        for name, mesh in light_meshes().items()
        if name.endswith(suffix)
    }


def _joint(model: mujoco.MjModel, joint_id: int) -> Joint:
    address = int(model.jnt_qposadr[joint_id])
    kind = mujoco.mjtJoint(model.jnt_type[joint_id])
    return Joint(
        type=kind.name.removeprefix("mjJNT_").lower(),
        address=address,
        zero=float(model.qpos0[address]),
        pos=_rounded(model.jnt_pos[joint_id]),
        axis=_rounded(model.jnt_axis[joint_id]),
    )


def _body(model: mujoco.MjModel, body_id: int) -> Body:
    body = model.body(body_id)
    first_joint = body.jntadr[0]
    return Body(
        name=body.name,
        parent=int(body.parentid[0]),
        mocap=int(body.mocapid[0]),
        joints=[_joint(model, first_joint + index) for index in range(body.jntnum[0])],
        pos=_rounded(body.pos),
        quat=_rounded(body.quat),
    )


def _texture_url(model: mujoco.MjModel, texture_id: int) -> str:
    file = io.BytesIO()
    Image.fromarray(model.texture(texture_id).data.squeeze()).save(file, "PNG")
    return f"data:image/png;base64,{as_base64(file.getvalue())}"


def _model_mesh(model: mujoco.MjModel, mesh_id: int) -> Mesh:
    first_vertex = model.mesh_vertadr[mesh_id]
    first_face = model.mesh_faceadr[mesh_id]
    vertices = model.mesh_vert[first_vertex : first_vertex + model.mesh_vertnum[mesh_id]]
    faces = model.mesh_face[first_face : first_face + model.mesh_facenum[mesh_id]]
    return mesh_of(vertices, faces)


def shape_of(model: mujoco.MjModel, geom_id: int) -> Shape:
    """Returns the geom `geom_id` of `model`. Only a plane has its texture."""
    geom = model.geom(geom_id)
    kind = mujoco.mjtGeom(geom.type[0])
    shape = Shape(
        body=int(geom.bodyid[0]),
        type=kind.name.removeprefix("mjGEOM_").lower(),
        size=_rounded(geom.size),
        pos=_rounded(geom.pos),
        quat=_rounded(geom.quat),
        rgba=_rounded(geom.rgba),
    )
    if shape["type"] == "mesh":
        shape["mesh"] = _model_mesh(model, geom.dataid[0])
    if geom.matid[0] >= 0:
        material = model.material(geom.matid[0])
        shape["rgba"] = _rounded(material.rgba)
        texture_id = material.texid[mujoco.mjtTextureRole.mjTEXROLE_RGB]
        if texture_id >= 0 and shape["type"] == "plane":
            shape["texture"] = _texture_url(model, texture_id)
            shape["repeat"] = _rounded(material.texrepeat)
    return shape


def _robot_shapes(model: mujoco.MjModel, agent: str) -> list[Shape]:
    return [
        Shape(
            body=model.body(f"{agent}/{geom.link}").id,
            type="robot",
            mesh=geom.mesh,
            pos=_rounded(geom.pos),
            quat=_rounded(geom.quat),
            rgba=_rounded(geom.rgba),
        )
        for geom in visual_geoms()
    ]


def _cameras(model: mujoco.MjModel) -> dict[str, Camera]:
    cameras = {}
    for camera_id in range(model.ncam):
        camera = model.camera(camera_id)
        cameras[camera.name] = Camera(
            body=int(camera.bodyid[0]),
            fovy=float(camera.fovy[0]),
            pos=_rounded(camera.pos),
            quat=_rounded(camera.quat),
        )
    return cameras


def _grasp_points(model: mujoco.MjModel, agent: str) -> list[GraspPoint]:
    sites = [model.site(f"{agent}/{side}_hand") for side in g1.SIDES]
    return [GraspPoint(body=int(site.bodyid[0]), pos=_rounded(site.pos)) for site in sites]


def _room_half_size_m(model: mujoco.MjModel) -> list[float] | None:
    floor_id = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_GEOM, "floor")
    if floor_id < 0 or not model.geom_size[floor_id, :2].all():  # a plane of size 0 is endless
        return None
    return _rounded(model.geom_size[floor_id, :2])


def visible_geoms(model: mujoco.MjModel) -> list[int]:
    """Returns the ids of the geoms of `model` that are shown."""
    return np.flatnonzero(model.geom_group < COLLIDER_GROUP).tolist()


def scene_of(model: mujoco.MjModel, agents: Sequence[str], props: Sequence[Shape]) -> ShapesScene:
    """Returns the `scene` message of `model`, with the shapes `props` and those of the `agents`."""
    all_shapes = list(props)
    for agent in agents:
        all_shapes += _robot_shapes(model, agent)
    return ShapesScene(
        type="scene",
        nq=model.nq,
        nmocap=model.nmocap,
        bodies=[_body(model, body_id) for body_id in range(model.nbody)],
        shapes=all_shapes,
        cameras=_cameras(model),
        hands={agent: _grasp_points(model, agent) for agent in agents},
        room_half_size_m=_room_half_size_m(model),
    )


def shapes(simulation: Simulation) -> ShapesScene:
    """Returns the `scene` message that describes the model of `simulation`."""
    model = simulation.model
    props = [shape_of(model, geom_id) for geom_id in visible_geoms(model)]
    return scene_of(model, simulation.index.agents, props)
