"""``FlatObservations``: one vector per robot, for libraries that take no Dict."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space
from pettingzoo.utils.wrappers import BaseParallelWrapper

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.envs.view import ALL
from mate_envs.wrappers.actions import by_kind, native_vector_env

_BRIGHTEST = 255


@dataclass(frozen=True)
class _Part:
    """One array of a robot's observation, and its place in the vector."""

    keys: tuple[str, ...]
    box: spaces.Box
    place: slice

    def flat(self, values: Array) -> Array:
        """Leading axes, such as a vector environment's, are kept. Colours are scaled to 0 to 1."""
        leading = values.shape[: values.ndim - len(self.box.shape)]
        flat = values.reshape(*leading, -1).astype(np.float32)
        return flat / _BRIGHTEST if self.box.dtype == np.uint8 else flat


def _boxes(
    space: spaces.Space[Any], keys: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], spaces.Box]]:
    if isinstance(space, spaces.Dict):
        for key, inner in space.items():
            yield from _boxes(inner, (*keys, key))
    elif isinstance(space, spaces.Box):
        yield keys, space
    else:
        raise InputError(
            f"FlatObservations takes Dicts of Boxes, but a wrapper inside it has added a {space}."
        )


def _parts(space: spaces.Space[Any]) -> list[_Part]:
    """Vectors come before images, so that they lie at the same places whatever cameras a robot has."""
    parts, start = [], 0
    for keys, box in sorted(_boxes(space), key=lambda entry: len(entry[1].shape)):
        stop = start + math.prod(box.shape)
        parts.append(_Part(keys, box, slice(start, stop)))
        start = stop
    return parts


class _Layout:
    """The robots share one Box, as shared policies and SuperSuit's vectors need. A shorter vector ends in zeros."""

    def __init__(self, robot_spaces: Mapping[str, spaces.Space[Any]]) -> None:
        self._parts = {agent: _parts(space) for agent, space in robot_spaces.items()}
        self._size = max(parts[-1].place.stop for parts in self._parts.values())
        #: Where each entry lies, by robot and then by a name such as ``agent_pos`` or ``pixels/head``.
        self.slices = {
            agent: {"/".join(part.keys): part.place for part in parts}
            for agent, parts in self._parts.items()
        }

    def box(self) -> spaces.Box:
        low, high = np.zeros((2, len(self._parts), self._size), np.float32)
        for robot, parts in enumerate(self._parts.values()):
            for part in parts:
                low[robot, part.place] = part.flat(part.box.low)
                high[robot, part.place] = part.flat(part.box.high)
        return spaces.Box(low.min(axis=0), high.max(axis=0), dtype=np.float32)

    def vector(self, agent: str, observation: Any) -> Array:
        pieces = []
        for part in self._parts[agent]:
            values = observation
            for key in part.keys:
                values = values[key]
            pieces.append(part.flat(np.asarray(values)))
        missing = self._size - self._parts[agent][-1].place.stop
        padding = np.zeros((*pieces[0].shape[:-1], missing), np.float32)
        return np.concatenate([*pieces, padding], axis=-1)

    def vectors(self, observations: Mapping[str, Any]) -> dict[str, Array]:
        return {
            agent: self.vector(agent, observation) for agent, observation in observations.items()
        }


class _ViewLayout(_Layout):
    """For Gymnasium, where an observation is one robot's, or with ``agent="all"`` a dict by robot."""

    def __init__(self, space: spaces.Space[Any], agent: str) -> None:
        self._agent = agent
        if agent != ALL:
            super().__init__({agent: space})
        elif isinstance(space, spaces.Dict) and all(key.startswith("robot_") for key in space):
            super().__init__(space.spaces)
        else:
            raise InputError(
                "A wrapper inside FlatObservations has merged the robots' observations. Put it on later."
            )

    def space(self) -> spaces.Space[Any]:
        return (
            spaces.Dict([(agent, self.box()) for agent in self.slices])
            if self._agent == ALL
            else self.box()
        )

    def observation(self, observation: Any) -> Any:
        return (
            self.vectors(observation)
            if self._agent == ALL
            else self.vector(self._agent, observation)
        )


class _ParallelFlat(BaseParallelWrapper):
    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self._layout = _Layout(
            {agent: env.observation_space(agent) for agent in env.possible_agents}
        )
        self.observation_slices = self._layout.slices
        self.observation_spaces = {agent: self._layout.box() for agent in env.possible_agents}

    def observation_space(self, agent: str) -> spaces.Box:
        self.env.observation_space(agent)  # it names an unknown robot
        return self.observation_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        observations, infos = self.env.reset(seed=seed, options=options)
        return self._layout.vectors(observations), infos

    def step(self, actions: Any) -> Any:
        observations, *outcome = self.env.step(actions)
        return self._layout.vectors(observations), *outcome


class _GymFlat(gymnasium.ObservationWrapper[Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self)
        super().__init__(env)
        self._layout = _ViewLayout(env.observation_space, env.get_wrapper_attr("agent"))
        self.observation_slices = self._layout.slices
        self.observation_space = self._layout.space()

    def observation(self, observation: Any) -> Any:
        return self._layout.observation(observation)


class _VectorFlat(VectorWrapper[Any, Any, Any, Any, Any]):
    """Gymnasium's ``VectorObservationWrapper`` would refuse the autoreset mode ``SameStep``."""

    def __init__(self, env: VectorEnv[Any, Any, Any]) -> None:
        super().__init__(env)
        self._layout = _ViewLayout(env.single_observation_space, native_vector_env(env).agent)
        self.observation_slices = self._layout.slices
        self.single_observation_space = self._layout.space()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> Any:
        observations, infos = self.env.reset(seed=seed, options=options)
        return self._layout.observation(observations), infos

    def step(self, actions: Any) -> Any:
        observations, rewards, terminated, truncated, infos = self.env.step(actions)
        if "final_obs" in infos:
            for ended in np.flatnonzero(infos["_final_obs"]):
                infos["final_obs"][ended] = self._layout.observation(infos["final_obs"][ended])
        return self._layout.observation(observations), rewards, terminated, truncated, infos


def FlatObservations(env: Any) -> Any:
    """Each robot's observation as one float32 vector: its vectors, then depth images, then colours from 0 to 1.

    ``env`` is the PettingZoo environment, a Gymnasium view or the vector environment. All robots that you drive get
    the same Box, so a robot with fewer cameras gets zeros at the end. The wrapper's
    ``observation_slices[robot][name]`` says where an entry lies.
    """
    return by_kind(env, _ParallelFlat, _GymFlat, _VectorFlat)
