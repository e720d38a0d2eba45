"""The program that runs Filament. `process.py` starts it, and passes it one end of a connection."""

import os
import sys
from multiprocessing.connection import Connection

from mujoco import mjrf

from mate_envs.base.arrays import Array
from mate_envs.rendering.filament.messages import AddGeoms, CloseScene, OpenScene, Render
from mate_envs.rendering.filament.scene import FilamentScene


class _Server:
    """Filament takes the best Vulkan device: a GPU if there is one, and otherwise the CPU."""

    def __init__(self) -> None:
        vulkan = mjrf.ContextConfig(graphics_api=mjrf.GraphicsApi.GRAPHICS_API_VULKAN)
        self._context = mjrf.Context(vulkan)
        rgb = mjrf.RenderTargetConfig(color_format=mjrf.PixelFormat.PIXEL_FORMAT_RGB8)
        self._target = self._context.create_render_target(rgb)
        self._scenes: dict[int, FilamentScene] = {}

    def _render(self, message: Render) -> Array:
        for number, scene in self._scenes.items():
            if number != message.scene:
                scene.show([])
        return self._scenes[message.scene].render(message, self._target)

    def _close(self, scene: int) -> None:
        if scene in self._scenes:  # it is opened with its first image
            self._scenes.pop(scene).close()

    def serve(self, connection: Connection) -> None:
        """Answer messages until the connection closes, which raises `EOFError`."""
        connection.send("ready")
        while True:
            match message := connection.recv():
                case OpenScene():
                    self._scenes[message.scene] = FilamentScene(self._context, message)
                case AddGeoms():
                    self._scenes[message.scene].add(message)
                case Render():
                    connection.send(self._render(message))
                case CloseScene():
                    self._close(message.scene)


if __name__ == "__main__":
    try:
        _Server().serve(Connection(int(sys.argv[1])))
    except (EOFError, ConnectionError):
        os._exit(0)  # Python would free Filament's objects in any order
