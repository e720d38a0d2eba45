"""Tells the three kinds of environment apart, so that one wrapper's name serves them all."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import gymnasium
import numpy as np
from gymnasium.vector import VectorEnv
from pettingzoo import AECEnv, ParallelEnv

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.envs.config import EnvConfig
from mate_envs.envs.parallel import TeamEnv
from mate_envs.envs.sub_env import SubEnv
from mate_envs.envs.view import ALL, GymView, team_of
from mate_envs.vector.base import BaseVectorEnv
from mate_envs.vector.sharded import Here, Sharded

#: A PettingZoo environment, a Gymnasium view or a vector environment, inside any wrappers.
AnyEnv: TypeAlias = "ParallelEnv | gymnasium.Env | VectorEnv"


class Inside(NamedTuple):
    """What a wrapper needs to know of the environment inside it.

    Attributes:
        config: The task and its options.
        envs: The environments of each shard. They may be in worker processes.
        num_envs: How many environments there are.
        agent: The robot that the caller drives, or `"all"`, where actions are dicts by robot.
        own: The robots that the caller drives.
        is_vector: Whether its arrays have a first axis for the environment.
    """

    config: EnvConfig
    envs: Sharded[list[SubEnv]]
    num_envs: int
    agent: str
    own: list[str]
    is_vector: bool

    def step_argument(self, by_shard: Sequence[Sequence[Array]]) -> Array | dict[str, Array]:
        """Put actions into the form that the environment's `step` takes.

        Args:
            by_shard: From each shard, for each robot of `own`, an array of shape (envs, action).

        Returns:
            One robot's actions, or a dict of them by robot.
        """
        actions = {}
        for agent, *parts in zip(self.own, *by_shard, strict=True):
            actions[agent] = np.concatenate(parts) if self.is_vector else parts[0][0]
        return actions if self.agent == ALL else actions[self.agent]


def inside(env: AnyEnv) -> Inside:
    """Returns MATE's environment inside `env`. Gymnasium's own vector environments are refused."""
    inner = getattr(env, "unwrapped", env)
    if isinstance(inner, BaseVectorEnv):
        envs = inner.sharded_envs
        return Inside(inner.config, envs, inner.num_envs, inner.agent, inner.own, is_vector=True)
    if isinstance(inner, VectorEnv):
        raise InputError(
            f"Wrap the environments inside a {type(inner).__name__}, with make_vec's `wrappers`."
        )
    team = team_of(env)
    alone = Here[list[SubEnv]]([team])
    if isinstance(inner, GymView):
        return Inside(team.config, alone, 1, inner.agent, inner.own, is_vector=False)
    return Inside(team.config, alone, 1, ALL, team.possible_agents, is_vector=False)


def by_kind(
    env: AnyEnv,
    parallel: Callable[[ParallelEnv], ParallelEnv],
    single: Callable[[gymnasium.Env], gymnasium.Env],
    vector: Callable[[VectorEnv], VectorEnv],
) -> AnyEnv:
    """Put an environment into the wrapper for its kind.

    Args:
        env: The environment.
        parallel: The wrapper for PettingZoo.
        single: The wrapper for a Gymnasium view.
        vector: The wrapper for a vector environment.

    Returns:
        The wrapped environment.
    """
    if isinstance(env, AECEnv):
        raise InputError(
            "Wrap the parallel environment first, and convert it with parallel_to_aec afterwards."
        )
    if isinstance(env, VectorEnv):
        return vector(env)
    if isinstance(env, gymnasium.Env):
        return single(env)
    return parallel(env)


def changes_actions(env: AnyEnv) -> bool:
    """Whether a wrapper in `env` takes other actions than the environment inside it."""
    inner = getattr(env, "unwrapped", env)
    if isinstance(inner, TeamEnv):
        parallel: ParallelEnv = env
        agents = inner.possible_agents
        return any(parallel.action_space(agent) != inner.action_space(agent) for agent in agents)
    return getattr(env, "action_space", None) != getattr(inner, "action_space", None)
