"""The shadows of what never moves, on the floor, the walls and the tables."""

from typing import NamedTuple

import mujoco
import numpy as np

from mate_envs.base.arrays import Array, quat_to_matrix
from mate_envs.rendering.looks.lighting.decals import LIFT_M, add_decal, decal_material
from mate_envs.rendering.looks.lighting.lights import Lighting
from mate_envs.rendering.looks.lighting.occlusion import ShadowImage
from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.modelling.builder import Builder
from mate_envs.rendering.looks.modelling.editor import SceneEditor
from mate_envs.rendering.looks.modelling.measures import standard_tables
from mate_envs.rendering.looks.modelling.triangles import Triangles, rectangle
from mate_envs.rendering.looks.rooms.extent import RoomExtent
from mate_envs.rendering.looks.rooms.partitions import on_dividers
from mate_envs.rendering.looks.sampler import Sampler
from mate_envs.rendering.queries.geom_names import SHADOW_PREFIX, SHELL_PREFIX

#: A triangle that stays this near to a surface, like a rug or a tablecloth, is part of it.
_FLAT_M = 0.006
#: What reaches higher, such as a ceiling lamp, casts no shadow downwards.
_HIGHEST_CASTER_M = 2.3
_WALL_REACH_M = 0.9
_DAPPLED_SHARE = 0.35


class _Receiver(NamedTuple):
    """A rectangle on which shadows fall. The columns of `axes` are its right, up and normal."""

    name: str
    centre: Array
    axes: Array
    size_m: tuple[float, float]

    def in_front(self, triangles: Array, reach_m: float = np.inf) -> Array:
        """Those of the room's `triangles` that come within `reach_m`, in the receiver's frame."""
        local = (triangles.reshape(-1, 3) @ self.axes - self.centre @ self.axes).reshape(-1, 3, 3)
        heights = np.maximum(np.maximum(local[:, 0, 2], local[:, 1, 2]), local[:, 2, 2])
        return local[(heights > _FLAT_M) & (heights < reach_m)]

    def mesh(self) -> Triangles:
        """The rectangle in the room's frame, lifted off its surface."""
        flat = rectangle(*self.size_m)
        to_room = self.axes[:, [2, 0, 1]].T
        vertices = (flat.vertices + (LIFT_M, 0, 0)) @ to_room + self.centre
        return flat._replace(vertices=vertices, normals=flat.normals @ to_room)


def _fixed_pose(body: mujoco.MjsBody) -> tuple[Array, Array] | None:
    """The origin and the axes of a body in the room's frame, or None if it can move."""
    if body.name == "world":
        return np.zeros(3), np.eye(3)
    parent = None if body.joints or body.mocap else _fixed_pose(body.parent)
    if parent is None:
        return None
    origin, axes = parent
    return origin + axes @ body.pos, axes @ quat_to_matrix(body.quat)


def _fixed_triangles(editor: SceneEditor) -> Array:
    """Those of the furniture, the fixed props and the clutter, of shape (n, 3, 3)."""
    triangles = [np.empty((0, 3, 3))]
    for part in editor.parts:
        pose = _fixed_pose(part.geom.parent)
        if pose is not None and not part.geom.name.startswith(SHELL_PREFIX):
            origin, axes = pose
            triangles.append((part.mesh.vertices @ axes.T + origin)[part.mesh.faces])
    return np.concatenate(triangles)


def _invisible_blinds(sampler: Sampler, extent: RoomExtent) -> Array:
    """Invisible slats overhead, which put bands of shadow across the floor and the tables."""
    slats = Builder()
    material = decal_material(np.zeros((1, 1, 4), np.uint8))
    half_length, half_width = extent.half_size_m
    for _ in range(sampler.integer(2, 5)):
        x = sampler.uniform(-half_length, half_length)
        y = sampler.uniform(-half_width, half_width)
        blind = slats.at((x, y, 2.0), yaw=sampler.uniform(0, np.pi))
        slat_m = sampler.uniform(0.05, 0.7)
        length_m = sampler.uniform(1, 4)
        for slat in range(sampler.integer(1, 6)):
            blind.sheet(slat_m, length_m, (2 * slat * slat_m, 0, 0), material)
    return np.concatenate([mesh.vertices[mesh.faces] for mesh in slats.parts[material]])


def _walls(extent: RoomExtent) -> list[_Receiver]:
    receivers = []
    for wall in extent.walls:
        normal = np.array([np.cos(wall.yaw), np.sin(wall.yaw), 0])
        right = np.cross((0, 0, 1), normal)
        middle, length = extent.span(wall)
        centre = wall.origin + middle * right + (0, 0, extent.height_m / 2)
        axes = np.column_stack([right, (0, 0, 1), normal])
        receivers.append(_Receiver(wall.side, centre, axes, (length, extent.height_m)))
    return receivers


def _table_tops(editor: SceneEditor, look: Look) -> list[_Receiver]:
    receivers = []
    for table in standard_tables(editor.spec, look.task):
        pose = _fixed_pose(editor.spec.body(table.name))
        if pose is not None:
            size = (table.depth_m, table.width_m)
            receivers.append(_Receiver(f"table/{table.name}", *pose, size))
    return receivers


def add_baked_shadows(
    editor: SceneEditor, look: Look, extent: RoomExtent, lighting: Lighting
) -> None:
    """Add decals with the shadows of everything fixed that the look has added so far.

    Args:
        editor: The scene.
        look: Its look.
        extent: The room that is rendered.
        lighting: Its lights.
    """
    fixed = _fixed_triangles(editor)
    has_shadow_map = editor.spec.visual.quality.shadowsize > 0
    low = fixed[fixed[..., 2].max(axis=1) < _HIGHEST_CASTER_M]
    # An inner wall is too high to cast a shadow, so that of a picture on it would lie by itself.
    casting = low[:0] if has_shadow_map else low[~on_dividers(look.task, low)]
    sampler = look.sampler("shadows")
    if look.is_randomized and sampler.chance(_DAPPLED_SHARE):
        casting = np.concatenate([casting, _invisible_blinds(sampler, extent)])

    def shade_from_above(receiver: _Receiver, pixel_m: float) -> ShadowImage:
        image = ShadowImage(receiver.size_m, pixel_m)
        image.add_ambient_occlusion(receiver.in_front(low))
        direction = lighting.key.direction @ receiver.axes
        image.add_cast_shadows(receiver.in_front(casting), direction, 0.7 * lighting.key_share)
        return image

    def add(receiver: _Receiver, image: ShadowImage) -> None:
        decal = Builder()
        decal.add(receiver.mesh(), decal_material(image.pixels()))
        add_decal(editor, editor.spec.body(extent.room.name), SHADOW_PREFIX + receiver.name, decal)

    half_length, half_width = extent.half_size_m
    floor_size = (2 * half_length, 2 * half_width)
    floor = _Receiver("floor", np.array([*extent.centre, 0]), np.eye(3), floor_size)
    image = shade_from_above(floor, pixel_m=0.025)
    image.add_corners(reach_m=0.7, strength=0.2)
    add(floor, image)
    for top in _table_tops(editor, look):
        add(top, shade_from_above(top, pixel_m=0.008))
    for wall in _walls(extent):
        image = ShadowImage(wall.size_m, pixel_m=0.04)
        image.add_ambient_occlusion(wall.in_front(fixed, _WALL_REACH_M))
        image.add_corners(reach_m=0.35, strength=0.22)
        add(wall, image)
