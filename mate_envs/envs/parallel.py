"""The one environment behind every task."""

import copy
import inspect
import math
import warnings
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Protocol

import mujoco
import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_HZ, ticks_per_step
from mate_envs.base.errors import InputError, ResetNeeded, unknown
from mate_envs.base.options import flag, plain, whole_number
from mate_envs.control.walkers.finding import SHIPPED, WalkerName, find_walker, name_of
from mate_envs.envs.copying import KeepsAttributes, rebuilt
from mate_envs.envs.display import RENDER_MODES, Display
from mate_envs.envs.edits import applied_forces, apply_forces, edit_model, model_edits
from mate_envs.envs.warm_start import play_until
from mate_envs.observations.config import (
    DEFAULT_IMAGE_WIDTH,
    Cameras,
    ImageSize,
    ObservationConfig,
    observation_configs,
)
from mate_envs.observations.observer import (
    PRIVILEGED_KEY,
    PROPRIO_NAMES,
    Observation,
    Observer,
    observation_space,
    vector_space,
)
from mate_envs.robot.action import action_space, checked_team
from mate_envs.robot.actions import STANDARD
from mate_envs.robot.hardware import Hardware
from mate_envs.scene.build import build_mjcf
from mate_envs.scene.randomization import MAX_LEVEL, Randomization, sample_randomization
from mate_envs.sim.progress import REWARD_MODES
from mate_envs.sim.rule_check import check_rules
from mate_envs.sim.simulation import Simulation
from mate_envs.tasks.registry import Entry, find_task

if TYPE_CHECKING:
    from mate_envs.drivers.group import DriverGroup

MAX_SEED = 2**64 - 1
_NP_RANDOM_STREAM = 5  # starts, variations and experts sample from other streams of the same seed


class Listener(Protocol):
    """Follows the environment at 50 Hz, whatever its ``control_hz``. The recorder is one."""

    def on_start(self) -> None:
        """The state was reset or set."""

    def before_step(self) -> None:
        """A step is about to run. To refuse it, raise an ``InputError``."""

    def on_tick(self, actions: Array, intended: Array, reward: float) -> None:
        """One tick has run. The actions have one row per robot."""


def seed_stream(seed: int) -> np.random.Generator:
    """Where the resets that follow a seeded one take their seeds from."""
    return np.random.default_rng([seed, 1])


def check_option_names(entry: Entry, names: Iterable[str], *others: str) -> None:
    """``others`` are those that the caller takes itself. They are only suggested."""
    shared = [
        name
        for name, each in inspect.signature(TeamEnv).parameters.items()
        if each.kind is each.KEYWORD_ONLY
    ]
    for name in sorted(set(names) - {*shared, *entry.defaults}):
        raise unknown("option", name, [*others, *shared, *entry.defaults])


def _meant(action: Array, note: tuple[bytes, Array] | None) -> Array:
    return note[1] if note and note[0] == action.tobytes() else action


class TeamEnv(ParallelEnv, KeepsAttributes):
    """Several G1s at one task. Options that are not listed here are the task's own."""

    takes_snapshots = True
    metadata: dict[str, Any] = {"render_modes": RENDER_MODES, "is_parallelizable": True}  # noqa: RUF012

    def __init__(
        self,
        task: str,
        *,
        obs_mode: str = "state",
        cameras: Cameras = None,
        image_size: ImageSize = DEFAULT_IMAGE_WIDTH,
        depth: bool = False,
        image_every: int = 1,
        fine_images: bool = False,
        control_hz: int = 50,
        render_mode: str | None = None,
        max_cycles: int | None = None,
        reward_mode: str = "sparse",
        randomize: int = 0,
        partner_look: str = "robot",
        walker: WalkerName | None = SHIPPED,
        locked_waist: bool = False,
        torque_limits: str = "menagerie",
        **task_options: Any,
    ) -> None:
        given = {
            name: value
            for name, value in locals().items()
            if name not in ("self", "task", "task_options")
        }
        self._begin_building()
        self.entry = find_task(task)
        self.layout = STANDARD
        check_option_names(self.entry, task_options)
        if reward_mode not in REWARD_MODES:
            raise unknown("reward_mode", reward_mode, REWARD_MODES)
        self._arguments: dict[str, Any] = plain(given | task_options)
        self.task_options = plain(self.entry.defaults | task_options)
        #: The other options that decide what happens in an episode.
        self.env_options: dict[str, Any] = {
            "reward_mode": reward_mode,
            "randomize": whole_number("randomize", randomize, 0, MAX_LEVEL),
        }
        self._hardware = Hardware(plain(locked_waist), torque_limits)
        self.env_options |= self._hardware.changed_options()
        self.walker = find_walker(walker)
        self.walker_sha256 = self.walker.sha256
        if (
            name := name_of(self.walker_sha256)
        ) != SHIPPED:  # left out, since episodes' ids follow from the options
            self.env_options["walker"] = name
        self._arguments["walker"] = SHIPPED if name == SHIPPED else self.walker
        self.task = self.entry.task(task_options)
        self.observation_config = observation_configs(
            self.task.cameras,
            obs_mode,
            plain(cameras),
            plain(image_size),
            plain(depth),
            partner_look,
        )
        self.image_every = whole_number("image_every", image_every, 1, 10**9)
        self.fine_images = flag("fine_images", plain(fine_images))
        self.display = Display(render_mode, self.fine_images)
        self._ticks_per_step = ticks_per_step(control_hz)
        self.control_hz, self.render_mode = TICK_HZ // self._ticks_per_step, render_mode
        steps = math.ceil(self.task.time_limit_s * self.control_hz)
        self.max_cycles = (
            steps if max_cycles is None else whole_number("max_cycles", max_cycles, 1, 10**9)
        )
        self.metadata = {**self.metadata, "name": self.entry.id, "render_fps": self.control_hz}

        self.possible_agents: list[str] = list(self.task.agents)
        self.agents: list[str] = []
        self.listeners: list[Listener] = []
        #: An action's bytes and what was meant by it, by robot: an expert's note for the recorder.
        self.intentions: dict[str, tuple[bytes, Any]] = {}
        #: The states of the experts that played until this episode's start, from which other experts can go on.
        self.warm_start: dict[str, Any] = {}
        #: The caller's experts, once they have acted. Snapshots include their memory.
        self.experts: dict[str, Any] = {}
        #: Whether this episode began with ``set_state``, so that its seed does not reproduce its start.
        self.restored = False
        self._first_tick = 0
        self._build({})
        self.simulation.reset(0)
        check_rules(self.task, self.simulation.world)
        #: The seed that reproduces the present episode's start, also when ``reset`` was given none.
        self.episode_seed = 0
        #: How many times the state has been reset or set.
        self.starts = 0
        self._seeds = np.random.default_rng()
        #: For wrappers, such as SuperSuit's. ``reset`` seeds it, and no episode depends on it.
        self.np_random = np.random.default_rng()

        names = self.observer.privileged.names
        self.action_spaces = {agent: action_space() for agent in self.possible_agents}
        self.observation_spaces = {
            a: observation_space(self.observation_config[a], len(names[a]))
            for a in self.possible_agents
        }
        self.state_space = vector_space(len(self.state()))
        self._end_building()

    def _build(self, variation: Randomization) -> None:
        gains = (self.walker.kp, self.walker.kd)
        mjcf = build_mjcf(self.task.agents, self.task.props, variation, gains, self._hardware)
        self.simulation = Simulation(
            self.task, mjcf, variation, self.env_options["reward_mode"] == "dense", self.walker
        )
        self.observer = Observer(self.simulation, self.display.studio)

    def _vary(self, variation: Randomization) -> None:
        """A variation has a model of its own, and so a window of its own."""
        if variation != self.simulation.randomization:
            self.display.close_window()
            self._build(variation)

    @property
    def model(self) -> mujoco.MjModel:
        return self.simulation.model

    @property
    def data(self) -> mujoco.MjData:
        return self.simulation.data

    def action_space(self, agent: str) -> spaces.Box:
        self.task.role(agent)
        return self.action_spaces[agent]

    def observation_space(self, agent: str) -> spaces.Dict:
        self.task.role(agent)
        return self.observation_spaces[agent]

    def observation_names(self, agent: str) -> dict[str, tuple[str, ...]]:
        """The name of each entry of each vector that the robot can observe."""
        self.task.role(agent)
        return {**PROPRIO_NAMES, PRIVILEGED_KEY: self.observer.privileged.names[agent]}

    def reset(
        self, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[dict[str, Observation], dict[str, dict[str, Any]]]:
        self.begin(seed, options)
        return self.observe(self.agents), {agent: self.info() for agent in self.agents}

    def step(self, actions: Mapping[str, Any]) -> tuple[dict[str, Any], ...]:
        reward, agents = self.advance(actions), self.possible_agents
        terminated, truncated = (False, False) if self.agents else (self.terminated, self.truncated)
        info = self.simulation.progress.info(0, truncated)
        outcome = (
            dict.fromkeys(agents, reward),
            dict.fromkeys(agents, terminated),
            dict.fromkeys(agents, truncated),
        )
        return self.observe(agents), *outcome, {agent: info.copy() for agent in agents}

    def begin(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        """``reset`` without the observations."""
        for name in (options or {}).keys() - {
            "milestone"
        }:  # PettingZoo's checker passes one, so it is no error
            warnings.warn(str(unknown("reset option", name, ["milestone"])), stacklevel=3)
        milestone = whole_number(
            "milestone", (options or {}).get("milestone", 0), 0, len(self.task.milestones) - 1
        )
        if seed is None:
            self.episode_seed = int(self._seeds.integers(2**32))
        else:
            self.episode_seed = whole_number("seed", seed, 0, MAX_SEED)
            self._seeds = seed_stream(self.episode_seed)
            self.np_random = np.random.default_rng([self.episode_seed, _NP_RANDOM_STREAM])
        self.agents, self.warm_start = [], {}
        self._vary(
            sample_randomization(
                self.env_options["randomize"], self.episode_seed, self.task.agents, self.task.props
            )
        )
        self.simulation.reset(self.episode_seed)
        self.simulation.check_start()
        if milestone:
            self.warm_start = play_until(self, milestone)
        self._first_tick = self.simulation.tick
        self.display.hold(None)
        self._started(self.possible_agents, restored=False)

    def _started(self, agents: list[str], restored: bool) -> None:
        self.agents, self.starts, self.restored, self.experts = (
            list(agents),
            self.starts + 1,
            restored,
            {},
        )
        for listener in self.listeners:
            listener.on_start()
        if self.render_mode == "human":
            self.render()

    def advance(self, actions: Mapping[str, Any], crew: "DriverGroup | None" = None) -> float:
        """``step`` without the observations. ``crew`` drives, at 50 Hz, the robots that ``actions`` leaves out."""
        if not self.agents:
            raise ResetNeeded("No episode is in progress. Call reset() first.")
        driven = crew.drivers if crew else {}
        own = [agent for agent in self.agents if agent not in driven] if driven else self.agents
        held = checked_team(actions, own)
        for listener in self.listeners:
            listener.before_step()
        noted, self.intentions = self.intentions, {}
        total, executed = 0.0, held
        for _ in range(self._ticks_per_step):
            if crew and driven:
                crew.act()
                executed = self._rows(dict(zip(own, held, strict=True)) | crew.actions)
            reward = self.simulation.step(executed)
            total += reward
            if self.simulation.progress.ended(0) or self.simulation.tick >= self._last_tick:
                self.agents = []
            for listener in self.listeners:
                meant = {
                    a: _meant(action, noted.get(a)) for a, action in zip(own, held, strict=True)
                }
                listener.on_tick(
                    executed, self._rows(meant | (crew.intended if crew else {})), reward
                )
            if not self.agents:
                break
        if self.render_mode == "human":
            self.render()
        return total

    def _rows(self, actions: Mapping[str, Array]) -> Array:
        return np.array([actions[agent] for agent in self.possible_agents])

    @property
    def terminated(self) -> bool:
        return self.simulation.progress.ended(0)

    @property
    def truncated(self) -> bool:
        return self.simulation.tick >= self._last_tick and not self.terminated

    @property
    def _last_tick(self) -> int:
        return self._first_tick + self.max_cycles * self._ticks_per_step

    def info(self) -> dict[str, Any]:
        return self.simulation.progress.info(0, self.truncated)

    def observe(self, agents: list[str]) -> dict[str, Observation]:
        if self.image_every == 1 or not self.observation_config[agents[0]].cameras:
            return {
                agent: self.observer.observe(agent, self.observation_config[agent])
                for agent in agents
            }
        ticks = self.simulation.tick - self._first_tick
        due = not self.agents or ticks % (self.image_every * self._ticks_per_step) == 0
        senses = {agent: self.observation_config[agent] for agent in agents}
        return self.display.observe(self.simulation, self.observer, senses, due)

    def observation(self, agent: str, senses: ObservationConfig) -> Observation:
        """What a driver observes."""
        return self.observer.observe(agent, senses)

    def state(self) -> Array:
        """The global state, for centralised critics."""
        return self.observer.privileged.whole(
            self.simulation.world, self.simulation.progress.clocks
        )[0]

    def get_state(self) -> dict[str, Any]:
        """A picklable snapshot: physics, controller, task progress, delays, held images and random generators."""
        return {
            "task": (self.entry.id, self.task_options | self.env_options),
            "variation": self.simulation.randomization,
            "experts": self.warm_start
            | {agent: expert.get_state() for agent, expert in self.experts.items()},
            "first_tick": self._first_tick,
            "simulation": self.simulation.snapshot(),
            "episode_seed": self.episode_seed,
            "seeds": self._seeds.bit_generator.state,
            "np_random": copy.deepcopy(self.np_random),
            "agents": list(self.agents),
            "forces": applied_forces(self.data),
            "held_pose": copy.deepcopy(self.display.held_pose),
        }

    def set_state(self, state: Mapping[str, Any]) -> None:
        """Return to a snapshot of this environment, or of another with the same task and options."""
        task = (self.entry.id, self.task_options | self.env_options)
        if not isinstance(state, Mapping) or state.get("task") != task:
            raise InputError(
                f"set_state needs what get_state returned in {task[0]} with the options {task[1]}."
            )
        self._vary(state["variation"])
        self.simulation.restore(state["simulation"])
        self._first_tick = state["first_tick"]
        # Stored snapshots may lack these three.
        apply_forces(self.data, state.get("forces", {}))
        self.display.hold(state.get("held_pose"))
        self.np_random = copy.deepcopy(state.get("np_random", self.np_random))
        self.warm_start = dict(state["experts"])
        self.episode_seed, self._seeds.bit_generator.state = state["episode_seed"], state["seeds"]
        self._started(state["agents"], restored=True)

    def __reduce__(self) -> tuple[Any, ...]:
        arguments = {"task": self.entry.id, **self._arguments}
        return rebuilt, (type(self), TeamEnv, arguments), self.__getstate__()

    def __getstate__(self) -> dict[str, Any]:
        """A snapshot, and what the user has changed in the environment itself."""
        state = self.get_state()
        state["attributes"] = self._attributes("max_cycles", "metadata", "action_spaces")
        state["model_edits"] = model_edits(self.model, self.simulation.mjcf)
        state["never_started"] = not self.starts
        return state

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        self.__dict__.update(state.get("attributes", {}))
        self._vary(state["variation"])
        edit_model(self.model, state.get("model_edits", {}))
        # Libraries fill a vector with copies of one new environment. Those must not all play the same episodes.
        if not state.get("never_started"):
            self.set_state(state)

    def render(self) -> Array | None:
        return self.display.render(self.simulation)

    def close(self) -> None:
        self.display.close()
