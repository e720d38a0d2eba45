"""`NumericInfos`: infos without text, for libraries that make a tensor of every entry."""

from collections.abc import Mapping
from typing import SupportsFloat

import gymnasium
import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper
from pettingzoo import ParallelEnv
from pettingzoo.utils.wrappers import BaseParallelWrapper

from mate_envs.base.arrays import Array
from mate_envs.envs.view import GymDict
from mate_envs.sim.progress import possible_failures
from mate_envs.wrappers.kinds import AnyEnv, by_kind, inside


def _failure_names(env: AnyEnv) -> tuple[str, ...]:
    return possible_failures(inside(env).config.task)


def _numeric(info: GymDict, names: tuple[str, ...]) -> GymDict:
    """The info of one environment or of a vector, with each failure as its index in `names`."""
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
    def __init__(self, env: ParallelEnv) -> None:
        super().__init__(env)
        self.failure_names = _failure_names(env)

    def _by_robot(self, infos: Mapping[str, GymDict]) -> dict[str, GymDict]:
        return {agent: _numeric(info, self.failure_names) for agent, info in infos.items()}

    def reset(
        self, seed: int | None = None, options: GymDict | None = None
    ) -> tuple[object, dict[str, GymDict]]:
        observations, infos = self.env.reset(seed=seed, options=options)
        return observations, self._by_robot(infos)

    def step(self, actions: object) -> tuple[Mapping[str, object], ...]:
        *outcome, infos = self.env.step(actions)
        return *outcome, self._by_robot(infos)


class _GymNumeric(gymnasium.Wrapper, gymnasium.utils.RecordConstructorArgs):
    def __init__(self, env: gymnasium.Env) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self)
        super().__init__(env)
        self.failure_names = _failure_names(env)

    def reset(
        self, *, seed: int | None = None, options: GymDict | None = None
    ) -> tuple[object, GymDict]:
        observation, info = self.env.reset(seed=seed, options=options)
        return observation, _numeric(info, self.failure_names)

    def step(self, action: object) -> tuple[object, SupportsFloat, bool, bool, GymDict]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return observation, reward, terminated, truncated, _numeric(info, self.failure_names)


class _VectorNumeric(VectorWrapper):
    def __init__(self, env: VectorEnv) -> None:
        super().__init__(env)
        self.failure_names = _failure_names(env)

    def reset(
        self, *, seed: int | None = None, options: GymDict | None = None
    ) -> tuple[object, GymDict]:
        observations, infos = self.env.reset(seed=seed, options=options)
        return observations, _numeric(infos, self.failure_names)

    def step(self, actions: object) -> tuple[object, Array, Array, Array, GymDict]:
        observations, rewards, terminated, truncated, infos = self.env.step(actions)
        return observations, rewards, terminated, truncated, _numeric(infos, self.failure_names)


def NumericInfos(env: AnyEnv) -> AnyEnv:
    """Give `info["failure"]` as a number, where 0 means no failure.

    Args:
        env: A PettingZoo, Gymnasium or vector environment of MATE's.

    Returns:
        The wrapped environment. The number is an index into its `failure_names`.
    """
    return by_kind(env, _ParallelNumeric, _GymNumeric, _VectorNumeric)
