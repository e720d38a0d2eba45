"""A scene as bodies, joints and shapes, for a client that draws it without MuJoCo."""

import base64
import io
from typing import Any

import mujoco
import numpy as np
from PIL import Image

from mate_envs.base.arrays import Array
from mate_envs.rendering.meshes import light_meshes
from mate_envs.rendering.visual_model import visual_geoms
from mate_envs.robot import g1
from mate_envs.robot.model import COLLIDER_GROUP
from mate_envs.sim.simulation import Simulation

_SHAPES = {
    kind.value: name.removeprefix("mjGEOM_").lower()
    for name, kind in mujoco.mjtGeom.__members__.items()
}
_JOINTS = {
    kind.value: name.removeprefix("mjJNT_").lower()
    for name, kind in mujoco.mjtJoint.__members__.items()
}


def _numbers(values: Any) -> Any:
    return np.round(np.asarray(values, float), 6).tolist()


def _mesh(vertices: Array, faces: Array) -> dict[str, str]:
    arrays = {"vertices": vertices.astype("<f4"), "faces": faces.astype("<u4")}
    return {name: base64.b64encode(array.tobytes()).decode() for name, array in arrays.items()}


def robot_meshes(detail: str) -> dict[str, dict[str, str]]:
    suffix = f".{detail}"
    return {
        name.removesuffix(suffix): _mesh(*mesh)
        for name, mesh in light_meshes().items()
        if name.endswith(suffix)
    }


def _joint(model: mujoco.MjModel, joint: int) -> dict[str, Any]:
    address = int(model.jnt_qposadr[joint])
    place = {"pos": _numbers(model.jnt_pos[joint]), "axis": _numbers(model.jnt_axis[joint])}
    return {
        "type": _JOINTS[model.jnt_type[joint]],
        "address": address,
        "zero": float(model.qpos0[address]),
        **place,
    }


def _body(model: mujoco.MjModel, number: int) -> dict[str, Any]:
    body = model.body(number)
    joints = [_joint(model, body.jntadr[0] + joint) for joint in range(body.jntnum[0])]
    place = {"pos": _numbers(body.pos), "quat": _numbers(body.quat)}
    return {
        "name": body.name,
        "parent": int(body.parentid[0]),
        "mocap": int(body.mocapid[0]),
        "joints": joints,
        **place,
    }


def _texture(model: mujoco.MjModel, number: int) -> str:
    texture, file = model.texture(number), io.BytesIO()
    Image.fromarray(texture.data.squeeze()).save(file, "PNG")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"


def _shape(model: mujoco.MjModel, number: int) -> dict[str, Any]:
    geom = model.geom(number)
    shape = {"body": int(geom.bodyid[0]), "type": _SHAPES[geom.type[0]]}
    shape |= {name: _numbers(getattr(geom, name)) for name in ("size", "pos", "quat", "rgba")}
    if shape["type"] == "mesh":
        mesh = model.mesh(geom.dataid[0])
        vertices, faces = model.mesh_vert[mesh.vertadr[0] :], model.mesh_face[mesh.faceadr[0] :]
        shape["mesh"] = _mesh(vertices[: mesh.vertnum[0]], faces[: mesh.facenum[0]])
    if geom.matid[0] >= 0:
        material = model.material(geom.matid[0])
        shape["rgba"] = _numbers(material.rgba)
        if (texture := material.texid[mujoco.mjtTextureRole.mjTEXROLE_RGB]) >= 0 and shape[
            "type"
        ] == "plane":
            shape |= {"texture": _texture(model, texture), "repeat": _numbers(material.texrepeat)}
    return shape


def _hand(site: Any) -> dict[str, Any]:
    return {"body": int(site.bodyid[0]), "pos": _numbers(site.pos)}


def shapes(simulation: Simulation) -> dict[str, Any]:
    """In MuJoCo's conventions: z is up, quaternions are w, x, y, z, and sizes are halves."""
    model, agents = simulation.model, simulation.index.agents
    robots = [
        {"body": model.body(f"{agent}/{part.link}").id, "type": "robot", "mesh": part.mesh}
        | {name: _numbers(getattr(part, name)) for name in ("pos", "quat", "rgba")}
        for agent in agents
        for part in visual_geoms()
    ]
    cameras = {
        camera.name: {"body": int(camera.bodyid[0]), "fovy": float(camera.fovy[0])}
        | {"pos": _numbers(camera.pos), "quat": _numbers(camera.quat)}
        for camera in map(model.camera, range(model.ncam))
    }
    return {
        "nq": model.nq,
        "nmocap": model.nmocap,
        "bodies": [_body(model, body) for body in range(model.nbody)],
        "shapes": [
            _shape(model, geom)
            for geom in range(model.ngeom)
            if model.geom_group[geom] < COLLIDER_GROUP
        ]
        + robots,
        "cameras": cameras,
        "hands": {
            agent: [_hand(model.site(f"{agent}/{side}_hand")) for side in g1.SIDES]
            for agent in agents
        },
    }
