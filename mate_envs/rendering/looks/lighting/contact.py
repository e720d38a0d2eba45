"""Contact shadows: a dark patch that follows each thing that moves, on whatever lies below it."""

import mujoco
import numpy as np

from mate_envs.base.arrays import Array, quat_to_matrix, yaw_matrix, yaw_of
from mate_envs.rendering.looks.lighting.decals import LIFT_M, add_decal, decal_material
from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.modelling.builder import Builder
from mate_envs.rendering.looks.modelling.editor import SceneEditor
from mate_envs.rendering.looks.modelling.material import NEARLY_OPAQUE
from mate_envs.rendering.queries.geom_names import CONTACT_SHADOW_PREFIX, geoms_named
from mate_envs.scene.models.mesh import Mesh
from mate_envs.scene.props import Table

#: The depth and width of the patch under a robot's links, and the x of its middle.
_ROBOT_PATCHES_M = {
    "pelvis": (0.95, 0.95, 0.02),
    "left_ankle_roll_link": (0.34, 0.2, 0.035),
    "right_ankle_roll_link": (0.34, 0.2, 0.035),
}
#: A prop's patch is this many times as large as the prop.
_SPREAD = 1.55
#: Keeps patches apart from the baked shadows.
_LIFT_M = 1.5 * LIFT_M


def _patch_pixels() -> Array:
    across = np.linspace(-1, 1, 32)
    radius = np.cbrt(np.abs(across) ** 3 + np.abs(across[:, None]) ** 3).clip(0, 1)
    pixels = np.zeros((32, 32, 4), np.uint8)
    pixels[..., 3] = 125 * (1 - radius**2) ** 1.5
    return pixels


def add_contact_shadows(editor: SceneEditor, look: Look) -> None:
    """Give a patch to each robot, each `Mesh`, and each free prop that the `look` has skinned."""
    material = decal_material(_patch_pixels())

    def add(body: mujoco.MjsBody, depth_m: float, width_m: float, x: float) -> None:
        patch = Builder()
        patch.sheet(depth_m, width_m, (x, 0, 0), material)
        add_decal(editor, body, CONTACT_SHADOW_PREFIX + body.name, patch)

    for prop in look.task.props:
        body = editor.spec.body(prop.name)
        skin = [part.mesh.vertices for part in editor.parts if part.geom.parent.name == prop.name]
        if isinstance(prop, Mesh):
            depth_m, width_m, _ = _SPREAD * np.ptp(prop.corners(), axis=0)
            add(body, depth_m, width_m, 0)
        elif skin and any(joint.type == mujoco.mjtJoint.mjJNT_FREE for joint in body.joints):
            depth_m, width_m, _ = _SPREAD * np.ptp(np.concatenate(skin), axis=0)
            add(body, depth_m, width_m, 0)
    for agent in look.task.agents:
        for link, (depth_m, width_m, x) in _ROBOT_PATCHES_M.items():
            add(editor.spec.body(f"{agent}/{link}"), depth_m, width_m, x)


class ContactShadows:
    """Moves the patches of `add_contact_shadows` down from their bodies, and keeps them level.

    Args:
        model: The compiled scene.
        look: Its look.
    """

    def __init__(self, model: mujoco.MjModel, look: Look) -> None:
        self._model = model
        self._geoms = geoms_named(model, CONTACT_SHADOW_PREFIX)
        self._bodies = model.geom_bodyid[self._geoms]
        self._sizes_m = model.geom_rbound[self._geoms]
        self._own_axes = np.reshape(
            [quat_to_matrix(quat) for quat in model.geom_quat[self._geoms]], (-1, 3, 3)
        )
        self._tables = [prop for prop in look.task.props if isinstance(prop, Table)]

    def _surface_below(self, points: Array) -> Array:
        """The height of the table or the floor under each point."""
        heights = np.zeros(len(points))
        for table in self._tables:
            x, y, yaw = table.pose
            table_axes = yaw_matrix(yaw)[:2, :2]
            offsets = np.abs((points[:, :2] - (x, y)) @ table_axes)
            is_over = (offsets < (table.depth_m / 2, table.width_m / 2)).all(axis=1)
            heights[is_over & (points[:, 2] > table.height_m - 0.01)] = table.height_m
        return heights

    def follow(self, data: mujoco.MjData) -> None:
        """Place the patches in `data`, whose kinematics have just been computed."""
        turns = yaw_matrix(yaw_of(data.xmat[self._bodies].reshape(-1, 3, 3)))
        data.geom_xmat[self._geoms] = (turns @ self._own_axes).reshape(-1, 9)

        points = data.geom_xpos[self._geoms]
        surface = self._surface_below(points)
        data.geom_xpos[self._geoms, 2] = surface + _LIFT_M
        # A patch fades as its thing rises.
        opacity = 1 / (1 + ((points[:, 2] - surface) / self._sizes_m) ** 2)
        self._model.geom_rgba[self._geoms, 3] = NEARLY_OPAQUE * opacity
