"""The Minari export: lossless, at 50 Hz, of all robots or of one."""

import contextlib
import functools
import os
import shutil
import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import gymnasium
import minari
import numpy as np
from gymnasium.utils.env_checker import data_equivalence
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_dataset import parse_dataset_id
from minari.namespace import create_namespace, list_local_namespaces
from minari.storage import get_dataset_path

from mate_data.codec import EpisodeFile, Summary, read_episode
from mate_data.episode import JointEpisode
from mate_data.exports import card
from mate_data.exports.staging import ExportError, check_destination, fingerprint, publish, workspace
from mate_data.exports.view import View, check_rendering, rendered
from mate_data.jobs.executor import HERE, Executor, Report
from mate_data.provenance import options_of
from mate_data.restage import entry_of, restaging_options, task_of
from mate_data.selection import Selection
from mate_data.store import EpisodeStore
from mate_envs.envs.view import ALL
from mate_envs.errors import InputError
from mate_envs.observation import PRIVILEGED_KEY, PROPRIO_NAMES, stacked
from mate_envs.options import Senses
from mate_envs.robot import g1

_ROOT_VARIABLE = "MINARI_DATASETS_PATH"
#: Minari holds an episode's images in memory, and Arrow's arrays end here.
MAX_IMAGE_BYTES = 2**31 - 1

_SIGN = "from MATE joint episodes"


@contextlib.contextmanager
def minari_root(folder: Path) -> Iterator[None]:
    """Make Minari keep its datasets in ``folder``. It takes that from the environment only."""
    before = os.environ.get(_ROOT_VARIABLE)
    os.environ[_ROOT_VARIABLE] = str(folder)
    try:
        yield
    finally:
        if before is None:
            del os.environ[_ROOT_VARIABLE]
        else:
            os.environ[_ROOT_VARIABLE] = before


def _senses(episode: JointEpisode, view: View) -> dict[str, Senses]:
    if view.agent == ALL and len(episode.agents) < len(task_of(episode).agents):
        raise InputError(f"Episode {episode.id} has only some robots. Export it with --agent {episode.agents[0]}.")
    return view.senses(episode)


def _buffer(episode: JointEpisode, view: View, number: int) -> EpisodeBuffer:
    senses, ticks = _senses(episode, view), len(episode)
    size = sum((ticks + 1) * len(s.cameras) * np.prod(s.image_shape) * (3 + 4 * s.depth) for s in senses.values())
    if size > MAX_IMAGE_BYTES:
        raise InputError(
            f"The images of episode {episode.id} take {size / 2**30:.1f} GiB, and a Minari episode holds 2. "
            "Choose a smaller image size or fewer cameras, or export to LeRobot, which keeps videos."
        )
    pictures = stacked(list(rendered(episode, senses, range(ticks + 1), view.fine)))
    keys = [*PROPRIO_NAMES, *([PRIVILEGED_KEY] if view.obs_mode == "state" else [])]
    observations = {
        agent: {key: episode.observations[agent][key] for key in keys} | pictures[agent] for agent in senses
    }
    last = np.arange(ticks) == ticks - 1
    infos = {"milestone": episode.milestones.tolist(), "is_success": [False] * ticks + [episode.success]}
    for agent in senses:  # infos have T + 1 rows, so the last action is given twice
        name = f"intended_action_{agent}" if view.agent == ALL else "intended_action"
        infos[name] = np.pad(episode.intended_actions[agent], ((0, 1), (0, 0)), "edge")
    return EpisodeBuffer(
        id=number,
        seed=None if episode.provenance.get("restored") else episode.provenance.get("seed"),
        options={"milestone": first} if (first := episode.provenance.get("first_milestone")) else None,
        observations=observations if view.agent == ALL else observations[view.agent],
        actions={agent: episode.actions[agent] for agent in senses}
        if view.agent == ALL
        else episode.actions[view.agent],
        rewards=episode.rewards,
        terminations=last & episode.terminated,
        truncations=last & (not episode.terminated),
        infos=infos,
    )


def _work(view: View, rendering: str, job: tuple[int, EpisodeFile]) -> EpisodeBuffer:
    check_rendering(view, rendering)
    return _buffer(job[1].read(), view, job[0])


def _environment(episodes: Sequence[Summary], view: View) -> gymnasium.Env[Any, Any]:
    settings = {f"{s.task} {options_of(s.provenance)}" for s in episodes}
    if len(settings) > 1:
        raise InputError(
            "A Minari dataset has one environment, but these episodes have several: "
            f"{'; '.join(sorted(settings))}. Choose one with --task and --option."
        )
    options = {**restaging_options(read_episode(episodes[0].path)), "agent": view.agent, "obs_mode": view.obs_mode}
    if view.obs_mode == "pixels":
        options |= {
            "cameras": view.cameras,
            "image_size": view.image_size,
            "depth": view.depth,
            "partner_look": view.partner_look,
            "fine_images": view.fine,
        }
    return gymnasium.make(entry_of(episodes[0].task).id, **options)


def _open_or_create(dataset_id: str, episodes: Sequence[Summary], view: View) -> Any:
    with contextlib.suppress(OSError, ValueError, KeyError, AssertionError):
        return minari.load_dataset(dataset_id)
    if get_dataset_path(dataset_id).exists():  # killed while it was being created
        shutil.rmtree(get_dataset_path(dataset_id))
    origins = ", ".join(sorted({summary.provenance["origin"] for summary in episodes}))
    with closing(_environment(episodes, view)) as env, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="minari")  # it asks for an author, whom we do not know
        return minari.create_dataset_from_buffers(
            dataset_id,
            [],
            env=env,
            algorithm_name=origins,
            description=f"{episodes[0].task}, agent {view.agent}, {_SIGN}. Origin: {origins}.",
            data_format="arrow" if view.obs_mode == "pixels" else "parquet",
            jpeg_encoding=False,
        )


def _contains(loaded: Any, written: Any) -> bool:
    if isinstance(written, dict):
        return all(_contains(loaded[key], value) for key, value in written.items())
    return bool(data_equivalence(np.asarray(loaded), np.asarray(written), exact=True))


def _check(dataset_id: str, number: int, written: EpisodeBuffer, episode_id: str) -> None:
    loaded = minari.load_dataset(dataset_id)[number]
    for name in ("observations", "actions", "rewards", "terminations", "truncations"):
        if not _contains(getattr(loaded, name), getattr(written, name)):
            raise ExportError(f"Minari reads back other {name} than episode {episode_id} has.")


def export_minari(
    store: EpisodeStore,
    dataset_id: str,
    view: View,
    selection: Selection,
    overwrite: bool = False,
    report: Report = lambda done, total: None,
    executor: Executor = HERE,
) -> tuple[Path, int]:
    """Write ``dataset_id`` into Minari's folder. Returns its path and its number of episodes."""
    try:
        namespace = parse_dataset_id(dataset_id)[0]
    except (ValueError, TypeError):
        raise InputError(
            f"{dataset_id!r} is not a Minari id, such as mate/bottle-relay-v0. "
            "A namespace needs two or more characters."
        ) from None
    episodes, destination = selection.of(store), get_dataset_path(dataset_id)
    check_destination(destination, "data/metadata.json", _SIGN, overwrite)
    _senses(read_episode(episodes[0].path), view)
    with workspace(destination, fingerprint(episodes, view)) as folder:
        with minari_root(folder):
            storage = _open_or_create(dataset_id, episodes, view).storage
            left = range(storage.total_episodes, len(episodes))
            jobs = ((number, EpisodeFile.at(episodes[number].path)) for number in left)
            for number, buffer in enumerate(
                executor.map(functools.partial(_work, view, view.rendering), jobs), left.start
            ):
                report(number, len(episodes))
                storage.update_episodes([buffer])
                _check(dataset_id, number, buffer, episodes[number].id)
            storage.update_episode_metadata(card.episode_record(each, view) for each in episodes)
            minari.load_dataset(dataset_id).recover_environment().close()
        text = card.card("Minari", episodes, selection.held_out(store), view, g1.TICK_HZ)
        (folder / dataset_id / card.NAME).write_text(text, encoding="utf-8")
        publish(folder / dataset_id, destination)
    if namespace is not None and namespace not in list_local_namespaces():
        create_namespace(namespace)
    report(len(episodes), len(episodes))
    return destination, len(episodes)
