"""Collects episodes of experts or policies into a store, one per seed."""

import functools
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from mate_data.episode.codec import EpisodeFile, Summary, encode, read_episode
from mate_data.episode.joint_episode import JointEpisode
from mate_data.episode.provenance import definition_hashes, episode_id, has_unknown_weights
from mate_data.jobs.executor import HERE, SIMULATIONS_PER_WORKER, Executor
from mate_data.jobs.per_thread import per_thread
from mate_data.recording.recorder import Recorder
from mate_data.store.definitions import check_same_task
from mate_data.store.episode_store import EpisodeStore
from mate_envs.base.errors import InputError, SetupError
from mate_envs.base.json_types import Json
from mate_envs.base.options import whole_number
from mate_envs.base.seeds import MAX_TRAINING_SEED
from mate_envs.control.walkers.finding import name_of, pinned
from mate_envs.control.walkers.interface import WalkerFile
from mate_envs.drivers.group import DriverGroup
from mate_envs.envs.parallel import TeamEnv, rollout
from mate_envs.rendering.kinds import RAY_CASTING, rendering
from mate_envs.rendering.looks.option import PLAIN, look_config
from mate_envs.rendering.options import CLASSIC
from mate_envs.scene.models.solid import Solid
from mate_envs.tasks.meshes import MESH_OPTION, read_solids
from mate_envs.tasks.registry import find_task

MAX_EPISODES = 1_000_000


@dataclass(frozen=True)
class Setting:
    """All that decides an episode, besides its seed.

    Attributes:
        task: The task's name or id.
        options: Options of the task and the environment.
        driver: The name of the driver of all robots, or names by robot.
    """

    task: str
    options: Mapping[str, object] = field(default_factory=dict)
    driver: str | Mapping[str, str] = "expert"


class Outcome(NamedTuple):
    """What came of one seed.

    Attributes:
        id: The episode's id.
        task: The task's id.
        success: Whether the task was done.
        failure: Why not, or `""`.
        new: False if the store had the episode already.
    """

    id: str
    task: str
    success: bool
    failure: str
    new: bool


class _Collector:
    """The environment and the drivers of one setting."""

    def __init__(self, env: TeamEnv, names: str | Mapping[str, str]) -> None:
        drivers = DriverGroup(env, env.possible_agents, names).drivers
        for driver in drivers.values():
            driver.control_hz = min(driver.control_hz, env.control_hz)
        self.config = env.config
        self._env = env
        self._drivers = DriverGroup(env, env.possible_agents, drivers)
        self._descriptions = {agent: driver.describe() for agent, driver in drivers.items()}
        self._distinction = self._id_distinction()
        self.has_unknown_weights = any(map(has_unknown_weights, self._descriptions.values()))

    def _id_distinction(self) -> list[Json]:
        """What an id hashes besides the task and its options. Any change here changes all ids."""
        env = self._env
        distinction: list[Json] = [self._descriptions, env.max_cycles, env.control_hz]
        configs = self._drivers.observation_config.values()
        if any(config and config.cameras for config in configs):
            look = env.observation_config[env.possible_agents[0]].partner_look
            distinction.append([look, env.fine_images])
            if rendering(env.fine_images) == RAY_CASTING:
                distinction.append(RAY_CASTING)
            # A driver that sees other images plays another episode.
            if not env.look_config.is_plain:
                distinction.append({"look": env.look_config.record()})
            if env.render_options.renderer != CLASSIC:
                distinction.append({"renderer": env.render_options.renderer})
        if hashes := definition_hashes(env, self._descriptions):
            distinction.append(hashes)
        return distinction

    def id_of(self, seed: int) -> str:
        return episode_id(self._env, seed, self._distinction)

    def has_made(self, summary: Summary) -> bool:
        """Whether the episode was collected with this setting."""
        seed = summary.provenance.get("seed")
        return seed is not None and summary.id == self.id_of(seed)

    def run(self, seed: int) -> JointEpisode:
        finished: list[JointEpisode] = []
        new_id = self.id_of(seed)
        recorder = Recorder(self._env, self._descriptions, lambda: new_id, finished.append)
        with closing(recorder):
            for _ in rollout(self._env, self._drivers, seed):
                pass
        return finished[0]


@per_thread(maxsize=1)
def _environment(fields_json: str) -> TeamEnv:
    """Settings that differ only in their drivers share one, as all of a task's sources do."""
    fields = json.loads(fields_json)
    return TeamEnv(fields["task"], **fields["options"])


@per_thread(maxsize=1)
def _collector(setting_json: str) -> _Collector:
    fields = json.loads(setting_json)
    driver = fields.pop("driver")
    return _Collector(_environment(json.dumps(fields)), driver)


class _Job(NamedTuple):
    setting_json: str
    seed: int
    id: str
    #: The setting names its walker by hash. Carrying it here makes the hash known to any worker.
    walker: WalkerFile | None
    #: Likewise for the models of its `Mesh` props.
    solids: Mapping[str, Solid]


def _as_text(value: object) -> str:
    if isinstance(value, WalkerFile):
        return name_of(value.sha256)
    if isinstance(value, Solid):
        return value.sha256
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise InputError(
        f"An option cannot be recorded: {value!r:.60} is no number, text, list or dict."
    )


class _Files(NamedTuple):
    """What the user's files hold: the model of each `Mesh`, and the look's record."""

    solids: dict[str, Solid]
    look: Json


def _read_files(task: str, options_json: str) -> _Files:
    options = json.loads(options_json)
    entry = find_task(task)
    task_options = {name: value for name, value in options.items() if name in entry.defaults}
    solids = read_solids(entry.task(task_options), options.get(MESH_OPTION))
    return _Files(solids, look_config(options.get("look", PLAIN)).record())


def _make_job(setting: Setting, seed: int, read_files: Callable[[str, str], _Files]) -> _Job:
    options: dict[str, object] = pinned(setting.options)
    solids, look = read_files(setting.task, json.dumps(options, default=_as_text))
    if solids:
        options[MESH_OPTION] = solids
    # The look's record has the hashes of its files, so an edited look gets a new collector.
    fields = {"task": setting.task, "options": options, "driver": setting.driver, "look": look}
    # Interned, so that a million jobs share one text.
    setting_json = sys.intern(json.dumps(fields, default=_as_text))
    walker = options.get("walker")
    assert walker is None or isinstance(walker, WalkerFile)
    return _Job(setting_json, seed, _collector(setting_json).id_of(seed), walker, solids)


def _collect_one(job: _Job) -> tuple[Outcome, bytes]:
    collector = _collector(job.setting_json)
    if collector.id_of(job.seed) != job.id:
        raise SetupError(
            "A worker has another task, expert, policy or kind of image than this command began "
            "with. Give every machine the same files, and change none while it runs."
        )
    episode = collector.run(job.seed)
    outcome = Outcome(episode.id, episode.task, episode.success, episode.failure, new=True)
    return outcome, encode(episode)


def _check_same_policy(job: _Job, stored: Iterable[Summary], executor: Executor) -> None:
    """Run a stored episode of the job's setting again. Only the same weights repeat its actions."""
    collector = _collector(job.setting_json)
    earlier = next(filter(collector.has_made, stored), None)
    if earlier is None:
        return
    repeat = job._replace(seed=earlier.provenance["seed"], id=earlier.id)
    [(_, content)] = executor.map(_collect_one, [repeat])
    before = read_episode(earlier.path).actions
    again = EpisodeFile(earlier.path, content).read().actions
    if not all(np.array_equal(again[agent], before[agent]) for agent in before):
        raise InputError(
            f"The policy acts differently than in {earlier.id}, which has the same settings, so "
            "its weights may have changed. Collect into another store. A policy that samples must "
            "give its checkpoint_sha256: see docs/how_to/evaluate.md."
        )


def _checked_jobs(
    wanted: Iterable[tuple[Setting, int]],
    store: EpisodeStore,
    stored: Mapping[str, Summary],
    executor: Executor,
) -> list[_Job]:
    """A job for each episode, once its task and its policy are known to fit the store."""
    jobs = []
    read_files = functools.cache(_read_files)  # once for this command, and again for the next
    checked_tasks: set[str] = set()
    checked_settings: set[str] = set()
    for setting, seed in wanted:
        job = _make_job(setting, seed, read_files)
        collector = _collector(job.setting_json)
        config = collector.config
        task = f"{config.entry.id} {config.own_model_hashes}"
        if task not in checked_tasks:
            check_same_task(store, config)
            checked_tasks.add(task)
        if collector.has_unknown_weights and job.setting_json not in checked_settings:
            _check_same_policy(job, stored.values(), executor)
            checked_settings.add(job.setting_json)
        jobs.append(job)
    return jobs


def collect_each(
    wanted: Iterable[tuple[Setting, int]],
    store: EpisodeStore,
    executor: Executor = HERE,
    keep_failures: bool = True,
) -> Iterator[Outcome]:
    """Collect one episode per setting and seed.

    An episode's id follows from those two, so what the store has already is not run again.

    Args:
        wanted: The setting and the seed of each episode.
        store: Where the episodes go.
        executor: Where the simulations run.
        keep_failures: Whether failed episodes are stored too.

    Yields:
        The outcome of each episode, first of those that the store had.
    """
    stored = store.summaries()
    missing = []
    for job in _checked_jobs(wanted, store, stored, executor):
        if summary := stored.get(job.id):
            yield Outcome(summary.id, summary.task, summary.success, summary.failure, new=False)
        else:
            missing.append(job)
    store.prepare()
    for outcome, content in executor.map(_collect_one, missing, SIMULATIONS_PER_WORKER):
        if outcome.success or keep_failures:
            store.add_encoded(outcome.id, content)
        yield outcome
    store.save_index()


def collect(
    setting: Setting, store: EpisodeStore, episodes: int, seed: int = 0, executor: Executor = HERE
) -> Iterator[Outcome]:
    """Make a store hold the episodes of a range of seeds, failures included.

    Args:
        setting: The task, its options and the drivers.
        store: Where the episodes go.
        episodes: The number of seeds.
        seed: The first seed.
        executor: Where the simulations run.

    Returns:
        The outcome of each episode. The episodes are run as this is iterated.
    """
    whole_number("episodes", episodes, 1, MAX_EPISODES)
    whole_number("seed", seed, 0, MAX_TRAINING_SEED - episodes + 1)
    setting = replace(setting, options=pinned(setting.options))
    seeds = range(seed, seed + episodes)
    return collect_each(((setting, each) for each in seeds), store, executor)
