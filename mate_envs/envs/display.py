"""What `render` shows: a picture of the whole scene, or a window."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_S
from mate_envs.envs.sub_env import SubEnv
from mate_envs.rendering.looks.look import Look
from mate_envs.scene.room import SCENE_CAMERA
from mate_envs.scene.source import SceneSource
from mate_envs.sim.simulation import Simulation

if TYPE_CHECKING:  # MuJoCo's viewer is slow to import
    from mate_envs.rendering.window import Window

RENDER_SHAPE = (480, 640)


def scene_picture(env: SubEnv) -> Array:
    """Returns a uint8 image of the scene of `env`, seen from outside."""
    return env.renderer().rgb(SCENE_CAMERA, RENDER_SHAPE)


class Display:
    """The window of `render_mode="human"`.

    Attributes:
        window: The window, from the first `show` on.
    """

    def __init__(self) -> None:
        self.window: Window | None = None
        self._shown: tuple[SceneSource, Look | None] | None = None
        self._caption: Sequence[str] = ()

    def show(
        self, simulation: Simulation, look: Look | None = None, caption: Sequence[str] = ()
    ) -> None:
        """Show a scene as it is now, in real time. A new scene or look gets a new window.

        Args:
            simulation: The scene.
            look: The episode's look, or None for the plain room.
            caption: The paragraphs to write over the picture.
        """
        from mate_envs.rendering.window import Window

        if (simulation.source, look) != self._shown:
            self.close()
        if self.window is None:
            self.window = Window(simulation.source, look)
            self._shown = (simulation.source, look)
            self._caption = ()
        if caption != self._caption:
            self.window.set_caption(caption)
            self._caption = caption
        self.window.show(simulation.pose, simulation.tick * TICK_S)

    def close(self) -> None:
        """Close the window, if there is one."""
        if self.window is not None:
            self.window.close()
            self.window = None
