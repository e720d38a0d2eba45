"""All that an environment shows: its robots' images, the scene's picture and the window."""

import copy
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_S
from mate_envs.base.errors import unknown
from mate_envs.observations.config import ObservationConfig
from mate_envs.observations.observer import Observation, Observer, images
from mate_envs.rendering.renderer_cache import RendererCache
from mate_envs.scene.room import SCENE_CAMERA
from mate_envs.sim.simulation import Simulation

if TYPE_CHECKING:
    from mate_envs.rendering.window import Window

RENDER_MODES = ["rgb_array", "human"]
RENDER_SHAPE = (480, 640)
#: All that an image depends on, as in ``Simulation.pose``.
ScenePose = tuple[Array, Array, Array]


class Display:
    def __init__(self, render_mode: str | None, fine: bool) -> None:
        if render_mode is not None and render_mode not in RENDER_MODES:
            raise unknown("render_mode", render_mode, RENDER_MODES)
        self.studio, self._mode = RendererCache(fine), render_mode
        #: The moment that is shown until the next images are due. A snapshot keeps this in place of the images.
        self.held_pose: ScenePose | None = None
        self._held_images: dict[str, Observation] = {}
        #: The window of ``render_mode="human"``, from the first ``render`` on.
        self.window: Window | None = None

    def hold(self, pose: ScenePose | None) -> None:
        """Show that moment until the next images are due. With None, they are due at once."""
        self.held_pose = copy.deepcopy(pose)
        self._held_images = {}

    def observe(
        self,
        simulation: Simulation,
        observer: Observer,
        senses: Mapping[str, ObservationConfig],
        due: bool,
    ) -> dict[str, Observation]:
        """The observation of each robot in ``senses``: with new images if they are due, else with the last ones."""
        if due or self.held_pose is None:
            self.hold(simulation.pose)
        assert self.held_pose is not None
        observations = {}
        for agent, its_senses in senses.items():
            if agent not in self._held_images:
                renderer = self.studio.renderer(simulation.mjcf, self.held_pose, simulation.model)
                self._held_images[agent] = images(renderer, agent, its_senses)
            vectors = observer.observe(agent, replace(its_senses, cameras=()))
            observations[agent] = vectors | copy.deepcopy(self._held_images[agent])
        return observations

    def render(self, simulation: Simulation) -> Array | None:
        if self._mode == "rgb_array":
            return self.studio.renderer(*simulation.scene()).rgb(SCENE_CAMERA, RENDER_SHAPE)
        if self._mode == "human":
            if self.window is None:
                from mate_envs.rendering.window import Window

                self.window = Window(simulation.mjcf)
            self.window.show(simulation.pose, simulation.tick * TICK_S)
        return None

    def close_window(self) -> None:
        if self.window is not None:
            self.window.close()
            self.window = None

    def close(self) -> None:
        self.studio.close()
        self.close_window()
