"""Dresses a scene for drawing. The simulated model has no meshes, which keeps it quick to make and step."""

import mujoco

from mate_envs.arrays import Array
from mate_envs.rendering.meshes import light_meshes
from mate_envs.robot.menagerie import stock_spec
from mate_envs.robot.model import COLLIDER_GROUP
from mate_envs.scene.shapes import LOOKS_ONLY

_HIDDEN_GROUP = 3
_PAINT = {"black": (0.17, 0.17, 0.18, 1), "metal": (0.78, 0.79, 0.81, 1)}


def dressed_model(mjcf: str) -> mujoco.MjModel:
    """The scene with meshes in place of the robots' colliders. It has the same joints as the simulated one."""
    spec = mujoco.MjSpec.from_string(mjcf)
    for geom in spec.geoms:
        if geom.group == COLLIDER_GROUP:
            geom.group = _HIDDEN_GROUP
    for name, (vertices, faces) in light_meshes().items():
        shell = mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL
        spec.add_mesh(name=name, uservert=vertices.ravel(), userface=faces.ravel(), inertia=shell)
    stock = stock_spec()
    visuals = [geom for geom in stock.geoms if geom.meshname and not geom.contype]
    for agent in [body.name.removesuffix("/pelvis") for body in spec.bodies if body.name.endswith("/pelvis")]:
        for geom in visuals:
            spec.body(f"{agent}/{geom.parent.name}").add_geom(
                type=mujoco.mjtGeom.mjGEOM_MESH,
                meshname=geom.meshname,
                pos=geom.pos,
                quat=geom.quat,
                rgba=_PAINT[geom.material],
                group=COLLIDER_GROUP,
                **LOOKS_ONLY,
            )
    # The cost of drawing without a GPU follows the number of triangles.
    spec.visual.quality.numslices, spec.visual.quality.numstacks, spec.visual.quality.numquads = 16, 8, 1
    return spec.compile()


class Stage:
    """A dressed scene that can be put in any stored state. It is never stepped."""

    def __init__(self, mjcf: str) -> None:
        self.model = dressed_model(mjcf)
        self.data = mujoco.MjData(self.model)

    def pose(self, qpos: Array, mocap_pos: Array, mocap_quat: Array) -> None:
        model, data = self.model, self.data
        data.qpos, data.mocap_pos, data.mocap_quat = qpos, mocap_pos, mocap_quat
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        mujoco.mj_camlight(model, data)
