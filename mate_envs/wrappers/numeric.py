"""``NumericInfos``: infos without text, for libraries that make a tensor of every entry."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper
from pettingzoo.utils.wrappers import BaseParallelWrapper

from mate_envs.envs.view import team_of
from mate_envs.sim.progress import DIVERGED, TIME_LIMIT
from mate_envs.sim.task import Task
from mate_envs.wrappers.actions import by_kind, native_vector_env


def _failure_names(task: Task) -> tuple[str, ...]:
    falls = [f"{agent}_fell" for agent in task.agents]
    return ("", TIME_LIMIT, DIVERGED, *falls, *(rule.name for rule in task.failures))


def _numeric(info: Mapping[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    """The info of one environment or of a vector, with each failure's index in ``names`` in place of its name."""
    numeric = dict(info)
    failure = info["failure"]
    if isinstance(failure, str):
        numeric["failure"] = names.index(failure)
    elif isinstance(failure, np.ndarray) and failure.dtype == object:
        numeric["failure"] = np.array([names.index(each) for each in failure], np.int64)
    if "final_info" in info:
        numeric["final_info"] = _numeric(info["final_info"], names)
    return numeric


class _ParallelNumeric(BaseParallelWrapper):
    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self.failure_names = _failure_names(team_of(env).task)

    def _by_robot(self, infos: Mapping[str, Any]) -> dict[str, Any]:
        return {agent: _numeric(info, self.failure_names) for agent, info in infos.items()}

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        observations, infos = self.env.reset(seed=seed, options=options)
        return observations, self._by_robot(infos)

    def step(self, actions: Any) -> Any:
        *outcome, infos = self.env.step(actions)
        return *outcome, self._by_robot(infos)


class _GymNumeric(gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self)
        super().__init__(env)
        self.failure_names = _failure_names(team_of(env).task)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        observation, info = self.env.reset(seed=seed, options=options)
        return observation, _numeric(info, self.failure_names)

    def step(self, action: Any) -> Any:
        *outcome, info = self.env.step(action)
        return *outcome, _numeric(info, self.failure_names)


class _VectorNumeric(VectorWrapper[Any, Any, Any, Any, Any]):
    def __init__(self, env: VectorEnv[Any, Any, Any]) -> None:
        super().__init__(env)
        self.failure_names = _failure_names(native_vector_env(env).team.task)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> Any:
        observations, infos = self.env.reset(seed=seed, options=options)
        return observations, _numeric(infos, self.failure_names)

    def step(self, actions: Any) -> Any:
        *outcome, infos = self.env.step(actions)
        return *outcome, _numeric(infos, self.failure_names)


def NumericInfos(env: Any) -> Any:
    """``info["failure"]`` as a number: its index in the wrapper's ``failure_names``, where 0 means none.

    ``env`` is the PettingZoo environment, a Gymnasium view or the vector environment.
    """
    return by_kind(env, _ParallelNumeric, _GymNumeric, _VectorNumeric)
