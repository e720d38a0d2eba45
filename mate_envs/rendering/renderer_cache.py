"""Reuses one renderer for many scenes, since making one costs as much as a hundred images."""

from typing import TYPE_CHECKING

import mujoco

from mate_envs.base.arrays import Array
from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.options import DEFAULT_OPTIONS, FILAMENT, RenderOptions
from mate_envs.scene.source import SceneSource

if TYPE_CHECKING:
    from mate_envs.rendering.renderer import Renderer


def _is_same(look: Look | None, other: Look | None) -> bool:
    """`==` ignores a look's task, but the task's instructions change its clutter and colours."""
    if look is None or other is None:
        return look is other
    return look == other and look.task is other.task


class RendererCache:
    """Holds at most one renderer. Nothing is made, and OpenGL is not touched, until it is needed.

    Args:
        options: How scenes are rendered.
        shared: A cache that several environments have in common. It renders each plain scene that
            it can show without replacing its renderer. This cache renders all other scenes.
    """

    def __init__(
        self, options: RenderOptions = DEFAULT_OPTIONS, shared: "RendererCache | None" = None
    ) -> None:
        self._options = options
        self._shared = shared
        self._source: SceneSource | None = None
        self._renderer: Renderer | None = None

    def renderer(
        self,
        source: SceneSource,
        pose: tuple[Array, Array, Array],
        look: Look | None = None,
        model: mujoco.MjModel | None = None,
    ) -> "Renderer":
        """Get a renderer of a scene in a state.

        Args:
            source: The simulated scene.
            pose: Its `qpos`, `mocap_pos` and `mocap_quat`.
            look: The episode's look, or None for the plain room.
            model: The compiled scene, if the caller has it. That saves compiling it again.

        Returns:
            The renderer. It is valid until the next call.
        """
        if self._shared is not None and look is None and self._shared._suits(source, model):
            self._close_own()
            return self._shared.renderer(source, pose, model=model)
        if self._renderer is not None and not _is_same(look, self._renderer.look):
            self._close_own()
        if self._renderer is not None and source != self._source:
            # Compile first, so that a faulty scene changes nothing.
            model = model or source.compile()
            self._source = source
            if not self._renderer.copy_appearance(model):
                self._close_own()
        if self._renderer is None:
            from mate_envs.rendering.renderer import Renderer

            self._renderer = Renderer(source, self._options, look)
            self._source = source
        self._renderer.pose(*pose)
        return self._renderer

    def _suits(self, source: SceneSource, model: mujoco.MjModel | None) -> bool:
        """Whether it can turn to this plain scene, and later back, at little cost."""
        if self._renderer is None or source == self._source:
            return True
        if self._options.renderer == FILAMENT:  # it would load all geoms again
            return False
        return self._renderer.has_structure_of(model or source.compile())

    def close(self) -> None:
        """Free the renderer, also the shared one. The next call of `renderer` makes a new one."""
        self._close_own()
        if self._shared is not None:
            self._shared.close()

    def _close_own(self) -> None:
        if self._renderer is not None:
            self._renderer.close()
            self._renderer = None
