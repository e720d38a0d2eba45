"""Other action spaces, for the PettingZoo environment, both Gymnasium views and the vector environment."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorActionWrapper, VectorEnv
from gymnasium.vector.utils import batch_space
from pettingzoo import AECEnv
from pettingzoo.utils.wrappers import BaseParallelWrapper

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.envs.parallel import TeamEnv
from mate_envs.envs.view import ALL, team_of
from mate_envs.robot import action as layout
from mate_envs.robot import g1
from mate_envs.robot.g1 import (
    ARM_SPEED_RAD_S,
    GRIP_SPEED_PER_S,
    HEIGHT_SPEED_M_S,
    WAIST_SPEED_RAD_S,
)
from mate_envs.vector.env import TeamVectorEnv

Wrap = Callable[[Any], Any]


def native_vector_env(env: VectorEnv[Any, Any, Any]) -> TeamVectorEnv:
    """MATE's vector environment inside any wrappers. Gymnasium's own kinds are refused."""
    if not isinstance(inner := env.unwrapped, TeamVectorEnv):
        raise InputError(
            f"Wrap the environments inside a {type(inner).__name__}, with make_vec's `wrappers`."
        )
    return inner


def by_kind(env: Any, parallel: Wrap, single: Wrap, vector: Wrap) -> Any:
    """``env`` in the wrapper for its kind: PettingZoo's, a Gymnasium view, or a vector environment."""
    if isinstance(env, AECEnv):
        raise InputError(
            "Wrap the parallel environment first, and convert it with parallel_to_aec afterwards."
        )
    if isinstance(env, VectorEnv):
        return vector(env)
    return single(env) if isinstance(env, gymnasium.Env) else parallel(env)


class _Translation:
    """From another action to the 21 numbers."""

    names: tuple[str, ...]
    low: Array
    high: Array

    def __init__(self, control_hz: int) -> None:
        self._control_hz = control_hz

    def space(self) -> spaces.Box:
        return spaces.Box(self.low, self.high, dtype=np.float32)

    def one(self, env: Any, agent: str, action: Any) -> Array:
        simulation = team_of(env).simulation
        holding = simulation.holding_actions()[simulation.index.robots[agent]]
        return self._translate(
            layout.checked(action, agent, self.names, self.low, self.high), holding
        )

    def each(self, env: Any, actions: Any) -> Any:
        """What is not a dict is passed on, for the environment to refuse."""
        return (
            {agent: self.one(env, agent, action) for agent, action in actions.items()}
            if isinstance(actions, Mapping)
            else actions
        )

    def rows(self, agent: str, actions: Any, holding: Array) -> Array:
        """One robot's actions in a vector environment."""
        return self._translate(
            layout.checked_rows(actions, len(holding), agent, self.names, self.low, self.high),
            holding,
        )

    def _translate(self, action: Array, holding: Array) -> Array:
        raise NotImplementedError


class _Relative(_Translation):
    names, low, high = (
        layout.ACTION_NAMES,
        np.full(layout.SIZE, -1, np.float32),
        np.ones(layout.SIZE, np.float32),
    )
    _RATES = np.array(
        [
            0,
            0,
            0,
            HEIGHT_SPEED_M_S,
            WAIST_SPEED_RAD_S,
            *[ARM_SPEED_RAD_S] * 14,
            *[GRIP_SPEED_PER_S] * 2,
        ]
    )

    def _translate(self, action: Array, holding: Array) -> Array:
        result = holding + action * self._RATES / self._control_hz
        result[..., layout.VELOCITY] = (action * np.where(action > 0, layout.HIGH, -layout.LOW))[
            ..., layout.VELOCITY
        ]
        return result


class _Wrists(_Translation):
    names = (
        *layout.ACTION_NAMES[: layout.ARMS.start],
        *(
            f"{side}_hand_{entry}"
            for side in g1.SIDES
            for entry in ("x", "y", "z", "rotation_x", "rotation_y", "rotation_z")
        ),
        *layout.ACTION_NAMES[layout.GRIPS],
    )
    low = np.array([*layout.LOW[:5], *[-0.6, -0.7, -0.3, *[-np.pi] * 3] * 2, 0, 0], np.float32)
    high = np.array([*layout.HIGH[:5], *[0.6, 0.7, 0.8, *[np.pi] * 3] * 2, 1, 1], np.float32)

    def __init__(self, control_hz: int) -> None:
        from mate_envs.motion.ik import ArmIK  # slow to import

        super().__init__(control_hz)
        self._arms = {side: ArmIK(side) for side in g1.SIDES}

    def _translate(self, action: Array, holding: Array) -> Array:
        from scipy.spatial.transform import Rotation

        if action.ndim > 1:
            return np.array([self._translate(*pair) for pair in zip(action, holding, strict=True)])
        result = np.concatenate([action[:5], holding[layout.ARMS], action[-2:]])
        for (side, arm), pose in zip(
            self._arms.items(), action[5:-2].reshape(2, 6).astype(float), strict=True
        ):
            rotation = Rotation.from_rotvec(pose[3:]).as_matrix()
            result[layout.ARM[side]] = arm.track(
                result[layout.ARM[side]], pose[:3], rotation, 1 / self._control_hz
            )
        return result


class _GymWrapper(gymnasium.ActionWrapper[Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    kind: type[_Translation]

    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self)
        super().__init__(env)
        self._translation, self._agent = (
            self.kind(team_of(env).control_hz),
            env.get_wrapper_attr("agent"),
        )
        by_robot = [(agent, self._translation.space()) for agent in team_of(env).possible_agents]
        self.action_space = (
            spaces.Dict(by_robot) if self._agent == ALL else self._translation.space()
        )
        self.action_names = self.kind.names

    def action(self, action: Any) -> Any:
        return (
            self._translation.each(self.env, action)
            if self._agent == ALL
            else self._translation.one(self.env, self._agent, action)
        )


class _GymRelative(_GymWrapper):
    kind = _Relative


class _GymWrists(_GymWrapper):
    kind = _Wrists


class _ParallelWrapper(BaseParallelWrapper):
    def __init__(self, env: Any, kind: type[_Translation]) -> None:
        super().__init__(env)
        self._translation, self.action_names = kind(team_of(env).control_hz), kind.names
        self.action_spaces = {agent: self._translation.space() for agent in env.possible_agents}

    def action_space(self, agent: str) -> spaces.Box:
        return self.action_spaces[agent]

    def step(self, actions: Any) -> Any:
        return self.env.step(self._translation.each(self.env, actions))


class _VectorWrapper(VectorActionWrapper[Any, Any, Any, Any]):
    def __init__(self, env: VectorEnv[Any, Any, Any], kind: type[_Translation]) -> None:
        super().__init__(env)
        inner = native_vector_env(env)
        self._inner, self._translation, self.action_names = (
            inner,
            kind(inner.team.control_hz),
            kind.names,
        )
        by_robot = [(agent, self._translation.space()) for agent in inner.own]
        self.single_action_space = (
            spaces.Dict(by_robot) if inner.agent == ALL else self._translation.space()
        )
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def actions(self, actions: Any) -> Any:
        inner, holding = self._inner, self._inner.simulation.holding_actions()
        robots = inner.simulation.index.robots
        if inner.agent != ALL:
            return self._translation.rows(inner.agent, actions, holding[:, robots[inner.agent]])
        layout.check_robots(actions, inner.own)
        return {
            agent: self._translation.rows(agent, actions[agent], holding[:, robots[agent]])
            for agent in inner.own
        }


def changes_actions(env: Any) -> bool:
    """Whether a wrapper around the environment takes other actions than the environment's own."""
    inner = getattr(env, "unwrapped", env)
    if isinstance(inner, TeamEnv):
        return any(
            env.action_space(agent) != inner.action_space(agent) for agent in inner.possible_agents
        )
    return getattr(env, "action_space", None) != getattr(inner, "action_space", None)


def _wrapped(env: Any, wrapper: type[_GymWrapper]) -> Any:
    if changes_actions(env):
        raise InputError(
            "A wrapper inside this one changes the action space already. Put this one on first."
        )
    kind = wrapper.kind
    return by_kind(
        env, partial(_ParallelWrapper, kind=kind), wrapper, partial(_VectorWrapper, kind=kind)
    )


def RelativeActions(env: Any) -> Any:
    """Actions in [-1, 1] where 0 means hold: speeds as a share of their range, all else as a rate of change."""
    return _wrapped(env, _GymRelative)


def WristActions(env: Any) -> Any:
    """19 numbers: each arm's joint targets become its hand's position and rotation vector in the torso's frame."""
    return _wrapped(env, _GymWrists)
