"""Dresses a scene for drawing. The simulated model has no meshes, which keeps it quick to make and step."""

import functools
from typing import NamedTuple

import mujoco
import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.rendering.culling import in_view, pixels_per_m
from mate_envs.rendering.meshes import light_meshes
from mate_envs.rendering.person import add_person
from mate_envs.robot.menagerie import stock_spec
from mate_envs.robot.model import COLLIDER_GROUP
from mate_envs.scene.shapes import LOOKS_ONLY

_SHOWN_GROUP, _HIDDEN_GROUP = 0, 3
_PAINT = {"black": (0.17, 0.17, 0.18, 1), "metal": (0.78, 0.79, 0.81, 1)}
_FAR_PIXELS_PER_M = 200  # below this scale, the far meshes are wrong by less than a pixel
#: What ``restyle`` copies from another scene, and what must be the same in both.
_GEOM_STYLE = (
    "geom_rgba",
    "geom_size",
    "geom_pos",
    "geom_quat",
    "geom_aabb",
    "geom_rbound",
    "geom_sameframe",
)
_STYLE: tuple[str, ...] = (
    "body_pos",
    "body_quat",
    "body_ipos",
    "body_iquat",
    "body_sameframe",
    "jnt_pos",
    "jnt_axis",
    "qpos0",
)
_STYLE += (
    "cam_pos",
    "cam_quat",
    "cam_fovy",
    "light_pos",
    "light_dir",
    "light_diffuse",
    "mat_rgba",
    "mat_texrepeat",
    "tex_data",
)
_STRUCTURE = (
    "body_parentid",
    "jnt_type",
    "cam_bodyid",
    "light_bodyid",
    "mat_texid",
    "tex_width",
    "tex_height",
)


class Part(NamedTuple):
    """One of the robot's visible meshes, on its link."""

    link: str
    mesh: str
    pos: Array
    quat: Array
    rgba: tuple[float, ...]


@functools.cache
def visual_geoms() -> list[Part]:
    stock = stock_spec()
    shown = (geom for geom in stock.geoms if geom.meshname and not geom.contype)
    return [
        Part(g.parent.name, g.meshname, g.pos.copy(), g.quat.copy(), _PAINT[g.material])
        for g in shown
    ]


def _add_meshes(spec: mujoco.MjSpec, agent: str, detail: str) -> list[mujoco.MjsGeom]:
    return [
        spec.body(f"{agent}/{link}").add_geom(
            type=mujoco.mjtGeom.mjGEOM_MESH,
            meshname=f"{mesh}.{detail}",
            pos=pos,
            quat=quat,
            rgba=rgba,
            **LOOKS_ONLY,
        )
        for link, mesh, pos, quat, rgba in visual_geoms()
    ]


class VisualModel:
    """A scene with meshes in place of the robots' colliders. It can be put in any state, and is never stepped."""

    def __init__(self, mjcf: str, fine: bool = False) -> None:
        spec, own = mujoco.MjSpec.from_string(mjcf), []
        for geom in spec.geoms:
            own.append(geom)
            geom.group = _HIDDEN_GROUP if geom.group == COLLIDER_GROUP else geom.group
        details = ("fine",) if fine else ("near", "far")
        for name, (vertices, faces) in light_meshes().items():
            if name.endswith(details):
                shell = mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL
                spec.add_mesh(
                    name=name, uservert=vertices.ravel(), userface=faces.ravel(), inertia=shell
                )
        agents = [
            body.name.removesuffix("/pelvis")
            for body in spec.bodies
            if body.name.endswith("/pelvis")
        ]
        meshes = [
            {agent: _add_meshes(spec, agent, detail) for agent in agents} for detail in details
        ]
        costumes = {(agent, "robot"): meshes[0][agent] for agent in agents}
        costumes |= {(agent, "person"): add_person(spec, agent) for agent in agents}
        # The cost of drawing without a GPU follows the number of triangles.
        quality = spec.visual.quality
        quality.numslices, quality.numstacks, quality.numquads = (40, 20, 1) if fine else (16, 8, 1)
        self.model = spec.compile()
        self.data = mujoco.MjData(self.model)
        self._own = np.sort([geom.id for geom in own])
        self._costumes = {
            key: np.array([geom.id for geom in geoms]) for key, geoms in costumes.items()
        }
        self._near, self._far = (
            np.array([g.id for each in meshes[level].values() for g in each]) for level in (0, -1)
        )
        self._groups = self.model.geom_group.copy()
        self._groups[self._far] = _HIDDEN_GROUP
        self.set_partner_look("", "robot")

    def restyle(self, scene: mujoco.MjModel) -> bool:
        """Take the colours, sizes and places of another scene. If more differs, change nothing and say so."""
        model, own = self.model, self._own
        planes = scene.geom_type == mujoco.mjtGeom.mjGEOM_PLANE.value
        same = [(getattr(model, field), getattr(scene, field)) for field in _STRUCTURE]
        same += [
            (getattr(model, field)[own], getattr(scene, field))
            for field in ("geom_type", "geom_bodyid", "geom_matid")
        ]
        if scene.nmesh or not all(np.array_equal(*pair) for pair in same):
            return False
        if not np.array_equal(
            model.geom_size[own[planes]], scene.geom_size[planes]
        ):  # these are fixed in OpenGL
            return False
        for field in _GEOM_STYLE:
            getattr(model, field)[own] = getattr(scene, field)
        for field in _STYLE:
            getattr(model, field)[:] = getattr(scene, field)
        model.vis.headlight.ambient = scene.vis.headlight.ambient
        return True

    def set_partner_look(self, viewer: str, partner_look: str) -> None:
        """Show ``viewer`` as a robot, and every other robot as ``robot``, ``person`` or ``hidden``."""
        for (agent, look), geoms in self._costumes.items():
            worn = look == ("robot" if agent == viewer else partner_look)
            self._groups[geoms] = _SHOWN_GROUP if worn else _HIDDEN_GROUP
        self.model.geom_group = self._groups

    def focus(self, camera: int, height: int) -> None:
        """Until the next call or ``dress``, show only what that camera sees, and small things as lighter meshes."""
        groups = self._groups.copy()
        small = pixels_per_m(self.model, self.data, camera, height)[self._near] < _FAR_PIXELS_PER_M
        groups[self._near[small]], groups[self._far[small]] = (
            _HIDDEN_GROUP,
            self._groups[self._near[small]],
        )
        groups[~in_view(self.model, self.data, camera)] = _HIDDEN_GROUP
        self.model.geom_group = groups

    def pose(self, qpos: Array, mocap_pos: Array, mocap_quat: Array) -> None:
        model, data = self.model, self.data
        data.qpos, data.mocap_pos, data.mocap_quat = qpos, mocap_pos, mocap_quat
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        mujoco.mj_camlight(model, data)
