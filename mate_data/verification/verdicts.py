"""Runs the checks on one episode, or on a store, and gives each episode a verdict."""

import hashlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from mate_data.episode.codec import EpisodeFile, Summary
from mate_data.episode.joint_episode import JointEpisode, StoreError
from mate_data.episode.lineage import digest, lineage_problem
from mate_data.jobs.executor import Executor, Report
from mate_data.jobs.versions import library_versions
from mate_data.playback.rebuild import check_unedited, simulation_of, walker_of
from mate_data.store.journal import resumed
from mate_data.verification.columns import check_columns
from mate_data.verification.mismatch import Mismatch
from mate_data.verification.rerun import Rerun
from mate_data.verification.without_physics import check_labels, check_numbers, check_sensors
from mate_envs.base.errors import MateError

_MALFORMED = (MateError, ValueError, KeyError, IndexError, TypeError, AttributeError)


@dataclass(frozen=True)
class Verdict:
    """``problem`` is empty if the episode is sound. ``drift`` is the worst window's; None if physics was not run."""

    id: str
    problem: str = ""
    first_bad_tick: int | None = None
    drift: float | None = None

    @property
    def ok(self) -> bool:
        return not self.problem


def _differing_versions(episode: JointEpisode) -> str:
    recorded = episode.provenance.get("versions", {})
    differing = [
        f"{name} {recorded[name]} then, {now} now"
        for name, now in library_versions().items()
        if recorded.get(name, now) != now
    ]
    return f" Versions differ: {'; '.join(differing)}." if differing else ""


def verify(episode: JointEpisode) -> Verdict:
    """Check lengths and numbers, and for a simulated episode also its physics, observations, rewards and outcome."""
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
    except _MALFORMED as error:
        return Verdict(episode.id, f"its actions or observations cannot be read: {error}")
    if hashlib.sha256(episode.scene.mjcf.encode()).hexdigest() != episode.provenance.get(
        "scene_sha256"
    ):
        return Verdict(episode.id, "its scene is not the one that its provenance names")
    return _verify_simulated(episode)


def _verify_simulated(episode: JointEpisode) -> Verdict:
    try:
        check_unedited(episode)
        rerun = Rerun(episode, simulation_of(episode, walker_of(episode)))
        rerun.run()
        check_columns(episode, rerun)
        check_labels(episode)
    except Mismatch as mismatch:
        return Verdict(
            episode.id,
            f"{mismatch}.{_differing_versions(episode)}",
            mismatch.tick,
            rerun.worst_drift,
        )
    except _MALFORMED as error:
        return Verdict(episode.id, f"it cannot be simulated: {error}{_differing_versions(episode)}")
    return Verdict(episode.id, drift=rerun.worst_drift)


def _verify_file(file: EpisodeFile) -> tuple[dict[str, Any], str | None]:
    try:
        episode = file.read()
    except StoreError as error:
        return asdict(Verdict(file.path.stem, str(error))), None
    return asdict(verify(episode)), digest(episode)


def verify_all(
    episodes: Mapping[str, Summary], executor: Executor, report: Report
) -> list[Verdict]:
    """``verify`` for a store's episodes, with their checksums and their descent."""
    verdicts, digests = dict[str, Verdict](), dict[str, str]()
    results = resumed(
        _verify_file,
        [each.path for each in episodes.values()],
        executor,
        lambda it: not it[0]["problem"],
    )
    for (verdict, found), episode_id in zip(results, episodes, strict=True):
        verdicts[episode_id] = Verdict(**verdict)
        digests |= {episode_id: found} if found else {}
        report(len(verdicts), len(episodes))
    return [
        replace(
            verdict,
            problem=verdict.problem or lineage_problem(episodes[episode_id], episodes, digests),
        )
        for episode_id, verdict in verdicts.items()
    ]
