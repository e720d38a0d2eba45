"""Describes a furnished scene for a client that has MuJoCo, but not the user's photographs."""

import mujoco
import numpy as np

from mate_envs.rendering.looks.look import Look
from mate_envs.scene.assets import asset_name, png
from mate_envs.scene.source import SceneSource
from mate_teleop.protocol.scene import MjcfScene
from mate_web.scene.furnished import furnished_spec
from mate_web.scene.scenery import as_base64


def as_mjcf(source: SceneSource, look: Look | None) -> MjcfScene:
    """Returns the `scene` message for a client with MuJoCo: `source` with its `look` built in."""
    if look is not None:
        source = _with_textures_as_files(furnished_spec(source, look))
    assets = {name: as_base64(content) for name, content in source.assets.items()}
    return MjcfScene(type="scene", mjcf=source.mjcf, assets=assets)


def _with_textures_as_files(spec: mujoco.MjSpec) -> SceneSource:
    """MuJoCo cannot write a texture that lies in memory as XML."""
    assets = dict(spec.assets)
    for texture in spec.textures:
        if len(texture.data) == 0:
            continue
        pixels = np.frombuffer(texture.data, np.uint8).reshape(texture.height, texture.width, -1)
        content = png(pixels)
        texture.data = b""
        texture.file = asset_name(content, ".png")
        assets[texture.file] = content
    spec.assets = assets
    return SceneSource(spec.to_xml(), assets)
