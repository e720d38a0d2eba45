"""Describes a scene that has a look, or meshes and textures of its own.

A client has neither the task's code nor the user's photographs, so the server builds the room.
"""

import io
from collections.abc import Sequence

import mujoco
from PIL import Image

from mate_envs.base.arrays import Array
from mate_envs.rendering.looks.apply import apply_look
from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.looks.modelling.editor import SceneEditor
from mate_envs.rendering.pbr.meshes import asset_mesh
from mate_envs.rendering.queries.colours import geom_colours
from mate_envs.rendering.queries.geom_names import CONTACT_SHADOW_PREFIX
from mate_envs.scene.shapes import INVISIBLE_GROUP
from mate_envs.scene.source import SceneSource
from mate_web.scene import scenery
from mate_web.scene.description import Mesh, Shape, ShapesScene

_MAX_TEXTURE_SIDE = 1024
_JPEG_QUALITY = 88


def as_shapes(source: SceneSource, look: Look | None, agents: Sequence[str]) -> ShapesScene:
    """Make the `scene` message for a client without MuJoCo.

    Args:
        source: The simulated scene.
        look: Its look, or None for the plain room.
        agents: Its robots.

    Returns:
        The message. Its meshes have normals and textures.
    """
    model = furnished_spec(source, look).compile()
    textures: list[int] = []
    colours = geom_colours(model)
    shapes = []
    for geom_id in scenery.visible_geoms(model):
        shape = _shape(model, geom_id, textures)
        shape["rgba"] = colours[geom_id].tolist()
        body = model.body(shape["body"])
        is_fixed = body.weldid[0] == 0
        if look is not None and is_fixed:  # or the ceiling and the walls would darken the room
            shape["casts_shadow"] = False
        shapes.append(shape)
    scene = scenery.scene_of(model, agents, shapes)
    scene["images"] = [_image_url(model.texture(texture).data) for texture in textures]
    return scene


def furnished_spec(source: SceneSource, look: Look | None) -> mujoco.MjSpec:
    """Returns the scene `source` with its `look` built in, for a client to render."""
    spec = source.spec()
    if look is not None:
        spec.visual.quality.shadowsize = 0  # so that the look paints the shadows of fixed things
        apply_look(SceneEditor(spec), look)
        # A client would carry these along with their bodies, and not keep them on the floor.
        for geom in spec.geoms:
            if geom.name.startswith(CONTACT_SHADOW_PREFIX):
                geom.group = INVISIBLE_GROUP
    return spec


def _image_url(pixels: Array) -> str:
    image = Image.fromarray(pixels)
    image.thumbnail((_MAX_TEXTURE_SIDE, _MAX_TEXTURE_SIDE))
    kind = "png" if image.has_transparency_data else "jpeg"
    file = io.BytesIO()
    image.save(file, kind, quality=_JPEG_QUALITY)
    return f"data:image/{kind};base64,{scenery.as_base64(file.getvalue())}"


def _shape(model: mujoco.MjModel, geom_id: int, textures: list[int]) -> Shape:
    """`textures` has the id of each of the message's images so far. A new one is added to it."""
    geom = model.geom(geom_id)
    shape = scenery.shape_of(model, geom_id)
    texture = -1
    if geom.matid[0] >= 0:
        material = model.material(geom.matid[0])
        texture = int(material.texid[mujoco.mjtTextureRole.mjTEXROLE_RGB])
        shape["emission"] = float(material.emission[0])
    if shape["type"] != "mesh":
        return shape
    mesh_id = int(geom.dataid[0])
    is_textured = texture >= 0 and model.mesh_texcoordadr[mesh_id] >= 0
    shape["mesh"] = _shaded_mesh(model, mesh_id, is_textured)
    if is_textured:
        if texture not in textures:
            textures.append(texture)
        shape["image"] = textures.index(texture)
    return shape


def _shaded_mesh(model: mujoco.MjModel, mesh_id: int, is_textured: bool) -> Mesh:
    shaded = asset_mesh(model, mesh_id)
    mesh = scenery.mesh_of(shaded.vertices, shaded.faces)
    mesh["normals"] = scenery.as_floats(shaded.normals)
    if is_textured:
        mesh["uv"] = scenery.as_floats(shaded.uv)
    return mesh
