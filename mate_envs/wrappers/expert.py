"""`mate_envs.expert`: experts for whichever robots the caller drives."""

import warnings
from collections.abc import Sequence

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.errors import ResetNeeded
from mate_envs.drivers.experts.driver import Expert
from mate_envs.drivers.experts.style import Style
from mate_envs.envs.sub_env import SubEnv
from mate_envs.envs.view import ALL
from mate_envs.wrappers.kinds import AnyEnv, changes_actions, inside


class _SubEnvExperts:
    """The caller's experts in one environment. They follow its `reset` and `set_state`."""

    def __init__(self, env: SubEnv, agents: Sequence[str], style: Style) -> None:
        self.drivers = {agent: Expert(env, agent, env.control_hz, style) for agent in agents}
        self._env = env
        self._starts = env.starts

    def follow(self) -> None:
        if self._starts != self._env.starts:
            self._starts = self._env.starts
            for driver in self.drivers.values():
                driver.reset(self._env.episode_seed)
        self._env.attach_experts(self.drivers)


class ExpertTeam:
    """Scripted experts for the robots that you drive. `mate_envs.expert` makes it.

    Args:
        env: The environment.
        style: The experts' pace, hesitation and noise.
    """

    def __init__(self, env: AnyEnv, style: Style) -> None:
        self._inside = inside(env)
        own = self._inside.own
        self._experts = [_SubEnvExperts(each, own, style) for each in self._inside.sub_envs]

    @property
    def drivers(self) -> dict[str, Expert]:
        """The expert of each robot, in the first environment."""
        return self._experts[0].drivers

    def act(self) -> Array | dict[str, Array]:
        """Returns the argument for the environment's next `step`.

        That is one action, or a dict of them by robot. For a vector environment, each has one row
        per environment. If you step with a noisy action as it is, `Record` also stores its
        noise-free value as the intended action.
        """
        for env in self._inside.sub_envs:
            # A vector environment is also given actions in the step that resets an ended episode.
            takes_actions = env.starts if self._inside.is_vector else env.agents
            if not takes_actions:
                raise ResetNeeded(
                    "No episode is in progress. Call reset() on the environment first."
                )
        for experts in self._experts:
            experts.follow()
        actions = {agent: self._action_of(agent) for agent in self._inside.own}
        return actions if self._inside.agent == ALL else actions[self._inside.agent]

    def _action_of(self, agent: str) -> Array:
        actions = [experts.drivers[agent].act({}) for experts in self._experts]
        return np.array(actions) if self._inside.is_vector else actions[0]


def expert(env: AnyEnv, **style: float) -> ExpertTeam:
    """Make scripted experts for every robot that you drive.

    They read the true state, act only through the action, and follow the environment's `reset` and
    `set_state`.

    Args:
        env: A PettingZoo, Gymnasium or vector environment of MATE's.
        **style: Some of `pace`, `hesitation`, `placement`, `noise` and `veer`.

    Returns:
        The experts. Their `act()` gives the argument for the next `step`.
    """
    if changes_actions(env):
        size = inside(env).sub_envs[0].layout.size
        warnings.warn(
            f"The experts give the {size} numbers, not this wrapper's actions. Step env.unwrapped.",
            stacklevel=2,
        )
    return ExpertTeam(env, Style.of(style))
