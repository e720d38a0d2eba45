"""One robot's environment as LeRobot's evaluation needs it. Its workers make it by its id."""

import gymnasium
import numpy as np
from gymnasium import spaces
from typing_extensions import override

from mate_data.datasets.tables import DEPTH, IMAGES
from mate_data.exports.depth import DEPTH_LIMIT_MM, depth_mm
from mate_envs.base.seeds import EVALUATION_SEEDS
from mate_envs.envs.view import GymView
from mate_envs.observations.spaces import Observation


class LeRobotEnv(gymnasium.ObservationWrapper[Observation, object, Observation]):
    """Adapts seeds and depth images to LeRobot.

    Seed k is evaluation seed k, which LeRobot cannot name itself: it takes seeds below 2^32 only.
    Depth images have the key, the shape and the unit with which LeRobot reads them from an export.

    Args:
        view: The environment of one robot.
    """

    def __init__(self, view: GymView) -> None:
        super().__init__(view)
        assert isinstance(view.observation_space, spaces.Dict)
        parts = dict(view.observation_space.spaces)
        self._depth_keys = [key for key in parts if key.startswith(DEPTH)]
        for key in self._depth_keys:
            shape = parts.pop(key).shape or ()
            parts[IMAGES + key] = spaces.Box(0, DEPTH_LIMIT_MM, (1, *shape), np.float32)
        self.observation_space = spaces.Dict(parts)
        self._view = view

    @property
    def task_description(self) -> str:
        """The robot's instruction in this episode, which LeRobot gives to the policy."""
        return self._view.task_description

    @override
    def reset(
        self, *, seed: int | None = None, options: dict[str, object] | None = None
    ) -> tuple[Observation, dict[str, object]]:
        evaluation_seed = None if seed is None else EVALUATION_SEEDS[seed]
        return super().reset(seed=evaluation_seed, options=options)

    @override
    def observation(self, observation: Observation) -> Observation:
        for key in self._depth_keys:
            observation[IMAGES + key] = depth_mm(observation.pop(key))[np.newaxis]
        return observation


def make(**options: object) -> LeRobotEnv:
    """Gymnasium's entry point. It takes the `options` of `GymView`."""
    return LeRobotEnv(GymView(**options))  # type: ignore[arg-type]  # it checks them itself
