"""Checks that one stored episode is the trial that it stands for, and really ends as it says."""

import math
from contextlib import closing
from typing import NamedTuple

import numpy as np

from mate_data.episode.codec import EpisodeFile
from mate_data.episode.joint_episode import JointEpisode, StoreError
from mate_data.episode.provenance import as_json, mode_of, options_of, physics_of
from mate_data.verification.verdicts import MALFORMED, verify
from mate_envs.base.seeds import EVALUATION_SEEDS
from mate_envs.drivers.experts.style import SLOPPY
from mate_envs.envs.parallel import TeamEnv
from mate_envs.envs.view import ALL
from mate_envs.sim.physics import MUJOCO
from mate_envs.sim.progress import TIME_LIMIT
from mate_envs.sim.simulation import Simulation
from mate_policies.benchmark.contacts import Contacts, ForceLog
from mate_policies.benchmark.suites import TRAINED_APART, Case
from mate_policies.benchmark.trial import Trial, note_of

_START_TOLERANCE = 1e-6
#: How far each figure of the contacts may be off: as a share of its size, or else in its own unit.
#: On another CPU, the physics drifts, and a contact may begin a step sooner.
_WITHOUT_DRIFT = (0.01, Contacts(collisions=0, contact_s=0.03, peak_force_n=0.5))
_WITH_DRIFT = (0.5, Contacts(collisions=1, contact_s=0.2, peak_force_n=20))


class Claim(NamedTuple):
    """What an episode stands for."""

    case: Case
    trial: Trial


class _Rejected(Exception):
    """An episode is not what it claims to be."""


def episode_problem(job: tuple[Claim, EpisodeFile]) -> str:
    """Returns what is wrong with the episode of a worker's `job`, or `""`."""
    claim, file = job
    try:
        episode = file.read()
        options = {**claim.case.changes, "action_mode": mode_of(episode.provenance)}
        with closing(TeamEnv(claim.case.task_id, **options)) as env:
            env.begin(EVALUATION_SEEDS[claim.trial.seed])
            _check_conditions(episode, claim.case, env)
            _check_start(episode, claim.trial, env)
            _check_end(episode, claim.trial, env.max_cycles)
        _check_outcome(episode, claim.trial)
    except (_Rejected, StoreError) as error:
        return str(error)
    except MALFORMED as error:
        return f"it cannot be read: {error!r:.200}"
    return ""


def _require_equal(what: str, found: object, expected: object) -> None:
    if found != expected:
        raise _Rejected(f"its {what} should be {expected!r:.200}, and not {found!r:.200}.")


def _check_conditions(episode: JointEpisode, case: Case, env: TeamEnv) -> None:
    """`env` is built from the suite's own definition of the `case`."""
    provenance = episode.provenance
    conditions = note_of(provenance)["conditions"]
    _require_equal("task", {episode.task, conditions["task"]}, {env.entry.id})
    _require_equal("physics", physics_of(provenance), MUJOCO)
    options = as_json(env.task_options | env.env_options, "An option")
    _require_equal("options", options_of(provenance), options)
    _require_equal("stated options", conditions["options"], options)
    _require_equal("walker", provenance["walker_sha256"], env.walker_sha256)
    _require_equal("look", conditions["look"], case.options["look"])
    partner_look = conditions["changed_options"]["partner_look"]
    _require_equal("partner_look", partner_look, case.options["partner_look"])
    milestones = [rule.name for rule in env.task.milestones]
    _require_equal("milestones", conditions["milestone_names"], milestones)

    agent = conditions["agent"]
    partners = [robot for robot in env.possible_agents if agent not in (robot, ALL)]
    if case.partner is not None and not partners:
        raise _Rejected("its policy drives every robot, so it has no partner.")
    if case.partner != TRAINED_APART:
        style = SLOPPY.unusual() if case.partner == "sloppy" else {}
        for robot in partners:
            driver = provenance["drivers"][robot]
            found = {key: driver[key] for key in driver.keys() - {"role", "instruction"}}
            _require_equal(f"driver of {robot}", found, {"kind": "expert", **style})


def _check_start(episode: JointEpisode, trial: Trial, env: TeamEnv) -> None:
    """`env` is at the start that the trial's seed gives."""
    _require_equal("seed", episode.provenance["seed"], env.episode_seed)
    if episode.scene is None or episode.scene.mjcf != env.simulation.source.mjcf:
        made_by = episode.provenance["versions"]["mate-humanoid"]
        raise _Rejected(f"its scene is not the task's. It was made by MATE {made_by}.")
    _require_equal("first milestone", int(episode.milestones[0]), trial.phase)
    if trial.phase:  # experts have played up to there, and their play differs between CPUs
        return
    for name, values in env.simulation.snapshot().items():
        if not np.allclose(episode.snapshots[name][0], values, 0, _START_TOLERANCE):
            raise _Rejected(f"it does not begin at its seed's start: its {name} differs.")


def _check_end(episode: JointEpisode, trial: Trial, limit_ticks: int) -> None:
    """The rules' own endings are confirmed by the simulation."""
    if len(episode) > limit_ticks:
        raise _Rejected(f"it has {len(episode)} ticks, and the time limit is {limit_ticks}.")
    if not episode.terminated and not trial.ends_early_at(int(episode.milestones[-1])):
        _require_equal("ending", (episode.failure, len(episode)), (TIME_LIMIT, limit_ticks))


def _check_outcome(episode: JointEpisode, trial: Trial) -> None:
    logs: list[ForceLog] = []

    def attach_log(simulation: Simulation) -> None:
        logs.append(ForceLog(simulation))

    verdict = verify(episode, attach_log)
    if not verdict.ok:
        raise _Rejected(verdict.problem)
    found = Contacts.of(logs[0].forces_n[: len(episode)])
    noted = note_of(episode.provenance)["outcome"]
    stated = Contacts(noted["collisions"], noted["contact_s"], noted["peak_force_n"])
    share, tolerances = _WITH_DRIFT if verdict.drift else _WITHOUT_DRIFT
    is_near = all(
        math.isclose(one, other, rel_tol=share, abs_tol=tolerance)
        for one, other, tolerance in zip(stated, found, tolerances, strict=True)
    )
    for key, value in trial.outcome(episode, stated if is_near else found).items():
        _require_equal(f"outcome's {key}", noted.get(key), value)
