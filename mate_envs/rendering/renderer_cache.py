"""Reuses one renderer for many scenes, since making one costs as much as a hundred images."""

from typing import TYPE_CHECKING

import mujoco

from mate_envs.base.arrays import Array

if TYPE_CHECKING:
    from mate_envs.rendering.renderer import Renderer


class RendererCache:
    """Holds at most one renderer. Nothing is made, and OpenGL is not touched, until it is needed.

    Args:
        fine: Whether to use finer meshes, shadows and anti-aliasing.
    """

    def __init__(self, fine: bool = False) -> None:
        self._fine = fine
        self._mjcf = ""
        self._renderer: Renderer | None = None

    def renderer(
        self, mjcf: str, pose: tuple[Array, Array, Array], model: mujoco.MjModel | None = None
    ) -> "Renderer":
        """Get a renderer of a scene in a state.

        Args:
            mjcf: The simulated scene.
            pose: Its `qpos`, `mocap_pos` and `mocap_quat`.
            model: The compiled scene, if the caller has it. That saves compiling it again.

        Returns:
            The renderer. It is valid until the next call.
        """
        if self._renderer is not None and mjcf != self._mjcf:
            # Compile first, so that a faulty scene changes nothing.
            model = model or mujoco.MjModel.from_xml_string(mjcf)
            self._mjcf = mjcf
            if not self._renderer.copy_appearance(model):
                self.close()
        if self._renderer is None:
            from mate_envs.rendering.renderer import Renderer

            self._renderer = Renderer(mjcf, self._fine)
            self._mjcf = mjcf
        self._renderer.pose(*pose)
        return self._renderer

    def close(self) -> None:
        """Free the renderer. The next call of `renderer` makes a new one."""
        if self._renderer is not None:
            self._renderer.close()
            self._renderer = None
