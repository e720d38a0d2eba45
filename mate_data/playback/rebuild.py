"""Brings a stored episode's scene back, to draw it or to simulate it again."""

import hashlib
import json
from typing import Any
from xml.etree import ElementTree

from mate_data.episode.joint_episode import JointEpisode, StoreError
from mate_data.episode.provenance import options_of
from mate_data.jobs.per_thread import per_thread
from mate_data.store.definitions import edited, is_edited
from mate_envs.base.errors import InputError
from mate_envs.control.walkers.finding import SHIPPED, find_walker, name_of, read_walker
from mate_envs.control.walkers.interface import WalkerFile
from mate_envs.envs.parallel import TeamEnv
from mate_envs.rendering.renderer_cache import RendererCache
from mate_envs.robot.menagerie import MODEL_SHA256
from mate_envs.sim.simulation import Simulation, single_simulation
from mate_envs.sim.task import Task
from mate_envs.tasks.registry import Entry, all_tasks

_OUTSIDE_TAGS = {"include", "extension", "plugin", "model", "attach"}
_SCENE_OPTIONS = ("reward_mode", "randomize", "locked_waist", "torque_limits", "action_mode")


def closed_mjcf(mjcf: str, whose: str) -> str:
    """A scene from elsewhere, once it is known to open no file and load no plug-in."""
    try:
        elements = (
            list(ElementTree.fromstring(mjcf).iter())
            if "<!" not in mjcf.replace("<!--", "")
            else None
        )
    except ElementTree.ParseError as error:
        raise StoreError(f"The scene of {whose} is not XML: {error}") from error
    if elements is None or any(
        e.tag in _OUTSIDE_TAGS or any(a.startswith("file") for a in e.attrib) for e in elements
    ):
        raise StoreError(f"The scene of {whose} refers to files or plug-ins, so it is not loaded.")
    return mjcf


def mjcf_of(episode: JointEpisode) -> str:
    """The embedded scene, if it is safe to load and its assets are installed."""
    if episode.scene is None:
        raise InputError(
            f"Episode {episode.id} has no scene state, so it cannot be drawn or simulated."
        )
    mjcf = closed_mjcf(episode.scene.mjcf, f"episode {episode.id}")
    for name, sha256 in episode.scene.assets.items():
        if sha256 != MODEL_SHA256:
            raise StoreError(
                f"Episode {episode.id} needs the asset {name} ({sha256[:12]}), which is not installed."
            )
    return mjcf


@per_thread(maxsize=4)
def renderer_cache(fine: bool = False) -> RendererCache:
    """This thread's, which serves one episode after another."""
    return RendererCache(fine)


@per_thread(maxsize=2)
def environment(task: str, options_json: str) -> TeamEnv:
    """This thread's, for one job after another."""
    return TeamEnv(task, **json.loads(options_json))


def entry_of(task_id: str) -> Entry:
    """The installed task with exactly this id."""
    for entry in all_tasks():
        if entry.id == task_id:
            return entry
    raise InputError(
        f"The task {task_id} is not installed. Install its package, or name its file in MATE_TASKS."
    )


def check_unedited(episode: JointEpisode) -> None:
    """Refuse to judge an episode by other rules than it was recorded with."""
    entry = entry_of(episode.task)
    if is_edited(entry, episode.provenance):
        raise edited(entry, f"{episode.id} was recorded")


def task_of(episode: JointEpisode) -> Task:
    """The installed declaration of the episode's task, with the episode's options."""
    return entry_of(episode.task).task(episode.provenance.get("task_options", {}))


def walker_of(episode: JointEpisode) -> WalkerFile:
    """The one in its file, or an installed one. Afterwards, the episode's options find it too."""
    sha256 = str(episode.provenance.get("walker_sha256"))
    if episode.walker and hashlib.sha256(episode.walker).hexdigest() == sha256:
        return read_walker(episode.walker, f"The walker of episode {episode.id}")
    if episode.walker or name_of(sha256) == sha256:
        raise StoreError(
            f"Episode {episode.id} was recorded with a walker that is neither in it nor installed."
        )
    return find_walker(name_of(sha256))


def rebuild_options(episode: JointEpisode) -> dict[str, Any]:
    """Those that make its environment here. None names a driver or a file: its walker is named by hash."""
    known = {*entry_of(episode.task).defaults, *_SCENE_OPTIONS}
    options = {
        name: value for name, value in options_of(episode.provenance).items() if name in known
    }
    name = name_of(walker_of(episode).sha256) if episode.scene else SHIPPED
    return options | ({} if name == SHIPPED else {"walker": name})


def simulation_of(episode: JointEpisode, walker: WalkerFile | None = None) -> Simulation:
    """The embedded scene, judged by the installed task. It has no state yet. To step it, give ``walker_of``."""
    dense = options_of(episode.provenance).get("reward_mode") == "dense"
    return single_simulation(
        task_of(episode),
        mjcf_of(episode),
        episode.provenance.get("variation"),
        dense,
        walker,
        episode.layout,
    )
