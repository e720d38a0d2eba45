"""A task as a Gymnasium environment: one robot with driven partners, or all robots at once."""

import copy
from collections.abc import Mapping
from dataclasses import replace
from enum import Enum
from typing import Any

import gymnasium
import mujoco
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import VectorEnv

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError, unknown
from mate_envs.base.options import plain
from mate_envs.control.walkers.finding import pinned
from mate_envs.drivers.group import DriverGroup
from mate_envs.drivers.interface import DriverLike
from mate_envs.envs.copying import KeepsAttributes, rebuilt
from mate_envs.envs.display import RENDER_MODES
from mate_envs.envs.parallel import TeamEnv, check_option_names
from mate_envs.sim.task import Task
from mate_envs.tasks.registry import find_task

ALL = "all"


def driven_by_caller(task: Task, agent: str, partner: object) -> list[str]:
    """The robots that ``agent`` stands for. Partners drive the rest."""
    if agent not in (*task.agents, ALL):
        raise unknown("agent", agent, [*task.agents, ALL])
    if agent == ALL and partner != "expert":
        raise InputError("The agent 'all' is every robot, so there is no partner to choose.")
    return list(task.agents) if agent == ALL else [agent]


class _NoFrameSkip(InputError, TypeError):
    """TorchRL's ``GymEnv`` offers every environment ``frameskip``, and withdraws it on Python's own refusal only."""


class PlainSpec:
    """Keeps the options in ``spec`` as plain numbers and lists, since ``spec.to_json`` refuses NumPy's and enums."""

    _spec: EnvSpec | None = None

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        if spec is not None:
            options = {
                name: value.value if isinstance(value, Enum) else value
                for name, value in spec.kwargs.items()
            }
            spec = replace(spec, kwargs=plain(options))
        self._spec = spec


class GymView(PlainSpec, gymnasium.Env[Any, Any], KeepsAttributes):
    """You drive ``agent`` (by default ``robot_1``) and ``partner`` drives the rest. Other options are ``TeamEnv``'s."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": 50}  # noqa: RUF012

    def __init__(
        self,
        task: str,
        *,
        agent: str | None = None,
        partner: DriverLike | Mapping[str, DriverLike] = "expert",
        **options: Any,
    ) -> None:
        self._begin_building()
        if "frameskip" in options and "frameskip" not in find_task(task).defaults:
            raise _NoFrameSkip(
                "Got an unexpected keyword argument 'frameskip'. Use control_hz to hold an action."
            )
        check_option_names(find_task(task), options, "agent", "partner")
        options = pinned(options)
        self._arguments = {"task": task, "agent": agent, "partner": partner, **plain(options)}
        self.team = team = TeamEnv(task, **options)
        self.agent = team.task.default_agent if agent is None else agent
        self._own = driven_by_caller(team.task, self.agent, partner)
        self.crew = DriverGroup(
            team, [other for other in team.possible_agents if other not in self._own], partner
        )
        self.metadata = {**self.metadata, "render_fps": team.control_hz}
        self.render_mode = team.render_mode
        self._max_episode_steps = team.max_cycles  # LeRobot's evaluation reads it
        #: The instruction of the robot that you drive. LeRobot reads it under this name.
        self.task_description = " ".join(team.task.role(own).instruction for own in self._own)
        if self.agent == ALL:
            self.observation_space, self.action_space = (
                spaces.Dict(list(team.observation_spaces.items())),
                spaces.Dict(list(team.action_spaces.items())),
            )
        else:
            self.observation_space, self.action_space = (
                team.observation_space(self.agent),
                team.action_space(self.agent),
            )
        self._end_building()

    @property
    def model(self) -> mujoco.MjModel:
        return self.team.model

    @property
    def data(self) -> mujoco.MjData:
        return self.team.data

    @property
    def episode_seed(self) -> int:
        """The seed that reproduces the present episode's start."""
        return self.team.episode_seed

    def observation_names(self, agent: str) -> dict[str, tuple[str, ...]]:
        """The name of each entry of each vector that the robot can observe."""
        return self.team.observation_names(agent)

    def _observe(self) -> Any:
        observations = self.team.observe(self._own)
        return observations if self.agent == ALL else observations[self.agent]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        self.team.begin(seed, options)
        super().reset(seed=None if seed is None else int(seed))
        self.crew.reset()
        return self._observe(), self.team.info()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        reward = self.team.advance(action if self.agent == ALL else {self.agent: action}, self.crew)
        return self._observe(), reward, self.team.terminated, self.team.truncated, self.team.info()

    def state(self) -> Array:
        """The global state, for centralised critics."""
        return self.team.state()

    def get_state(self) -> dict[str, Any]:
        """A picklable snapshot, which includes the partners' memory."""
        return self.team.get_state() | self._own_state()

    def _own_state(self) -> dict[str, Any]:
        return {
            "crew": self.crew.get_state(),
            "view_random": copy.deepcopy((self._np_random, self._np_random_seed)),
        }

    def set_state(self, state: Mapping[str, Any]) -> None:
        if (
            not isinstance(state, Mapping)
            or state.get("crew", {}).get("drivers", {}).keys() != self.crew.drivers.keys()
        ):
            raise InputError(
                f"set_state needs what get_state returned in an environment with agent={self.agent!r}."
            )
        self.team.set_state(state)
        self._set_own_state(state)

    def _set_own_state(self, state: Mapping[str, Any]) -> None:
        if self.crew.drivers:
            self.crew.set_state(state["crew"])
        if "view_random" in state:
            self._np_random, self._np_random_seed = copy.deepcopy(state["view_random"])

    def __reduce__(self) -> tuple[Any, ...]:
        state = self.team.__getstate__() | self._own_state()
        state["view_attributes"] = self._attributes("metadata", "action_space")
        return _made, (self._arguments, type(self)), (self.spec, state)

    def __setstate__(self, pickled: tuple[EnvSpec | None, Mapping[str, Any]]) -> None:
        self.spec, state = pickled
        self.__dict__.update(state.get("view_attributes", {}))
        self.team.__setstate__(state)
        self._set_own_state(state)

    def render(self) -> Any:
        return self.team.render()

    def close(self) -> None:
        self.team.close()


def _made(arguments: dict[str, Any], kind: type[GymView] = GymView) -> GymView:
    """As an argument of this, a partner is copied with the environment."""
    return rebuilt(kind, GymView, arguments)


def team_of(env: Any) -> TeamEnv:
    """The ``TeamEnv`` inside any view or wrapper."""
    inner = getattr(env, "unwrapped", env)
    team = inner.team if isinstance(inner, GymView) else inner
    if not isinstance(team, TeamEnv):
        advice = " Use make_vec's `wrappers` with vectorization_mode='sync'." * isinstance(
            inner, VectorEnv
        )
        raise InputError(
            f"Expected a single simulated environment of MATE's, not {type(inner).__name__}.{advice}"
        )
    return team
