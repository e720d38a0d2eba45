"""The recording of one episode, by the operators who were seated as it began."""

import uuid
from collections.abc import Mapping

from mate_data.episode.joint_episode import JointEpisode
from mate_data.episode.provenance import episode_id
from mate_data.recording.recorder import Recorder
from mate_envs.drivers.group import DriverGroup
from mate_envs.drivers.interface import Driver
from mate_envs.envs.parallel import TeamEnv
from mate_teleop.operator import Operator


class Take:
    """``env`` is at its start, and ``drivers`` has one for every robot."""

    def __init__(self, env: TeamEnv, drivers: Mapping[str, Driver]) -> None:
        self._episodes: list[JointEpisode] = []
        self.crew = DriverGroup(env, env.possible_agents, drivers)
        self.crew.reset()
        self._operators = {
            agent: driver for agent, driver in drivers.items() if isinstance(driver, Operator)
        }
        descriptions = {agent: driver.describe() for agent, driver in drivers.items()}
        name = episode_id(env, env.episode_seed, uuid.uuid4().hex)
        self._recorder = Recorder(env, descriptions, lambda: name, self._episodes.append)
        self._recorder.on_start()
        for operator in self._operators.values():
            operator.begin_log()

    def finish(self) -> JointEpisode | None:
        """None if not one tick was run."""
        self._recorder.close()
        for agent, operator in self._operators.items():
            log = operator.end_log()
            if log and self._episodes:
                log.write_into(self._episodes[0], agent)
        return self._episodes[0] if self._episodes else None
