"""All that an environment shows: its robots' images, the scene's picture and the window."""

import copy
from dataclasses import replace
from typing import TYPE_CHECKING

from mate_envs.arrays import Array
from mate_envs.errors import unknown
from mate_envs.observation import Observation, Observer
from mate_envs.options import Senses
from mate_envs.rendering.studio import Studio
from mate_envs.robot import g1
from mate_envs.scene.room import SCENE_CAMERA
from mate_envs.simulation import Simulation

if TYPE_CHECKING:
    from mate_envs.rendering.window import Window

RENDER_MODES = ["rgb_array", "human"]
RENDER_SHAPE = (480, 640)


class Display:
    def __init__(self, render_mode: str | None, fine: bool) -> None:
        if render_mode is not None and render_mode not in RENDER_MODES:
            raise unknown("render_mode", render_mode, RENDER_MODES)
        self.studio, self._mode = Studio(fine), render_mode
        #: Each robot's latest images.
        self.held: dict[str, Observation] = {}
        #: The window of ``render_mode="human"``, from the first ``render`` on.
        self.window: Window | None = None

    def observe(self, observer: Observer, agent: str, senses: Senses, due: bool) -> Observation:
        """With new images if they are due, and else with the last ones again."""
        if due or agent not in self.held:
            self.held[agent] = observer.images(agent, senses)
        return observer.observe(agent, replace(senses, cameras=())) | copy.deepcopy(self.held[agent])

    def render(self, simulation: Simulation) -> Array | None:
        if self._mode == "rgb_array":
            return self.studio.renderer(*simulation.scene()).rgb(SCENE_CAMERA, RENDER_SHAPE)
        if self._mode == "human":
            if self.window is None:
                from mate_envs.rendering.window import Window

                self.window = Window(simulation.mjcf)
            self.window.show(simulation.pose, simulation.tick * g1.TICK_S)
        return None

    def close_window(self) -> None:
        if self.window is not None:
            self.window.close()
            self.window = None

    def close(self) -> None:
        self.studio.close()
        self.close_window()
