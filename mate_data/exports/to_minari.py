"""The Minari export: lossless, at 50 Hz, of all robots or of one."""

import contextlib
import functools
import math
import re
import shutil
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import gymnasium
import minari
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import data_equivalence
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_dataset import parse_dataset_id
from minari.dataset.minari_storage import MinariStorage
from minari.namespace import NAMESPACE_METADATA_FILENAME, namespace_hierarchy
from minari.storage import get_dataset_path

from mate_data.episode.codec import EpisodeFile, Summary, read_episode
from mate_data.episode.joint_episode import JointEpisode
from mate_data.episode.provenance import options_of
from mate_data.exports import card, unlisted
from mate_data.exports.private_paths import public
from mate_data.exports.publishing import Destination, Layout
from mate_data.exports.staging import ExportError, fingerprint, reserved, workspace
from mate_data.exports.view import View, check_rendering, rendered
from mate_data.jobs.executor import HERE, Executor, Report
from mate_data.playback.rebuild import entry_of, rebuild_options, task_of
from mate_data.store.episode_store import EpisodeStore
from mate_data.store.selection import Selection, check_one_definition
from mate_envs.base.clock import TICK_HZ
from mate_envs.base.errors import InputError
from mate_envs.envs.view import ALL
from mate_envs.observations.config import ObservationConfig
from mate_envs.observations.observer import PRIVILEGED_KEY, PROPRIO_NAMES, stacked
from mate_envs.sim.progress import TIME_LIMIT

#: Minari holds an episode's images in memory, and Arrow's arrays end here.
MAX_IMAGE_BYTES = 2**31 - 1

_LAYOUT = Layout(
    library="Minari",
    entry="data/metadata.json",
    loaded=re.compile(r"data/\d+/(?![._]|metadata\.json).+"),
    recognise=unlisted.minari_export,
)


def _senses(episode: JointEpisode, view: View) -> dict[str, ObservationConfig]:
    if view.agent == ALL and len(episode.agents) < len(task_of(episode).agents):
        raise InputError(
            f"Episode {episode.id} has only some robots. Export it with --agent {episode.agents[0]}."
        )
    return view.observation_configs(episode)


def _buffer(episode: JointEpisode, view: View, number: int) -> EpisodeBuffer:
    senses, ticks = _senses(episode, view), len(episode)
    size = sum(
        (ticks + 1) * len(s.cameras) * np.prod(s.image_shape) * (3 + 4 * s.depth)
        for s in senses.values()
    )
    if size > MAX_IMAGE_BYTES:
        raise InputError(
            f"The images of episode {episode.id} take {size / 2**30:.1f} GiB, and a Minari episode holds 2. "
            "Choose a smaller image size or fewer cameras, or export to LeRobot, which keeps videos."
        )
    pictures = stacked(list(rendered(episode, senses, range(ticks + 1), view.fine)))
    keys = [*PROPRIO_NAMES, *([PRIVILEGED_KEY] if view.obs_mode == "state" else [])]
    observations = {
        agent: {key: episode.observations[agent][key] for key in keys} | pictures[agent]
        for agent in senses
    }
    last = np.arange(ticks) == ticks - 1
    # Minari's `combine` makes a dataset unreadable if an info has only one dimension.
    infos = {
        "milestone": episode.milestones.astype(np.int64)[:, None],
        "is_success": np.append(np.zeros(ticks, bool), episode.success)[:, None],
    }
    for agent in senses:  # infos have T + 1 rows, so the last action is given twice
        name = f"intended_action_{agent}" if view.agent == ALL else "intended_action"
        infos[name] = np.pad(episode.intended_actions[agent], ((0, 1), (0, 0)), "edge")
    return EpisodeBuffer(
        id=number,
        seed=None if episode.provenance.get("restored") else episode.provenance.get("seed"),
        options={"milestone": first}
        if (first := episode.provenance.get("first_milestone"))
        else None,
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


def _time_limit(episodes: Sequence[Summary], task_limit: int) -> dict[str, int]:
    """The option that lets every episode run to its end, and ends those that ran out of time where they ended."""
    longest = max(summary.ticks for summary in episodes)
    timed_out = any(
        summary.ticks == longest
        and summary.failure == TIME_LIMIT
        and not summary.provenance.get("restored")
        for summary in episodes
    )
    if longest > task_limit:
        return {
            "max_cycles": longest if timed_out else task_limit * math.ceil(longest / task_limit)
        }
    if timed_out and longest < task_limit:
        return {
            "max_episode_steps": longest
        }  # the only option in which datasets may differ and still be combined
    return {}


def _environment(episodes: Sequence[Summary], view: View) -> gymnasium.Env[Any, Any]:
    settings = {f"{s.task} {options_of(s.provenance)}" for s in episodes}
    if len(settings) > 1:
        raise InputError(
            "A Minari dataset has one environment, but these episodes have several: "
            f"{'; '.join(sorted(settings))}. Choose one with --task and --option."
        )
    first = read_episode(episodes[0].path)
    options = {**rebuild_options(first), "agent": view.agent, "obs_mode": view.obs_mode}
    options |= _time_limit(episodes, math.ceil(task_of(first).time_limit_s * TICK_HZ))
    if view.obs_mode == "pixels":
        options |= {
            "cameras": view.cameras,
            "image_size": view.image_size,
            "depth": view.depth,
            "partner_look": view.partner_look,
            "fine_images": view.fine,
        }
    return gymnasium.make(entry_of(episodes[0].task).id, **options)


def _create(data: Path, dataset_id: str, episodes: Sequence[Summary], view: View) -> MinariStorage:
    """An empty dataset. Minari's usual function takes the folder from the environment, which all threads share."""
    with closing(_environment(episodes, view)) as env:
        assert env.spec is not None
        gymnasium.make(
            EnvSpec.from_json(env.spec.to_json())
        ).close()  # as `recover_environment` will
        data.mkdir(parents=True)
        storage = MinariStorage.new(
            data,
            env.observation_space,
            env.action_space,
            replace(env.spec, kwargs=public(env.spec.kwargs)),
            data_format="arrow" if view.obs_mode == "pixels" else "parquet",
            jpeg_encoding=False,
        )
    origins = ", ".join(sorted({summary.provenance["origin"] for summary in episodes}))
    storage.update_metadata(
        {
            "dataset_id": dataset_id,
            "algorithm_name": origins,
            "description": f"{episodes[0].task}, agent {view.agent}, from MATE joint episodes. Origin: {origins}.",
            "minari_version": minari.__version__,
        }
    )
    return storage


def _resumed(data: Path) -> MinariStorage | None:
    """What an interrupted export has written, without its unfinished episode. None if that cannot be read."""
    try:
        storage = minari.MinariDataset(data).storage
        list(storage.get_episode_metadata(range(storage.total_episodes)))
    except (OSError, ValueError, KeyError, AssertionError):
        shutil.rmtree(data, ignore_errors=True)
        return None
    shutil.rmtree(data / str(storage.total_episodes), ignore_errors=True)
    return storage


def _contains(loaded: Any, written: Any) -> bool:
    if isinstance(written, dict):
        return all(_contains(loaded[key], value) for key, value in written.items())
    return bool(data_equivalence(np.asarray(loaded), np.asarray(written), exact=True))


def _check(data: Path, number: int, written: EpisodeBuffer, episode_id: str) -> None:
    loaded = minari.MinariDataset(data)[number]
    for name in ("observations", "actions", "rewards", "terminations", "truncations", "infos"):
        if not _contains(getattr(loaded, name), getattr(written, name)):
            raise ExportError(f"Minari reads back other {name} than episode {episode_id} has.")


def _write(
    data: Path,
    dataset_id: str,
    episodes: Sequence[Summary],
    view: View,
    report: Report,
    executor: Executor,
) -> None:
    storage = _resumed(data) or _create(data, dataset_id, episodes, view)
    missing = range(storage.total_episodes, len(episodes))
    jobs = ((number, EpisodeFile.at(episodes[number].path)) for number in missing)
    work = functools.partial(_work, view, view.rendering)
    for number, buffer in zip(missing, executor.map(work, jobs), strict=True):
        report(number, len(episodes))
        storage.update_episodes([buffer])
        _check(data, number, buffer, episodes[number].id)
    storage.update_episode_metadata(card.episode_record(summary, view) for summary in episodes)


def _namespaces(dataset_id: str) -> list[str]:
    """Those that the dataset lies in, outermost first."""
    try:
        namespace = parse_dataset_id(dataset_id)[0]
    except (ValueError, TypeError):
        raise InputError(
            f"{dataset_id!r} is not a Minari id, such as mate/bottle-relay-v0. "
            "A namespace needs two or more characters."
        ) from None
    if "data" in dataset_id.split("/"):
        raise InputError(
            "Minari cannot list its datasets if a namespace is called `data`. Choose another id."
        )
    return list(namespace_hierarchy(namespace))


def export_minari(
    store: EpisodeStore,
    dataset_id: str,
    view: View,
    selection: Selection,
    overwrite: bool = False,
    report: Report = lambda done, total: None,
    executor: Executor = HERE,
    root: Path | None = None,
) -> tuple[Path, int]:
    """Write ``dataset_id`` into ``root``, by default Minari's folder. Returns its path and its number of episodes."""
    namespaces = _namespaces(dataset_id)
    episodes = selection.of(store)
    check_one_definition(episodes)
    _senses(read_episode(episodes[0].path), view)
    root = root or get_dataset_path()
    out = (root / dataset_id).resolve()
    text = card.card(_LAYOUT.library, episodes, selection.held_out(store), view, TICK_HZ)
    destination = Destination(out, _LAYOUT, text, overwrite)
    with reserved(out):
        destination.check()
        with workspace(out, fingerprint(episodes, view, dataset_id)) as folder:
            _write(folder / "dataset/data", dataset_id, episodes, view, report, executor)
            for namespace in namespaces:
                with (
                    contextlib.suppress(FileExistsError),
                    (root / namespace / NAMESPACE_METADATA_FILENAME).open("x") as file,
                ):
                    file.write("{}")
            destination.publish(folder / "dataset")
    report(len(episodes), len(episodes))
    return root / dataset_id, len(episodes)
