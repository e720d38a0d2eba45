"""`RelativeActions` and `WristActions`, for all three kinds of environment."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, cast

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorActionWrapper, VectorEnv
from gymnasium.vector.utils import batch_space
from pettingzoo import ParallelEnv
from pettingzoo.utils.wrappers import BaseParallelWrapper

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.envs.parallel import TeamStep
from mate_envs.envs.sub_env import SubEnv
from mate_envs.envs.view import ALL, space_for
from mate_envs.robot.actions import ActionLayout, ActionSpace
from mate_envs.robot.actions.space import by_robot
from mate_envs.sim.physics import WARP
from mate_envs.wrappers.kinds import AnyEnv, by_kind, changes_actions, inside
from mate_envs.wrappers.translations import Relative, Translation, Wrists

if TYPE_CHECKING:  # it needs an extra
    from mate_envs.warp.env import WarpVectorEnv

_TranslationKind = Callable[[ActionLayout, int], Translation]


class _ShardTranslator:
    """Translates the actions of one shard's environments, so that IK runs in the workers too."""

    def __init__(self, kind: _TranslationKind, own: list[str], envs: list[SubEnv]) -> None:
        self._translation = kind(envs[0].layout, envs[0].control_hz)
        self._robots = [envs[0].simulation.index.robots[agent] for agent in own]
        self._envs = envs

    def space(self) -> ActionSpace:
        return self._translation.space

    def translate(self, *actions: Array) -> list[Array]:
        """Takes and gives the actions of each robot that the caller drives, with a row per env."""
        holding = np.array([env.simulation.holding_actions() for env in self._envs])
        return [
            self._translation.translate(its_actions, holding[:, robot])
            for robot, its_actions in zip(self._robots, actions, strict=True)
        ]


class _Translator:
    """Checks the caller's actions, and translates them for the environment inside a wrapper."""

    def __init__(self, env: AnyEnv, kind: _TranslationKind) -> None:
        self._arguments = (env, kind)
        self._inside = inside(env)
        self._space = self._prepare(kind)
        self.names = self._space.names

    def _prepare(self, kind: _TranslationKind) -> ActionSpace:
        self._shards = self._inside.envs.derive(partial(_ShardTranslator, kind, self._inside.own))
        return self._shards.call(_ShardTranslator.space)[0]

    def __reduce__(self) -> tuple[object, ...]:
        return _Translator, self._arguments

    def spaces_by_robot(self) -> dict[str, spaces.Box]:
        return {agent: self._space.box() for agent in self._inside.own}

    def gym_space(self) -> spaces.Space:
        return space_for(self._inside.agent, self.spaces_by_robot())

    def __call__(self, actions: object) -> object:
        agent = self._inside.agent
        own = self._inside.own
        given = by_robot(actions, own) if agent == ALL else {agent: actions}
        checked = [self._checked(given[robot], robot) for robot in own]
        return self._inside.step_argument(self._shards.call(_ShardTranslator.translate, *checked))

    def _checked(self, action: object, robot: str) -> Array:
        if self._inside.is_vector:
            return self._space.checked_batch(action, self._inside.num_envs, robot)
        return self._space.checked(action, robot)[None]


class _DeviceTranslator(_Translator):
    """For `physics="warp"`, and a translation that is all array expressions."""

    def _prepare(self, kind: _TranslationKind) -> ActionSpace:
        config = self._inside.config
        self._translation = kind(config.simulation.layout, config.control_hz)
        return self._translation.space

    def __call__(self, actions: object) -> object:
        envs = cast("WarpVectorEnv", self._arguments[0].unwrapped)
        return envs.translated(actions, self._space, self._translation.translate)


class _GymWrapper(gymnasium.ActionWrapper, gymnasium.utils.RecordConstructorArgs):
    """Gymnasium makes a wrapper again from its class alone, so each translation has a subclass."""

    kind: type[Relative | Wrists]

    def __init__(self, env: gymnasium.Env) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self)
        super().__init__(env)
        self._translator = _Translator(env, self.kind)
        self.action_space = self._translator.gym_space()
        self.action_names = self._translator.names

    def action(self, action: object) -> object:
        return self._translator(action)


class _GymRelative(_GymWrapper):
    kind = Relative


class _GymWrists(_GymWrapper):
    kind = Wrists


class _ParallelWrapper(BaseParallelWrapper):
    def __init__(self, env: ParallelEnv, kind: _TranslationKind) -> None:
        super().__init__(env)
        self._translator = _Translator(env, kind)
        self.action_spaces = self._translator.spaces_by_robot()
        self.action_names = self._translator.names

    def action_space(self, agent: str) -> spaces.Box:
        return self.action_spaces[agent]

    def step(self, actions: object) -> TeamStep:
        return self.env.step(self._translator(actions))


class _VectorWrapper(VectorActionWrapper):
    def __init__(self, env: VectorEnv, kind: _TranslationKind) -> None:
        super().__init__(env)
        stays_on_device = kind is Relative and inside(env).config.physics == WARP
        self._translator = (_DeviceTranslator if stays_on_device else _Translator)(env, kind)
        self.single_action_space = self._translator.gym_space()
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.action_names = self._translator.names

    def actions(self, actions: object) -> object:
        return self._translator(actions)


def _wrapped(env: AnyEnv, gym_wrapper: type[_GymWrapper]) -> AnyEnv:
    if changes_actions(env):
        raise InputError(
            "A wrapper inside this one changes the action space already. Put this one on first."
        )
    parallel_wrapper = partial(_ParallelWrapper, kind=gym_wrapper.kind)
    vector_wrapper = partial(_VectorWrapper, kind=gym_wrapper.kind)
    return by_kind(env, parallel_wrapper, gym_wrapper, vector_wrapper)


def RelativeActions(env: AnyEnv) -> AnyEnv:
    """Take actions in [-1, 1], where 0 means hold.

    A velocity is a share of its range. Every other entry is a rate of change, where 1 is the
    controller's limit.

    Args:
        env: A PettingZoo, Gymnasium or vector environment of MATE's.

    Returns:
        The wrapped environment. Its `action_names` names the entries.
    """
    return _wrapped(env, _GymRelative)


def WristActions(env: AnyEnv) -> AnyEnv:
    """Take each hand's pose in place of its arm's joint targets. IK finds the joints.

    A pose is the position of the grasp point in metres, and a rotation vector in radians, both in
    the torso's frame. With the standard action, that makes 19 numbers.

    Args:
        env: A PettingZoo, Gymnasium or vector environment of MATE's.

    Returns:
        The wrapped environment. Its `action_names` names the entries.
    """
    return _wrapped(env, _GymWrists)
