"""Collects scripted episodes into a store, one per seed."""

import functools
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mate_data.codec import encode
from mate_data.episode import JointEpisode
from mate_data.jobs.executor import HERE, Executor
from mate_data.provenance import episode_id
from mate_data.recorder import Recorder
from mate_data.store import EpisodeStore
from mate_envs.drivers import resolve_driver
from mate_envs.envs.crew import Crew, rollout
from mate_envs.envs.parallel import TeamEnv
from mate_envs.options import whole_number

MAX_EPISODES = 1_000_000
#: Seeds above this are left to evaluation.
MAX_COLLECT_SEED = 2**32 - 1


@dataclass(frozen=True)
class Setting:
    """All that decides an episode, besides its seed."""

    task: str
    options: Mapping[str, Any] = field(default_factory=dict)
    driver: str = "expert"


class Outcome(NamedTuple):
    id: str
    success: bool
    failure: str
    #: False if the store had it already.
    new: bool


class _Collector:
    def __init__(self, setting: Setting) -> None:
        self._env = env = TeamEnv(setting.task, **setting.options)
        drivers = {agent: resolve_driver(setting.driver, env, agent) for agent in env.possible_agents}
        for driver in drivers.values():
            driver.control_hz = min(driver.control_hz, env.control_hz)
        self._crew = Crew(env, env.possible_agents, drivers)
        self._descriptions = {agent: driver.describe() for agent, driver in self._crew.drivers.items()}
        self._finished: list[JointEpisode] = []
        Recorder(env, self._descriptions, lambda: self.id_of(env.episode_seed), self._finished.append)

    def id_of(self, seed: int) -> str:
        return episode_id(self._env, seed, [self._descriptions, self._env.max_cycles, self._env.control_hz])

    def run(self, seed: int) -> JointEpisode:
        for _ in rollout(self._env, self._crew, seed):
            pass
        return self._finished.pop()


@functools.lru_cache(maxsize=1)
def _collector(setting_json: str) -> _Collector:
    return _Collector(Setting(**json.loads(setting_json)))


def _collect_one(setting_json: str, seed: int) -> tuple[Outcome, bytes]:
    episode = _collector(setting_json).run(seed)
    return Outcome(episode.id, episode.success, episode.failure, new=True), encode(episode)


def collect(
    setting: Setting, store: EpisodeStore, episodes: int, seed: int = 0, executor: Executor = HERE
) -> Iterator[Outcome]:
    """Make the store hold the experts' episodes for ``episodes`` seeds from ``seed`` on, failures included.

    An id follows from the setting and the seed, so those that are there already are not run again.
    """
    whole_number("episodes", episodes, 1, MAX_EPISODES)
    whole_number("seed", seed, 0, MAX_COLLECT_SEED - episodes + 1)
    setting_json = json.dumps(vars(setting))
    collector = _collector(setting_json)
    stored, missing = store.summaries(), []
    store.prepare()
    for each in range(seed, seed + episodes):
        if summary := stored.get(collector.id_of(each)):
            yield Outcome(summary.id, summary.success, summary.failure, new=False)
        else:
            missing.append(each)
    for outcome, content in executor.map(functools.partial(_collect_one, setting_json), missing):
        store.add_encoded(outcome.id, content)
        yield outcome
