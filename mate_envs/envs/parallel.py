"""A task as a PettingZoo environment."""

import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import mujoco
import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv
from typing_extensions import override

from mate_envs.base.arrays import Array
from mate_envs.base.errors import ResetNeeded, unknown
from mate_envs.drivers.group import DriverGroup
from mate_envs.envs.config import RENDER_MODES, EnvConfig
from mate_envs.envs.construction import observed_batch
from mate_envs.envs.copying import KeepsAttributes, Reduced, SubEnvCopy, rebuilt
from mate_envs.envs.display import Display, scene_picture
from mate_envs.envs.stepping import step_together
from mate_envs.envs.sub_env import Info, SubEnv
from mate_envs.observations.spaces import Observation, vector_space
from mate_envs.rendering.renderer_cache import RendererCache
from mate_envs.robot.actions.space import by_robot

#: The observations, rewards, terminations, truncations and infos of a step, each by robot.
TeamStep = tuple[
    dict[str, Observation], dict[str, float], dict[str, bool], dict[str, bool], dict[str, Info]
]


class TeamEnvCopy(NamedTuple):
    """What a copy of a `TeamEnv` is given after it is built."""

    env: SubEnvCopy
    attributes: Mapping[str, object]


def start_milestone(options: Mapping[str, object] | None) -> object:
    """Returns the `milestone` among the `options` of a reset, and warns of any other."""
    given = options or {}
    for name in given:
        if name != "milestone":  # PettingZoo's checker passes one, so it cannot be an error
            warnings.warn(str(unknown("reset option", name, ["milestone"])), stacklevel=4)
    return given.get("milestone", 0)


class TeamEnv(SubEnv, ParallelEnv, KeepsAttributes):
    """Several G1s at one task, as a PettingZoo `ParallelEnv`. It is a batch of one.

    Make it with `mate_envs.parallel_env`.

    Args:
        task: The task's name.
        **options: The environment's options, and the task's own arguments.

    Attributes:
        layout: What the numbers of an action mean.
        episode_seed: The seed that reproduces the present episode's start.
        max_cycles: The number of steps after which an episode is truncated.
    """

    metadata = {"render_modes": RENDER_MODES, "is_parallelizable": True}  # noqa: RUF012

    def __init__(self, task: str, **options: object) -> None:
        self._begin_building()
        config = EnvConfig(task, options)
        simulations, observer = observed_batch(config)
        super().__init__(config, simulations[0], observer, RendererCache(config.render_options))
        self.render_mode = config.render_mode
        self.metadata = {**self.metadata, "name": self.entry.id, "render_fps": self.control_hz}
        self.display = Display()

        self.action_spaces = self.new_action_spaces()
        self.observation_spaces = self.new_observation_spaces()
        self.state_space = vector_space(len(self.state()))
        self._end_building()

    @property
    def model(self) -> mujoco.MjModel:
        """MuJoCo's model of the scene. A reset with `randomize` replaces it."""
        return self.simulation.model

    @property
    def data(self) -> mujoco.MjData:
        """MuJoCo's data of the scene. A reset with `randomize` replaces it."""
        return self.simulation.data

    def action_space(self, agent: str) -> spaces.Box:
        """Returns the action space of the robot `agent`."""
        self.task.role(agent)  # refuses an unknown robot
        return self.action_spaces[agent]

    def observation_space(self, agent: str) -> spaces.Dict:
        """Returns the observation space of the robot `agent`."""
        self.task.role(agent)
        return self.observation_spaces[agent]

    def reset(
        self, seed: int | None = None, options: Mapping[str, object] | None = None
    ) -> tuple[dict[str, Observation], dict[str, Info]]:
        """Begin an episode.

        Args:
            seed: Decides the start. Without one, the environment samples the next of its own.
            options: With `{"milestone": k}`, the experts play until k milestones are reached.

        Returns:
            The observation and the info of each robot.
        """
        self.begin(seed, options)
        return self.observe(self.agents), {agent: self.info() for agent in self.agents}

    def step(self, actions: Mapping[str, object]) -> TeamStep:
        """Hold the actions for one step, which lasts 1 / `control_hz` seconds.

        Args:
            actions: The action of each robot. Values outside the bounds are clipped.

        Returns:
            The observations, rewards, terminations, truncations and infos, each by robot.
        """
        reward = self.advance(actions)
        agents = self.possible_agents
        info = self.info()
        return (
            self.observe(agents),
            dict.fromkeys(agents, reward),
            dict.fromkeys(agents, self.terminated),
            dict.fromkeys(agents, self.truncated),
            {agent: info.copy() for agent in agents},
        )

    def begin(self, seed: int | None = None, options: Mapping[str, object] | None = None) -> None:
        """As `reset`, with its `seed` and `options`, but without the cost of observations."""
        self.prepare_start(seed, start_milestone(options))
        self.start_episode()

    def advance(self, actions: object, drivers: DriverGroup | None = None) -> float:
        """As `step`, but without the cost of observations.

        Args:
            actions: The action of each robot that has no driver, by robot.
            drivers: They drive the other robots, at their own rates. By default, `partners` does.

        Returns:
            The team's reward.
        """
        if not self.agents:
            raise ResetNeeded("No episode is in progress. Call reset() first.")
        drivers = drivers or self.partners
        own = [agent for agent in self.agents if agent not in drivers.drivers]
        robots = self.simulation.index.robots
        team_actions = np.zeros((1, len(robots), self.layout.size), np.float32)
        for agent, action in by_robot(actions, own).items():
            self.layout.check_into(action, agent, team_actions[0, robots[agent]])
        rewards = step_together(self.simulation.batch, {self: drivers}, team_actions)
        self._update_window()
        return float(rewards[0])

    def state(self) -> Array:
        """Returns the global state for centralised critics, as a float32 vector."""
        return self.observer.global_states()[0]

    def render(self) -> Array | None:
        """Returns a (480, 640, 3) image of the scene, if `render_mode` is `"rgb_array"`."""
        if self.render_mode == "rgb_array":
            return scene_picture(self)
        self._update_window()
        return None

    def _update_window(self) -> None:
        if self.render_mode == "human":
            self.display.show(self.simulation, self.look, self._caption())

    def _caption(self) -> list[str]:
        """Each instruction once, after the robots that have it."""
        robots = defaultdict(list)
        for agent in self.possible_agents:
            robots[self.instruction(agent)].append(agent)
        return [f"{', '.join(agents)}: {sentence}" for sentence, agents in robots.items()]

    @override
    def _announce(self, agents: list[str], restored: bool) -> None:
        super()._announce(agents, restored)
        self._update_window()

    def close(self) -> None:
        """Free the renderer, and close the window."""
        self.renderers.close()
        self.display.close()

    def __reduce__(self) -> Reduced:
        arguments = {"task": self.entry.id, **self.config.options}
        return rebuilt, (type(self), TeamEnv, arguments), self.__getstate__()

    def __getstate__(self) -> TeamEnvCopy:
        attributes = self._attributes("max_cycles", "metadata", "action_spaces")
        return TeamEnvCopy(SubEnvCopy.of(self), attributes)

    def __setstate__(self, state: TeamEnvCopy) -> None:
        self.__dict__.update(state.attributes)
        state.env.apply(self)


def rollout(env: TeamEnv, drivers: DriverGroup, seed: int | None = None) -> Iterator[float]:
    """Run one episode.

    Args:
        env: The environment.
        drivers: The drivers of all its robots.
        seed: The episode's seed.

    Yields:
        Each step's reward.
    """
    env.begin(seed)
    drivers.reset()
    while env.agents:
        yield env.advance({}, drivers)
