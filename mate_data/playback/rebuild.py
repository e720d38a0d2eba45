"""Rebuilds the scene of a stored episode, to render it or to simulate it again."""

import hashlib
import json
from collections.abc import Mapping

from mate_data.episode.codec import Summary
from mate_data.episode.joint_episode import JointEpisode, StoreError
from mate_data.episode.provenance import options_of
from mate_data.jobs.per_thread import per_thread
from mate_data.store.definitions import edited_error, is_edited
from mate_envs.base.errors import InputError
from mate_envs.base.json_types import JsonObject
from mate_envs.control.walkers.finding import find_walker, name_of, read_walker
from mate_envs.control.walkers.interface import WalkerFile
from mate_envs.envs.config import mode_option
from mate_envs.envs.parallel import TeamEnv
from mate_envs.rendering.options import DEFAULT_OPTIONS, RenderOptions
from mate_envs.rendering.renderer_cache import RendererCache
from mate_envs.robot.menagerie import MODEL_SHA256
from mate_envs.scene.closed import check_closed
from mate_envs.scene.models.solid import read_solid
from mate_envs.scene.source import SceneSource
from mate_envs.sim.simulation import Simulation, single_simulation
from mate_envs.sim.task import Task
from mate_envs.tasks.meshes import MESH_OPTION, meshes_of
from mate_envs.tasks.registry import Entry, all_tasks

#: Options of the environment that are safe to take from a file.
_SCENE_OPTIONS = (
    "reward_mode",
    "randomize",
    "locked_waist",
    "torque_limits",
    "obstacles",
    "wording",
)


def closed_source(mjcf: str, assets: Mapping[str, bytes], whose: str) -> SceneSource:
    """Check that a scene from elsewhere opens no file and loads no plug-in.

    Args:
        mjcf: The scene, as MuJoCo's XML.
        assets: The meshes and textures that came with it, by name.
        whose: Where it is from, for the error message.

    Returns:
        The scene, which is safe to load.
    """
    try:
        check_closed(mjcf, assets)
    except InputError as error:
        raise StoreError(f"The scene of {whose} {error}, so it is not loaded.") from error
    return SceneSource(mjcf, assets)


def source_of(episode: JointEpisode) -> SceneSource:
    """Returns the scene in `episode`, if it is safe to load and its assets are installed."""
    if episode.scene is None:
        raise InputError(
            f"Episode {episode.id} has no scene state, so it cannot be rendered or simulated."
        )
    source = closed_source(episode.scene.mjcf, episode.scene.files, f"episode {episode.id}")
    for name, sha256 in episode.scene.assets.items():
        if sha256 != MODEL_SHA256:
            raise StoreError(
                f"Episode {episode.id} needs the asset {name} ({sha256[:12]}), "
                "which is not installed."
            )
    return source


@per_thread(maxsize=4)
def renderer_cache(options: RenderOptions = DEFAULT_OPTIONS) -> RendererCache:
    """Returns this thread's renderers for one episode after another, with these `options`."""
    return RendererCache(options)


@per_thread(maxsize=2)
def environment(task: str, options_json: str) -> TeamEnv:
    """Get an environment that this thread uses for one job after another.

    Args:
        task: The task's name or id.
        options_json: The options, as JSON, so that they can be the key of a cache.

    Returns:
        The environment, in whatever state the last job left it.
    """
    return TeamEnv(task, **json.loads(options_json))


def entry_of(task_id: str) -> Entry:
    """Returns the installed task whose id is exactly `task_id`."""
    for entry in all_tasks():
        if entry.id == task_id:
            return entry
    raise InputError(
        f"The task {task_id} is not installed. Install its package, or name its file in MATE_TASKS."
    )


def check_unedited(episode: JointEpisode) -> None:
    """Refuse to apply other rules to `episode` than it was recorded with."""
    entry = entry_of(episode.task)
    if is_edited(entry, episode.provenance):
        raise edited_error(entry, f"{episode.id} was recorded")


def task_of(episode: JointEpisode | Summary) -> Task:
    """Returns the installed task of `episode`, with the episode's options."""
    return entry_of(episode.task).task(episode.provenance.get("task_options", {}))


def walker_of(episode: JointEpisode) -> WalkerFile | None:
    """Returns the walker in `episode`, an installed one, or None. Its hash then finds it too."""
    if not episode.layout.has_walker:
        return None
    sha256 = str(episode.provenance.get("walker_sha256"))
    if episode.walker and hashlib.sha256(episode.walker).hexdigest() == sha256:
        return read_walker(episode.walker, f"The walker of episode {episode.id}")
    is_installed = name_of(sha256) != sha256
    if episode.walker or not is_installed:
        raise StoreError(
            f"Episode {episode.id} was recorded with a walker that is neither in it nor installed."
        )
    return find_walker(name_of(sha256))


def _mesh_hashes(episode: JointEpisode) -> dict[str, str]:
    """The hash of each `Mesh` prop's model in the episode. Afterwards that hash finds the model."""
    recorded = options_of(episode.provenance).get(MESH_OPTION)
    hashes = {}
    for mesh in meshes_of(task_of(episode)):
        if episode.scene and isinstance(recorded, dict) and mesh.name in recorded:
            hashes[mesh.name] = read_solid(str(recorded[mesh.name]), episode.scene.files).sha256
        elif mesh.file not in [own.file for own in meshes_of(entry_of(episode.task).task({}))]:
            # The episode's options have chosen that file, so it must not be opened.
            raise StoreError(f"Episode {episode.id} does not hold the model of {mesh.name}.")
    return hashes


def rebuild_options(episode: JointEpisode) -> JsonObject:
    """Get the options that make an episode's environment on this machine.

    Args:
        episode: The episode, which may come from anywhere.

    Returns:
        The options. None of them loads a driver or a file: walkers and models go by their hashes.
    """
    safe = {*entry_of(episode.task).defaults, *_SCENE_OPTIONS}
    recorded = options_of(episode.provenance)
    options = {name: value for name, value in recorded.items() if name in safe}
    options |= mode_option(episode.layout, task_of(episode))
    walker = walker_of(episode) if episode.scene else None
    if walker and walker is not find_walker(None, episode.layout):
        options["walker"] = name_of(walker.sha256)
    if hashes := _mesh_hashes(episode):
        options[MESH_OPTION] = hashes
    return options


def simulation_of(episode: JointEpisode, walker: WalkerFile | None = None) -> Simulation:
    """Load an episode's own scene, with the rules of the installed task.

    Args:
        episode: A simulated episode.
        walker: `walker_of(episode)`, if the simulation is to be stepped.

    Returns:
        The simulation, which has no state yet.
    """
    task = task_of(episode)
    randomization = episode.provenance.get("variation")
    dense = options_of(episode.provenance).get("reward_mode") == "dense"
    return single_simulation(task, source_of(episode), randomization, dense, walker, episode.layout)
