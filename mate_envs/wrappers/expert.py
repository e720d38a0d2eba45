"""`mate_envs.expert`: experts for whichever robots the caller drives."""

import warnings
from collections.abc import Sequence
from functools import partial

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.errors import ResetNeeded
from mate_envs.drivers.experts.driver import Expert
from mate_envs.drivers.experts.style import Style
from mate_envs.envs.sub_env import SubEnv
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


class _ShardExperts:
    """The caller's experts in the environments of one shard."""

    def __init__(self, own: list[str], style: Style, is_vector: bool, envs: list[SubEnv]) -> None:
        self.by_env = [_SubEnvExperts(env, own, style) for env in envs]
        self._own = own
        self._is_vector = is_vector
        self._envs = envs

    def act(self) -> list[Array]:
        """Returns the actions of each robot, with one row per environment."""
        for env in self._envs:
            # A vector environment is also given actions in the step that resets an ended episode.
            takes_actions = env.starts if self._is_vector else env.agents
            if not takes_actions:
                raise ResetNeeded(
                    "No episode is in progress. Call reset() on the environment first."
                )
        for experts in self.by_env:
            experts.follow()
        return [
            np.array([experts.drivers[agent].act({}) for experts in self.by_env])
            for agent in self._own
        ]


class ExpertTeam:
    """Scripted experts for the robots that you drive. `mate_envs.expert` makes it.

    Args:
        env: The environment.
        style: The experts' pace, hesitation and noise.
    """

    def __init__(self, env: AnyEnv, style: Style) -> None:
        self._inside = inside(env)
        make = partial(_ShardExperts, self._inside.own, style, self._inside.is_vector)
        self._shards = self._inside.envs.derive(make)

    @property
    def drivers(self) -> dict[str, Expert]:
        """The expert of each robot, in the first environment. A vector needs `num_workers=0`."""
        return self._shards.here.by_env[0].drivers

    def act(self) -> Array | dict[str, Array]:
        """Returns the argument for the environment's next `step`.

        That is one action, or a dict of them by robot. For a vector environment, each has one row
        per environment. If you step with a noisy action as it is, `Record` also stores its
        noise-free value as the intended action.
        """
        return self._inside.step_argument(self._shards.call(_ShardExperts.act))


def expert(env: AnyEnv, **style: float) -> ExpertTeam:
    """Make scripted experts for every robot that you drive.

    They read the true state, act only through the action, and follow the environment's `reset` and
    `set_state`.

    Args:
        env: A PettingZoo, Gymnasium or vector environment of MATE's.
        **style: Some of `pace`, `hesitation`, `pauses`, `placement`, `noise` and `veer`.

    Returns:
        The experts. Their `act()` gives the argument for the next `step`.
    """
    if changes_actions(env):
        size = inside(env).config.simulation.layout.size
        warnings.warn(
            f"The experts give the {size} numbers, not this wrapper's actions. Step env.unwrapped.",
            stacklevel=2,
        )
    return ExpertTeam(env, Style.of(style))
