"""Drivers in their seats: each is asked at its own rate, with the observation that it wants."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from mate_envs.base.arrays import Array
from mate_envs.base.clock import ticks_per_step
from mate_envs.base.errors import InputError, unknown
from mate_envs.drivers.interface import Driver, DriverContext, DriverLike, resolve_driver
from mate_envs.observations.config import ObservationConfig, observation_configs
from mate_envs.robot.action import checked

if TYPE_CHECKING:
    from mate_envs.envs.parallel import TeamEnv


class DriverGroup:
    """The drivers of ``agents``: one for all of them, or a mapping by robot in which experts fill the gaps."""

    def __init__(
        self, env: DriverContext, agents: list[str], drivers: DriverLike | Mapping[str, DriverLike]
    ) -> None:
        if isinstance(drivers, Mapping):
            for agent in drivers.keys() - agents:
                raise unknown("robot to drive", agent, agents)
        elif hasattr(drivers, "act") and len(agents) > 1:
            raise InputError(
                f"One driver object cannot drive {' and '.join(agents)}. Give a mapping by robot."
            )
        chosen = drivers if isinstance(drivers, Mapping) else dict.fromkeys(agents, drivers)
        self._env = env
        self.drivers = {
            agent: resolve_driver(chosen.get(agent, "expert"), env, agent) for agent in agents
        }
        self._periods = {
            agent: ticks_per_step(driver.control_hz) for agent, driver in self.drivers.items()
        }
        #: What each driver observes.
        self.observation_config = {
            agent: self._senses_of(agent, driver) for agent, driver in self.drivers.items()
        }
        #: The actions in force, as executed and as intended.
        self.actions: dict[str, Array] = {}
        self.intended: dict[str, Array] = {}

    def _senses_of(self, agent: str, driver: Driver) -> ObservationConfig | None:
        if driver.obs_mode is None:
            return None
        wanted = (driver.obs_mode, driver.cameras, driver.image_size, driver.depth)
        return observation_configs(
            self._env.task.cameras, *wanted, self._env.observation_config[agent].partner_look
        )[agent]

    def reset(self) -> None:
        """Call after the environment's reset."""
        self.actions, self.intended = {}, {}
        for driver in self.drivers.values():
            driver.reset(self._env.episode_seed)

    def act(self) -> None:
        """Ask each driver whose turn this tick is."""
        for agent, driver in self.drivers.items():
            if agent in self.actions and self._env.simulation.tick % self._periods[agent]:
                continue
            senses = self.observation_config[agent]
            if senses and senses.cameras and not driver.wants_images():
                senses = replace(senses, cameras=())
            action = checked(
                driver.act({} if senses is None else self._env.observation(agent, senses)), agent
            )
            intended = driver.intended_action
            self.actions[agent], self.intended[agent] = (
                action,
                action if intended is None else checked(intended, agent),
            )

    def get_state(self) -> dict[str, Any]:
        drivers = {agent: driver.get_state() for agent, driver in self.drivers.items()}
        return {"drivers": drivers, "actions": dict(self.actions), "intended": dict(self.intended)}

    def set_state(self, state: Mapping[str, Any]) -> None:
        self.actions, self.intended = dict(state["actions"]), dict(state["intended"])
        for agent, driver in self.drivers.items():
            driver.set_state(state["drivers"][agent])


def rollout(env: "TeamEnv", crew: DriverGroup, seed: int | None = None) -> Iterator[float]:
    """Run one episode in which ``crew`` drives every robot. Yields each step's reward."""
    env.begin(seed)
    crew.reset()
    while env.agents:
        yield env.advance({}, crew)
