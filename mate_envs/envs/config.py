"""An environment's options, checked in one place."""

import functools
import math
from collections.abc import Iterable, Mapping

from mate_envs.base.clock import TICK_HZ, ticks_per_step
from mate_envs.base.errors import InputError, unknown
from mate_envs.base.json_types import JsonObject
from mate_envs.base.options import flag, plain, whole_number
from mate_envs.base.pose import Pose
from mate_envs.control.controller import walker_for
from mate_envs.control.walkers.finding import name_of
from mate_envs.motion.obstacles.placement import ObstaclePlacer
from mate_envs.observations.config import DEFAULT_IMAGE_WIDTH, observation_configs
from mate_envs.rendering.looks.option import PLAIN, look_config
from mate_envs.rendering.options import CLASSIC, RenderOptions, checked_renderer
from mate_envs.robot.actions import STANDARD, ActionLayout, action_layout
from mate_envs.robot.hardware import Hardware
from mate_envs.scene.build import build_scene
from mate_envs.scene.compiled import CompiledScene
from mate_envs.scene.compiler import SceneCompiler
from mate_envs.scene.obstacles import MAX_OBSTACLES, Obstacle, obstacle_name
from mate_envs.scene.props import Prop
from mate_envs.scene.randomization import (
    MAX_LEVEL,
    Randomization,
    sample_randomization,
    with_counted_noise,
)
from mate_envs.sim.colour_words import props_that_keep_colour
from mate_envs.sim.physics import MUJOCO
from mate_envs.sim.progress import REWARD_MODES
from mate_envs.sim.simulation import single_simulation
from mate_envs.sim.task import Task
from mate_envs.sim.tick import SimulationConfig
from mate_envs.sim.wording import DEFAULT, checked_wording
from mate_envs.tasks.meshes import (
    MESH_OPTION,
    is_named_by,
    meshes_of,
    read_solids,
    with_solids,
    without_folders,
)
from mate_envs.tasks.registry import Entry, find_task

RENDER_MODES = ["rgb_array", "human"]
_MOST_STEPS = 10**9
#: A task may have an argument of its own with one of these names. The option is then the task's.
_TASKS_MAY_OWN = {"obstacles", "wording"}
_OUTSIDE = Pose(100, 100, 0)

#: The options that every task takes, with their defaults. The docs describe each.
DEFAULTS: Mapping[str, object] = {
    "obs_mode": "state",
    "cameras": None,
    "image_size": DEFAULT_IMAGE_WIDTH,
    "depth": False,
    "segmentation": False,
    "camera_info": False,
    "observe_instruction": False,
    "wording": DEFAULT,
    "look": PLAIN,
    "renderer": CLASSIC,
    "image_every": 1,
    "fine_images": False,
    "control_hz": TICK_HZ,
    "render_mode": None,
    "max_cycles": None,
    "reward_mode": "sparse",
    "randomize": 0,
    "obstacles": 0,
    "partner_look": "robot",
    "walker": None,
    "locked_waist": False,
    "torque_limits": "menagerie",
    "action_mode": None,
    MESH_OPTION: None,
}


def check_option_names(entry: Entry, names: Iterable[str], *others: str) -> None:
    """Refuse an option that neither the environment nor the task has.

    Args:
        entry: The task.
        names: The options that were given.
        *others: Options that the caller takes itself. They are only suggested.
    """
    known = [*DEFAULTS, *entry.defaults]
    for name in sorted(names):
        if name == "physics" and name not in known:
            raise InputError(
                "The option physics is gym.make_vec's. All else runs on MuJoCo's CPU engine."
            )
        if name not in known:
            raise unknown("option", name, [*others, *known])


def mode_option(layout: ActionLayout, task: Task) -> JsonObject:
    """Returns the option that selects `layout`, unless that and the `task`'s own are standard."""
    if layout is STANDARD and task.action_mode == STANDARD.mode:
        return {}
    return {"action_mode": layout.mode}


class EnvConfig:
    """A task with its options. All environments of a batch share one.

    Args:
        task: The task's name.
        options: Some of `DEFAULTS`, and of the task's own arguments.
        physics: The back end that integrates the scenes.

    Attributes:
        entry: The registered task.
        task: Its declaration, with these options.
        options: The given options, from which the same environment can be made elsewhere.
        task_options: The task's own arguments, as episodes record them.
        env_options: The other options that decide what happens in an episode.
        own_model_hashes: By `Mesh` whose file the task's code chooses, a hash of the model's files.
        wording: The checked option `wording`.
        look_config: The checked option `look`.
        render_options: The options `fine_images` and `renderer`.
    """

    def __init__(self, task: str, options: Mapping[str, object], physics: str = MUJOCO) -> None:
        self.physics = physics
        self.entry = find_task(task)
        check_option_names(self.entry, options)
        self.options = {name: plain(value) for name, value in options.items()}
        shared = DEFAULTS.keys() - (_TASKS_MAY_OWN & self.entry.defaults.keys())
        task_options = {name: value for name, value in options.items() if name not in shared}
        self.task_options: JsonObject = self.entry.recorded_options(task_options)
        self.task = self.entry.task(task_options)

        chosen = {**DEFAULTS, **{name: self.options[name] for name in shared & options.keys()}}
        self._read_dynamics(chosen)
        self._read_wording(chosen["wording"])
        self._read_obstacles(chosen["obstacles"])
        self._read_images(chosen)
        self._read_timing(chosen)
        self._read_meshes(chosen[MESH_OPTION])

    def _read_dynamics(self, chosen: Mapping[str, object]) -> None:
        reward_mode = chosen["reward_mode"]
        if reward_mode not in REWARD_MODES:
            raise unknown("reward_mode", reward_mode, REWARD_MODES)
        self.randomize = whole_number("randomize", chosen["randomize"], 0, MAX_LEVEL)
        locked_waist = flag("locked_waist", chosen["locked_waist"])
        self.hardware = Hardware(locked_waist, str(chosen["torque_limits"]))
        mode = chosen["action_mode"]
        layout = action_layout(self.task.action_mode if mode is None else mode)
        walker = walker_for(layout, chosen["walker"], locked_waist)
        self.simulation = SimulationConfig(self.task, walker, layout, reward_mode == "dense")

        # An episode's id follows from these options. So an option that is newer than the episode
        # format is left out while it has its default.
        self.env_options: JsonObject = {
            "reward_mode": str(reward_mode),
            "randomize": self.randomize,
        }
        self.env_options |= self.hardware.changed_options()
        self.env_options |= mode_option(layout, self.task)
        if walker is None or walker is walker_for(layout, None):
            self.options.pop("walker", None)
        else:
            self.env_options["walker"] = name_of(walker.sha256)
            self.options["walker"] = walker  # its file may change, or be missing elsewhere

    def _read_wording(self, given: object) -> None:
        self.wording = checked_wording(given, self.task.roles)
        if self.wording != DEFAULT:
            self.env_options["wording"] = self.wording

    def _read_obstacles(self, given: object) -> None:
        count = whole_number("obstacles", given, 0, MAX_OBSTACLES)
        self._obstacle_names = [obstacle_name(number) for number in range(count)]
        if count:
            self.env_options["obstacles"] = count
        for prop in self.task.props:
            if prop.name in self._obstacle_names:
                raise InputError(
                    f"The option obstacles needs the name {prop.name}, which a prop of the task "
                    "has. Rename that prop."
                )

    def _read_meshes(self, given: object) -> None:
        solids = read_solids(self.task, given)
        self.own_model_hashes: dict[str, str] = {}
        if not solids:
            return
        defaults = plain(self.entry.defaults)
        typed = {
            name: value for name, value in self.task_options.items() if value != defaults[name]
        }
        for mesh in meshes_of(self.task):
            if not is_named_by(mesh, typed):
                self.own_model_hashes[mesh.name] = solids[mesh.name].shape.files_sha256
        self.task_options = without_folders(self.task_options, defaults, self.task)
        self.task = with_solids(self.task, solids)
        self.env_options[MESH_OPTION] = {name: solid.sha256 for name, solid in solids.items()}
        self.options[MESH_OPTION] = solids  # their files may change, or be missing elsewhere

    def _read_images(self, chosen: Mapping[str, object]) -> None:
        self.observation_config = observation_configs(
            self.task.cameras,
            chosen["obs_mode"],
            chosen["cameras"],
            chosen["image_size"],
            chosen["depth"],
            chosen["partner_look"],
            segmentation=chosen["segmentation"],
            camera_info=chosen["camera_info"],
            observe_instruction=chosen["observe_instruction"],
        )
        self.has_cameras = chosen["obs_mode"] == "pixels"
        self.image_every = whole_number("image_every", chosen["image_every"], 1, _MOST_STEPS)
        self.fine_images = flag("fine_images", chosen["fine_images"])
        renderer = checked_renderer(chosen["renderer"])
        self.render_options = RenderOptions(
            self.fine_images, renderer, people=chosen["partner_look"] == "person"
        )
        self.look_config = look_config(chosen["look"])
        if chosen["look"] != self.look_config.base:
            self.options["look"] = self.look_config  # a copy may have another working folder
        render_mode = chosen["render_mode"]
        if render_mode is not None and render_mode not in RENDER_MODES:
            raise unknown("render_mode", render_mode, RENDER_MODES)
        self.render_mode = None if render_mode is None else str(render_mode)

    def _read_timing(self, chosen: Mapping[str, object]) -> None:
        self.ticks_per_step = ticks_per_step(chosen["control_hz"])
        self.control_hz = TICK_HZ // self.ticks_per_step
        if chosen["max_cycles"] is None:
            self.max_cycles = math.ceil(self.task.time_limit_s * self.control_hz)
        else:
            self.max_cycles = whole_number("max_cycles", chosen["max_cycles"], 1, _MOST_STEPS)

    def sample_randomization(self, seed: int) -> Randomization:
        """Returns what an episode's `seed` samples at the level `randomize`, and its obstacles."""
        task = self.task
        sampled = sample_randomization(
            self.randomize, seed, task.agents, task.props, self._props_that_keep_colour
        )
        if self._obstacle_names:
            sampled["obstacles"] = self._obstacle_placer.sample(seed)
        return sampled if self.physics == MUJOCO else with_counted_noise(sampled)

    @functools.cached_property
    def _props_that_keep_colour(self) -> set[str]:
        return props_that_keep_colour(self.task)

    @functools.cached_property
    def _obstacle_placer(self) -> ObstaclePlacer:
        empty_room = single_simulation(self.task, build_scene(self.task.agents, self.task.props))
        return ObstaclePlacer(empty_room, len(self._obstacle_names))

    def _props(self, randomization: Randomization) -> list[Prop]:
        """Where no obstacles are sampled, they wait outside, so that the frames stay the same."""
        sampled = randomization.get("obstacles", {})
        obstacles = [
            Obstacle.of(name, sampled[name])
            if name in sampled
            else Obstacle(name, "stool", _OUTSIDE)
            for name in self._obstacle_names
        ]
        return [*self.task.props, *obstacles]

    @functools.cached_property
    def _compiler(self) -> SceneCompiler:
        return SceneCompiler(self.task.agents, self._props, self.simulation.gains, self.hardware)

    def compile_scene(self, randomization: Randomization) -> CompiledScene:
        """Returns the task's scene, built with the sampled values in `randomization`."""
        return self._compiler.compile(randomization)
