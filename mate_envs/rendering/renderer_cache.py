"""Keeps one renderer for a run of scenes, since making one costs as much as a hundred images."""

from typing import TYPE_CHECKING

import mujoco

from mate_envs.base.arrays import Array

if TYPE_CHECKING:
    from mate_envs.rendering.renderer import Renderer


class RendererCache:
    """Nothing is made, and OpenGL is not touched, until the first image."""

    def __init__(self, fine: bool = False) -> None:
        self._fine, self._mjcf = fine, ""
        self._renderer: Renderer | None = None

    def renderer(
        self, mjcf: str, pose: tuple[Array, Array, Array], model: mujoco.MjModel | None = None
    ) -> "Renderer":
        """Posed in that scene. ``model`` is the scene compiled, if that is at hand."""
        if self._renderer is not None and mjcf != self._mjcf:
            model, self._mjcf = (
                model or mujoco.MjModel.from_xml_string(mjcf),
                mjcf,
            )  # a faulty scene changes nothing
            if not self._renderer.restyle(model):
                self.close()
        if self._renderer is None:
            from mate_envs.rendering.renderer import Renderer

            self._renderer, self._mjcf = Renderer(mjcf, self._fine), mjcf
        self._renderer.pose(*pose)
        return self._renderer

    def close(self) -> None:
        if self._renderer is not None:
            self._renderer.close()
            self._renderer = None
