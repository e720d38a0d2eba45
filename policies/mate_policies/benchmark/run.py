"""Runs a benchmark, or resumes it."""

import json
import warnings
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from mate_data.episode.codec import read_summary
from mate_data.episode.joint_episode import StoreError
from mate_data.episode.provenance import has_unknown_weights
from mate_data.jobs.executor import HERE, Executor, Report
from mate_data.jobs.versions import library_versions
from mate_data.store.locks import LOCK_NAME, locked
from mate_data.store.whole_file import written_whole
from mate_envs.base.errors import InputError
from mate_envs.base.options import whole_number
from mate_policies.benchmark.entrant import Entrant
from mate_policies.benchmark.folder import Folder
from mate_policies.benchmark.protocol import BenchmarkProtocol
from mate_policies.benchmark.reports.latex import latex
from mate_policies.benchmark.reports.page import page
from mate_policies.benchmark.reports.videos import film_failures
from mate_policies.benchmark.result import Benchmark, benchmark_result, case_result
from mate_policies.benchmark.suites import Case
from mate_policies.benchmark.trial import Outcome, Trial, note_of
from mate_policies.contract_checks import Mismatch
from mate_policies.evaluation.result import Conditions
from mate_policies.evaluation.runner import Runner

VIDEOS = 1
#: The page holds them all.
MAX_VIDEOS = 10
_START_AGAIN = "Choose another --out, or pass --overwrite to replace it."


class _Planned(NamedTuple):
    """A case that the policy can run, with the file of each of its trials."""

    case: Case
    conditions: Conditions
    files: dict[Trial, Path]


def run_benchmark(
    entrant: Entrant,
    protocol: BenchmarkProtocol,
    out: str | Path,
    *,
    name: str | None = None,
    videos: int = VIDEOS,
    overwrite: bool = False,
    executor: Executor = HERE,
    report: Report = lambda done, total: None,
) -> Benchmark:
    """Score a policy on some suites. If the run is stopped, the same call resumes it.

    Args:
        entrant: The policy.
        protocol: The suites, tasks and seeds.
        out: The result's folder. An earlier result of the same policy in it is extended.
        name: The policy's name in tables.
        videos: How many failures of each case the page shows.
        overwrite: Whether to replace an earlier result.
        executor: Where the episodes run.
        report: Is called with the number of finished episodes, and the number of all.

    Returns:
        The result, as `benchmark.json` holds it.
    """
    videos = whole_number("videos", videos, 0, MAX_VIDEOS)
    folder = Folder(out)
    folder.check_is_free()
    planned, not_run = _plan(entrant, protocol, folder)
    with locked(folder.path, folder.path / LOCK_NAME), executor.kept_open() as workers:
        if overwrite:
            folder.clear()
        _check_can_extend(folder, planned)
        folder.claim()
        files = [file for each in planned for file in each.files.values()]
        done = sum(file.exists() for file in files)
        report(done, len(files))
        for each in planned:
            for _ in _run_case(entrant, each, workers):
                done += 1
                report(done, len(files))

        cases = {
            case.id: case_result(case, conditions, _outcomes(trials))
            for case, conditions, trials in planned
        }
        title = name or folder.earlier_name() or entrant.default_name
        result = benchmark_result(title, protocol, cases, not_run, library_versions())
        # These come first, so that a failure of the videos loses no score.
        folder.write(folder.result, json.dumps(result, indent=2) + "\n")
        folder.write(folder.table, latex(result))
        filmed = film_failures(folder, protocol, cases, videos, workers)
        folder.write(folder.page, page(result, filmed))
    return result


def _plan(
    entrant: Entrant, protocol: BenchmarkProtocol, folder: Folder
) -> tuple[list[_Planned], dict[str, str]]:
    """Try every case before the first episode runs. Those that fail are given with the reason."""
    planned = []
    refusals: dict[str, InputError] = {}
    for case in protocol.cases().values():
        try:
            with closing(Runner(entrant.setup(case))) as runner:
                conditions = runner.conditions()
        except InputError as error:
            refusals[case.id] = error
            continue
        trials = protocol.trials(case, len(conditions["milestone_names"]))
        files = {trial: folder.episode(case, trial) for trial in trials}
        planned.append(_Planned(case, conditions, files))
    if not planned:
        raise next(iter(refusals.values()))
    for case_id, refusal in refusals.items():
        warnings.warn(f"{case_id} is not run. {refusal}", stacklevel=3)
    return planned, {case_id: _public_reason(error) for case_id, error in refusals.items()}


def _public_reason(error: InputError) -> str:
    """A result is shared, and other errors than these may name a folder of this machine."""
    if isinstance(error, Mismatch):
        return str(error).partition(". ")[0].removesuffix(".") + "."
    return "The policy or its partner could not be made for it."


def _check_can_extend(folder: Folder, planned: list[_Planned]) -> None:
    wanted = {file: each.conditions for each in planned for file in each.files.values()}
    for file in folder.stored_episodes():
        if file not in wanted:
            raise InputError(
                f"{folder.path} has {file.parent.name}/{file.name}, which this run would leave "
                f"out. Name its earlier suites, tasks and seeds too. {_START_AGAIN}"
            )
        try:
            provenance = read_summary(file).provenance
        except StoreError as error:
            raise InputError(f"{error}. Delete that file, and run the command again.") from error
        earlier = note_of(provenance)["conditions"]
        differing = [key for key, value in wanted[file].items() if earlier.get(key) != value]
        if provenance["versions"] != library_versions():
            differing.append("library versions")
        if differing:
            raise InputError(
                f"{folder.path} holds a run of {file.parent.name} that differs in its "
                f"{' and '.join(differing)}. {_START_AGAIN}"
            )


def _run_case(entrant: Entrant, planned: _Planned, executor: Executor) -> Iterator[None]:
    """Run the trials that have no file yet. It yields after each."""
    case, conditions, files = planned
    stored = [trial for trial, file in files.items() if file.exists()]
    missing = [trial for trial, file in files.items() if not file.exists()]
    must_repeat = stored and any(map(has_unknown_weights, conditions["drivers"].values()))
    if not missing and not must_repeat:
        return
    with closing(Runner(entrant.setup(case))) as runner:
        if runner.conditions() != conditions:
            raise InputError(
                f"The policy of {case.id} has changed since this command began. If it is still "
                "training, name one checkpoint."
            )
        if must_repeat:
            (repeated,) = runner.run_all(stored[:1], executor)
            earlier = read_summary(files[stored[0]]).provenance["actions_sha256"]
            if repeated.actions_sha256 != earlier:
                raise InputError(
                    f"The policy acts differently in {case.id} than in the stored episodes, so its "
                    f"weights may have changed. {_START_AGAIN}"
                )
        for recorded, trial in zip(runner.run_all(missing, executor), missing, strict=True):
            with written_whole(files[trial], ".h5", overwrite=False) as file:
                file.write(recorded.content)
            yield


def _outcomes(files: Mapping[Trial, Path]) -> dict[Trial, Outcome]:
    return {
        trial: note_of(read_summary(file).provenance)["outcome"] for trial, file in files.items()
    }
