"""Runs one episode after another in each scene of a `WarpBatch`, without asking the host."""

from collections.abc import Mapping, Sequence

import numpy as np

from mate_envs.base.arrays import Array, copy_rows
from mate_envs.envs.config import EnvConfig
from mate_envs.envs.sub_env import SubEnv
from mate_envs.sim.progress import TIME_LIMIT, possible_failures
from mate_envs.warp.arrays.array import upload
from mate_envs.warp.batch import WarpBatch


class Episodes:
    """The episodes of a batch, and the *pool* of starts from which the next ones are taken.

    The host samples the pool, as it would reset single environments. Each environment has its own
    part of the pool. When it has used that up, it goes on with the next environment's.

    Args:
        config: The task and its options.
        batch: The scenes.
        sampler: An environment on the host, which is reset to sample a start.
        starts_per_env: The length of each environment's part of the pool.

    Attributes:
        running: Whether each environment has an episode in progress.
        numbers: How many episodes each has begun.
        facts: Of each episode, its `seed` as 64 bits, its `start_milestone` and its `first_tick`.
        changes: Counts the changes of state, so that a copy knows when it is old.
    """

    def __init__(
        self, config: EnvConfig, batch: WarpBatch, sampler: SubEnv, starts_per_env: int
    ) -> None:
        self.batch = batch
        self._sampler = sampler
        self._starts_per_env = starts_per_env
        self._most_ticks = config.max_cycles * config.ticks_per_step
        self._rows: list[dict[str, Array]] = [{}] * (batch.count * starts_per_env)
        self._pool: dict[str, Array] = {}
        self._own_parts = np.arange(batch.count, like=batch.ticks) * starts_per_env
        self._next_rows = self._own_parts.copy()

        failures = possible_failures(config.task)
        self._time_limit = failures.index(TIME_LIMIT)
        numbers = [failures.index(name) for name in batch.progress.failure_names]
        self._failures = upload(np.array(numbers), batch.ticks)
        self._milestones = len(config.task.milestones)

        self.running = np.zeros_like(batch.ticks, bool)
        self.numbers = np.zeros_like(batch.ticks)
        names = ("seed", "start_milestone", "first_tick")
        self.facts = {name: np.zeros_like(batch.ticks) for name in names}
        self.changes = 0

    @property
    def have_begun(self) -> bool:
        """Whether the environments have been reset."""
        return bool(self._pool)

    @property
    def seeds(self) -> list[int]:
        """The seed of each episode. This copies from the device."""
        return np.asarray(self.facts["seed"]).view(np.uint64).tolist()

    def _row_of(self, env: SubEnv) -> dict[str, Array]:
        return self.batch.row_of(env.simulation) | {
            "seed": np.array(env.episode_seed, np.uint64).view(np.int64),
            "start_milestone": np.array(env.start_milestone),
            "first_tick": np.array(env.first_tick),
        }

    def check_scenes(self, seeds: Sequence[int]) -> None:
        """Raise an `InputError` if Warp cannot hold the scenes of these `seeds` side by side."""
        for seed in seeds:
            self._sampler.load_scene(self._sampler.config.sample_randomization(seed))
            self._row_of(self._sampler)

    def sample(self, seeds: Mapping[int, int | None], milestone: object) -> None:
        """Sample new parts of the pool. If that fails, nothing changes.

        Args:
            seeds: By environment, the seed of its next episode, or None for any.
            milestone: How many milestones the experts reach before each start.
        """
        rows = list(self._rows)
        for env, seed in seeds.items():
            for number in range(self._starts_per_env):
                self._sampler.prepare_start(None if number else seed, milestone)
                rows[env * self._starts_per_env + number] = self._row_of(self._sampler)
        self._pool = self.batch.tabulate(rows)
        self._rows = rows
        is_sampled = upload(np.isin(np.arange(self.batch.count), list(seeds)), self.running)
        copy_rows(self._next_rows, self._own_parts, is_sampled)

    def restart(self, envs: Array) -> None:
        """Begin the next episode in each environment of the mask `envs`."""
        self._begin(self._pool, self._next_rows, envs)
        self._next_rows = (self._next_rows + envs) % len(self._rows)

    def adopt(self, envs: Sequence[SubEnv]) -> None:
        """Go on from where the host's `envs` are, one for each environment."""
        table = self.batch.tabulate([self._row_of(env) for env in envs])
        picks = np.arange(len(envs), like=self.running)
        self._begin(table, picks, np.ones_like(self.running))
        self._end_finished()

    def _begin(self, table: Mapping[str, Array], picks: Array, envs: Array) -> None:
        self.batch.load(table, picks, envs)
        for name, values in self.facts.items():
            copy_rows(values, table[name][picks], envs)
        self.running = self.running | envs
        self.numbers += envs
        self.changes += 1

    def tick(self, actions: Array) -> Array:
        """Run one tick of the episodes in progress with these `actions`. Returns the rewards."""
        rewards = self.batch.step(actions, self.running)
        self._end_finished()
        self.changes += 1
        return rewards

    def _end_finished(self) -> None:
        has_time = self.batch.ticks - self.facts["first_tick"] < self._most_ticks
        self.running = self.running & has_time & ~self.terminated

    @property
    def _succeeded(self) -> Array:
        return self.batch.progress.milestone == self._milestones

    @property
    def _failure(self) -> Array:
        return self._failures[self.batch.progress.memory["failure"]]

    @property
    def terminated(self) -> Array:
        """Whether each task has succeeded or failed."""
        return self._succeeded | (self._failure != 0)

    @property
    def truncated(self) -> Array:
        """Whether the time limit has ended each episode."""
        return ~self.running & ~self.terminated

    def infos(self) -> dict[str, Array]:
        """Returns how the episodes stand. A failure is an index into `possible_failures`."""
        return {
            "is_success": self._succeeded,
            "milestone": self.batch.progress.milestone.copy(),
            "failure": np.where(self.truncated, self._time_limit, self._failure),
            "overflow": self.batch.overflowed.copy(),
        }
