"""Holds one episode in memory while it is recorded."""

import uuid
from collections.abc import Mapping

from mate_data.episode.joint_episode import JointEpisode
from mate_data.episode.provenance import episode_id
from mate_data.recording.recorder import Recorder
from mate_envs.drivers.group import DriverGroup
from mate_envs.drivers.interface import Driver
from mate_envs.envs.parallel import TeamEnv
from mate_teleop.session.background_partner import BackgroundPartner
from mate_teleop.session.operator import Operator


class EpisodeBuffer:
    """Records what an environment does, and what the operators send, until `finish`.

    Args:
        env: An environment at the start of an episode.
        drivers: One for every robot.
    """

    def __init__(self, env: TeamEnv, drivers: Mapping[str, Driver]) -> None:
        self._env = env
        self._drivers = DriverGroup(env, env.possible_agents, drivers)
        self._drivers.reset()
        self._background_partners = {
            agent: each for agent, each in drivers.items() if isinstance(each, BackgroundPartner)
        }
        self._operators = {
            agent: driver for agent, driver in drivers.items() if isinstance(driver, Operator)
        }
        self._episodes: list[JointEpisode] = []
        descriptions = {agent: driver.describe() for agent, driver in drivers.items()}
        name = episode_id(env, env.episode_seed, uuid.uuid4().hex)
        self._recorder = Recorder(env, descriptions, lambda: name, self._episodes.append)
        self._recorder.on_start()
        for operator in self._operators.values():
            operator.begin_log()

    def advance(self) -> None:
        """Run and record one tick."""
        self._env.advance({}, self._drivers)
        if self._env.agents:
            for partner in self._background_partners.values():
                partner.ask()

    def finish(self) -> JointEpisode | None:
        """Stop recording. Returns the episode, or None if not one tick was run."""
        self._recorder.close()
        episode = self._episodes[0] if self._episodes else None
        for agent, operator in self._operators.items():
            log = operator.end_log()
            if log is not None and episode is not None:
                log.write_into(episode, agent)
        if episode is not None:
            for agent, partner in self._background_partners.items():
                episode.provenance["drivers"][agent] |= partner.lateness
        return episode
