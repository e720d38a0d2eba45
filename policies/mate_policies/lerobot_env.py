"""One robot's environment as LeRobot's evaluation needs it. Its worker processes make it by its id."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from mate_data.exports.lerobot_depth import DEPTH_LIMIT_MM
from mate_envs.base.seeds import EVALUATION_SEEDS
from mate_envs.envs.view import GymView
from mate_envs.observations.spaces import Observation
from mate_policies.tables import DEPTH, IMAGES


class LeRobotEnv(gymnasium.ObservationWrapper[Any, Any, Any]):
    """Seed k is evaluation seed k, which LeRobot cannot name itself: it takes seeds below 2^32 only.

    Depth images have the key, the shape and the unit with which LeRobot reads them from an export.
    """

    def __init__(self, **options: Any) -> None:
        view = GymView(**options)
        super().__init__(view)
        assert isinstance(view.observation_space, spaces.Dict)
        parts = dict(view.observation_space.spaces)
        self._depth_keys = [key for key in parts if key.startswith(DEPTH)]
        for key in self._depth_keys:
            shape = parts.pop(key).shape or ()
            parts[IMAGES + key] = spaces.Box(0, DEPTH_LIMIT_MM, (1, *shape), np.float32)
        self.observation_space = spaces.Dict(parts)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        return super().reset(seed=None if seed is None else EVALUATION_SEEDS[seed], options=options)

    def observation(self, observation: Observation) -> Observation:
        for key in self._depth_keys:
            observation[IMAGES + key] = np.minimum(1000 * observation.pop(key), DEPTH_LIMIT_MM)[
                None
            ]
        return observation


def make(**options: Any) -> LeRobotEnv:
    """Gymnasium's entry point, which takes the options of ``GymView``."""
    return LeRobotEnv(**options)
