"""What the vector environments of both back ends share: options, spaces and seeds."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from numbers import Integral
from operator import methodcaller
from typing import ClassVar, TypeVar

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError, unknown
from mate_envs.base.options import whole_number
from mate_envs.drivers.group import Drivers
from mate_envs.envs.config import EnvConfig, check_option_names
from mate_envs.envs.construction import observed_batch
from mate_envs.envs.display import scene_picture
from mate_envs.envs.snapshot import EnvSnapshot
from mate_envs.envs.sub_env import MAX_SEED, SubEnv
from mate_envs.envs.view import ALL, PlainSpec, driven_by_caller, space_for
from mate_envs.observations.spaces import Observation, vector_space
from mate_envs.rendering.looks.look import Look, sample_look
from mate_envs.rendering.renderer_cache import RendererCache
from mate_envs.robot.actions.space import by_robot
from mate_envs.sim.physics import MUJOCO
from mate_envs.tasks.registry import find_task
from mate_envs.vector.sharded import Result, Sharded

#: The type of the arrays that a vector environment returns.
Values = TypeVar("Values")


class BaseVectorEnv(PlainSpec, VectorEnv[Observation, object, Values], ABC):
    """Many environments of one task. The arguments are those of `TeamVectorEnv`.

    Attributes:
        physics: The name of its back end.
        sharded_envs: The environments on the host, for those who need their scenes.
    """

    physics: ClassVar[str] = MUJOCO
    max_envs: ClassVar[int] = 4096
    sharded_envs: Sharded[list[SubEnv]]

    def __init__(
        self,
        task: str,
        num_envs: int,
        autoreset_mode: AutoresetMode | str,
        agent: str | None,
        partner: Drivers,
        options: Mapping[str, object],
        *own_options: str,
    ) -> None:
        self.num_envs = whole_number("num_envs", num_envs, 1, self.max_envs)
        self.autoreset_mode = _autoreset_mode(autoreset_mode)
        if options.get("render_mode") == "human":
            raise InputError(
                "A vector environment has no window. Use render_mode='rgb_array', or gym.make."
            )
        check_option_names(find_task(task), options, "physics", *own_options)
        self.config = EnvConfig(task, options, self.physics)
        self.agent = self.config.task.default_agent if agent is None else agent
        self.own = driven_by_caller(self.config.task, self.agent, partner)

        # It never steps. It gives the spaces, and shows a faulty task before any worker starts.
        (simulation,), observer = observed_batch(self.config)
        self._example = SubEnv(self.config, simulation, observer, RendererCache())
        self._describe()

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
        example = self._example
        self.single_observation_space = space_for(self.agent, example.new_observation_spaces())
        self.single_action_space = space_for(self.agent, example.new_action_spaces())
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.single_state_space = vector_space(example.observer.global_states().shape[1])

    def _of_each(self, function: Callable[[SubEnv], Result]) -> list[Result]:
        """Ask each environment, wherever it runs."""
        by_shard = self.sharded_envs.call(partial(_for_each, function))
        return [result for results in by_shard for result in results]

    @property
    def sub_envs(self) -> list[SubEnv]:
        """The environments themselves, with their scenes. They need `num_workers=0`."""
        return self.sharded_envs.here

    @property
    def task_descriptions(self) -> list[str]:
        """The instruction of the robot that you drive, in each environment's present episode."""
        return self._of_each(methodcaller("instruction", *self.own))

    @property
    @abstractmethod
    def episode_seeds(self) -> list[int]:
        """The seed that reproduces each environment's present start in a single environment."""

    @property
    def looks(self) -> list[Look | None]:
        """How each environment's present episode is shown. None stands for the plain room."""
        config = self.config
        return [sample_look(config.look_config, config.task, seed) for seed in self.episode_seeds]

    @property
    def segmentation_names(self) -> tuple[str, ...]:
        """What each label of a segmentation image stands for. The label is the index."""
        return self._example.segmentation_names

    def _seeds(self, seed: object) -> Sequence[int | None]:
        if seed is None:
            return [None] * self.num_envs
        if isinstance(seed, Integral) and not isinstance(seed, bool):
            first = whole_number("seed", seed, 0, MAX_SEED + 1 - self.num_envs)
            super().reset(seed=first)
            return range(first, first + self.num_envs)
        if isinstance(seed, Sequence | np.ndarray) and len(seed) == self.num_envs:
            return [
                None if each is None else whole_number("seed", each, 0, MAX_SEED) for each in seed
            ]
        raise InputError(
            f"seed must be a whole number, or a list of {self.num_envs}, not {seed!r:.60}."
        )

    def _check_mask(self, mask: Array) -> None:
        if mask.dtype != bool or mask.shape != (self.num_envs,):
            raise InputError(
                f"reset_mask must be {self.num_envs} booleans, "
                f"not {mask.dtype} of shape {mask.shape}."
            )

    def _check_count(self, states: object) -> None:
        if not isinstance(states, Sequence) or len(states) != self.num_envs:
            raise InputError(f"set_state needs a list of {self.num_envs} snapshots.")

    def _checked(self, actions: object) -> Array:
        given = by_robot(actions, self.own) if self.agent == ALL else {self.agent: actions}
        robots = self._example.simulation.index.robots
        team_actions = np.zeros((self.num_envs, len(robots), self.layout.size), np.float32)
        for agent, action in given.items():
            team_actions[:, robots[agent]] = self.layout.checked_batch(action, self.num_envs, agent)
        return team_actions

    def _for_caller(self, observations: dict[str, Observation]) -> Observation:
        return observations if self.agent == ALL else observations[self.agent]

    def apply(self, function: Callable[..., Result], *values: object) -> Result:
        """Run a NumPy `function` on `values` that it returned, on the device where they are."""
        return function(*values)

    def observation_names(self, agent: str) -> dict[str, tuple[str, ...]]:
        """Returns the names of the entries of each vector that the robot `agent` can observe."""
        return self._example.observation_names(agent)

    def get_state(self) -> list[EnvSnapshot]:
        """Returns a picklable snapshot of each environment. A single environment takes one too."""
        return self._of_each(SubEnv.get_state)

    def render(self) -> tuple[Array, ...] | None:
        """Returns a (480, 640, 3) image of each scene, if `render_mode` is `"rgb_array"`."""
        if self.render_mode is None:
            return None
        return tuple(self._of_each(scene_picture))


def _autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        raise unknown("autoreset_mode", mode, [each.value for each in AutoresetMode]) from None


def _for_each(function: Callable[[SubEnv], Result], envs: Sequence[SubEnv]) -> list[Result]:
    return [function(env) for env in envs]
