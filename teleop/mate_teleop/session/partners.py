"""The drivers of the robots that have no operator."""

from collections.abc import Collection, Mapping

from mate_data.episode.provenance import describe_drivers
from mate_envs.drivers.group import DriverGroup, Drivers
from mate_envs.drivers.names import is_built_in_driver
from mate_envs.envs.parallel import TeamEnv
from mate_teleop.session.background_partner import BackgroundPartner


class Partners:
    """One driver for each robot. Built-in drivers run in the tick, so they always act the same.

    Args:
        env: The session's environment.
        given: One driver for all robots, or drivers by robot.
        real_time: Whether all other drivers run in the background. Without it, ticks wait for them.

    Attributes:
        drivers: By robot.
    """

    def __init__(self, env: TeamEnv, given: Drivers, real_time: bool) -> None:
        agents = env.possible_agents
        by_robot = given if isinstance(given, Mapping) else dict.fromkeys(agents, given)
        self._in_background: dict[str, BackgroundPartner] = {}
        self._prepared: dict[str, BackgroundPartner] = {}
        try:
            for agent, driver in by_robot.items():
                if real_time and agent in agents and not is_built_in_driver(driver):
                    self._in_background[agent] = BackgroundPartner(env, agent, driver)
            self.drivers = DriverGroup(env, agents, {**by_robot, **self._in_background}).drivers
            # A bad description is refused here, and not when the first recording begins.
            describe_drivers(env, {agent: each.describe() for agent, each in self.drivers.items()})
        except BaseException:
            self.close()
            raise

    def prepare(self, operated: Collection[str]) -> None:
        """Use the countdown to get the first actions of all robots but the `operated` ones."""
        self._prepared = {
            agent: partner
            for agent, partner in self._in_background.items()
            if agent not in operated
        }
        for partner in self._prepared.values():
            partner.prepare()

    @property
    def unprepared(self) -> list[str]:
        """In a countdown, the robots whose first action has not come yet."""
        return [agent for agent, partner in self._prepared.items() if not partner.prepared]

    @property
    def stopped(self) -> list[str]:
        """In a recording, the robots that stand because their next action is late."""
        return [agent for agent, partner in self._prepared.items() if partner.stopped]

    def close(self) -> None:
        """End their processes."""
        self._prepared = {}
        while self._in_background:
            _, partner = self._in_background.popitem()
            partner.close()
