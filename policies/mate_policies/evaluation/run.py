"""Runs the benchmark on the executor."""

import pickle
import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from mate_data.jobs.executor import Executor, Report
from mate_data.jobs.versions import library_versions
from mate_envs.base.errors import InputError
from mate_envs.base.files import user_path
from mate_envs.base.options import whole_number
from mate_envs.control.walkers.finding import pinned
from mate_policies.evaluation.folder import FORMAT, LOG, Folder, opened, read_result
from mate_policies.evaluation.statistics import check_comparable, paired, summary
from mate_policies.evaluation.team import Setup
from mate_policies.evaluation.trial import Rollout, Trial, run_pickled

EPISODES, MAX_EPISODES, MAX_SEED, MAX_VIDEOS = 50, 100_000, 2**32, 1000
_CONDITIONS = ("track", "pairing", "agent", "changed_options", "walker_sha256")
#: These count only where both results have them.
_OPTIONAL_CONDITIONS = ("rendering", "expert_sha256")


def _run(trial: Trial, jobs: Iterable[tuple[int, bool]], executor: Executor) -> Iterator[Rollout]:
    if executor.is_here:
        return (trial.run(*job) for job in jobs)
    try:
        pickled, run = pickle.dumps((trial.setup, trial.conditions())), uuid.uuid4().hex
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise InputError(
            f"Workers cannot be sent this policy ({error}). Name it as module:function."
        ) from error
    return executor.map(run_pickled, ((pickled, run, *job) for job in jobs))


def _result(
    trial: Trial,
    seeds: range,
    executor: Executor,
    folder: Folder | None,
    videos: int,
    report: Report,
) -> dict[str, Any]:
    attempts = {
        seed: each for seed, each in (folder.attempts if folder else {}).items() if seed in seeds
    }
    missing = [seed for seed in seeds if seed not in attempts]

    def films() -> bool:
        return folder is not None and folder.filmed() < videos

    report(len(attempts), len(seeds))
    if folder and folder.seed_to_repeat is not None:
        (repeated,) = _run(trial, [(folder.seed_to_repeat, False)], executor)
        folder.check_repeated(repeated)
    for rollout in _run(trial, ((seed, films()) for seed in missing), executor):
        attempts[rollout.attempt.seed] = rollout.attempt
        if folder:
            folder.add(rollout, films())
        report(len(attempts), len(seeds))
    ordered, conditions = [attempts[seed] for seed in seeds], trial.conditions()
    figures = summary(ordered, conditions["milestone_names"])
    rest = {"versions": library_versions(), "attempts": [each._asdict() for each in ordered]}
    return {"format": FORMAT, **figures, **conditions, **rest}


def _is_result(against: Any) -> bool:
    path = user_path(against) if isinstance(against, str | Path) else None
    return path is not None and (path.suffix == ".json" or (path / LOG).is_file())


def evaluate(
    task: str,
    policy: Any,
    episodes: int = EPISODES,
    seed: int = 0,
    *,
    agent: str | None = None,
    partner: Any = "expert",
    options: Mapping[str, Any] | None = None,
    allow: Collection[str] = (),
    n_action_steps: int | None = None,
    against: Any = None,
    out: str | Path | None = None,
    videos: int = 3,
    overwrite: bool = False,
    workers: int | None = None,
    ray: str | None = None,
    report: Report = lambda done, total: None,
) -> dict[str, Any]:
    """Score a policy on ``episodes`` evaluation seeds from ``seed`` on. Returns what ``mate eval --json`` prints."""
    seeds = range(
        whole_number("seed", seed, 0, MAX_SEED),
        seed + whole_number("episodes", episodes, 1, MAX_EPISODES),
    )
    videos, executor = whole_number("videos", videos, 0, MAX_VIDEOS), Executor(workers, ray)
    setup = Setup(task, policy, agent, partner, pinned(options or {}), allow, n_action_steps)
    with ExitStack() as exits:

        def folder_of(trial: Trial, inside: str = "") -> Folder | None:
            if out is None:
                return None
            return exits.enter_context(
                opened(user_path(out) / inside, trial.conditions(), seeds, overwrite)
            )

        trial = Trial(setup)
        exits.enter_context(closing(trial.env))
        other, rival = None, None
        if _is_result(against):
            other = read_result(user_path(against))
            check_comparable(trial.conditions(), seeds, other)
        elif against is not None:
            rival = Trial(
                replace(setup, policy=against, agent=trial.agent, cycle_hz=trial.cycle_hz)
            )
            exits.enter_context(closing(rival.env))
        folder = folder_of(trial)
        rivals_folder = None if rival is None else folder_of(rival, "against")
        result = _result(trial, seeds, executor, folder, videos, report)
        if rival is not None:
            other = _result(rival, seeds, executor, rivals_folder, 0, report)
            if rivals_folder:
                rivals_folder.write(other)
        if other is not None:
            result["comparison"] = _comparison(result, other)
        if folder:
            folder.write(result)  # the score does not depend on the videos
            result["videos"] = folder.draw_videos() if videos else []
            folder.write(result)
    return result


def _comparison(result: Mapping[str, Any], other: Mapping[str, Any]) -> dict[str, Any]:
    shared = [key for key in _OPTIONAL_CONDITIONS if key in result and key in other]
    return {
        "other": _name(other),
        "other_successes": other["successes"],
        **paired(result, other),
        "differs_in": [key for key in (*_CONDITIONS, *shared) if result[key] != other.get(key)],
    }


def _name(result: Mapping[str, Any]) -> str:
    driver = result["drivers"].get(result["agent"]) or next(iter(result["drivers"].values()))
    return str(driver.get("name", driver["kind"]))
