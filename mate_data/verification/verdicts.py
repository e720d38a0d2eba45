"""Runs the checks on one episode, or on a store, and gives each episode a verdict."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypedDict

from mate_data.episode.codec import EpisodeFile, Summary
from mate_data.episode.joint_episode import JointEpisode, StoreError
from mate_data.episode.lineage import digest, lineage_problem
from mate_data.episode.provenance import physics_of
from mate_data.jobs.executor import Executor, Report
from mate_data.jobs.versions import library_versions
from mate_data.playback.rebuild import check_unedited, simulation_of, walker_of
from mate_data.store.journal import resumed
from mate_data.verification.columns import check_columns
from mate_data.verification.mismatch import Mismatch
from mate_data.verification.rerun import Rerun
from mate_data.verification.without_physics import check_labels, check_numbers, check_sensors
from mate_envs.base.errors import MateError
from mate_envs.sim.physics import MUJOCO
from mate_envs.sim.simulation import Simulation

#: What checking a malformed episode can raise.
MALFORMED = (MateError, ValueError, KeyError, IndexError, TypeError, AttributeError)


@dataclass(frozen=True)
class Verdict:
    """The result of verifying one episode.

    Attributes:
        id: The episode's id.
        problem: What is wrong with it, or `""`.
        first_bad_tick: Where it first goes wrong, if the problem has a time.
        drift: How far the physics drifted in the worst one-second window, in metres or radians.
            None if it was not simulated.
    """

    id: str
    problem: str = ""
    first_bad_tick: int | None = None
    drift: float | None = None

    @property
    def ok(self) -> bool:
        """Whether the episode passed every check."""
        return not self.problem


def verify(episode: JointEpisode, prepare: Callable[[Simulation], None] | None = None) -> Verdict:
    """Check that an episode is what its actions really do.

    Lengths and numbers are checked for every episode. A simulated one is also simulated again, to
    check its physics, observations, rewards and outcome.

    Args:
        episode: The episode.
        prepare: Is given the new simulation before its first tick, to attach a probe.

    Returns:
        The verdict. A faulty episode raises no error.
    """
    if errors := episode.length_errors():
        return Verdict(episode.id, "; ".join(errors))
    if episode.scene is None and episode.provenance.get("world") == "sim":
        return Verdict(episode.id, "it is simulated, but has no scene")
    try:
        check_numbers(episode)
        if episode.scene is None:
            check_sensors(episode)
            check_labels(episode)
            return Verdict(episode.id)
    except Mismatch as mismatch:
        return Verdict(episode.id, f"{mismatch}.", mismatch.tick)
    except MALFORMED as error:
        return Verdict(episode.id, f"its actions or observations cannot be read: {error}")
    scene_sha256 = hashlib.sha256(episode.scene.mjcf.encode()).hexdigest()
    if scene_sha256 != episode.provenance.get("scene_sha256"):
        return Verdict(episode.id, "its scene is not the one that its provenance names")
    return _verify_simulated(episode, prepare)


def _verify_simulated(
    episode: JointEpisode, prepare: Callable[[Simulation], None] | None
) -> Verdict:
    try:
        check_unedited(episode)
        simulation = simulation_of(episode, walker_of(episode))
        if prepare:
            prepare(simulation)
        rerun = Rerun(episode, simulation)
        rerun.run()
        check_columns(episode, rerun)
        check_labels(episode)
    except Mismatch as mismatch:
        problem = f"{mismatch}.{_other_physics(episode)}{_differing_versions(episode)}"
        return Verdict(episode.id, problem, mismatch.tick, rerun.worst_drift)
    except MALFORMED as error:
        return Verdict(episode.id, f"it cannot be simulated: {error}{_differing_versions(episode)}")
    return Verdict(episode.id, drift=rerun.worst_drift)


def _other_physics(episode: JointEpisode) -> str:
    physics = physics_of(episode.provenance)
    if physics == MUJOCO:
        return ""
    return f" It was recorded with physics={physics!r}, and checked on MuJoCo's CPU engine."


def _differing_versions(episode: JointEpisode) -> str:
    recorded = episode.provenance.get("versions", {})
    differing = [
        f"{name} {recorded[name]} then, {installed} now"
        for name, installed in library_versions().items()
        if recorded.get(name, installed) != installed
    ]
    return f" Versions differ: {'; '.join(differing)}." if differing else ""


class _FileResult(TypedDict):
    """A verdict as JSON values, with the episode's digest if the file could be read."""

    id: str
    problem: str
    first_bad_tick: int | None
    drift: float | None
    digest: str | None


def _file_result(verdict: Verdict, episode_digest: str | None) -> _FileResult:
    return _FileResult(
        id=verdict.id,
        problem=verdict.problem,
        first_bad_tick=verdict.first_bad_tick,
        drift=verdict.drift,
        digest=episode_digest,
    )


def _check_file(file: EpisodeFile) -> _FileResult:
    try:
        episode = file.read()
    except StoreError as error:
        return _file_result(Verdict(file.path.stem, str(error)), None)
    return _file_result(verify(episode), digest(episode))


def verify_all(
    episodes: Mapping[str, Summary], executor: Executor, report: Report
) -> list[Verdict]:
    """Verify a store's episodes, with their checksums and their lineage. It can resume.

    Args:
        episodes: All episodes of the store, by id.
        executor: Where the simulations run.
        report: Is told the progress.

    Returns:
        A verdict for each episode, in the same order.
    """
    paths = [summary.path for summary in episodes.values()]
    each_result = resumed(_check_file, paths, executor, lambda result: not result["problem"])
    results: dict[str, _FileResult] = {}
    digests: dict[str, str] = {}
    for result, episode_id in zip(each_result, episodes, strict=True):
        results[episode_id] = result
        if result["digest"]:
            digests[episode_id] = result["digest"]
        report(len(results), len(episodes))

    verdicts = []
    for episode_id, result in results.items():
        problem = result["problem"] or lineage_problem(episodes[episode_id], episodes, digests)
        verdicts.append(Verdict(result["id"], problem, result["first_bad_tick"], result["drift"]))
    return verdicts
