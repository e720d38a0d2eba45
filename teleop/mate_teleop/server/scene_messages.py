"""The messages that give clients the present scene."""

import functools
import json
from collections.abc import Sequence
from concurrent.futures import Future

from mate_envs.base.errors import InputError
from mate_envs.envs.parallel import TeamEnv
from mate_envs.rendering.looks.look import Look
from mate_envs.scene.source import SceneSource
from mate_teleop.protocol import MAX_SCENE_BYTES, SceneFormat
from mate_teleop.protocol.scene import MjcfScene, ScenePart
from mate_teleop.server.mjcf_scene import as_mjcf
from mate_teleop.session.background import Background
from mate_web.scene import furnished
from mate_web.scene.scenery import shapes

#: Clients take 5 s without a message for a broken link. This much arrives sooner even at 1 Mbit/s.
_PART_CHARACTERS = 2**16
_COMPACT = json.JSONEncoder(separators=(",", ":"))


class SceneMessages:
    """Makes each scene's messages once for all clients.

    Building a room takes as long as dozens of ticks, so it is done in the background.

    Args:
        env: The session's environment.
        real_time: As for `Background`.
    """

    def __init__(self, env: TeamEnv, real_time: bool) -> None:
        self._env = env
        self._builder = Background("scene", real_time)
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
        """Wait for the scene that is being built."""
        self._builder.close()

    def _begin(
        self, scene_format: SceneFormat, source: SceneSource, look: Look | None
    ) -> Future[list[str]]:
        if look is not None or source.assets:
            build = functools.partial(_in_parts, source, look, self._env.possible_agents)
            return self._builder.start(lambda: self._builder.compute(build, scene_format))
        plain = MjcfScene(type="scene", mjcf=source.mjcf)
        scene = shapes(self._env.simulation) if scene_format == "shapes" else plain
        messages = Future[list[str]]()
        messages.set_result([_COMPACT.encode(scene)])
        return messages


def _in_parts(
    source: SceneSource, look: Look | None, agents: Sequence[str], scene_format: SceneFormat
) -> list[str]:
    if scene_format == "shapes":
        scene: object = furnished.as_shapes(source, look, agents)
    else:
        scene = as_mjcf(source, look)
    text = _COMPACT.encode(scene)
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
