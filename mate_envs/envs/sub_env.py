"""One environment of a batch: its episodes, partners, observations and snapshots.

The PettingZoo, Gymnasium and vector environments are thin layers over this.
"""

import copy
from collections.abc import Mapping
from typing import TYPE_CHECKING, TypedDict

import numpy as np
from gymnasium import spaces

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.base.json_types import JsonObject
from mate_envs.base.options import whole_number
from mate_envs.drivers.experts.driver import Expert
from mate_envs.drivers.group import DriverGroup
from mate_envs.envs.config import EnvConfig
from mate_envs.envs.held_images import HeldImages
from mate_envs.envs.listener import Listener
from mate_envs.envs.snapshot import EnvSnapshot
from mate_envs.envs.warm_start import play_until
from mate_envs.observations.config import ObservationConfig
from mate_envs.observations.instruction import INSTRUCTION_KEY
from mate_envs.observations.observer import Observer, images
from mate_envs.observations.spaces import (
    PRIVILEGED_KEY,
    Observation,
    observation_parts,
    proprio_names,
)
from mate_envs.rendering.looks.look import Look, sample_look
from mate_envs.rendering.queries.labels import segmentation_names
from mate_envs.rendering.renderer_cache import RendererCache
from mate_envs.scene.randomization import Randomization
from mate_envs.sim.forces import applied_forces, apply_forces
from mate_envs.sim.history import new_history
from mate_envs.sim.progress import TIME_LIMIT
from mate_envs.sim.simulation import ScenePose, Simulation, Snapshot, new_batch
from mate_envs.sim.wording import Wording

if TYPE_CHECKING:  # it is slow to import, and many programs never render
    from mate_envs.rendering.renderer import Renderer

MAX_SEED = 2**64 - 1
# Starts, randomisations and experts sample from other streams of the same seed.
_NEXT_SEEDS_STREAM = 1
_NP_RANDOM_STREAM = 5


class Info(TypedDict):
    """The `info` of a step.

    Attributes:
        is_success: Whether the last milestone is reached.
        milestone: How many milestones are reached.
        failure: The reason why the episode failed, or an empty string.
    """

    is_success: bool
    milestone: int
    failure: str


class SubEnv:
    """Runs episodes in one scene of a batch. `step_together` advances several of these.

    Args:
        config: The task and its options.
        simulation: The scene.
        observer: The observer of the scene's batch.
        renderers: Where its images are rendered.

    Attributes:
        number: Its place in the batch.
        agents: The robots that act. There are none before the first reset and after an episode.
        partners: The drivers of the robots that the caller does not drive.
        listeners: Those who follow every tick.
        episode_seed: The seed that reproduces the present episode's start, also when `reset` was
            given none.
        start_milestone: How many milestones the latest reset asked for.
        first_tick: The simulation's tick when the present episode began.
        starts: How many times the state has been reset or set.
        restored: Whether this episode began with `set_state`, so that its seed does not reproduce
            its start.
        np_random: For wrappers, such as SuperSuit's. `reset` seeds it, and no episode uses it.
    """

    def __init__(
        self,
        config: EnvConfig,
        simulation: Simulation,
        observer: Observer,
        renderers: RendererCache,
    ) -> None:
        self.config = config
        self.entry = config.entry
        self.task = config.task
        self.task_options = config.task_options
        self.env_options = config.env_options
        self.layout = config.simulation.layout
        self.walker = config.simulation.walker
        self.walker_sha256 = config.simulation.walker_sha256
        self.observation_config = config.observation_config
        self.fine_images = config.fine_images
        self.render_options = config.render_options
        self.look_config = config.look_config
        self.control_hz = config.control_hz
        self.max_cycles = config.max_cycles
        self.possible_agents = list(config.task.agents)

        self.simulation = simulation
        self.number = simulation.env
        self.observer = observer
        self.renderers = renderers
        self.history = new_history(simulation, config.physics)
        self.takes_snapshots = True
        self.listeners: list[Listener] = []
        self._held_images = HeldImages(simulation)

        self.agents: list[str] = []
        self.episode_seed = 0
        self.start_milestone = 0
        self.starts = 0
        self.restored = False
        self.warm_start: Mapping[str, object] = {}
        self.np_random = np.random.default_rng()
        self._seeds = np.random.default_rng()
        self.first_tick = 0
        self._experts: Mapping[str, Expert] = {}
        self._instructions: dict[str, str] = {}
        self.partners = DriverGroup(self, [], "expert")
        simulation.reset(self.episode_seed)

    def prepare_start(self, seed: object, milestone: object = 0) -> None:
        """The first half of a reset: sample the scene and its start. Then call `start_episode`.

        Args:
            seed: The episode's seed, or None for the next of this environment's own.
            milestone: The experts play until this many milestones are reached.
        """
        last_milestone = len(self.task.milestones) - 1
        self.start_milestone = whole_number("milestone", milestone, 0, last_milestone)
        self._choose_seed(seed)
        self.agents = []
        self.warm_start = {}
        self.load_scene(self.config.sample_randomization(self.episode_seed))
        self.simulation.reset(self.episode_seed)
        self.first_tick = 0
        self.simulation.check_start()
        if self.start_milestone:
            self._play_to_start_milestone()

    def _choose_seed(self, seed: object) -> None:
        if seed is None:
            self.episode_seed = int(self._seeds.integers(2**32))
            return
        self.episode_seed = whole_number("seed", seed, 0, MAX_SEED)
        self._seeds = np.random.default_rng([self.episode_seed, _NEXT_SEEDS_STREAM])
        self.np_random = np.random.default_rng([self.episode_seed, _NP_RANDOM_STREAM])

    def load_scene(self, randomization: Randomization) -> None:
        """Compile the scene with that `randomization`, unless it is the present one."""
        if randomization != self.simulation.randomization:
            scene = self.config.compile_scene(randomization)
            self.simulation.batch.load(self.number, scene)

    def _play_to_start_milestone(self) -> None:
        # In a batch of its own, since a tick of a large batch costs more.
        simulation = new_batch(self.config.simulation, self.simulation.scene)[0]
        alone = SubEnv(self.config, simulation, Observer(simulation.batch), self.renderers)
        alone.episode_seed = self.episode_seed
        self.warm_start = play_until(alone, self.start_milestone)
        self.simulation.restore(simulation.snapshot())
        self.first_tick = self.simulation.tick

    def start_episode(self) -> None:
        """The second half of a reset: tell the listeners and the partners."""
        self._held_images.hold(None)
        self._announce(self.possible_agents, restored=False)
        self.partners.reset()

    def start_from(self, randomization: Randomization, snapshot: Snapshot, seed: int) -> None:
        """Begin an episode where a stored one began.

        Args:
            randomization: What was sampled for its scene.
            snapshot: Its first snapshot.
            seed: Its seed.
        """
        self.load_scene(randomization)
        self.simulation.restore(snapshot)
        self.episode_seed = seed
        self.warm_start = {}
        self.first_tick = self.simulation.tick
        self._held_images.hold(None)
        self._announce(self.possible_agents, restored=True)

    def adopt_written_state(self) -> None:
        """Take up what the user has written to `data`. The seed does not reproduce that state."""
        self.simulation.sense()
        self.restored = True

    def _announce(self, agents: list[str], restored: bool) -> None:
        self.agents = list(agents)
        self.starts += 1
        self.restored = restored
        self._experts = {}
        self._instructions = {}
        self.history = new_history(self.simulation, self.config.physics)
        for listener in self.listeners:
            listener.on_start()

    def after_tick(self, actions: Array) -> None:
        """End the episode if the tick that has run with these `actions` was its last."""
        if self.simulation.ended or self._is_out_of_time:
            self.agents = []
        self.history.on_tick(actions)

    def intended_actions(self, executed: Array, drivers: DriverGroup) -> Array:
        """Take the noise out of a tick's actions, as far as its source is known.

        Args:
            executed: The actions, of shape (robots, action).
            drivers: The drivers of the robots that the caller does not drive.

        Returns:
            What each robot's driver, or the caller's attached expert, meant to do.
        """
        robots = self.simulation.index.robots
        intended = executed.copy()
        for agent, expert in self._experts.items():
            intended[robots[agent]] = expert.intended_for(executed[robots[agent]])
        for agent, action in drivers.intended.items():
            intended[robots[agent]] = action
        return intended

    @property
    def _is_out_of_time(self) -> bool:
        ticks = self.simulation.tick - self.first_tick
        return ticks >= self.max_cycles * self.config.ticks_per_step

    @property
    def terminated(self) -> bool:
        """Whether the task has succeeded or failed."""
        return not self.agents and self.simulation.ended

    @property
    def truncated(self) -> bool:
        """Whether the time limit has ended the episode."""
        return not self.agents and self._is_out_of_time and not self.simulation.ended

    def info(self) -> Info:
        """Returns how the episode stands."""
        if self.agents:
            return {"is_success": False, "milestone": self.simulation.milestone, "failure": ""}
        return {
            "is_success": self.simulation.succeeded,
            "milestone": self.simulation.milestone,
            "failure": TIME_LIMIT if self.truncated else self.simulation.failure,
        }

    def instruction(self, *agents: str) -> str:
        """Returns the instruction of one robot in this episode, or those of several `agents`."""
        for agent in agents:
            if agent not in self._instructions:  # observations ask at every step
                wording = Wording(self.config.wording, self.episode_seed)
                randomization = self.simulation.randomization
                self._instructions[agent] = self.task.instruction(agent, randomization, wording)
        return " ".join(self._instructions[agent] for agent in agents)

    def new_action_spaces(self) -> dict[str, spaces.Box]:
        """Returns a new action space for each robot."""
        return {agent: self.layout.box() for agent in self.possible_agents}

    def new_observation_spaces(self) -> dict[str, spaces.Dict]:
        """Returns a new observation space for each robot."""
        return {agent: spaces.Dict(self.observation_parts(agent)) for agent in self.possible_agents}

    def observation_parts(self, agent: str) -> dict[str, spaces.Space]:
        """Returns a new space for each entry that the robot `agent` observes, in their order."""
        config = self.observation_config[agent]
        privileged_size = len(self.observer.privileged.names[agent])
        return observation_parts(config, privileged_size, self.layout, self.task.all_wordings)

    def observation_names(self, agent: str) -> dict[str, tuple[str, ...]]:
        """Name the entries of the vectors that a robot can observe.

        Args:
            agent: The robot.

        Returns:
            The names, by the observation's key, such as `agent_pos`.
        """
        self.task.role(agent)  # refuses an unknown robot
        return {**proprio_names(self.layout), PRIVILEGED_KEY: self.observer.privileged.names[agent]}

    def observation(self, agent: str, config: ObservationConfig) -> Observation:
        """Returns what a driver of the robot `agent` observes now, with its own `config`."""
        observation = self._without_images(agent, config)
        if config.cameras:
            observation |= images(self.renderer(), agent, config)
        return observation

    def _without_images(self, agent: str, config: ObservationConfig) -> Observation:
        observation = self.observer.vectors_of(self.number, agent, config)
        if config.observe_instruction:
            observation[INSTRUCTION_KEY] = self.instruction(agent)
        return observation

    def observe(self, agents: list[str]) -> dict[str, Observation]:
        """Returns the observations that a step gives the caller, for the robots `agents`."""
        observations = {}
        for agent in agents:
            observations[agent] = self._without_images(agent, self.observation_config[agent])
        if self.config.has_cameras:
            for agent, its_images in self.observe_images(agents).items():
                observations[agent] |= its_images
        return observations

    def observe_images(self, agents: list[str]) -> dict[str, Observation]:
        """Returns the images that a step gives the caller, for the robots `agents`."""
        configs = self.observation_config
        ticks_per_image = self.config.image_every * self.config.ticks_per_step
        if not self.agents or (self.simulation.tick - self.first_tick) % ticks_per_image == 0:
            self._held_images.hold(None)
        return {
            agent: self._held_images.images(agent, configs[agent], self.renderer)
            for agent in agents
        }

    @property
    def look(self) -> Look | None:
        """How the present episode is shown, or None in the plain room."""
        return sample_look(self.look_config, self.task, self.episode_seed)

    @property
    def segmentation_names(self) -> tuple[str, ...]:
        """What each label of a segmentation image stands for. The label is the index."""
        return segmentation_names(self.simulation.model)

    def renderer(self, pose: ScenePose | None = None) -> "Renderer":
        """Returns a renderer of this scene in its look, at `pose` or else as the scene is now."""
        simulation = self.simulation
        return self.renderers.renderer(
            simulation.source, pose or simulation.pose, self.look, simulation.model
        )

    def attach_experts(self, experts: Mapping[str, Expert]) -> None:
        """Say that the caller takes its actions in this episode from these `experts`, by robot.

        Snapshots then hold their memory, so that after `set_state`, any expert of the same robot
        goes on from there. And where the caller steps with an expert's noisy action, listeners are
        given its noise-free action as the intended one.
        """
        self._experts = experts

    def _identity(self) -> tuple[str, JsonObject]:
        env_options = dict(self.env_options)
        env_options.pop("wording", None)  # as with looks, one state can be tried with several
        return self.entry.id, self.task_options | env_options

    def get_state(self) -> EnvSnapshot:
        """Returns a picklable snapshot, to which `set_state` returns.

        It holds the physics, the controller, the task's progress, delays, applied forces, repeated
        images, random generators and the partners' memory.
        """
        experts = {agent: expert.get_state() for agent, expert in self._experts.items()}
        return {
            "task": self._identity(),
            "randomization": self.simulation.randomization,
            "simulation": self.simulation.snapshot(),
            "forces": applied_forces(self.simulation.data),
            "agents": list(self.agents),
            "episode_seed": self.episode_seed,
            "start_milestone": self.start_milestone,
            "first_tick": self.first_tick,
            "seeds": copy.deepcopy(self._seeds),
            "np_random": copy.deepcopy(self.np_random),
            "held_pose": copy.deepcopy(self._held_images.pose),
            "partners": self.partners.get_state(),
            "experts": {**self.warm_start, **experts},
        }

    def check_state(self, state: EnvSnapshot) -> None:
        """Raise an `InputError` unless `state` is a snapshot that `set_state` takes."""
        task_id, options = self._identity()
        is_snapshot = isinstance(state, Mapping) and state.keys() >= EnvSnapshot.__required_keys__
        if not is_snapshot or state["task"] != (task_id, options):
            raise InputError(
                f"set_state needs what get_state returned in {task_id} with the options {options}, "
                "in this version of MATE."
            )
        partners = self.partners.drivers.keys()
        if partners and state["partners"].drivers.keys() != partners:
            own = next(agent for agent in self.possible_agents if agent not in partners)
            raise InputError(
                f"set_state needs what get_state returned in an environment with agent={own!r}."
            )

    def set_state(self, state: EnvSnapshot) -> None:
        """Return to a snapshot.

        Args:
            state: What `get_state` returned, here or in another environment with the same task and
                options.
        """
        self.check_state(state)
        self.prepare_state(state)
        self.resume(state)

    def prepare_state(self, state: EnvSnapshot) -> None:
        """The first half of `set_state`: restore the scene of a checked `state`."""
        self.load_scene(state["randomization"])
        self.simulation.restore(state["simulation"])
        apply_forces(self.simulation.data, state["forces"])
        self.episode_seed = state["episode_seed"]
        self.start_milestone = state["start_milestone"]
        self.first_tick = state["first_tick"]
        self._seeds = copy.deepcopy(state["seeds"])
        self.np_random = copy.deepcopy(state["np_random"])
        self._held_images.hold(state["held_pose"])
        self.warm_start = dict(state["experts"])

    def resume(self, state: EnvSnapshot) -> None:
        """The second half of `set_state`: tell the listeners and partners of the `state`."""
        self._announce(state["agents"], restored=True)
        if self.partners.drivers:
            self.partners.set_state(state["partners"])
