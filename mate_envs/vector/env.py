"""A task as a native Gymnasium vector environment.

Stored Minari datasets name `TeamVectorEnv` by this module's path.
"""

import copy
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import NamedTuple

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError, ResetNeeded, unknown
from mate_envs.base.options import usable_cores, whole_number
from mate_envs.drivers.group import DriverGroup, Drivers
from mate_envs.envs.config import EnvConfig, check_option_names
from mate_envs.envs.construction import observed_batch
from mate_envs.envs.copying import KeepsAttributes, Reduced, rebuilt
from mate_envs.envs.display import scene_picture
from mate_envs.envs.parallel import start_milestone
from mate_envs.envs.snapshot import EnvSnapshot
from mate_envs.envs.stepping import step_together
from mate_envs.envs.sub_env import MAX_SEED, SubEnv
from mate_envs.envs.view import ALL, GymDict, PlainSpec, driven_by_caller, space_for
from mate_envs.observations.instruction import INSTRUCTION_KEY
from mate_envs.observations.spaces import Observation, stacked, vector_space
from mate_envs.rendering.looks.look import Look
from mate_envs.rendering.renderer_cache import RendererCache
from mate_envs.robot.actions.space import by_robot
from mate_envs.tasks.registry import find_task

MAX_ENVS = 4096
_MAX_THREADS = 1024
_INFO_DTYPES = {"is_success": bool, "milestone": np.int64, "failure": object}


class _VectorCopy(NamedTuple):
    #: None stands for an environment that was never reset, whose copy samples its own seeds.
    snapshots: list[EnvSnapshot | None]
    #: As they are now, since an object may remember more than its `get_state` gives.
    partners: list[Drivers]
    attributes: Mapping[str, object]


class TeamVectorEnv(PlainSpec, VectorEnv[Observation, object, Array], KeepsAttributes):
    """Many environments of one task. `gym.make_vec` makes it.

    Each environment does what a single one does with the same seed and actions.

    Args:
        task: The task's name.
        num_envs: The number of environments, up to 4096.
        num_threads: How many threads share the physics. By default, one per usable core.
        autoreset_mode: `"NextStep"`, `"SameStep"` or `"Disabled"`, as Gymnasium defines them.
        agent: The robot that you drive, by default `robot_1`, or `"all"`.
        partner: The driver of the other robots. An object is copied for each environment.
        **options: The environment's options, and the task's own arguments.

    Attributes:
        layout: What the numbers of an action mean.
        task_description: The default wording, with "object" for a random object. For the
            instructions of the present episodes, read `task_descriptions`.
    """

    def __init__(
        self,
        task: str,
        num_envs: int = 1,
        *,
        num_threads: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        agent: str | None = None,
        partner: Drivers = "expert",
        **options: object,
    ) -> None:
        self._begin_building()
        self.num_envs = whole_number("num_envs", num_envs, 1, MAX_ENVS)
        threads = usable_cores() if num_threads is None else num_threads
        threads = whole_number("num_threads", threads, 1, _MAX_THREADS)
        self.autoreset_mode = _autoreset_mode(autoreset_mode)
        if options.get("render_mode") == "human":
            raise InputError(
                "A vector environment has no window. Use render_mode='rgb_array', or gym.make."
            )
        own_options = {
            "num_threads": num_threads,
            "autoreset_mode": autoreset_mode,
            "agent": agent,
            "partner": partner,
        }
        check_option_names(find_task(task), options, *own_options)
        self.config = EnvConfig(task, options)
        self._arguments = {"task": task, "num_envs": num_envs, **own_options, **self.config.options}
        self.agent = self.config.task.default_agent if agent is None else agent
        self.own = driven_by_caller(self.config.task, self.agent, partner)

        simulations, self._observer = observed_batch(self.config, self.num_envs, threads)
        self._batch = simulations[0].batch
        # With one renderer for all, each image of another look or object would need a new one.
        render_options = self.config.render_options
        shared = RendererCache(render_options)
        self.sub_envs = [
            SubEnv(self.config, simulation, self._observer, RendererCache(render_options, shared))
            for simulation in simulations
        ]
        self._set_partners([_copied(partner) for _ in self.sub_envs])
        self._describe()
        self._end_building()

    def _set_partners(self, partners: list[Drivers]) -> None:
        self._partners = partners
        others = [other for other in self.config.task.agents if other not in self.own]
        for env, partner in zip(self.sub_envs, partners, strict=True):
            env.partners = DriverGroup(env, others, partner)

    def _describe(self) -> None:
        """Set the attributes that Gymnasium and LeRobot read."""
        config = self.config
        self.layout = config.simulation.layout
        self.render_mode = config.render_mode
        self.metadata = {
            "render_modes": ["rgb_array"],
            "render_fps": config.control_hz,
            "autoreset_mode": self.autoreset_mode,
        }
        self.task_description = " ".join(config.task.instruction(own) for own in self.own)
        first = self.sub_envs[0]
        self.single_observation_space = space_for(self.agent, first.new_observation_spaces())
        self.single_action_space = space_for(self.agent, first.new_action_spaces())
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.single_state_space = vector_space(self.state().shape[1])

    @property
    def task_descriptions(self) -> list[str]:
        """The instruction of the robot that you drive, in each environment's present episode."""
        return [env.instruction(*self.own) for env in self.sub_envs]

    @property
    def episode_seeds(self) -> list[int]:
        """The seed that reproduces each environment's present start in a single environment."""
        return [env.episode_seed for env in self.sub_envs]

    @property
    def looks(self) -> list[Look | None]:
        """How each environment's present episode is shown. None stands for the plain room."""
        return [env.look for env in self.sub_envs]

    @property
    def segmentation_names(self) -> tuple[str, ...]:
        """What each label of a segmentation image stands for. The label is the index."""
        return self.sub_envs[0].segmentation_names

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: GymDict | None = None
    ) -> tuple[Observation, GymDict]:
        """Begin an episode in every environment.

        Args:
            seed: A number s seeds the environments with s, s + 1 and so on. A list gives each its
                own.
            options: `milestone` starts part of the way through, also in the autoresets that
                follow. `reset_mask` is a boolean per environment, and limits the reset to those.

        Returns:
            The observations and the infos, whose arrays have one row per environment.
        """
        options = dict(options or {})
        mask = np.asarray(options.pop("reset_mask", np.ones(self.num_envs, bool)))
        if mask.dtype != bool or mask.shape != (self.num_envs,):
            raise InputError(
                f"reset_mask must be {self.num_envs} booleans, "
                f"not {mask.dtype} of shape {mask.shape}."
            )
        seeds = self._seeds(seed)
        milestone = start_milestone(options)
        chosen = np.flatnonzero(mask).tolist()
        for number in chosen:
            self.sub_envs[number].prepare_start(seeds[number], milestone)
        for number in chosen:
            self.sub_envs[number].start_episode()
        return self._observe(), _batched_infos(self.sub_envs)

    def _seeds(self, seed: object) -> Sequence[object]:
        if seed is None:
            return [None] * self.num_envs
        if isinstance(seed, Integral) and not isinstance(seed, bool):
            first = whole_number("seed", seed, 0, MAX_SEED + 1 - self.num_envs)
            super().reset(seed=first)
            return range(first, first + self.num_envs)
        if isinstance(seed, Sequence | np.ndarray) and len(seed) == self.num_envs:
            return list(seed)
        raise InputError(
            f"seed must be a whole number, or a list of {self.num_envs}, not {seed!r:.60}."
        )

    def step(self, actions: object) -> tuple[Observation, Array, Array, Array, GymDict]:
        """Hold the actions for one step, which lasts 1 / `control_hz` seconds.

        Args:
            actions: An array of shape (num_envs, action), or with `agent="all"`, a dict of them by
                robot.

        Returns:
            The observations, rewards, terminations, truncations and infos, whose arrays have one
            row per environment.
        """
        ended = self._ended_envs()
        team_actions = self._checked(actions)
        running = {env: env.partners for env in self.sub_envs if env.agents}
        rewards = np.zeros(self.num_envs)
        if running:
            rewards = step_together(self._batch, running, team_actions)
        _restart(ended)

        terminated = np.array([env.terminated for env in self.sub_envs])
        truncated = np.array([env.truncated for env in self.sub_envs])
        final: GymDict = {}
        if self.autoreset_mode == AutoresetMode.SAME_STEP and (terminated | truncated).any():
            final = self._final_infos(terminated | truncated)
            _restart([env for env in self.sub_envs if not env.agents])
        infos = _batched_infos(self.sub_envs) | final
        return self._observe(), rewards, terminated, truncated, infos

    def _ended_envs(self) -> list[SubEnv]:
        """The environments that the coming step resets. Raises if one needs the caller's reset."""
        waiting = [env for env in self.sub_envs if not env.agents]
        resets_itself = self.autoreset_mode != AutoresetMode.DISABLED
        idle = []
        for env in waiting:
            if not (resets_itself and (env.terminated or env.truncated)):
                idle.append(env.number)
        if idle:
            raise ResetNeeded(
                f"No episode is in progress in the environments {idle}. Call reset() first."
            )
        return waiting

    def _checked(self, actions: object) -> Array:
        given = by_robot(actions, self.own) if self.agent == ALL else {self.agent: actions}
        robots = self._batch.index.robots
        team_actions = np.zeros((self.num_envs, len(robots), self.layout.size), np.float32)
        for agent, action in given.items():
            team_actions[:, robots[agent]] = self.layout.checked_batch(action, self.num_envs, agent)
        return team_actions

    def _observe(self) -> Observation:
        observations = {}
        for agent in self.own:
            config = self.config.observation_config[agent]
            observations[agent] = self._observer.vectors_of(slice(None), agent, config)
            if config.observe_instruction:  # Gymnasium batches text as a tuple
                sentences = tuple(env.instruction(agent) for env in self.sub_envs)
                observations[agent][INSTRUCTION_KEY] = sentences
        if self.config.has_cameras:
            images = stacked([env.observe_images(self.own) for env in self.sub_envs])
            for agent, its_images in images.items():
                observations[agent] |= its_images
        return self._for_caller(observations)

    def _for_caller(self, observations: dict[str, Observation]) -> Observation:
        return observations if self.agent == ALL else observations[self.agent]

    def _final_infos(self, ended: Array) -> GymDict:
        """What `SameStep` adds to the infos: the last observation and info of each episode."""
        observations = np.full(self.num_envs, None, object)
        for number in np.flatnonzero(ended):
            observations[number] = self._for_caller(self.sub_envs[number].observe(self.own))
        return {
            "final_obs": observations,
            "final_info": _batched_infos(self.sub_envs, ended),
            "_final_obs": ended.copy(),
            "_final_info": ended.copy(),
        }

    def observation_names(self, agent: str) -> dict[str, tuple[str, ...]]:
        """Returns the names of the entries of each vector that the robot `agent` can observe."""
        return self.sub_envs[0].observation_names(agent)

    def state(self) -> Array:
        """Returns each environment's global state for centralised critics, one per row."""
        return self._observer.global_states()

    def get_state(self) -> list[EnvSnapshot]:
        """Returns a picklable snapshot of each environment. A single environment takes one too."""
        return [env.get_state() for env in self.sub_envs]

    def set_state(self, states: Sequence[EnvSnapshot]) -> None:
        """Return to snapshots. If one of them does not fit, nothing changes.

        Args:
            states: One per environment, from this or any environment with the same task, options
                and `agent`. To branch from one moment, give the same snapshot several times.
        """
        if not isinstance(states, Sequence) or len(states) != self.num_envs:
            raise InputError(f"set_state needs a list of {self.num_envs} snapshots.")
        pairs = list(zip(self.sub_envs, states, strict=True))
        for env, state in pairs:
            env.check_state(state)
        for env, state in pairs:
            env.prepare_state(state)
        for env, state in pairs:
            env.resume(state)

    def render(self) -> tuple[Array, ...] | None:
        """Returns a (480, 640, 3) image of each scene, if `render_mode` is `"rgb_array"`."""
        if self.render_mode is None:
            return None
        return tuple(scene_picture(env) for env in self.sub_envs)

    def close_extras(self, **kwargs: object) -> None:
        """Free the renderers. Gymnasium's `close` calls this, with `kwargs` that are not used."""
        for env in self.sub_envs:
            env.renderers.close()

    def __reduce__(self) -> Reduced:
        snapshots = [env.get_state() if env.starts else None for env in self.sub_envs]
        attributes = self._attributes("metadata", "action_space", "single_action_space")
        state = _VectorCopy(snapshots, self._partners, attributes)
        return rebuilt, (type(self), TeamVectorEnv, self._arguments), state

    def __setstate__(self, state: _VectorCopy) -> None:
        vars(self).update(state.attributes)
        self._set_partners(state.partners)
        for env, snapshot in zip(self.sub_envs, state.snapshots, strict=True):
            if snapshot is not None:
                env.set_state(snapshot)


def _autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        raise unknown("autoreset_mode", mode, [each.value for each in AutoresetMode]) from None


def _copied(partner: Drivers) -> Drivers:
    """A driver remembers its episode, so each robot of each environment needs its own."""
    if isinstance(partner, Mapping):
        return {agent: copy.deepcopy(driver) for agent, driver in partner.items()}
    return copy.deepcopy(partner)


def _restart(envs: Sequence[SubEnv]) -> None:
    # All starts come first. A listener observes the whole batch, which is then computed only once.
    for env in envs:
        env.prepare_start(None, env.start_milestone)
    for env in envs:
        env.start_episode()


def _batched_infos(envs: Sequence[SubEnv], valid: Array | None = None) -> GymDict:
    """The infos as Gymnasium batches them: an array per key, and a mask `_key` of valid rows."""
    infos: list[Mapping[str, object]] = [env.info() for env in envs]
    batched = {}
    for key, dtype in _INFO_DTYPES.items():
        batched[key] = np.array([info[key] for info in infos], dtype)
        batched[f"_{key}"] = np.ones(len(envs), bool) if valid is None else valid.copy()
    return batched
