"""Confirms or rejects a result without its policy, by simulating its episodes again."""

import hashlib
import json
import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple, cast

import mate_data
import mate_envs
from mate_data.episode.codec import EpisodeFile, read_summary
from mate_data.episode.joint_episode import StoreError
from mate_data.jobs.executor import HERE, Executor, Report
from mate_data.jobs.versions import library_versions
from mate_data.verification.verdicts import MALFORMED
from mate_envs.base.cache import cache_folder, code_hash, keep
from mate_envs.base.errors import InputError
from mate_envs.base.files import sha256_of
from mate_envs.base.json_file import read_json
from mate_envs.tasks.registry import find_task
from mate_policies.benchmark.check_episode import Claim, episode_problem
from mate_policies.benchmark.folder import Folder
from mate_policies.benchmark.protocol import BenchmarkProtocol
from mate_policies.benchmark.result import FORMAT, Benchmark, benchmark_result, case_result
from mate_policies.benchmark.trial import Outcome, note_of
from mate_policies.evaluation.result import Conditions


class Checked(NamedTuple):
    """A result with the verdict on it.

    Attributes:
        result: What its `benchmark.json` says.
        episodes: How many episodes were simulated again.
        problems: All that is wrong. Without any, the result is confirmed.
    """

    result: Benchmark
    episodes: int
    problems: list[str]


def check_benchmark(
    path: str | Path,
    executor: Executor = HERE,
    report: Report = lambda done, total: None,
    trust_earlier_check: bool = False,
) -> Checked:
    """Check that a result's figures are what its stored episodes give.

    Args:
        path: The result's folder.
        executor: Where the episodes are simulated.
        report: Is called with the number of checked episodes, and the number of all.
        trust_earlier_check: Whether to skip the simulation if this machine has confirmed exactly
            these files before.

    Returns:
        The verdict. If the files disagree with each other, nothing is simulated.
    """
    folder = Folder(path)
    stated = _read(folder)
    try:
        claims, problems = _compare_files(folder, stated)
    except InputError:
        raise
    except MALFORMED as error:
        return Checked(stated, 0, [f"{folder.result.name} is damaged: {error!r:.200}"])
    if problems:
        return Checked(stated, 0, problems)

    # It lies in the user's cache, since a mark in the folder could come with the folder.
    mark = cache_folder() / "benchmark-checks" / _digest(folder, claims)
    if trust_earlier_check and mark.exists():
        return Checked(stated, 0, [])
    jobs = ((claim, EpisodeFile.at(file)) for file, claim in claims.items())
    found = executor.map(episode_problem, jobs)
    for done, (problem, file) in enumerate(zip(found, claims, strict=True), start=1):
        if problem:
            problems.append(f"{_short(file)}: {problem}")
        report(done, len(claims))
    if problems:
        mark.unlink(missing_ok=True)
    else:
        keep(mark, b"")
    return Checked(stated, len(claims), problems)


def _read(folder: Folder) -> Benchmark:
    if not folder.result.is_file():
        raise InputError(
            f"{folder.path} has no {folder.result.name}. "
            "Name the --out of `mate benchmark`. If that was stopped, run it again to finish it."
        )
    content = read_json(folder.result)
    if content.get("format") != FORMAT:
        raise InputError(
            f"{folder.result} has format {content.get('format')!r:.20}, "
            f"and this MATE reads {FORMAT}."
        )
    return cast(Benchmark, content)


def _compare_files(folder: Folder, stated: Benchmark) -> tuple[dict[Path, Claim], list[str]]:
    """Build the result again from what the episodes say of themselves, and compare the two."""
    protocol = BenchmarkProtocol.of(stated["protocol"])
    claims = {}
    problems = []
    cases = {}
    not_run = {}
    for case in protocol.cases().values():
        if case.id in stated["not_run"]:
            not_run[case.id] = str(stated["not_run"][case.id])
            continue
        if case.id not in stated["cases"]:
            problems.append(f"The case {case.id} is missing.")
            continue
        conditions = stated["cases"][case.id]["conditions"]
        trials = protocol.trials(case, len(conditions["milestone_names"]))
        outcomes = {}
        for trial in trials:
            file = folder.episode(case, trial)
            claims[file] = Claim(case, trial)
            try:
                outcomes[trial] = _noted_outcome(file, conditions, stated["versions"])
            except StoreError as error:
                problems.append(f"{_short(file)}: {error}")
        if len(outcomes) == len(trials):
            cases[case.id] = case_result(case, conditions, outcomes)

    for file in folder.stored_episodes():
        if file not in claims:
            problems.append(f"{_short(file)}: it is stored, but the result leaves it out.")
    if not claims:
        problems.append("The result has no case that was run.")
    if not problems:
        rebuilt = benchmark_result(
            str(stated["name"]), protocol, cases, not_run, stated["versions"]
        )
        for place, given, found in _differences(stated, rebuilt):
            problems.append(f"{place} is {given!r:.80}, but the episodes give {found!r:.80}.")
    return claims, problems


def _noted_outcome(file: Path, conditions: Conditions, versions: dict[str, str]) -> Outcome:
    """The outcome that an episode's file states. A `StoreError` says what is wrong with it."""
    if not file.is_file():
        raise StoreError("it is missing.")
    provenance = read_summary(file).provenance
    if "benchmark" not in provenance:
        raise StoreError("it is no episode of a benchmark.")
    note = note_of(provenance)
    differences = [
        *_differences(conditions, note["conditions"]),
        *_differences(versions, provenance["versions"], "versions"),
    ]
    if differences:
        place, given, found = differences[0]
        raise StoreError(f"the result has {place} = {given!r:.80}, but it ran with {found!r:.80}.")
    return note["outcome"]


def _differences(
    given: object, found: object, place: str = ""
) -> Iterator[tuple[str, object, object]]:
    """Each place at which two JSON values differ, with what each has there."""
    if isinstance(given, dict) and isinstance(found, dict):
        for key in found | given:
            yield from _differences(given.get(key), found.get(key), f"{place}.{key}".lstrip("."))
    elif isinstance(given, list) and isinstance(found, list):
        if len(given) != len(found):
            yield f"The length of {place}", len(given), len(found)
            return
        for index, (one, other) in enumerate(zip(given, found, strict=True)):
            yield from _differences(one, other, f"{place}[{index}]")
    elif isinstance(given, float) and isinstance(found, float):
        if not math.isclose(given, found, abs_tol=1e-9):
            yield place, given, found
    elif given != found:
        yield place, given, found


def _short(file: Path) -> str:
    return f"{file.parent.name}/{file.name}"


def _digest(folder: Folder, claims: Mapping[Path, Claim]) -> str:
    """A hash of the files, and of all the code that a check of them runs."""
    packages = [Path(str(package.__file__)).parent for package in (mate_envs, mate_data)]
    tasks = [find_task(claim.case.task_id).task_sha256 for claim in claims.values()]
    files = [sha256_of(file) for file in (folder.result, *claims)]
    parts = [code_hash(Path(__file__).parent, *packages), library_versions(), tasks, files]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
