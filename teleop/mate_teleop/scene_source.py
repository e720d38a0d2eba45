"""The scene that a client with MuJoCo has been sent."""

import base64

from mate_data.playback.rebuild import closed_source
from mate_envs.scene.source import SceneSource
from mate_teleop.protocol.scene import MjcfScene


def received_source(scene: MjcfScene) -> SceneSource:
    """Returns the scene in the message `scene`, if it opens no file of this machine."""
    assets = {name: base64.b64decode(text) for name, text in scene.get("assets", {}).items()}
    return closed_source(scene["mjcf"], assets, "the server")
