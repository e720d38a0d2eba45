"""Dresses a scene for drawing. The simulated model has no meshes, which keeps it quick to make and step."""

import mujoco
import numpy as np

from mate_envs.arrays import Array
from mate_envs.rendering.meshes import light_meshes
from mate_envs.rendering.person import add_person
from mate_envs.robot.menagerie import stock_spec
from mate_envs.robot.model import COLLIDER_GROUP
from mate_envs.scene.shapes import LOOKS_ONLY

_SHOWN_GROUP, _HIDDEN_GROUP = 0, 3
_PAINT = {"black": (0.17, 0.17, 0.18, 1), "metal": (0.78, 0.79, 0.81, 1)}


def _add_meshes(spec: mujoco.MjSpec, agent: str, stock: mujoco.MjSpec) -> list[mujoco.MjsGeom]:
    return [
        spec.body(f"{agent}/{geom.parent.name}").add_geom(
            type=mujoco.mjtGeom.mjGEOM_MESH,
            meshname=geom.meshname,
            pos=geom.pos,
            quat=geom.quat,
            rgba=_PAINT[geom.material],
            **LOOKS_ONLY,
        )
        for geom in stock.geoms
        if geom.meshname and not geom.contype
    ]


class Stage:
    """A scene with meshes in place of the robots' colliders. It can be put in any state, and is never stepped."""

    def __init__(self, mjcf: str) -> None:
        spec, stock = mujoco.MjSpec.from_string(mjcf), stock_spec()
        for geom in spec.geoms:
            if geom.group == COLLIDER_GROUP:
                geom.group = _HIDDEN_GROUP
        for name, (vertices, faces) in light_meshes().items():
            shell = mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL
            spec.add_mesh(name=name, uservert=vertices.ravel(), userface=faces.ravel(), inertia=shell)
        agents = [body.name.removesuffix("/pelvis") for body in spec.bodies if body.name.endswith("/pelvis")]
        costumes = {(agent, "robot"): _add_meshes(spec, agent, stock) for agent in agents}
        costumes |= {(agent, "person"): add_person(spec, agent) for agent in agents}
        # The cost of drawing without a GPU follows the number of triangles.
        spec.visual.quality.numslices, spec.visual.quality.numstacks, spec.visual.quality.numquads = 16, 8, 1
        self.model = spec.compile()
        self.data = mujoco.MjData(self.model)
        self._costumes = {key: np.array([geom.id for geom in geoms]) for key, geoms in costumes.items()}
        self.dress("", "robot")

    def dress(self, viewer: str, partner_look: str) -> None:
        """Show ``viewer`` as a robot, and every other robot as ``robot``, ``person`` or ``hidden``."""
        for (agent, look), geoms in self._costumes.items():
            worn = look == ("robot" if agent == viewer else partner_look)
            self.model.geom_group[geoms] = _SHOWN_GROUP if worn else _HIDDEN_GROUP

    def pose(self, qpos: Array, mocap_pos: Array, mocap_quat: Array) -> None:
        model, data = self.model, self.data
        data.qpos, data.mocap_pos, data.mocap_quat = qpos, mocap_pos, mocap_quat
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        mujoco.mj_camlight(model, data)
