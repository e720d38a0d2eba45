"""Checks that a stored episode is what its actions really do.

A walking robot is chaotic: rounding that differs between CPUs grows until the paths part. So the episode
is simulated again in windows of one second, each from an exact snapshot. Inside a window, the simulation
is put back on the stored row whenever it has drifted, and the drifts are added up. Rounding adds almost
nothing to that sum; a state that physics did not produce adds its whole distance.
"""

import hashlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from mate_data.codec import EpisodeFile, Summary
from mate_data.episode import JointEpisode, StoreError
from mate_data.jobs.executor import Executor, Report
from mate_data.jobs.journal import resumed
from mate_data.lineage import digest, lineage_problem
from mate_data.provenance import library_versions
from mate_data.restage import simulation_of, walker_of
from mate_envs.errors import MateError
from mate_envs.robot import action, g1
from mate_envs.simulation import Simulation

#: The most that any coordinate (metres, radians, quaternion entries) may drift within one window.
TOLERANCE = 0.02
_ROUNDING = 1e-5  # drift below this is the float32 of the stored rows
#: On another CPU, a threshold may be crossed this many ticks sooner or later.
_GRACE_TICKS = 10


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


class _Mismatch(Exception):
    def __init__(self, tick: int, what: str) -> None:
        super().__init__(f"tick {tick}: {what}")
        self.tick = tick


def _check_numbers(episode: JointEpisode) -> None:
    for rows in (*episode.actions.values(), *episode.intended_actions.values()):
        if (bad := ~((rows >= action.LOW) & (rows <= action.HIGH)).all(axis=1)).any():
            raise _Mismatch(int(bad.argmax()), "an action is out of bounds or not a number")
    for agent, observations in episode.observations.items():
        for key, rows in observations.items():
            if (bad := ~np.isfinite(rows).all(axis=1)).any():
                raise _Mismatch(int(bad.argmax()), f"{key} of {agent} is not a number")


class _Rerun:
    def __init__(self, episode: JointEpisode, simulation: Simulation) -> None:
        self._episode, self._simulation = episode, simulation
        self._actions = np.stack([episode.actions[agent] for agent in simulation.index.agents], axis=1)
        self._snapshot_at = {row: i for i, row in enumerate(episode.snapshots["row"].tolist())}
        self._drift = np.zeros(simulation.model.nq)
        self.worst_drift = self._reward = 0.0

    def run(self) -> None:
        episode, simulation = self._episode, self._simulation
        for row in range(0, len(episode) + 1, g1.TICK_HZ):
            if row not in self._snapshot_at:
                raise _Mismatch(row, "its snapshot is missing")
        simulation.restore(self._snapshot(0))
        self._compare(0)
        for row, actions in enumerate(self._actions, start=1):
            self._reward += simulation.step(actions)
            self._compare(row)
            if row in self._snapshot_at:
                # Progress and marks run on from the start, so that no snapshot can vouch for them.
                fresh = {
                    k: v for k, v in self._snapshot(row).items() if not k.startswith(("progress/", "physics/mocap"))
                }
                simulation.restore(simulation.snapshot() | fresh)
                self._drift[:] = 0
                self._compare(row)
        self._compare_outcome()

    def _snapshot(self, row: int) -> dict[str, np.ndarray]:
        return {name: stack[self._snapshot_at[row]] for name, stack in self._episode.snapshots.items()}

    def _compare(self, row: int) -> None:
        episode, simulation = self._episode, self._simulation
        data, world = simulation.data, simulation.world
        drift = np.abs(data.qpos - episode.qpos[row])
        if not (drift.max() < _ROUNDING and np.abs(data.qvel - episode.qvel[row]).max() < 100 * _ROUNDING):
            self._drift += drift
            self.worst_drift = max(self.worst_drift, float(self._drift.max()))
            if not self._drift.max() <= TOLERANCE or not np.isfinite(episode.qvel[row]).all():
                column = int(np.argmax(self._drift))
                joint = simulation.model.joint(int(np.searchsorted(simulation.model.jnt_qposadr, column, "right")) - 1)
                raise _Mismatch(row, f"{joint.name} is {self._drift[column]:.3g} from the physics (limit {TOLERANCE})")
            data.qpos, data.qvel = episode.qpos[row], episode.qvel[row]
        for name, poses in episode.objects.items():
            if not np.abs(world.position(name)[0] - poses[row, :3]).max() <= TOLERANCE:
                raise _Mismatch(row, f"the stored position of {name} is not where the scene has it")
        if row % _GRACE_TICKS == 0:  # without the gyro, which jumps when a foot lands a substep sooner
            stored = [episode.observations[agent]["agent_pos"][row, 3:] for agent in simulation.index.agents]
            if (
                np.abs(simulation.controller.proprioception(simulation.readings)[:, 3:24] - stored).max()
                > 2 * TOLERANCE
            ):
                raise _Mismatch(row, "a stored agent_pos is not what the robot measures")
        nearby = episode.milestones[max(0, row - _GRACE_TICKS) : row + _GRACE_TICKS + 1]
        if not nearby.min() <= world.milestone[0] <= nearby.max() and row < len(episode) - _GRACE_TICKS:
            raise _Mismatch(
                row, f"{world.milestone[0]} milestones are reached, but {episode.milestones[row]} are stored"
            )
        if simulation.progress.terminated[0] and row < len(episode) - _GRACE_TICKS:
            raise _Mismatch(row, f"the episode ends here ({simulation.progress.failure(0) or 'success'}), but goes on")

    def _compare_outcome(self) -> None:
        episode, progress = self._episode, self._simulation.progress
        for _ in range(_GRACE_TICKS if episode.terminated else 0):
            if not progress.terminated[0]:
                self._reward += self._simulation.step(self._actions[-1])
        success, failure = bool(progress.success[0]), progress.failure(0)
        if success != episode.success or (episode.terminated and failure != episode.failure):
            stored = "success" if episode.success else episode.failure or "no success"
            found = "success" if success else failure or "no success"
            raise _Mismatch(len(episode), f"it is stored as {stored}, but the rules give {found}")
        if progress.milestone[0] == episode.milestones[-1] and not abs(episode.rewards.sum() - self._reward) < 0.1:
            raise _Mismatch(len(episode), f"its rewards add up to {episode.rewards.sum():.3g}, not {self._reward:.3g}")


def _differing_versions(episode: JointEpisode) -> str:
    recorded = episode.provenance.get("versions", {})
    differing = [
        f"{name} {recorded[name]} then, {now} now"
        for name, now in library_versions().items()
        if recorded.get(name, now) != now
    ]
    return f" Versions differ: {'; '.join(differing)}." if differing else ""


def verify(episode: JointEpisode) -> Verdict:
    """Check lengths and numbers, and for a simulated episode also physics and outcome."""
    if errors := episode.length_errors():
        return Verdict(episode.id, "; ".join(errors))
    try:
        _check_numbers(episode)
    except _Mismatch as mismatch:
        return Verdict(episode.id, f"{mismatch}.", mismatch.tick)
    except (ValueError, TypeError) as error:
        return Verdict(episode.id, f"its actions or observations are no rows of numbers: {error}")
    if episode.scene is None:
        return Verdict(episode.id, "it is simulated, but has no scene" * (episode.provenance.get("world") == "sim"))
    if hashlib.sha256(episode.scene.mjcf.encode()).hexdigest() != episode.provenance.get("scene_sha256"):
        return Verdict(episode.id, "its scene is not the one that its provenance names")
    try:
        rerun = _Rerun(episode, simulation_of(episode, walker_of(episode)))
        rerun.run()
    except _Mismatch as mismatch:
        return Verdict(episode.id, f"{mismatch}.{_differing_versions(episode)}", mismatch.tick, rerun.worst_drift)
    except (MateError, ValueError, KeyError, IndexError, TypeError, AttributeError) as error:
        return Verdict(episode.id, f"it cannot be simulated: {error}{_differing_versions(episode)}")
    return Verdict(episode.id, drift=rerun.worst_drift)


def _verify_file(file: EpisodeFile) -> tuple[dict[str, Any], str | None]:
    try:
        episode = file.read()
    except StoreError as error:
        return asdict(Verdict(file.path.stem, str(error))), None
    return asdict(verify(episode)), digest(episode)


def verify_all(episodes: Mapping[str, Summary], executor: Executor, report: Report) -> list[Verdict]:
    """``verify`` for a store's episodes, with their checksums and their descent."""
    verdicts, digests = dict[str, Verdict](), dict[str, str]()
    results = resumed(
        _verify_file, [each.path for each in episodes.values()], executor, lambda it: not it[0]["problem"]
    )
    for (verdict, found), episode_id in zip(results, episodes, strict=True):
        verdicts[episode_id] = Verdict(**verdict)
        digests |= {episode_id: found} if found else {}
        report(len(verdicts), len(episodes))
    return [
        replace(verdict, problem=verdict.problem or lineage_problem(episodes[episode_id], episodes, digests))
        for episode_id, verdict in verdicts.items()
    ]
