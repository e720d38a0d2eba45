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
from typing import NamedTuple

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

from mate_data.episode.codec import Summary, read_episode
from mate_data.episode.provenance import options_of, wording_of
from mate_data.exports import card, first_release
from mate_data.exports.copies import Copy, CopyJob, copies_of
from mate_data.exports.episodes import episodes_to_export
from mate_data.exports.instructions import new_wording
from mate_data.exports.minari_buffer import checked_configs, episode_buffer
from mate_data.exports.private_paths import public
from mate_data.exports.publishing import DatasetFormat, Destination
from mate_data.exports.staging import ExportError, fingerprint, reserved, workspace
from mate_data.exports.view import EACH, View, check_rendering, label_names
from mate_data.jobs.executor import HERE, Executor, Report
from mate_data.playback.rebuild import entry_of, rebuild_options, task_of
from mate_data.store.episode_store import EpisodeStore
from mate_data.store.selection import Selection
from mate_envs.base.clock import TICK_HZ
from mate_envs.base.errors import InputError
from mate_envs.envs.config import DEFAULTS
from mate_envs.sim.progress import TIME_LIMIT
from mate_envs.sim.wording import DEFAULT, RANDOM

_FORMAT = DatasetFormat(
    library="Minari",
    entry="data/metadata.json",
    loaded=re.compile(r"data/\d+/(?![._]|metadata\.json).+"),
    recognise=first_release.minari_export,
)


class _Job(NamedTuple):
    number: int
    copy: CopyJob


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
    """Writes a Minari dataset. If the export is interrupted, the same call resumes it.

    Args:
        store: The episodes.
        dataset_id: The dataset's id, such as `"mate/bottle-relay-v0"`.
        view: Whose observations to take, and which.
        selection: Which episodes to take. They must have one task and the same options.
        overwrite: Whether to replace an earlier export with this id, or an unfinished one that has
            another look.
        report: Is called with the number of episodes that are done, and the number of all.
        executor: Where the episodes are converted and rendered.
        root: The folder that holds the datasets. The default is Minari's own.

    Returns:
        The dataset's folder and its number of episodes. Each copy counts.
    """
    if view.agent == EACH:
        raise InputError(
            "A Minari dataset has one environment, and so one --agent: a robot, or all."
        )
    namespaces = _namespaces(dataset_id)
    episodes = episodes_to_export(store, selection)
    copies = copies_of(episodes, view)
    checked_configs(read_episode(episodes[0].path), view)
    root = root or get_dataset_path()
    out = (root / dataset_id).resolve()
    text = card.card(_FORMAT.library, episodes, selection.held_out(store), view, TICK_HZ)
    destination = Destination(out, _FORMAT, text, overwrite)
    with reserved(out):
        destination.check()
        job = fingerprint(episodes, view, dataset_id)
        with workspace(out, job, view.look_config, overwrite) as folder:
            _write(folder / "dataset/data", dataset_id, copies, view, report, executor)
            for namespace in namespaces:
                _mark_as_namespace(root / namespace)
            destination.publish(folder / "dataset")
    report(len(copies), len(copies))
    return root / dataset_id, len(copies)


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


def _mark_as_namespace(folder: Path) -> None:
    marker = folder / NAMESPACE_METADATA_FILENAME
    with contextlib.suppress(FileExistsError), marker.open("x") as file:
        file.write("{}")


def _write(
    data: Path,
    dataset_id: str,
    copies: Sequence[Copy],
    view: View,
    report: Report,
    executor: Executor,
) -> None:
    episodes = [copy.summary for copy in copies]
    storage = _resumed(data) or _create(data, dataset_id, episodes, view)
    missing = range(storage.total_episodes, len(episodes))
    jobs = (_Job(number, copies[number].job()) for number in missing)
    buffers = executor.map(functools.partial(_convert, view, view.rendering), jobs)
    for number, buffer in zip(missing, buffers, strict=True):
        report(number, len(episodes))
        storage.update_episodes([buffer])
        _read_back(data, number, buffer, episodes[number].id)
    storage.update_episode_metadata(card.episode_record(copy, view) for copy in copies)


def _convert(view: View, rendering: str, job: _Job) -> EpisodeBuffer:
    check_rendering(view, rendering)
    return episode_buffer(job.copy.file.read(), view, job.number, job.copy.look_key)


def _resumed(data: Path) -> MinariStorage | None:
    """What an interrupted export has written, less its unfinished episode, if that can be read."""
    try:
        storage = minari.MinariDataset(data).storage
        list(storage.get_episode_metadata(range(storage.total_episodes)))
    except (OSError, ValueError, KeyError, AssertionError):
        shutil.rmtree(data, ignore_errors=True)
        return None
    shutil.rmtree(data / str(storage.total_episodes), ignore_errors=True)
    return storage


def _create(data: Path, dataset_id: str, episodes: Sequence[Summary], view: View) -> MinariStorage:
    """Makes an empty dataset.

    Minari's usual function takes the folder from an environment variable, which all threads share.
    """
    with closing(_environment(episodes, view)) as env:
        assert env.spec is not None
        # Minari's `recover_environment` will make it from this JSON, so that must work.
        stored_spec = EnvSpec.from_json(env.spec.to_json())
        gymnasium.make(stored_spec).close()
        options = public(env.spec.kwargs)
        if not view.look_config.is_plain:  # a record has no folders, so it is not tried above
            options["look"] = view.look_config.record()
        data.mkdir(parents=True)
        storage = MinariStorage.new(
            data,
            env.observation_space,
            env.action_space,
            replace(env.spec, kwargs=options),
            data_format="arrow" if view.obs_mode == "pixels" else "parquet",
            jpeg_encoding=False,
        )
    origins = ", ".join(sorted({summary.provenance["origin"] for summary in episodes}))
    description = (
        f"{episodes[0].task}, agent {view.agent}, from MATE joint episodes. Origin: {origins}."
    )
    metadata: dict[str, object] = {
        "dataset_id": dataset_id,
        "algorithm_name": origins,
        "description": description,
        "minari_version": minari.__version__,
    }
    if view.segmentation:
        metadata["segmentation_names"] = label_names(read_episode(episodes[0].path))
    storage.update_metadata(metadata)
    return storage


def _environment(episodes: Sequence[Summary], view: View) -> gymnasium.Env[object, object]:
    """The one environment in which all the episodes can be repeated."""
    settings = {_setting(summary) for summary in episodes}
    if len(settings) > 1:
        raise InputError(
            "A Minari dataset has one environment, but these episodes have several: "
            f"{'; '.join(sorted(settings))}. Choose one with --task and --option."
        )
    first = read_episode(episodes[0].path)
    task_limit = math.ceil(task_of(first).time_limit_s * TICK_HZ)
    options = {
        **rebuild_options(first),
        "agent": view.agent,
        "obs_mode": view.obs_mode,
        **_time_limit(episodes, task_limit),
    }
    if view.obs_mode == "pixels":
        options |= {
            "cameras": view.cameras,
            "image_size": view.image_size,
            "depth": view.depth,
            "partner_look": view.partner_look,
            "fine_images": view.fine,
        }
    # Minari combines only datasets with equal options, and older ones lack these.
    for name in ("renderer", "segmentation", "camera_info", "observe_instruction"):
        if getattr(view, name) != DEFAULTS[name]:
            options[name] = getattr(view, name)
    entry = entry_of(episodes[0].task)
    if "wording" not in entry.defaults:  # a task may have an argument of its own with that name
        options["wording"] = _wording(episodes, view)
        if options["wording"] == DEFAULT:
            del options["wording"]
    return gymnasium.make(entry.id, **options)  # type: ignore[arg-type]  # it checks them


def _setting(summary: Summary) -> str:
    """The task and the options in which the episodes of a dataset must agree."""
    options = options_of(summary.provenance)
    if wording_of(summary.provenance) != DEFAULT:
        del options["wording"]
    return f"{summary.task} {options}"


def _wording(episodes: Sequence[Summary], view: View) -> str:
    """The option `wording` that gives all the exported sentences."""
    wordings = {
        new_wording(summary.provenance, view.wording) or wording_of(summary.provenance)
        for summary in episodes
    }
    return wordings.pop() if len(wordings) == 1 else RANDOM


def _time_limit(episodes: Sequence[Summary], task_limit: int) -> dict[str, int]:
    """The option that lets every episode run to its end, and stops those that timed out there."""
    longest = max(summary.ticks for summary in episodes)
    timed_out = any(
        summary.ticks == longest
        and summary.failure == TIME_LIMIT
        and not summary.provenance.get("restored")
        for summary in episodes
    )
    if longest > task_limit:
        rounded_up = task_limit * math.ceil(longest / task_limit)
        return {"max_cycles": longest if timed_out else rounded_up}
    if timed_out and longest < task_limit:
        # This is the only option in which datasets may differ and still be combined.
        return {"max_episode_steps": longest}
    return {}


def _read_back(data: Path, number: int, written: EpisodeBuffer, episode_id: str) -> None:
    loaded = minari.MinariDataset(data)[number]
    for name in ("observations", "actions", "rewards", "terminations", "truncations", "infos"):
        if not _contains(getattr(loaded, name), getattr(written, name)):
            raise ExportError(f"Minari reads back other {name} than episode {episode_id} has.")


def _contains(loaded: object, written: object) -> bool:
    """Both are arrays, or nested dicts of arrays."""
    if isinstance(written, dict) and isinstance(loaded, dict):
        return all(_contains(loaded[key], value) for key, value in written.items())
    return bool(data_equivalence(np.asarray(loaded), np.asarray(written), exact=True))
