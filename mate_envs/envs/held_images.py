"""The images that the option `image_every` repeats."""

import copy

from mate_envs.observations.config import ObservationConfig
from mate_envs.observations.observer import Observer, images
from mate_envs.observations.spaces import Observation
from mate_envs.sim.simulation import ScenePose, Simulation


class HeldImages:
    """Shows one moment of a scene until the next images are due.

    Args:
        simulation: The scene.
        observer: Its observer.

    Attributes:
        pose: The moment that is shown. A snapshot keeps this in place of the images, so that it
            also serves an environment with other cameras.
    """

    def __init__(self, simulation: Simulation, observer: Observer) -> None:
        self.pose: ScenePose | None = None
        self._simulation = simulation
        self._observer = observer
        self._images: dict[str, Observation] = {}

    def hold(self, pose: ScenePose | None) -> None:
        """Show `pose` from now on. With None, the next `images` shows the scene as it is then."""
        self.pose = copy.deepcopy(pose)
        self._images = {}

    def images(self, agent: str, config: ObservationConfig) -> Observation:
        """Returns new copies of the images that the robot `agent` has with that `config`."""
        if self.pose is None:
            self.hold(self._simulation.pose)
        if agent not in self._images:
            renderer = self._observer.renderer(self._simulation, self.pose)
            self._images[agent] = images(renderer, agent, config)
        return copy.deepcopy(self._images[agent])
