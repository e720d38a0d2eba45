"""A task as a Gymnasium environment: one robot with driven partners, or all robots at once.

Stored Minari datasets name `GymView` by this module's path.
"""

import copy
import os
from collections.abc import Mapping
from dataclasses import replace
from enum import Enum
from typing import Any, NamedTuple

import gymnasium
import mujoco
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import VectorEnv

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError, unknown
from mate_envs.base.options import plain
from mate_envs.drivers.group import DriverGroup, Drivers
from mate_envs.envs.config import RENDER_MODES, check_option_names
from mate_envs.envs.copying import KeepsAttributes, Reduced, rebuilt
from mate_envs.envs.parallel import TeamEnv, TeamEnvCopy
from mate_envs.envs.snapshot import EnvSnapshot
from mate_envs.observations.instruction import INSTRUCTION_KEY
from mate_envs.observations.spaces import Observation
from mate_envs.rendering.looks.look import Look
from mate_envs.robot.actions import ActionLayout
from mate_envs.sim.task import Task
from mate_envs.tasks.registry import find_task

#: The value of the option `agent` with which the caller drives every robot.
ALL = "all"

#: Gymnasium's types for the `info` of a step and the `options` of a reset.
GymDict = dict[str, Any]


def driven_by_caller(task: Task, agent: str, partner: object) -> list[str]:
    """Check the options `agent` and `partner`.

    Args:
        task: The task.
        agent: A robot, or `"all"`.
        partner: The driver of the other robots.

    Returns:
        The robots that the caller drives.
    """
    if agent not in (*task.agents, ALL):
        raise unknown("agent", agent, [*task.agents, ALL])
    if agent == ALL and partner != "expert":
        raise InputError("The agent 'all' is every robot, so there is no partner to choose.")
    return list(task.agents) if agent == ALL else [agent]


def space_for(agent: str, by_robot: Mapping[str, spaces.Space]) -> spaces.Space:
    """Returns the space in `by_robot` of the one `agent`, or with `"all"`, a `Dict` of them all."""
    if agent == ALL:
        return spaces.Dict(list(by_robot.items()))
    return by_robot[agent]


class _NoFrameSkip(InputError, TypeError):
    """TorchRL offers every environment `frameskip`, and withdraws it only on Python's own error."""


def _with_paths_as_text(look: Mapping[str, object]) -> dict[str, object]:
    entries = dict(look)
    for key, value in look.items():
        if isinstance(value, os.PathLike):
            entries[key] = os.fspath(value)
        elif isinstance(value, Mapping):
            entries[key] = _with_paths_as_text(value)
    return entries


class PlainSpec:
    """Keeps the options in `spec` as plain values, since its `to_json` refuses arrays and enums."""

    _spec: EnvSpec | None = None

    @property
    def spec(self) -> EnvSpec | None:
        """How Gymnasium made this environment."""
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        if spec is not None:
            options = {}
            for name, value in spec.kwargs.items():
                options[name] = plain(value.value if isinstance(value, Enum) else value)
            if isinstance(options.get("look"), Mapping):
                options["look"] = _with_paths_as_text(options["look"])
            spec = replace(spec, kwargs=options)
        self._spec = spec


class _ViewCopy(NamedTuple):
    team: TeamEnvCopy
    attributes: Mapping[str, object]


class GymView(PlainSpec, gymnasium.Env[Observation, object], KeepsAttributes):
    """One robot of a task, or all of them, as a Gymnasium environment. `gym.make` makes it.

    Args:
        task: The task's name.
        agent: The robot that you drive, by default `robot_1`. With `"all"`, observations and
            actions are dicts by robot.
        partner: The driver of the other robots: one for all, or a mapping by robot.
        **options: The environment's options, and the task's own arguments.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": 50}  # noqa: RUF012

    def __init__(
        self, task: str, *, agent: str | None = None, partner: Drivers = "expert", **options: object
    ) -> None:
        self._begin_building()
        entry = find_task(task)
        if "frameskip" in options and "frameskip" not in entry.defaults:
            raise _NoFrameSkip(
                "Got an unexpected keyword argument 'frameskip'. Use control_hz to hold an action."
            )
        check_option_names(entry, options, "agent", "partner")
        team = TeamEnv(task, **options)
        self.team = team
        self._arguments = {"task": task, "agent": agent, "partner": partner, **team.config.options}

        self.agent = team.task.default_agent if agent is None else agent
        self.own = driven_by_caller(team.task, self.agent, partner)
        others = [other for other in team.possible_agents if other not in self.own]
        team.partners = DriverGroup(team, others, partner)

        self.metadata = {**self.metadata, "render_fps": team.control_hz}
        self.render_mode = team.render_mode
        self._max_episode_steps = team.max_cycles  # LeRobot's evaluation reads it
        self.observation_space = space_for(self.agent, team.observation_spaces)
        self.action_space = space_for(self.agent, team.action_spaces)
        self._end_building()

    @property
    def task_description(self) -> str:
        """The instruction of the robot that you drive, in this episode. LeRobot reads it.

        A text that you assign takes its place in every episode.
        """
        return vars(self).get("task_description") or self.team.instruction(*self.own)

    @task_description.setter
    def task_description(self, text: str) -> None:
        vars(self)["task_description"] = text

    @property
    def model(self) -> mujoco.MjModel:
        """MuJoCo's model of the scene. A reset with `randomize` replaces it."""
        return self.team.model

    @property
    def data(self) -> mujoco.MjData:
        """MuJoCo's data of the scene. A reset with `randomize` replaces it."""
        return self.team.data

    @property
    def layout(self) -> ActionLayout:
        """What the numbers of an action mean."""
        return self.team.layout

    @property
    def episode_seed(self) -> int:
        """The seed that reproduces the present episode's start."""
        return self.team.episode_seed

    @property
    def look(self) -> Look | None:
        """How the present episode is shown, or None in the plain room."""
        return self.team.look

    @property
    def segmentation_names(self) -> tuple[str, ...]:
        """What each label of a segmentation image stands for. The label is the index."""
        return self.team.segmentation_names

    def observation_names(self, agent: str) -> dict[str, tuple[str, ...]]:
        """Returns the names of the entries of each vector that the robot `agent` can observe."""
        return self.team.observation_names(agent)

    def reset(
        self, *, seed: int | None = None, options: GymDict | None = None
    ) -> tuple[Observation, GymDict]:
        """Begin an episode.

        Args:
            seed: Decides the start. Without one, the environment samples the next of its own.
            options: With `{"milestone": k}`, the experts play until k milestones are reached.

        Returns:
            The observation and the info.
        """
        self.team.begin(seed, options)
        super().reset(seed=None if seed is None else int(seed))
        return self._observe(), dict(self.team.info())

    def step(self, action: object) -> tuple[Observation, float, bool, bool, GymDict]:
        """Hold an action for one step, which lasts 1 / `control_hz` seconds.

        Args:
            action: Your robot's action, or with `agent="all"`, a dict of them by robot.

        Returns:
            The observation, the team's reward, `terminated`, `truncated` and the info.
        """
        team = self.team
        reward = team.advance(action if self.agent == ALL else {self.agent: action})
        return self._observe(), reward, team.terminated, team.truncated, dict(team.info())

    def _observe(self) -> Observation:
        observations = self.team.observe(self.own)
        if assigned := vars(self).get("task_description"):
            for observation in observations.values():
                if INSTRUCTION_KEY in observation:
                    observation[INSTRUCTION_KEY] = assigned
        return observations if self.agent == ALL else observations[self.agent]

    def state(self) -> Array:
        """Returns the global state for centralised critics, as a float32 vector."""
        return self.team.state()

    def get_state(self) -> EnvSnapshot:
        """Returns a picklable snapshot, which includes the partners' memory."""
        state = self.team.get_state()
        state["view_random"] = copy.deepcopy((self._np_random, self._np_random_seed))
        return state

    def set_state(self, state: EnvSnapshot) -> None:
        """Return to a snapshot.

        Args:
            state: What `get_state` returned, here or in another environment with the same task,
                options and `agent`.
        """
        self.team.set_state(state)
        if "view_random" in state:  # a vector environment's snapshots have none
            self._np_random, self._np_random_seed = copy.deepcopy(state["view_random"])

    def render(self) -> Array | None:
        """Returns a (480, 640, 3) image of the scene, if `render_mode` is `"rgb_array"`."""
        return self.team.render()

    def close(self) -> None:
        """Free the renderer, and close the window."""
        self.team.close()

    def __reduce__(self) -> Reduced:
        # `spec` and `np_random` are set after the constructor, so they are among the attributes.
        state = _ViewCopy(self.team.__getstate__(), self._attributes("metadata", "action_space"))
        return rebuilt, (type(self), GymView, self._arguments), state

    def __setstate__(self, state: _ViewCopy) -> None:
        vars(self).update(state.attributes)
        self.team.__setstate__(state.team)


def team_of(env: object) -> TeamEnv:
    """Returns the `TeamEnv` inside `env`, which may be any view or wrapper of a single one."""
    inner = getattr(env, "unwrapped", env)
    if isinstance(inner, GymView):
        return inner.team
    if isinstance(inner, TeamEnv):
        return inner
    message = f"Expected a single simulated environment of MATE's, not {type(inner).__name__}."
    if isinstance(inner, VectorEnv):
        message += " Use make_vec's `wrappers` with vectorization_mode='sync'."
    raise InputError(message)
