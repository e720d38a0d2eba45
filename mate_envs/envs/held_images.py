"""The images that the option `image_every` repeats."""

import copy
from collections.abc import Callable
from typing import TYPE_CHECKING

from mate_envs.observations.config import ObservationConfig
from mate_envs.observations.observer import images
from mate_envs.observations.spaces import Observation
from mate_envs.sim.simulation import ScenePose, Simulation

if TYPE_CHECKING:  # it is slow to import, and many programs never render
    from mate_envs.rendering.renderer import Renderer


class HeldImages:
    """Shows one moment of a scene until the next images are due.

    Args:
        simulation: The scene.

    Attributes:
        pose: The moment that is shown. A snapshot keeps this in place of the images, so that it
            also serves an environment with other cameras.
    """

    def __init__(self, simulation: Simulation) -> None:
        self.pose: ScenePose | None = None
        self._simulation = simulation
        self._images: dict[str, Observation] = {}

    def hold(self, pose: ScenePose | None) -> None:
        """Show `pose` from now on. With None, the next `images` shows the scene as it is then."""
        self.pose = copy.deepcopy(pose)
        self._images = {}

    def images(
        self, agent: str, config: ObservationConfig, renderer_at: Callable[[ScenePose], "Renderer"]
    ) -> Observation:
        """Get one robot's images.

        Args:
            agent: The robot.
            config: What it observes.
            renderer_at: Gives a renderer of the scene in a pose.

        Returns:
            New copies of the images.
        """
        if self.pose is None:
            self.pose = copy.deepcopy(self._simulation.pose)
        if agent not in self._images:
            self._images[agent] = images(renderer_at(self.pose), agent, config)
        return copy.deepcopy(self._images[agent])
