"""A task as a native Gymnasium vector environment."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from mate_envs.base.arrays import Array, some
from mate_envs.base.clock import ticks_per_step
from mate_envs.base.errors import InputError, ResetNeeded, unknown
from mate_envs.base.options import plain, usable_cores, whole_number
from mate_envs.control.walkers.finding import pinned
from mate_envs.drivers.interface import DriverLike
from mate_envs.envs.copying import KeepsAttributes, rebuilt
from mate_envs.envs.display import RENDER_SHAPE
from mate_envs.envs.parallel import check_option_names, seed_stream
from mate_envs.envs.view import ALL, GymView, PlainSpec
from mate_envs.observations.observer import Observer, picked, stacked
from mate_envs.robot import action as layout
from mate_envs.scene.room import SCENE_CAMERA
from mate_envs.tasks.registry import find_task
from mate_envs.vector.batch import BatchSimulation
from mate_envs.vector.seat import Seat

MAX_ENVS = 4096


def _autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        raise unknown("autoreset_mode", mode, [each.value for each in AutoresetMode]) from None


class TeamVectorEnv(PlainSpec, VectorEnv[Any, Any, Array], KeepsAttributes):
    """``num_envs`` of ``GymView``, whose options it takes. Environment i does what a single one does with its seed."""

    def __init__(
        self,
        task: str,
        num_envs: int = 1,
        *,
        num_threads: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        agent: str | None = None,
        partner: DriverLike | Mapping[str, DriverLike] = "expert",
        **options: Any,
    ) -> None:
        self._begin_building()
        self.num_envs = count = whole_number("num_envs", num_envs, 1, MAX_ENVS)
        threads = whole_number(
            "num_threads", usable_cores() if num_threads is None else num_threads, 1, 1024
        )
        self.autoreset_mode = _autoreset_mode(autoreset_mode)
        if options.get("render_mode") == "human":
            raise InputError(
                "A vector environment has no window. Use render_mode='rgb_array', or gym.make."
            )
        check_option_names(
            find_task(task), options, "num_threads", "autoreset_mode", "agent", "partner"
        )
        options = pinned(options | {"agent": agent, "partner": partner})
        own_options = {
            "num_envs": count,
            "num_threads": num_threads,
            "autoreset_mode": autoreset_mode,
        }
        self._arguments = {"task": task, **own_options, **plain(options)}
        view = GymView(task, **options)
        #: A single environment that draws every start. It is never stepped by the caller.
        self.team = team = view.team
        self.agent, self.task_description, self.render_mode = (
            view.agent,
            view.task_description,
            team.render_mode,
        )
        self.metadata = {
            **view.metadata,
            "render_modes": ["rgb_array"],
            "autoreset_mode": self.autoreset_mode,
        }
        self.single_observation_space, self.single_action_space = (
            view.observation_space,
            view.action_space,
        )
        self.observation_space = batch_space(view.observation_space, count)
        self.action_space = batch_space(view.action_space, count)

        self.simulation = batch = BatchSimulation(team.simulation, count, min(threads, count))
        self._observer = Observer(batch, team.display.studio)
        partners = list(view.crew.drivers)
        self.own = [each for each in team.possible_agents if each not in partners]
        self.seats = [
            Seat(team, batch, self._observer, row, partners, partner) for row in range(count)
        ]
        self._partnered = bool(partners)
        self._ticks_per_step = ticks_per_step(team.control_hz)
        self._seeds = [np.random.default_rng() for _ in range(count)]
        self._first_ticks = np.zeros(count, np.int64)
        self._begun, self._ended = np.zeros((2, count), bool)
        self._start_options: dict[str, Any] = {}
        self._images: list[Any] = [None] * count
        self._end_building()

    @property
    def episode_seeds(self) -> list[int]:
        """The seed that reproduces each environment's present start in a single environment."""
        return [seat.episode_seed for seat in self.seats]

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, dict[str, Any]]:
        """An int seeds the environments with ``seed, seed + 1, ...``. ``milestone`` holds for the autoresets too."""
        options = dict(options or {})
        mask = np.asarray(options.pop("reset_mask", np.ones(self.num_envs, bool)))
        if mask.dtype != bool or mask.shape != (self.num_envs,):
            raise InputError(
                f"reset_mask must be {self.num_envs} booleans, not {mask.dtype} of shape {mask.shape}."
            )
        if isinstance(seed, Integral) and not isinstance(seed, bool):
            seeds: Any = [int(seed) + row for row in range(self.num_envs)]
            super().reset(seed=whole_number("seed", seed, 0, 2**64 - self.num_envs))
        else:
            seeds = [None] * self.num_envs if seed is None else seed
        if not isinstance(seeds, Sequence | np.ndarray) or len(seeds) != self.num_envs:
            raise InputError(
                f"seed must be a whole number, or a list of {self.num_envs}, not {seed!r:.60}."
            )
        self._begin(mask, list(seeds), options)
        self._start_options = options
        return self._observe(), self._infos()

    def _begin(
        self, mask: Array, seeds: Sequence[int | None] | None, options: dict[str, Any]
    ) -> None:
        rows, team = np.flatnonzero(mask).tolist(), self.team
        self._begun[mask] = False
        for row in rows:
            seed = None if seeds is None else seeds[row]
            team.begin(int(self._seeds[row].integers(2**32)) if seed is None else seed, options)
            if seed is not None:
                self._seeds[row] = seed_stream(team.episode_seed)
            self.simulation.load(row, team.simulation)
            self._first_ticks[row], self._images[row], seat = (
                team.simulation.tick,
                None,
                self.seats[row],
            )
            seat.episode_seed, seat.warm_start, seat.starts = (
                team.episode_seed,
                team.warm_start,
                seat.starts + 1,
            )
        self.simulation.sense()
        for row in rows:
            self.seats[row].crew.reset()
        self._begun[mask], self._ended[mask] = True, False

    def step(self, actions: Any) -> tuple[Any, Array, Array, Array, dict[str, Any]]:
        if not self._begun.all() or (
            self.autoreset_mode == AutoresetMode.DISABLED and some(self._ended)
        ):
            idle = np.flatnonzero(~self._begun | self._ended).tolist()
            raise ResetNeeded(
                f"No episode is in progress in the environments {idle}. Call reset() first."
            )
        executed, batch = self._checked(actions), self.simulation
        live, rewards = ~self._ended, np.zeros(self.num_envs)
        if some(self._ended):
            self._begin(~live, None, self._start_options)
        for _ in range(self._ticks_per_step):
            for row in np.flatnonzero(live).tolist() if self._partnered else ():
                crew = self.seats[row].crew
                crew.act()
                for partner, action in crew.actions.items():
                    executed[row, batch.index.robots[partner]] = action
            rewards += batch.step(executed, live)
            terminated, truncated = batch.progress.terminated, self._truncated()
            self._ended = terminated | truncated
            live &= ~self._ended
        observations, infos = self._observe(), self._infos()
        if self.autoreset_mode == AutoresetMode.SAME_STEP and some(self._ended):
            final = self._final(observations, infos)
            self._begin(self._ended.copy(), None, self._start_options)
            observations, infos = self._observe(), self._infos() | final
        return observations, rewards, terminated, truncated, infos

    def _checked(self, actions: Any) -> Array:
        if self.agent == ALL:
            layout.check_robots(actions, self.own)
        executed = np.zeros(
            (self.num_envs, len(self.team.possible_agents), layout.SIZE), np.float32
        )
        for agent in self.own:
            rows = actions[agent] if self.agent == ALL else actions
            executed[:, self.simulation.index.robots[agent]] = layout.checked_rows(
                rows, self.num_envs, agent
            )
        return executed

    def _truncated(self) -> Array:
        timed_out = (
            self.simulation.ticks - self._first_ticks >= self.team.max_cycles * self._ticks_per_step
        )
        return timed_out & ~self.simulation.progress.terminated

    def _observe(self) -> Any:
        senses = self.team.observation_config
        observations = {
            agent: self._observer.vectors_of(agent, senses[agent]) for agent in self.own
        }
        if senses[self.own[0]].cameras:
            for row, (tick, held) in enumerate(
                zip(self.simulation.ticks - self._first_ticks, self._images, strict=True)
            ):
                due = self._ended[row] or tick % (self.team.image_every * self._ticks_per_step) == 0
                if held is None or (due and held[0] != tick):
                    self._images[row] = (
                        tick,
                        {a: self._observer.images(a, senses[a], row) for a in self.own},
                    )
            for agent, images in stacked([held for _, held in self._images]).items():
                observations[agent] |= images
        return observations if self.agent == ALL else observations[self.agent]

    def _infos(self) -> dict[str, Any]:
        infos = self.simulation.progress.infos(self._truncated())
        return infos | {f"_{key}": np.ones(self.num_envs, bool) for key in infos}

    def _final(self, observations: Any, infos: dict[str, Any]) -> dict[str, Any]:
        last = np.full(self.num_envs, None, object)
        for row in np.flatnonzero(self._ended):
            last[row] = picked(observations, row)
        final_info = {
            key: self._ended.copy() if key.startswith("_") else values
            for key, values in infos.items()
        }
        masks = {"_final_obs": self._ended.copy(), "_final_info": self._ended.copy()}
        return {"final_obs": last, "final_info": final_info, **masks}

    def observation_names(self, agent: str) -> dict[str, tuple[str, ...]]:
        """The name of each entry of each vector that the robot can observe."""
        return self.team.observation_names(agent)

    def state(self) -> Array:
        """Each environment's global state, for centralised critics."""
        return self._observer.privileged.whole(
            self.simulation.world, self.simulation.progress.clocks
        )

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        return tuple(
            self._observer.renderer(row).rgb(SCENE_CAMERA, RENDER_SHAPE)
            for row in range(self.num_envs)
        )

    def __reduce__(self) -> tuple[Any, ...]:
        if any(seat.starts for seat in self.seats):
            raise InputError(
                "A native vector environment can be copied or pickled only before its first reset. "
                "Make another from its `spec`, or use vectorization_mode='sync'."
            )
        attributes = self._attributes("metadata", "action_space", "single_action_space")
        return rebuilt, (type(self), TeamVectorEnv, self._arguments), attributes

    def close_extras(self, **kwargs: Any) -> None:
        self.team.close()
