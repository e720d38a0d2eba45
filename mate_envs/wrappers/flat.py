"""`FlatObservations`: one vector per robot, for libraries that take no Dict."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import cast

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space
from pettingzoo import ParallelEnv
from pettingzoo.utils.wrappers import BaseParallelWrapper

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.envs.view import ALL, GymDict, space_for
from mate_envs.observations.instruction import InstructionSpace
from mate_envs.observations.spaces import Observation
from mate_envs.vector.base import BaseVectorEnv
from mate_envs.wrappers.kinds import AnyEnv, by_kind, inside

_BRIGHTEST = 255

#: The keys that lead to one array of an observation, such as `("pixels", "head")`.
_Keys = tuple[str, ...]
#: One robot's vector, or with `agent="all"`, a dict of them by robot.
_Flat = Array | dict[str, Array]


@dataclass(frozen=True)
class _Part:
    """One array of a robot's observation, and its place in the vector."""

    keys: _Keys
    box: spaces.Box
    place: slice

    def take_from(self, observation: Observation) -> Array:
        values = observation
        for key in self.keys:
            values = values[key]
        is_array = hasattr(values, "astype")  # also one on a device
        return self.flat(cast(Array, values) if is_array else np.asarray(values))

    def flat(self, values: Array) -> Array:
        """Leading axes, such as a vector environment's, are kept. Colours are scaled to 0 to 1."""
        leading = values.shape[: values.ndim - len(self.box.shape)]
        flat = values.reshape(*leading, -1).astype(np.float32)
        return flat / _BRIGHTEST if self.box.dtype == np.uint8 else flat


def _boxes(space: spaces.Space, keys: _Keys = ()) -> Iterator[tuple[_Keys, spaces.Box]]:
    if isinstance(space, spaces.Dict):
        for key, inner in space.items():
            yield from _boxes(inner, (*keys, key))
    elif isinstance(space, spaces.Box):
        yield keys, space
    elif isinstance(space, InstructionSpace):
        raise InputError(
            "FlatObservations gives numbers, and an instruction is text. Leave out "
            "observe_instruction, or turn the text into a Box with a wrapper inside this one."
        )
    else:
        raise InputError(
            f"FlatObservations takes Dicts of Boxes, but a wrapper inside it has added a {space}."
        )


def _parts(space: spaces.Space) -> list[_Part]:
    # Vectors come before images, so that they lie at the same places whatever cameras a robot has.
    boxes = sorted(_boxes(space), key=lambda entry: len(entry[1].shape))
    parts = []
    start = 0
    for keys, box in boxes:
        stop = start + math.prod(box.shape)
        parts.append(_Part(keys, box, slice(start, stop)))
        start = stop
    return parts


class _Flattener:
    """The robots share one Box, as shared policies need. A shorter vector ends in zeros."""

    def __init__(self, robot_spaces: Mapping[str, spaces.Space]) -> None:
        self._parts = {agent: _parts(space) for agent, space in robot_spaces.items()}
        self._size = max(parts[-1].place.stop for parts in self._parts.values())
        self.slices = {}
        for agent, parts in self._parts.items():
            self.slices[agent] = {"/".join(part.keys): part.place for part in parts}

    def boxes(self) -> dict[str, spaces.Box]:
        lows = np.zeros((len(self._parts), self._size), np.float32)
        highs = np.zeros_like(lows)
        for robot, parts in enumerate(self._parts.values()):
            for part in parts:
                lows[robot, part.place] = part.flat(part.box.low)
                highs[robot, part.place] = part.flat(part.box.high)
        low = lows.min(axis=0)
        high = highs.max(axis=0)
        return {agent: spaces.Box(low, high, dtype=np.float32) for agent in self._parts}

    def vector(self, agent: str, observation: Observation) -> Array:
        pieces = [part.take_from(observation) for part in self._parts[agent]]
        missing = self._size - self._parts[agent][-1].place.stop
        padding = np.zeros((*pieces[0].shape[:-1], missing), np.float32, like=pieces[0])
        return np.concatenate([*pieces, padding], axis=-1)

    def vectors(self, observations: Mapping[str, Observation]) -> dict[str, Array]:
        return {agent: self.vector(agent, seen) for agent, seen in observations.items()}


class _GymFlattener(_Flattener):
    """For Gymnasium, where an observation is one robot's, or with `agent="all"` a dict by robot."""

    def __init__(self, space: spaces.Space, agent: str) -> None:
        self._agent = agent
        if agent != ALL:
            super().__init__({agent: space})
        elif isinstance(space, spaces.Dict) and all(key.startswith("robot_") for key in space):
            super().__init__(space.spaces)
        else:
            raise InputError(
                "A wrapper inside FlatObservations has merged the robots' observations. "
                "Put it on later."
            )

    def space(self) -> spaces.Space:
        return space_for(self._agent, self.boxes())

    def __call__(self, observation: Observation) -> _Flat:
        if self._agent == ALL:
            return self.vectors(observation)
        return self.vector(self._agent, observation)


class _ParallelFlat(BaseParallelWrapper):
    def __init__(self, env: ParallelEnv) -> None:
        super().__init__(env)
        robot_spaces = {agent: env.observation_space(agent) for agent in env.possible_agents}
        self._flattener = _Flattener(robot_spaces)
        self.observation_slices = self._flattener.slices
        self.observation_spaces = self._flattener.boxes()

    def observation_space(self, agent: str) -> spaces.Box:
        self.env.observation_space(agent)  # refuses an unknown robot
        return self.observation_spaces[agent]

    def reset(
        self, seed: int | None = None, options: GymDict | None = None
    ) -> tuple[dict[str, Array], GymDict]:
        observations, infos = self.env.reset(seed=seed, options=options)
        return self._flattener.vectors(observations), infos

    def step(self, actions: object) -> tuple[Mapping[str, object], ...]:
        observations, *outcome = self.env.step(actions)
        return self._flattener.vectors(observations), *outcome


class _GymFlat(gymnasium.ObservationWrapper, gymnasium.utils.RecordConstructorArgs):
    def __init__(self, env: gymnasium.Env) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self)
        super().__init__(env)
        self._flattener = _GymFlattener(env.observation_space, env.get_wrapper_attr("agent"))
        self.observation_slices = self._flattener.slices
        self.observation_space = self._flattener.space()

    def observation(self, observation: Observation) -> _Flat:
        return self._flattener(observation)


class _VectorFlat(VectorWrapper):
    """Gymnasium's `VectorObservationWrapper` would refuse the autoreset mode `SameStep`."""

    def __init__(self, env: VectorEnv) -> None:
        super().__init__(env)
        self._flattener = _GymFlattener(env.single_observation_space, inside(env).agent)
        self.observation_slices = self._flattener.slices
        self.single_observation_space = self._flattener.space()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)

    def _flat(self, observations: Observation) -> _Flat:
        return cast(BaseVectorEnv, self.unwrapped).apply(self._flattener, observations)

    def reset(
        self, *, seed: int | None = None, options: GymDict | None = None
    ) -> tuple[_Flat, GymDict]:
        observations, infos = self.env.reset(seed=seed, options=options)
        return self._flat(observations), infos

    def step(self, actions: object) -> tuple[_Flat, Array, Array, Array, GymDict]:
        observations, rewards, terminated, truncated, infos = self.env.step(actions)
        if isinstance(infos.get("final_obs"), dict):  # on a device, they are batched
            infos["final_obs"] = self._flat(infos["final_obs"])
        elif "final_obs" in infos:
            for ended in np.flatnonzero(infos["_final_obs"]):
                infos["final_obs"][ended] = self._flattener(infos["final_obs"][ended])
        return self._flat(observations), rewards, terminated, truncated, infos


def FlatObservations(env: AnyEnv) -> AnyEnv:
    """Give each robot's observation as one float32 vector.

    The vector has the robot's vectors in alphabetical order, then depth images in metres, labels
    and camera matrices, then colours from 0 to 1. All robots that you drive get the same Box, so a
    robot with fewer cameras gets zeros at the end.

    Args:
        env: A PettingZoo, Gymnasium or vector environment of MATE's.

    Returns:
        The wrapped environment. Its `observation_slices[robot][name]` says where an entry lies.
    """
    return by_kind(env, _ParallelFlat, _GymFlat, _VectorFlat)
