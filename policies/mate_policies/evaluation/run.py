"""Runs the benchmark on the executor."""

import pickle
import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from mate_data.jobs.executor import Executor, Report
from mate_data.provenance import library_versions
from mate_envs.errors import InputError
from mate_envs.files import user_path
from mate_envs.options import whole_number
from mate_envs.walkers.finding import pinned
from mate_policies.evaluation.folder import FORMAT, Folder, read_result
from mate_policies.evaluation.statistics import check_comparable, paired, summary
from mate_policies.evaluation.team import Setup
from mate_policies.evaluation.trial import Attempt, Trial, run_pickled

EPISODES, MAX_EPISODES, MAX_SEED, MAX_VIDEOS = 50, 100_000, 2**32, 1000
_CONDITIONS = ("track", "pairing", "agent", "changed_options", "walker_sha256")


def _run(trial: Trial, jobs: Iterable[tuple[int, bool]], executor: Executor) -> Iterator[tuple[Attempt, bytes | None]]:
    if executor.is_here:
        return (trial.run(*job) for job in jobs)
    try:
        pickled, run = pickle.dumps((trial.setup, trial.conditions()["drivers"])), uuid.uuid4().hex
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise InputError(f"Workers cannot be sent this policy ({error}). Name it as module:function.") from error
    return executor.map(run_pickled, ((pickled, run, *job) for job in jobs))


def _result(
    trial: Trial, seeds: range, executor: Executor, folder: Folder | None, videos: int, report: Report
) -> dict[str, Any]:
    attempts = {seed: each for seed, each in (folder.attempts if folder else {}).items() if seed in seeds}
    missing = [seed for seed in seeds if seed not in attempts]

    def films() -> bool:
        return folder is not None and folder.filmed() < videos

    report(len(attempts), len(seeds))
    for attempt, episode in _run(trial, ((seed, films()) for seed in missing), executor):
        attempts[attempt.seed] = attempt
        if folder:
            folder.add(attempt, episode if films() else None)
        report(len(attempts), len(seeds))
    ordered, conditions = [attempts[seed] for seed in seeds], trial.conditions()
    figures = summary(ordered, conditions["milestone_names"])
    rest = {"versions": library_versions(), "attempts": [each._asdict() for each in ordered]}
    return {"format": FORMAT, **figures, **conditions, **rest}


def _is_result(against: Any) -> bool:
    path = user_path(against) if isinstance(against, str | Path) else None
    return path is not None and (path.suffix == ".json" or (path / "attempts.jsonl").is_file())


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
    seeds = range(whole_number("seed", seed, 0, MAX_SEED), seed + whole_number("episodes", episodes, 1, MAX_EPISODES))
    videos, executor = whole_number("videos", videos, 0, MAX_VIDEOS), Executor(workers, ray)
    setup = Setup(task, policy, agent, partner, pinned(options or {}), allow, n_action_steps)
    with closing((trial := Trial(setup)).env):
        conditions, other, rival = trial.conditions(), None, None
        if _is_result(against):
            other = read_result(user_path(against))
            check_comparable(conditions, seeds, other)
        elif against is not None:
            rival = Trial(replace(setup, policy=against, agent=trial.agent, cycle_hz=trial.cycle_hz))
        folder = None if out is None else Folder(user_path(out), conditions, seeds, overwrite)
        result = _result(trial, seeds, executor, folder, videos, report)
    if rival is not None:
        with closing(rival.env):
            kept = None if out is None else Folder(user_path(out) / "against", rival.conditions(), seeds, overwrite)
            other = _result(rival, seeds, executor, kept, 0, report)
        if kept:
            kept.write(other)
    if other is not None:
        name = getattr(against, "__name__", against) if rival is None else _name(other)
        result["comparison"] = {"other": str(name), "other_successes": other["successes"], **paired(result, other)}
        result["comparison"]["differs_in"] = [key for key in _CONDITIONS if result[key] != other.get(key)]
    if folder:
        folder.write(result)  # the score does not depend on the videos
        result["videos"] = folder.draw_videos() if videos else []
        folder.write(result)
    return result


def _name(result: Mapping[str, Any]) -> str:
    driver = result["drivers"].get(result["agent"]) or next(iter(result["drivers"].values()))
    return str(driver.get("name", driver["kind"]))
