"""A copy of the device's environments on the host, for experts, recorders, images and snapshots.

It is made when it is first needed. MuJoCo never steps it: its states all come from the device.
"""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import TypeVar

import numpy as np
from typing_extensions import override

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.envs.config import EnvConfig
from mate_envs.envs.snapshot import EnvSnapshot
from mate_envs.envs.stepping import step_together
from mate_envs.envs.sub_env import SubEnv
from mate_envs.scene.randomization import with_counted_noise
from mate_envs.vector.shard import ShardOptions, copied, new_sub_envs, set_partners
from mate_envs.vector.sharded import PerEnv, Result, Sharded
from mate_envs.warp.arrays.array import upload
from mate_envs.warp.episodes import Episodes

T = TypeVar("T", covariant=True)


class Mirror:
    """Keeps environments on the host in the states that the device's have.

    Args:
        config: The task and its options.
        options: The robots that the caller drives, and their partners.
        episodes: The device's environments.
    """

    def __init__(self, config: EnvConfig, options: ShardOptions, episodes: Episodes) -> None:
        self.count = episodes.batch.count
        self._config = config
        self._options = options
        self._episodes = episodes
        self._envs: list[SubEnv] = []
        self._changes = 0
        self._numbers = [0] * self.count

    @property
    def is_followed(self) -> bool:
        """Whether a partner or a recorder on the host needs every tick."""
        return any(env.listeners or env.partners.drivers for env in self._envs)

    def envs(self) -> list[SubEnv]:
        """Returns the host's environments, in the device's present states."""
        if not self._envs:
            envs = new_sub_envs(self._config, self.count, threads=1)
            set_partners(envs, self._options.own, [copied(self._options.partner) for _ in envs])
            self._envs = envs
        if self._changes != self._episodes.changes:
            self._changes = self._episodes.changes
            self._copy_states()
        return self._envs

    def _copy_states(self) -> None:
        episodes = self._episodes
        numbers = np.asarray(episodes.numbers).tolist()
        new = [env for env in self._envs if numbers[env.number] != self._numbers[env.number]]
        self._numbers = numbers
        seeds = episodes.seeds
        milestones = np.asarray(episodes.facts["start_milestone"]).tolist()
        for env in new:
            env.prepare_start(seeds[env.number], milestones[env.number])

        memory = {name: np.asarray(values) for name, values in episodes.batch.memory.items()}
        state, touching, _ = map(np.asarray, episodes.batch.world.arrays)
        for env in self._envs:
            _restore(env, {name: values[env.number] for name, values in memory.items()})
        # MuJoCo would find slightly different contacts than those that the rules have seen.
        self._envs[0].simulation.batch.show(state, touching)

        with ExitStack() as calls:  # a recorder that fails must not keep the others from starting
            calls.callback(self._end_finished)
            for env in reversed(new):
                calls.callback(env.start_episode)

    def _end_finished(self) -> None:
        for env, is_running in zip(self._envs, np.asarray(self._episodes.running), strict=True):
            if not is_running:
                env.agents = []

    def advance(self, actions: Array) -> Array:
        """Hold the caller's `actions` for a step, with partners and recorders. Returns rewards."""
        running = {env: env.partners for env in self.envs() if env.agents}
        return step_together(self, running, actions) if running else np.zeros(self.count)

    def step(self, actions: Array, envs: Sequence[int]) -> Array:
        """Run a tick with these `actions` on the device, where `envs` are running too."""
        rewards = self._episodes.tick(upload(actions, self._episodes.running))
        self.envs()
        return np.asarray(rewards)

    def set_states(self, states: Sequence[EnvSnapshot]) -> None:
        """Put the host's and the device's environments into the `states`, one for each."""
        envs = self.envs()
        for env, state in zip(envs, states, strict=True):
            env.check_state(state)
            if state["forces"]:
                raise InputError("physics='warp' applies no forces, and this snapshot has some.")
        pairs = list(zip(envs, map(_for_device, states), strict=True))
        for env, state in pairs:
            env.prepare_state(state)
        self._episodes.adopt(envs)
        self._numbers = np.asarray(self._episodes.numbers).tolist()
        self.envs()
        for env, state in pairs:
            env.resume(state)

    def close(self) -> None:
        """Free the renderers."""
        for env in self._envs:
            env.renderers.close()


def _for_device(state: EnvSnapshot) -> EnvSnapshot:
    marked = state.copy()
    marked["randomization"] = with_counted_noise(state["randomization"])
    return marked


def _restore(env: SubEnv, row: dict[str, Array]) -> None:
    simulation = env.simulation
    row["actions"] = row["actions"][: 1 + row["action_delay"]]
    memory = simulation.batch.memory(simulation.env)
    snapshot = {name: row[name].reshape(values.shape) for name, values in memory.items()}
    simulation.restore({"tick": row["tick"], **snapshot})


class Mirrored(Sharded[T]):
    """An object that lives beside a mirror's environments. They are up to date when it is used.

    Args:
        mirror: The mirror.
        value: Gives the object.
    """

    def __init__(self, mirror: Mirror, value: Callable[[], T]) -> None:
        self._mirror = mirror
        self._value = value

    @property
    @override
    def here(self) -> T:
        self._mirror.envs()
        return self._value()

    @override
    def call(self, function: Callable[..., Result], *per_env: PerEnv) -> list[Result]:
        return [function(self.here, *per_env)]

    @override
    def derive(self, make: Callable[..., Result], *per_env: PerEnv) -> "Mirrored[Result]":
        made = make(self.here, *per_env)
        return Mirrored(self._mirror, lambda: made)

    @property
    @override
    def is_closed(self) -> bool:
        return False
