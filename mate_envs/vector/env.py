"""A task as a native Gymnasium vector environment.

Stored Minari datasets name `TeamVectorEnv` by this module's path.
"""

from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from gymnasium.vector import AutoresetMode
from typing_extensions import override

from mate_envs.base.arrays import Array
from mate_envs.base.errors import ResetNeeded
from mate_envs.base.options import usable_cores, whole_number
from mate_envs.drivers.group import Drivers
from mate_envs.envs.copying import KeepsAttributes, Reduced, rebuilt
from mate_envs.envs.parallel import start_milestone
from mate_envs.envs.snapshot import EnvSnapshot
from mate_envs.envs.view import GymDict
from mate_envs.observations.spaces import Observation
from mate_envs.vector.base import BaseVectorEnv
from mate_envs.vector.records import read_infos, read_observations, record_dtype, write
from mate_envs.vector.shard import Ending, EnvCopy, Shard, ShardOptions, Start
from mate_envs.vector.sharded import Here, Sharded
from mate_envs.vector.workers.pool import WorkerPool
from mate_envs.vector.workers.start import default_workers, start_workers

MAX_WORKERS = 256
_MAX_THREADS = 1024


class _VectorCopy(NamedTuple):
    envs: list[EnvCopy]
    attributes: Mapping[str, object]


class TeamVectorEnv(BaseVectorEnv[Array], KeepsAttributes):
    """Many environments of one task. `gym.make_vec` makes it.

    Each environment does what a single one does with the same seed and actions, for any number of
    workers and threads.

    Args:
        task: The task's name.
        num_envs: The number of environments, up to 4096.
        num_workers: How many processes share the environments, with their partners, resets and
            images. With 0, all run in this process. The default follows from the cores and
            `num_envs`, and is 0 if you give `num_threads`, or a task or partner of your own.
        num_threads: How many threads share the physics in each process. By default, a worker has
            one, and this process has one per usable core.
        autoreset_mode: `"NextStep"`, `"SameStep"` or `"Disabled"`, as Gymnasium defines them.
        agent: The robot that you drive, by default `robot_1`, or `"all"`.
        partner: The driver of the other robots. An object is copied for each environment.
        **options: The environment's options, and the task's own arguments.

    Attributes:
        num_workers: How many worker processes it has.
        layout: What the numbers of an action mean.
        task_description: The default wording, with "object" for a random object. For the
            instructions of the present episodes, read `task_descriptions`.
    """

    def __init__(
        self,
        task: str,
        num_envs: int = 1,
        *,
        num_workers: int | None = None,
        num_threads: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        agent: str | None = None,
        partner: Drivers = "expert",
        **options: object,
    ) -> None:
        self._begin_building()
        own_options = {
            "num_workers": num_workers,
            "num_threads": num_threads,
            "autoreset_mode": autoreset_mode,
            "agent": agent,
            "partner": partner,
        }
        super().__init__(task, num_envs, autoreset_mode, agent, partner, options, *own_options)
        default = default_workers(task, self.num_envs, partner)
        self.num_workers, threads = _parallelism(self.num_envs, num_workers, num_threads, default)
        self._arguments = {"task": task, "num_envs": num_envs, **own_options, **self.config.options}
        self._make_shards(ShardOptions(self.own, partner, self.autoreset_mode, threads))
        self._end_building()

    def _make_shards(self, options: ShardOptions) -> None:
        observed = {agent: self._example.observation_parts(agent) for agent in self.own}
        record = record_dtype(self.config, observed)
        self._pool: WorkerPool | None = None
        self._shards: Sharded[Shard]
        if self.num_workers:
            self._pool, self._shards, self._records = start_workers(
                self.config, options, record, self.num_envs, self.num_workers
            )
        else:
            self._records = np.zeros(self.num_envs, record)
            self._shards = Here(Shard(self.config, options, self._records))
        self.sharded_envs = self._shards.derive(attrgetter("sub_envs"))

    @property
    @override
    def episode_seeds(self) -> list[int]:
        """The seed that reproduces each environment's present start in a single environment."""
        return self._of_each(attrgetter("episode_seed"))

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: GymDict | None = None
    ) -> tuple[Observation, GymDict]:
        """Begin an episode in every environment.

        Args:
            seed: A number s seeds the environments with s, s + 1 and so on. A list gives each its
                own.
            options: `milestone` starts part of the way through, also in the autoresets that
                follow. `reset_mask` is a boolean per environment, and limits the reset to those.

        Returns:
            The observations and the infos, whose arrays have one row per environment.
        """
        options = dict(options or {})
        mask = np.asarray(options.pop("reset_mask", np.ones(self.num_envs, bool)))
        self._check_mask(mask)
        milestone = start_milestone(options)
        starts = [
            Start(its_seed, milestone) if is_chosen else None
            for its_seed, is_chosen in zip(self._seeds(seed), mask, strict=True)
        ]
        self._shards.call(Shard.reset, starts)
        return self._observations(), self._infos()

    def step(self, actions: object) -> tuple[Observation, Array, Array, Array, GymDict]:
        """Hold the actions for one step, which lasts 1 / `control_hz` seconds.

        Args:
            actions: An array of shape (num_envs, action), or with `agent="all"`, a dict of them by
                robot.

        Returns:
            The observations, rewards, terminations, truncations and infos, whose arrays have one
            row per environment.
        """
        records = self._records
        if idle := np.flatnonzero(records["needs_reset"]).tolist():
            raise ResetNeeded(
                f"No episode is in progress in the environments {idle}. Call reset() first."
            )
        records["actions"] = self._checked(actions)
        endings = [ending for endings in self._shards.call(Shard.step) for ending in endings]

        terminated = records["terminated"].copy()
        truncated = records["truncated"].copy()
        infos = self._infos()
        if endings:
            infos |= self._final_infos(terminated | truncated, endings)
        return self._observations(), records["reward"].copy(), terminated, truncated, infos

    def _observations(self) -> Observation:
        return self._for_caller(read_observations(self._records["observations"]))

    def _infos(self) -> GymDict:
        return read_infos(self._records["info"], np.ones(self.num_envs, bool))

    def _final_infos(self, ended: Array, endings: Sequence[Ending]) -> GymDict:
        """What `SameStep` adds to the infos: the last observation and info of each episode."""
        observations = np.full(self.num_envs, None, object)
        infos = self._records["info"].copy()
        for env, ending in zip(np.flatnonzero(ended).tolist(), endings, strict=True):
            observations[env] = self._for_caller(ending.observations)
            write(infos, env, ending.info)
        return {
            "final_obs": observations,
            "final_info": read_infos(infos, ended),
            "_final_obs": ended.copy(),
            "_final_info": ended.copy(),
        }

    def state(self) -> Array:
        """Returns each environment's global state for centralised critics, one per row."""
        return np.concatenate(self._shards.call(Shard.global_states))

    def set_state(self, states: Sequence[EnvSnapshot]) -> None:
        """Return to snapshots. If one of them does not fit, nothing changes.

        Args:
            states: One per environment, from this or any environment with the same task, options
                and `agent`. To branch from one moment, give the same snapshot several times.
        """
        self._check_count(states)
        self._shards.call(Shard.check_states, list(states))
        self._shards.call(Shard.set_states, list(states))

    def close_extras(self, **kwargs: object) -> None:
        """End the workers, or free the renderers. Gymnasium's `close` calls this with `kwargs`."""
        if self._pool is not None:
            self._pool.close()
            return
        for env in self.sub_envs:
            env.renderers.close()

    def __reduce__(self) -> Reduced:
        envs = [env for copies in self._shards.call(Shard.copies) for env in copies]
        attributes = self._attributes("metadata", "action_space", "single_action_space")
        return rebuilt, (type(self), TeamVectorEnv, self._arguments), _VectorCopy(envs, attributes)

    def __setstate__(self, state: _VectorCopy) -> None:
        vars(self).update(state.attributes)
        self._shards.call(Shard.adopt, state.envs)


def _parallelism(
    num_envs: int, num_workers: object, num_threads: object, default: int
) -> tuple[int, int]:
    """The number of worker processes, and that of the physics threads in each process."""
    if num_workers is None:
        workers = default if num_threads is None else 0
    else:
        workers = min(whole_number("num_workers", num_workers, 0, MAX_WORKERS), num_envs)
    if num_threads is None:
        return workers, 1 if workers else usable_cores()
    return workers, whole_number("num_threads", num_threads, 1, _MAX_THREADS)
