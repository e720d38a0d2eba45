"""Puts the G1's visible meshes on the links of a robot."""

import functools
from typing import NamedTuple

import mujoco

from mate_envs.base.arrays import Array
from mate_envs.rendering.robot.meshes import light_meshes
from mate_envs.robot.menagerie import stock_spec
from mate_envs.scene.shapes import LOOKS_ONLY

_MATERIAL_RGBA = {"black": (0.17, 0.17, 0.18, 1), "metal": (0.78, 0.79, 0.81, 1)}


class VisualGeom(NamedTuple):
    """One of the robot's visible meshes.

    Attributes:
        link: The body that it belongs to.
        mesh: Menagerie's name of the mesh.
        pos: Its position in the link's frame.
        quat: Its orientation in the link's frame.
        rgba: Its colour.
    """

    link: str
    mesh: str
    pos: Array
    quat: Array
    rgba: tuple[float, ...]


@functools.cache
def visual_geoms() -> list[VisualGeom]:
    """Returns the visible meshes of one G1."""
    stock = stock_spec()
    return [
        VisualGeom(
            link=geom.parent.name,
            mesh=geom.meshname,
            pos=geom.pos.copy(),
            quat=geom.quat.copy(),
            rgba=_MATERIAL_RGBA[geom.material],
        )
        for geom in stock.geoms
        if geom.meshname and not geom.contype
    ]


@functools.cache
def _mesh_lists(name: str) -> tuple[list[float], list[int]]:
    """A mesh's vertices and faces. MuJoCo reads lists several times as fast as arrays."""
    mesh = light_meshes()[name]
    return mesh.vertices.ravel().tolist(), mesh.faces.ravel().tolist()


def add_mesh_assets(spec: mujoco.MjSpec, details: tuple[str, ...]) -> None:
    """Give the scene `spec` the G1's meshes at these levels of `details`."""
    for name in light_meshes():
        if name.endswith(details):
            asset = spec.add_mesh(name=name, inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL)
            asset.uservert, asset.userface = _mesh_lists(name)


def add_robot_meshes(spec: mujoco.MjSpec, agent: str, detail: str) -> list[mujoco.MjsGeom]:
    """Returns the new geoms that show the robot `agent` of `spec` at one level of `detail`."""
    return [
        spec.body(f"{agent}/{geom.link}").add_geom(
            type=mujoco.mjtGeom.mjGEOM_MESH,
            meshname=f"{geom.mesh}.{detail}",
            pos=geom.pos,
            quat=geom.quat,
            rgba=geom.rgba,
            **LOOKS_ONLY,
        )
        for geom in visual_geoms()
    ]
