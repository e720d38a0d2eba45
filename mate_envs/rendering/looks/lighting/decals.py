"""Decals: see-through pictures of shadows, which lie just above a surface.

They cost a fraction of a shadow map. Depth and segmentation images leave them out.
"""

import mujoco

from mate_envs.base.arrays import Array
from mate_envs.rendering.looks.modelling.builder import Builder
from mate_envs.rendering.looks.modelling.editor import SceneEditor
from mate_envs.rendering.looks.modelling.material import NEARLY_OPAQUE, Material, Texture

#: Above the tape of the marks, so that shadows fall on them too.
LIFT_M = 0.002


def decal_material(pixels: Array) -> Material:
    """Returns the material of a decal with these RGBA `pixels`."""
    return Material((1, 1, 1, NEARLY_OPAQUE), Texture(pixels), roughness=1)


def add_decal(editor: SceneEditor, body: mujoco.MjsBody, name: str, rectangle: Builder) -> None:
    """Add the `rectangle` to a `body` of the `editor`. Its `name` begins with `SHADOW_PREFIX`."""
    [geom] = editor.add(body, rectangle)
    geom.name = name
