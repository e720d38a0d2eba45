"""`RelativeActions` and `WristActions`, for all three kinds of environment."""

from collections.abc import Callable
from functools import partial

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
from mate_envs.envs.view import ALL, space_for
from mate_envs.robot.actions import ActionLayout
from mate_envs.robot.actions.space import by_robot
from mate_envs.wrappers.kinds import AnyEnv, by_kind, changes_actions, inside
from mate_envs.wrappers.translations import Relative, Translation, Wrists

_TranslationKind = Callable[[ActionLayout, int], Translation]


class _Translator:
    """Checks the caller's actions, and translates them for the environment inside a wrapper."""

    def __init__(self, env: AnyEnv, kind: _TranslationKind) -> None:
        self._env = env
        first = inside(env).sub_envs[0]
        self._translation = kind(first.layout, first.control_hz)
        self.names = self._translation.space.names

    def spaces_by_robot(self) -> dict[str, spaces.Box]:
        return {agent: self._translation.space.box() for agent in inside(self._env).own}

    def gym_space(self) -> spaces.Space:
        return space_for(inside(self._env).agent, self.spaces_by_robot())

    def __call__(self, actions: object) -> Array | dict[str, Array]:
        sub_envs, agent, own, is_vector = inside(self._env)
        given = by_robot(actions, own) if agent == ALL else {agent: actions}
        holding = np.array([env.simulation.holding_actions() for env in sub_envs])
        space = self._translation.space
        translated = {}
        for robot, action in given.items():
            held = holding[:, sub_envs[0].simulation.index.robots[robot]]
            if is_vector:
                checked = space.checked_batch(action, len(sub_envs), robot)
                translated[robot] = self._translation.translate(checked, held)
            else:
                checked = space.checked(action, robot)
                translated[robot] = self._translation.translate(checked[None], held)[0]
        return translated if agent == ALL else translated[agent]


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
        self._translator = _Translator(env, kind)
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
