"""``mate_envs.expert``: experts for whichever robots the caller drives."""

import warnings
from typing import Any

from mate_envs.base.errors import ResetNeeded
from mate_envs.drivers.experts.driver import Expert
from mate_envs.drivers.experts.style import Style
from mate_envs.envs.view import ALL, GymView, team_of
from mate_envs.vector.env import TeamVectorEnv
from mate_envs.vector.experts import VectorExperts
from mate_envs.wrappers.actions import changes_actions


class ExpertTeam:
    def __init__(self, env: Any, style: Style) -> None:
        self._team, view = team_of(env), getattr(env, "unwrapped", env)
        self._single = view.agent if isinstance(view, GymView) and view.agent != ALL else None
        agents = [self._single] if self._single else self._team.possible_agents
        self.drivers = {
            agent: Expert(self._team, agent, self._team.control_hz, style) for agent in agents
        }
        self._starts = self._team.starts

    def act(self) -> Any:
        """The argument for the environment's next ``step``. The experts follow its ``reset`` and ``set_state``."""
        if not self._team.agents:
            raise ResetNeeded("No episode is in progress. Call reset() on the environment first.")
        if self._starts != self._team.starts:
            self._starts = self._team.starts
            for driver in self.drivers.values():
                driver.reset(self._team.episode_seed)
        self._team.experts = self.drivers
        actions = {agent: driver.act({}) for agent, driver in self.drivers.items()}
        for agent, driver in self.drivers.items():
            self._team.intentions[agent] = actions[agent].tobytes(), driver.intended_action
        return actions[self._single] if self._single else actions


def expert(env: Any, **style: float) -> Any:
    """Experts for every robot that you drive in ``env``, which may be a PettingZoo, Gymnasium or vector environment.

    The options are ``pace``, ``hesitation``, ``placement``, ``noise`` and ``veer``.
    """
    if changes_actions(env):
        warnings.warn(
            "The experts give the 21 numbers, not this wrapper's actions. Step env.unwrapped.",
            stacklevel=2,
        )
    if isinstance(getattr(env, "unwrapped", None), TeamVectorEnv):
        return VectorExperts(env.unwrapped, Style.of(style))
    return ExpertTeam(env, Style.of(style))
