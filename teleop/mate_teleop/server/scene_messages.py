"""The messages that give clients the present scene."""

import json
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from mate_envs.base.errors import InputError
from mate_envs.envs.parallel import TeamEnv
from mate_envs.rendering.looks.look import Look
from mate_envs.scene.source import SceneSource
from mate_teleop.protocol import MAX_SCENE_BYTES, SceneFormat
from mate_teleop.protocol.scene import MjcfScene, ScenePart
from mate_teleop.server.mjcf_scene import as_mjcf
from mate_web.scene import furnished
from mate_web.scene.scenery import shapes

#: Clients take 5 s without a message for a broken link. This much arrives sooner even at 1 Mbit/s.
_PART_CHARACTERS = 2**16
_COMPACT = json.JSONEncoder(separators=(",", ":"))


class SceneMessages:
    """Makes each scene's messages once for all clients.

    Building a room takes as long as dozens of ticks, so a thread does that.

    Args:
        env: The session's environment.
    """

    def __init__(self, env: TeamEnv) -> None:
        self._env = env
        self._builder = ThreadPoolExecutor(1, "scene")
        self._scene: tuple[SceneSource, Look | None] | None = None
        self._messages: dict[SceneFormat, Future[list[str]]] = {}

    def of(self, scene_format: SceneFormat) -> Future[list[str]]:
        """Ask for the present scene.

        Args:
            scene_format: `"shapes"` or `"mjcf"`.

        Returns:
            The messages, in order. It is the same object for as long as the scene stays the same.
        """
        scene = (self._env.simulation.source, self._env.look)
        if scene != self._scene:
            self._scene = scene
            self._messages = {}
        if scene_format not in self._messages:
            self._messages[scene_format] = self._begin(scene_format, *scene)
        return self._messages[scene_format]

    def close(self) -> None:
        """Wait for the thread to end."""
        self._builder.shutdown(cancel_futures=True)

    def _begin(
        self, scene_format: SceneFormat, source: SceneSource, look: Look | None
    ) -> Future[list[str]]:
        if look is not None or source.assets:
            agents = self._env.possible_agents
            return self._builder.submit(_in_parts, scene_format, source, look, agents)
        plain = MjcfScene(type="scene", mjcf=source.mjcf)
        scene = shapes(self._env.simulation) if scene_format == "shapes" else plain
        messages = Future[list[str]]()
        messages.set_result([_COMPACT.encode(scene)])
        return messages


def _in_parts(
    scene_format: SceneFormat, source: SceneSource, look: Look | None, agents: Sequence[str]
) -> list[str]:
    if scene_format == "shapes":
        scene: object = furnished.as_shapes(source, look, agents)
    else:
        scene = as_mjcf(source, look)
    text = "".join(_COMPACT.iterencode(scene))  # piece by piece, so that ticks can run in between
    if len(text) > MAX_SCENE_BYTES:
        raise InputError(
            f"The scene takes {len(text) // 2**20} MiB, and clients accept "
            f"{MAX_SCENE_BYTES // 2**20}. Use lighter models or smaller textures."
        )
    messages = []
    for start in range(0, len(text), _PART_CHARACTERS):
        end = start + _PART_CHARACTERS
        part = ScenePart(type="scene_part", text=text[start:end], last=end >= len(text))
        messages.append(_COMPACT.encode(part))
    return messages
