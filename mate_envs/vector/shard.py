"""A shard: some of a vector environment's environments, as one batch in one process."""

import copy
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from gymnasium.vector import AutoresetMode

from mate_envs.base.arrays import Array
from mate_envs.drivers.group import DriverGroup, Drivers
from mate_envs.envs.config import EnvConfig
from mate_envs.envs.construction import observed_batch
from mate_envs.envs.snapshot import EnvSnapshot
from mate_envs.envs.stepping import step_together
from mate_envs.envs.sub_env import Info, SubEnv
from mate_envs.observations.instruction import INSTRUCTION_KEY
from mate_envs.observations.spaces import Observation
from mate_envs.rendering.renderer_cache import RendererCache
from mate_envs.vector.records import write

_ALL_ENVS = slice(None)


class ShardOptions(NamedTuple):
    """What the shards of a vector environment have in common, beside their `EnvConfig`.

    Attributes:
        own: The robots that the caller drives.
        partner: The driver of the other robots.
        autoreset_mode: When an episode that has ended is followed by the next.
        threads: How many threads share a shard's physics.
    """

    own: list[str]
    partner: Drivers
    autoreset_mode: AutoresetMode
    threads: int


class Start(NamedTuple):
    """How a reset begins the episode of one environment. Without a seed, it takes its next one."""

    seed: int | None
    milestone: object


class Ending(NamedTuple):
    """The last observations, by robot, and the last info of an episode."""

    observations: dict[str, Observation]
    info: Info


class EnvCopy(NamedTuple):
    """All that a copy of one environment needs.

    Attributes:
        snapshot: None stands for an environment that was never reset. Its copy samples other seeds.
        partner: As it is now, since an object may remember more than its `get_state` gives.
    """

    snapshot: EnvSnapshot | None
    partner: Drivers


class Shard:
    """Steps and resets some environments, with their partners and images.

    Args:
        config: The task and its options.
        options: The vector environment's own options.
        records: One per environment, as `record_dtype` lays them out. The shard takes the caller's
            actions from them, and leaves its results there.
    """

    def __init__(self, config: EnvConfig, options: ShardOptions, records: Array) -> None:
        self._config = config
        self._own = options.own
        self._autoreset_mode = options.autoreset_mode
        self._records = records
        self.sub_envs = new_sub_envs(config, len(records), options.threads)
        self._observer = self.sub_envs[0].observer
        self._batch = self.sub_envs[0].simulation.batch
        self._set_partners([copied(options.partner) for _ in self.sub_envs])
        self._write_needs_reset()

    def _set_partners(self, partners: list[Drivers]) -> None:
        self._partners = partners
        set_partners(self.sub_envs, self._own, partners)

    def reset(self, starts: Sequence[Start | None]) -> None:
        """Begin an episode in each environment whose entry of `starts` is not None."""
        pairs = zip(self.sub_envs, starts, strict=True)
        try:
            _begin({env: start for env, start in pairs if start is not None})
        finally:
            self._write_needs_reset()
        self._write_results()

    def step(self) -> list[Ending]:
        """Hold the records' actions for one step.

        Returns:
            With `SameStep`, the episodes that have ended, in the order of the environments.
        """
        try:
            endings = self._advance()
        finally:
            self._write_needs_reset()
        self._write_results()
        return endings

    def _advance(self) -> list[Ending]:
        records = self._records
        ended_before = [env for env in self.sub_envs if not env.agents]
        running = {env: env.partners for env in self.sub_envs if env.agents}
        records["reward"] = 0
        if running:
            records["reward"] = step_together(self._batch, running, records["actions"].copy())
        _restart(ended_before)
        records["terminated"] = [env.terminated for env in self.sub_envs]
        records["truncated"] = [env.truncated for env in self.sub_envs]
        if self._autoreset_mode != AutoresetMode.SAME_STEP:
            return []

        ended = [env for env in self.sub_envs if not env.agents]
        endings = [Ending(env.observe(self._own), env.info()) for env in ended]
        _restart(ended)
        return endings

    def _write_needs_reset(self) -> None:
        resets_itself = self._autoreset_mode != AutoresetMode.DISABLED
        can_step = [
            bool(env.agents) or (resets_itself and (env.terminated or env.truncated))
            for env in self.sub_envs
        ]
        self._records["needs_reset"] = np.logical_not(can_step)

    def _write_results(self) -> None:
        infos: list[Mapping[str, object]] = [env.info() for env in self.sub_envs]
        by_key = {key: [info[key] for info in infos] for key in infos[0]}
        write(self._records["info"], _ALL_ENVS, by_key)

        observations = self._records["observations"]
        for agent in self._own:
            config = self._config.observation_config[agent]
            entries = self._observer.vectors_of(_ALL_ENVS, agent, config)
            if config.observe_instruction:
                entries[INSTRUCTION_KEY] = [env.instruction(agent) for env in self.sub_envs]
            write(observations[agent], _ALL_ENVS, entries)
        if self._config.has_cameras:
            for env in self.sub_envs:
                write(observations, env.number, env.observe_images(self._own))

    def global_states(self) -> Array:
        """Returns each environment's state for centralised critics, one per row."""
        return self._observer.global_states()

    def check_states(self, states: Sequence[EnvSnapshot]) -> None:
        """Raise an `InputError` unless `set_states` takes these `states`."""
        for env, state in zip(self.sub_envs, states, strict=True):
            env.check_state(state)

    def set_states(self, states: Sequence[EnvSnapshot]) -> None:
        """Return to checked `states`, one per environment."""
        pairs = list(zip(self.sub_envs, states, strict=True))
        for env, state in pairs:
            env.prepare_state(state)
        for env, state in pairs:
            env.resume(state)
        self._write_needs_reset()

    def copies(self) -> list[EnvCopy]:
        """Returns what another shard needs to go on as this one does."""
        return [
            EnvCopy(env.get_state() if env.starts else None, partner)
            for env, partner in zip(self.sub_envs, self._partners, strict=True)
        ]

    def adopt(self, copies: Sequence[EnvCopy]) -> None:
        """Go on as the environments do from which these `copies` were taken."""
        self._set_partners([each.partner for each in copies])
        for env, each in zip(self.sub_envs, copies, strict=True):
            if each.snapshot is not None:
                env.set_state(each.snapshot)
        self._write_needs_reset()


def new_sub_envs(config: EnvConfig, count: int, threads: int) -> list[SubEnv]:
    """Returns `count` environments with that `config`, as one batch with that many `threads`."""
    simulations, observer = observed_batch(config, count, threads)
    # With one renderer for all, each image of another look or object would need a new one.
    shared = RendererCache(config.render_options)
    return [
        SubEnv(config, simulation, observer, RendererCache(config.render_options, shared))
        for simulation in simulations
    ]


def set_partners(envs: Sequence[SubEnv], own: Sequence[str], partners: Sequence[Drivers]) -> None:
    """Let one of the `partners` drive the robots beside the caller's `own` in each of `envs`."""
    for env, partner in zip(envs, partners, strict=True):
        others = [agent for agent in env.possible_agents if agent not in own]
        env.partners = DriverGroup(env, others, partner)


def copied(partner: Drivers) -> Drivers:
    """Returns a new `partner`. A driver remembers its episode, so each robot needs its own."""
    if isinstance(partner, Mapping):
        return {agent: copy.deepcopy(driver) for agent, driver in partner.items()}
    return copy.deepcopy(partner)


def _begin(starts: Mapping[SubEnv, Start]) -> None:
    # All starts come first. A listener observes the whole batch, which is then computed only once.
    for env, start in starts.items():
        env.prepare_start(start.seed, start.milestone)
    for env in starts:
        env.start_episode()


def _restart(envs: Sequence[SubEnv]) -> None:
    _begin({env: Start(None, env.start_milestone) for env in envs})
