"""The model of a scene that is rendered.

The simulated model has no meshes, which keeps it quick to make and to step.
"""

import mujoco
import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.rendering.looks.apply import apply_look
from mate_envs.rendering.looks.lighting.contact import ContactShadows
from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.modelling.editor import SceneEditor
from mate_envs.rendering.looks.people.apply import add_modelled_person
from mate_envs.rendering.queries.culling import in_view, pixels_per_m
from mate_envs.rendering.queries.geom_names import SHADOW_PREFIX, geoms_named
from mate_envs.rendering.robot.geoms import add_mesh_assets, add_robot_meshes
from mate_envs.rendering.robot.person import add_person
from mate_envs.robot.model import COLLIDER_GROUP
from mate_envs.scene.source import SceneSource

_SHOWN_GROUP = 0
_HIDDEN_GROUP = 3
_FAR_PIXELS_PER_M = 200  # below this scale, the far meshes are wrong by less than a pixel

#: The fields of a model that `copy_appearance` copies.
_GEOM_APPEARANCE = (
    "geom_rgba",
    "geom_size",
    "geom_pos",
    "geom_quat",
    "geom_aabb",
    "geom_rbound",
    "geom_sameframe",
)
_APPEARANCE = (
    "body_pos",
    "body_quat",
    "body_ipos",
    "body_iquat",
    "body_sameframe",
    "jnt_pos",
    "jnt_axis",
    "qpos0",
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
#: The fields that must be the same in both scenes for that.
_GEOM_STRUCTURE = ("geom_type", "geom_bodyid", "geom_matid")
_STRUCTURE = (
    "body_parentid",
    "jnt_type",
    "cam_bodyid",
    "light_bodyid",
    "mat_texid",
    "tex_width",
    "tex_height",
)


def _add_person(editor: SceneEditor, look: Look | None, agent: str) -> list[mujoco.MjsGeom]:
    if look is None or look.has_plain_room:
        return add_person(editor.spec, agent)
    return add_modelled_person(editor, look, agent)


def _ids(geoms: list[mujoco.MjsGeom]) -> Array:
    return np.array([geom.id for geom in geoms], int)


class VisualModel:
    """A scene with meshes in place of the robots' colliders. It is posed, and never stepped.

    Each robot has the geoms of a G1 and of a person. Their groups decide which are shown.

    Args:
        source: The simulated scene.
        fine: Whether to use finer meshes.
        look: The episode's look, or None for the plain room.
        people: Whether a look gets people, which take time to model.

    Attributes:
        model: The compiled model. It has the simulated scene's bodies, joints and cameras.
        data: Its state.
        agents: The robots' names.
    """

    def __init__(
        self, source: SceneSource, fine: bool = False, look: Look | None = None, people: bool = True
    ) -> None:
        self.look = look
        spec = source.spec()
        scene_geoms = list(spec.geoms)
        for geom in scene_geoms:
            if geom.group == COLLIDER_GROUP:
                geom.group = _HIDDEN_GROUP
        pelvises = [body.name for body in spec.bodies if body.name.endswith("/pelvis")]
        agents = [name.removesuffix("/pelvis") for name in pelvises]

        add_mesh_assets(spec, ("fine",) if fine else ("near", "far"))
        near = {
            agent: add_robot_meshes(spec, agent, "fine" if fine else "near") for agent in agents
        }
        # A fine model has one level of detail, which serves at every distance.
        far = near if fine else {agent: add_robot_meshes(spec, agent, "far") for agent in agents}
        spec.visual.quality.shadowsize = 2048 if fine else 0  # a look may ask for shadows too
        editor = SceneEditor(spec)
        if look is not None:
            apply_look(editor, look)
        # The plain room's renderer is made only once, so its people cost nothing.
        self._has_people = people or look is None
        persons = {
            agent: _add_person(editor, look, agent) if self._has_people else [] for agent in agents
        }

        # The cost of rendering without a GPU follows the number of triangles.
        spec.visual.quality.numslices = 40 if fine else 16
        spec.visual.quality.numstacks = 20 if fine else 8
        spec.visual.quality.numquads = 1
        self.model = spec.compile()
        self.data = mujoco.MjData(self.model)

        self.agents = agents
        self._painted_shadows = geoms_named(self.model, SHADOW_PREFIX)
        self._contact_shadows = None if look is None else ContactShadows(self.model, look)
        self._scene_geoms = np.sort(_ids(scene_geoms))
        self._geoms_by_look = {
            agent: {"robot": _ids(near[agent]), "person": _ids(persons[agent])} for agent in agents
        }
        # Entry i of these two is the same mesh at two levels of detail.
        self._near_geoms = _ids([geom for agent in agents for geom in near[agent]])
        self._far_geoms = _ids([geom for agent in agents for geom in far[agent]])
        self._groups_before_culling = self.model.geom_group.copy()
        self._groups_before_culling[self._far_geoms] = _HIDDEN_GROUP
        self.set_partner_look("", "robot")

    def has_structure_of(self, scene: mujoco.MjModel) -> bool:
        """Returns whether `copy_appearance` can take over the simulated `scene`."""
        if scene.nmesh or self.look is not None:
            return False
        for field in _STRUCTURE:
            if not np.array_equal(getattr(self.model, field), getattr(scene, field)):
                return False
        for field in _GEOM_STRUCTURE:
            ours = getattr(self.model, field)[self._scene_geoms]
            if not np.array_equal(ours, getattr(scene, field)):
                return False
        # OpenGL fixes the sizes of planes when its context is made.
        is_plane = scene.geom_type == mujoco.mjtGeom.mjGEOM_PLANE.value
        plane_sizes = self.model.geom_size[self._scene_geoms[is_plane]]
        return np.array_equal(plane_sizes, scene.geom_size[is_plane])

    def copy_appearance(self, scene: mujoco.MjModel) -> bool:
        """Take the colours, sizes and places of another scene, if nothing else differs.

        Args:
            scene: A simulated scene, such as the same task with another randomisation.

        Returns:
            Whether it was possible. If not, nothing has changed.
        """
        if not self.has_structure_of(scene):
            return False
        for field in _GEOM_APPEARANCE:
            getattr(self.model, field)[self._scene_geoms] = getattr(scene, field)
        for field in _APPEARANCE:
            getattr(self.model, field)[:] = getattr(scene, field)
        self.model.vis.headlight.ambient = scene.vis.headlight.ambient
        return True

    def set_partner_look(self, viewer: str, partner_look: str) -> None:
        """Choose how the robots are shown.

        Args:
            viewer: The robot whose cameras are used. It is always shown as a robot.
            partner_look: How all others are shown: `"robot"`, `"person"` or `"hidden"`.
        """
        if partner_look == "person" and not self._has_people:
            raise InputError('This renderer has no people. Make it with partner_look="person".')
        for agent, geoms_by_look in self._geoms_by_look.items():
            shown = "robot" if agent == viewer else partner_look
            for look, geoms in geoms_by_look.items():
                group = _SHOWN_GROUP if look == shown else _HIDDEN_GROUP
                self._groups_before_culling[geoms] = group
        self.show_all()

    def show_all(self) -> None:
        """Undo `cull` and `hide_painted_shadows`."""
        self.model.geom_group = self._groups_before_culling

    def hide_painted_shadows(self) -> None:
        """Hide the shadows that a look has painted, until the next `cull` or `show_all`."""
        self.model.geom_group[self._painted_shadows] = _HIDDEN_GROUP

    def cull(self, camera: int, height: int) -> None:
        """Hide what a camera cannot see, and use lighter meshes for what looks small.

        It lasts until the next call of this method, `show_all` or `set_partner_look`.

        Args:
            camera: The camera's id.
            height: The image's height in pixels.
        """
        groups = self._groups_before_culling.copy()
        scales = pixels_per_m(self.model, self.data, camera, height)
        is_small = scales[self._near_geoms] < _FAR_PIXELS_PER_M
        replaced = self._near_geoms[is_small]
        groups[replaced] = _HIDDEN_GROUP
        groups[self._far_geoms[is_small]] = self._groups_before_culling[replaced]
        groups[~in_view(self.model, self.data, camera)] = _HIDDEN_GROUP
        self.model.geom_group = groups

    def pose(self, qpos: Array, mocap_pos: Array, mocap_quat: Array) -> None:
        """Put the scene in a state.

        Args:
            qpos: The simulated scene's joint positions.
            mocap_pos: The positions of its mocap bodies, of shape (bodies, 3).
            mocap_quat: Their orientations, of shape (bodies, 4).
        """
        # Episodes store float32. Noise and JPEG would make much of the smallest difference between
        # an environment's image and an export's.
        self.data.qpos = qpos if self.look is None else np.asarray(qpos, np.float32)
        self.data.mocap_pos = mocap_pos
        self.data.mocap_quat = mocap_quat
        mujoco.mj_kinematics(self.model, self.data)
        mujoco.mj_comPos(self.model, self.data)
        mujoco.mj_camlight(self.model, self.data)
        if self._contact_shadows is not None:
            self._contact_shadows.follow(self.data)
