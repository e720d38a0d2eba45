"""The drivers of several robots. Each is asked at its own rate, with its own observation."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from mate_envs.base.arrays import Array
from mate_envs.base.clock import ticks_per_step
from mate_envs.base.errors import InputError, unknown
from mate_envs.drivers.interface import Driver, DriverContext, DriverLike
from mate_envs.drivers.names import resolve_driver
from mate_envs.observations.config import ObservationConfig, observation_configs
from mate_envs.observations.spaces import Observation

#: One driver for all robots, or a mapping by robot in which experts fill the gaps.
Drivers = DriverLike | Mapping[str, DriverLike]


class GroupState(NamedTuple):
    """A snapshot of a `DriverGroup`. Each field is by robot."""

    drivers: dict[str, object]
    actions: dict[str, Array]
    intended: dict[str, Array]


class DriverGroup:
    """Drives some robots of one environment.

    Args:
        env: The environment.
        agents: The robots.
        drivers: Their drivers.

    Attributes:
        drivers: The `Driver` of each robot.
        observation_config: What each driver observes, or None.
        actions: The action in force for each robot.
        intended: The same actions, without any noise that their drivers added.
    """

    def __init__(self, env: DriverContext, agents: Sequence[str], drivers: Drivers) -> None:
        self._env = env
        self.drivers: dict[str, Driver] = {}
        self.observation_config: dict[str, ObservationConfig | None] = {}
        self._ticks_per_step: dict[str, int] = {}
        for agent, given in _by_robot(agents, drivers).items():
            driver = resolve_driver(given, env, agent)
            self.drivers[agent] = driver
            self._ticks_per_step[agent] = ticks_per_step(driver.control_hz)
            self.observation_config[agent] = self._config_of(agent, driver)
        self.actions: dict[str, Array] = {}
        self.intended: dict[str, Array] = {}

    def _config_of(self, agent: str, driver: Driver) -> ObservationConfig | None:
        if driver.obs_mode is None:
            return None
        configs = observation_configs(
            self._env.task.cameras,
            driver.obs_mode,
            driver.cameras,
            driver.image_size,
            driver.depth,
            self._env.observation_config[agent].partner_look,
            segmentation=driver.segmentation,
            camera_info=driver.camera_info,
            observe_instruction=driver.observe_instruction,
        )
        return configs[agent]

    def reset(self) -> None:
        """Begin an episode. Call it after the environment's reset."""
        self.actions = {}
        self.intended = {}
        for driver in self.drivers.values():
            driver.reset(self._env.episode_seed)

    def act(self, team_actions: Array) -> None:
        """Ask each driver whose turn this tick is.

        Args:
            team_actions: Of shape (robots, action). The driven robots' rows are filled in.
        """
        simulation = self._env.simulation
        for agent, driver in self.drivers.items():
            if agent not in self.actions or simulation.tick % self._ticks_per_step[agent] == 0:
                self._ask(agent, driver)
            team_actions[simulation.index.robots[agent]] = self.actions[agent]

    def _ask(self, agent: str, driver: Driver) -> None:
        layout = self._env.layout
        action = layout.checked(driver.act(self._observe(agent, driver)), agent)
        self.actions[agent] = action
        if driver.intended_action is None:
            self.intended[agent] = action
        else:
            self.intended[agent] = layout.checked(driver.intended_action, agent)

    def _observe(self, agent: str, driver: Driver) -> Observation:
        config = self.observation_config[agent]
        if config is None:
            return {}
        if config.cameras and not driver.wants_images():
            config = replace(config, cameras=())
        return self._env.observation(agent, config)

    def get_state(self) -> GroupState:
        """Returns a snapshot of the drivers, and of the actions in force."""
        drivers = {agent: driver.get_state() for agent, driver in self.drivers.items()}
        return GroupState(drivers, dict(self.actions), dict(self.intended))

    def set_state(self, state: GroupState) -> None:
        """Return to a `state` from `get_state`."""
        self.actions = dict(state.actions)
        self.intended = dict(state.intended)
        for agent, driver in self.drivers.items():
            driver.set_state(state.drivers[agent])


def _by_robot(agents: Sequence[str], drivers: Drivers) -> dict[str, DriverLike]:
    if isinstance(drivers, Mapping):
        for agent in drivers:
            if agent not in agents:
                raise unknown("robot to drive", agent, agents)
        return {agent: drivers.get(agent, "expert") for agent in agents}
    if hasattr(drivers, "act") and len(agents) > 1:
        raise InputError(
            f"One driver object cannot drive {' and '.join(agents)}. Give a mapping by robot."
        )
    return dict.fromkeys(agents, drivers)
