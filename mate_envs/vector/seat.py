"""One row of a vector environment, as the drivers of its partners see it."""

import copy
from collections.abc import Mapping
from typing import Any

from mate_envs.base.arrays import Array
from mate_envs.drivers.group import DriverGroup
from mate_envs.envs.parallel import TeamEnv
from mate_envs.observations.config import ObservationConfig
from mate_envs.observations.observer import Observation, Observer
from mate_envs.sim.world import World
from mate_envs.vector.batch import BatchSimulation


class _RowSimulation:
    def __init__(self, batch: BatchSimulation, row: int) -> None:
        self.index, self._batch, self._row = batch.index, batch, row

    @property
    def tick(self) -> int:
        return int(self._batch.ticks[self._row])

    @property
    def world(self) -> World:
        return self._batch.world.row(self._row)

    def holding_actions(self) -> Array:
        return self._batch.holding_actions()[self._row]


def _own_copy(partner: Any) -> Any:
    """A driver remembers its episode, so each row needs its own. Names and functions copy to themselves."""
    return (
        {agent: _own_copy(each) for agent, each in partner.items()}
        if isinstance(partner, Mapping)
        else copy.deepcopy(partner)
    )


class Seat:
    """A ``DriverContext`` for the drivers of ``agents`` in one row."""

    takes_snapshots = False

    def __init__(
        self,
        team: TeamEnv,
        batch: BatchSimulation,
        observer: Observer,
        row: int,
        agents: list[str],
        partner: Any,
    ) -> None:
        self.entry, self.task, self.observation_config = (
            team.entry,
            team.task,
            team.observation_config,
        )
        self.walker_sha256 = team.walker_sha256
        self.layout = team.layout
        self.fine_images = team.fine_images
        self.simulation, self._observer, self._row = _RowSimulation(batch, row), observer, row
        self.episode_seed = self.starts = 0
        self.warm_start: dict[str, Any] = {}
        self.crew = DriverGroup(self, agents, _own_copy(partner))

    def observation(self, agent: str, senses: ObservationConfig) -> Observation:
        return self._observer.observe(agent, senses, self._row)
