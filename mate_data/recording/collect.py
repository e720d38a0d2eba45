"""Collects scripted episodes into a store, one per seed."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from mate_data.episode.codec import EpisodeFile, Summary, encode, read_episode
from mate_data.episode.joint_episode import JointEpisode
from mate_data.episode.provenance import definition_hashes, episode_id, has_unknown_weights
from mate_data.jobs.executor import HERE, Executor
from mate_data.jobs.per_thread import per_thread
from mate_data.playback.rebuild import environment
from mate_data.recording.recorder import Recorder
from mate_data.store.definitions import check_same_task
from mate_data.store.episode_store import EpisodeStore
from mate_envs.base.errors import InputError, SetupError
from mate_envs.base.options import whole_number
from mate_envs.base.seeds import MAX_TRAINING_SEED
from mate_envs.control.walkers.finding import name_of, pinned
from mate_envs.control.walkers.interface import WalkerFile
from mate_envs.drivers.group import DriverGroup
from mate_envs.envs.parallel import rollout
from mate_envs.rendering.kinds import RAY_CASTING, rendering

MAX_EPISODES = 1_000_000


@dataclass(frozen=True)
class Setting:
    """All that decides an episode, besides its seed."""

    task: str
    options: Mapping[str, Any] = field(default_factory=dict)
    #: One name for all robots, or names by robot.
    driver: str | Mapping[str, str] = "expert"


class Outcome(NamedTuple):
    id: str
    task: str
    success: bool
    failure: str
    #: False if the store had it already.
    new: bool


class _Collector:
    def __init__(self, setting: Setting) -> None:
        self._env = env = environment(setting.task, json.dumps(setting.options))
        drivers = DriverGroup(env, env.possible_agents, setting.driver).drivers
        for driver in drivers.values():
            driver.control_hz = min(driver.control_hz, env.control_hz)
        self._crew = DriverGroup(env, env.possible_agents, drivers)
        self._descriptions = {
            agent: driver.describe() for agent, driver in self._crew.drivers.items()
        }
        self._distinction = [self._descriptions, env.max_cycles, env.control_hz]
        if any(senses and senses.cameras for senses in self._crew.observation_config.values()):
            look = env.observation_config[env.possible_agents[0]].partner_look
            self._distinction.append([look, env.fine_images])
            if rendering(env.fine_images) == RAY_CASTING:
                self._distinction.append(RAY_CASTING)
        if hashes := definition_hashes(env, self._descriptions):
            self._distinction.append(hashes)
        self.entry = env.entry
        #: Whether a driver's description leaves open which weights it has.
        self.is_unidentified = any(map(has_unknown_weights, self._descriptions.values()))

    def id_of(self, seed: int) -> str:
        return episode_id(self._env, seed, self._distinction)

    def has_made(self, summary: Summary) -> bool:
        """Whether the episode was collected with this setting."""
        seed = summary.provenance.get("seed")
        return seed is not None and summary.id == self.id_of(seed)

    def run(self, seed: int) -> JointEpisode:
        finished: list[JointEpisode] = []
        with closing(
            Recorder(self._env, self._descriptions, lambda: self.id_of(seed), finished.append)
        ):
            for _ in rollout(self._env, self._crew, seed):
                pass
        return finished[0]


@per_thread(maxsize=1)
def _collector(setting_json: str) -> _Collector:
    return _Collector(Setting(**json.loads(setting_json)))


class _Job(NamedTuple):
    setting_json: str
    seed: int
    id: str
    #: The setting names its walker by hash. That the job carries it makes the hash known to any worker.
    walker: WalkerFile | None


def _collect_one(job: _Job) -> tuple[Outcome, bytes]:
    collector = _collector(job.setting_json)
    if collector.id_of(job.seed) != job.id:
        raise SetupError(
            "A worker has another task, expert, policy or kind of image than this command began with. "
            "Give every machine the same files, and change none while it runs."
        )
    episode = collector.run(job.seed)
    return Outcome(episode.id, episode.task, episode.success, episode.failure, new=True), encode(
        episode
    )


def _check_same_policy(job: _Job, stored: Summary, executor: Executor) -> None:
    """Run a stored episode's seed again. Only the same weights give the same actions."""
    ((_, content),) = executor.map(_collect_one, [job])
    before = read_episode(stored.path).actions
    now = EpisodeFile(stored.path, content).read().actions
    if not all(np.array_equal(now[agent], before[agent]) for agent in before):
        raise InputError(
            f"The policy acts differently than in {stored.id}, which has the same settings, so its weights "
            "may have changed. Collect into another store. A policy that samples must give its checkpoint_sha256: "
            "see docs/benchmark.md."
        )


def _walker_name(value: object) -> str:
    if not isinstance(value, WalkerFile):
        raise InputError(
            f"An option cannot be recorded: {value!r:.60} is no number, text, list or dict."
        )
    return name_of(value.sha256)


def collect_each(
    wanted: Iterable[tuple[Setting, int]],
    store: EpisodeStore,
    executor: Executor = HERE,
    keep_failures: bool = True,
) -> Iterator[Outcome]:
    """One episode per setting and seed. An id follows from those, so what is in the store is not run again."""
    stored = store.summaries()
    done: list[Summary] = []
    missing: list[_Job] = []
    checked_tasks: set[str] = set()
    checked_settings: set[str] = set()
    for setting, seed in wanted:
        options = pinned(setting.options)
        setting_json = sys.intern(
            json.dumps(vars(setting) | {"options": options}, default=_walker_name)
        )
        collector = _collector(setting_json)
        if collector.entry.id not in checked_tasks:
            check_same_task(store, collector.entry)
            checked_tasks.add(collector.entry.id)
        job = _Job(setting_json, seed, collector.id_of(seed), options.get("walker"))
        if collector.is_unidentified and setting_json not in checked_settings:
            checked_settings.add(setting_json)
            if earlier := next(filter(collector.has_made, stored.values()), None):
                _check_same_policy(
                    job._replace(seed=earlier.provenance["seed"], id=earlier.id), earlier, executor
                )
        if job.id in stored:
            done.append(stored[job.id])
        else:
            missing.append(job)
    for summary in done:
        yield Outcome(summary.id, summary.task, summary.success, summary.failure, new=False)
    store.prepare()
    for outcome, content in executor.map(_collect_one, missing):
        if outcome.success or keep_failures:
            store.add_encoded(outcome.id, content)
        yield outcome
    store.save_index()


def collect(
    setting: Setting, store: EpisodeStore, episodes: int, seed: int = 0, executor: Executor = HERE
) -> Iterator[Outcome]:
    """Make the store hold the experts' episodes for ``episodes`` seeds from ``seed`` on, failures included."""
    whole_number("episodes", episodes, 1, MAX_EPISODES)
    whole_number("seed", seed, 0, MAX_TRAINING_SEED - episodes + 1)
    setting = replace(setting, options=pinned(setting.options))
    return collect_each(((setting, each) for each in range(seed, seed + episodes)), store, executor)
