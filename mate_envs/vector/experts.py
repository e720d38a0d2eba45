"""Experts for the robots that the caller drives in a vector environment."""

from typing import Any

import numpy as np

from mate_envs.base.errors import ResetNeeded
from mate_envs.drivers.experts.driver import Expert
from mate_envs.drivers.experts.style import Style
from mate_envs.envs.view import ALL
from mate_envs.vector.env import TeamVectorEnv


class VectorExperts:
    def __init__(self, env: TeamVectorEnv, style: Style) -> None:
        self._env, self._starts = env, [seat.starts for seat in env.seats]
        self._experts = [
            {a: Expert(seat, a, env.team.control_hz, style) for a in env.own} for seat in env.seats
        ]

    def act(self) -> Any:
        """The argument for the environment's next ``step``. The experts follow its resets."""
        for row, seat in enumerate(self._env.seats):
            if not seat.starts:
                raise ResetNeeded(
                    "No episode is in progress. Call reset() on the environment first."
                )
            if self._starts[row] != seat.starts:
                self._starts[row] = seat.starts
                for expert in self._experts[row].values():
                    expert.reset(seat.episode_seed)
        actions = {
            agent: np.array([each[agent].act({}) for each in self._experts])
            for agent in self._env.own
        }
        return actions if self._env.agent == ALL else actions[self._env.agent]
