"""Compares every row of what a policy trains on with a rerun: observations, milestones and rewards.

An exact rerun must give the stored values. Any other may cross a rule's threshold a few ticks sooner or later,
so there the rules' own columns get that much room.
"""

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from mate_data.episode.joint_episode import JointEpisode
from mate_data.verification.mismatch import Mismatch, refuse_rows
from mate_data.verification.rerun import GRACE_TICKS, POSITION_ROUNDING, TOLERANCE, Rerun
from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_HZ
from mate_envs.observations.spaces import PRIVILEGED_KEY, proprio_names
from mate_envs.robot.noise import ENCODER_STEPS

#: The most that an entry of an observation may differ from what its row's state gives.
OBSERVATION_TOLERANCE = 0.005
_RULE_ENTRIES = ("milestone", "milestone_timer", "failure_timer")
_NUDGES = 32


def check_columns(episode: JointEpisode, rerun: Rerun) -> None:
    """Raise a ``Mismatch`` for the first column that the rerun does not confirm."""
    _check_milestones(episode, rerun)
    _check_rewards(episode, rerun)
    for agent, robot in rerun.simulation.index.robots.items():
        for key, names in {
            **proprio_names(rerun.simulation.layout),
            PRIVILEGED_KEY: rerun.observer.privileged.names[agent],
        }.items():
            stored = episode.observations[agent][key]
            found = np.array([row[key][0, robot] for row in rerun.observations])
            if stored.shape != found.shape:
                raise Mismatch(
                    0, f"{key} of {agent} has {stored.shape[1]} entries, not {found.shape[1]}"
                )
            is_wrong = np.abs(stored - found) > _tolerance(key, rerun)
            if key == PRIVILEGED_KEY and not rerun.is_exact:
                _allow_other_rounding(is_wrong, stored, names, episode, rerun, robot)
            if is_wrong.any():
                row, entry = np.argwhere(is_wrong)[0].tolist()
                values = (
                    f"{stored[row, entry]:.3g}, but the simulation gives {found[row, entry]:.3g}"
                )
                raise Mismatch(row, f"{names[entry]} in {key} of {agent} is stored as {values}")


def _tolerance(key: str, rerun: Rerun) -> float:
    has_encoder_steps = "sensor_noise" in rerun.simulation.randomization
    return OBSERVATION_TOLERANCE + (ENCODER_STEPS.get(key, 0) if has_encoder_steps else 0)


def _outside(stored: Array, found: Array, rerun: Rerun, tolerance: float) -> Array:
    """Where a stored value is not one that the rerun has at about that time."""
    window = 1 if rerun.is_exact else 2 * GRACE_TICKS + 1
    found = np.pad(found, (0, GRACE_TICKS), "edge")
    low = minimum_filter1d(found, window, mode="nearest")[: len(stored)]
    high = maximum_filter1d(found, window, mode="nearest")[: len(stored)]
    return ~((low - tolerance <= stored) & (stored <= high + tolerance))


def _undecided_rows(episode: JointEpisode, rerun: Rerun) -> int:
    """How many rows at the end show a milestone that the rerun would have reached just after the time limit."""
    if rerun.is_exact or episode.milestones[-1] != rerun.milestones[-1] + 1:
        return 0
    return min(GRACE_TICKS, int((episode.milestones == episode.milestones[-1]).sum()))


def _check_milestones(episode: JointEpisode, rerun: Rerun) -> None:
    stored = episode.milestones[: len(episode.milestones) - _undecided_rows(episode, rerun)]
    is_wrong = _outside(stored, np.array(rerun.milestones), rerun, 0)
    if is_wrong.any():
        row = int(is_wrong.argmax())
        raise Mismatch(
            row, f"{rerun.milestones[row]} milestones are reached, but {stored[row]} are stored"
        )
    refuse_rows(
        np.diff(episode.milestones, prepend=episode.milestones[0]) < 0,
        "a stored milestone is lost again",
    )


def _check_rewards(episode: JointEpisode, rerun: Rerun) -> None:
    """By their running sum, which does not depend on the tick in which a milestone is paid."""
    stored = np.cumsum(
        episode.rewards[: len(episode) - _undecided_rows(episode, rerun)], dtype=float
    )
    found = np.cumsum(rerun.rewards)
    is_wrong = _outside(
        stored, found, rerun, OBSERVATION_TOLERANCE if rerun.is_exact else 2 * TOLERANCE
    )
    if is_wrong.any():
        tick = int(is_wrong.argmax())
        raise Mismatch(
            tick, f"its rewards add up to {stored[tick]:.3g} here, not {found[tick]:.3g}"
        )


def _allow_other_rounding(
    is_wrong: Array,
    stored: Array,
    names: tuple[str, ...],
    episode: JointEpisode,
    rerun: Rerun,
    robot: int,
) -> None:
    """Judge the entries of ``environment_state`` anew that jump at a threshold. This changes ``is_wrong``."""
    task = rerun.simulation.task
    milestone, milestone_timer, failure_timer = map(names.index, _RULE_ENTRIES)
    is_wrong[:, milestone] = stored[:, milestone] != episode.milestones
    holds_s = np.array([rule.hold_s for rule in task.milestones]).take(
        episode.milestones, mode="clip"
    )
    ticks_held = stored[:, milestone_timer] * _ticks(holds_s)
    is_between_ticks = np.abs(ticks_held - ticks_held.round()) > OBSERVATION_TOLERANCE * _ticks(
        holds_s
    )
    is_wrong[:, milestone_timer] = is_between_ticks | _runs_too_fast(
        stored[:, milestone_timer], holds_s
    )
    # A failure without a hold ends the episode, so only the last row can show it.
    holds_s = np.full(
        len(stored),
        min((rule.hold_s for rule in task.failures if _ticks(rule.hold_s) > 1), default=1e9),
    )
    if episode.terminated:
        holds_s[-1] = 0
    is_wrong[:, failure_timer] = _runs_too_fast(stored[:, failure_timer], holds_s)
    for row, entry in np.argwhere(is_wrong).tolist():
        if ".holds_" not in names[entry] or not _is_borderline(
            episode, rerun, row, robot, entry, stored[row, entry]
        ):
            return
        is_wrong[row, entry] = False


def _ticks(hold_s: Array | float) -> Array:
    return np.maximum(1, np.round(np.multiply(hold_s, TICK_HZ)))


def _runs_too_fast(timer: Array, holds_s: Array) -> Array:
    """Where a rule's timer leaves its range of 0 to 1, or gains more than one tick."""
    gain = np.diff(timer, prepend=timer[0])
    return (timer < 0) | (timer > 1) | (gain > 1 / _ticks(holds_s) + OBSERVATION_TOLERANCE)


def _is_borderline(
    episode: JointEpisode, rerun: Rerun, row: int, robot: int, entry: int, value: float
) -> bool:
    """Whether a state within rounding of the stored row gives this value, as for a finger that barely touches."""
    simulation, rng = rerun.simulation, np.random.default_rng(row)
    for _ in range(_NUDGES):
        simulation.data.qpos = (
            episode.qpos[row] + rng.uniform(-1, 1, simulation.model.nq) * POSITION_ROUNDING
        )
        simulation.sense()
        if rerun.observer.vectors()[PRIVILEGED_KEY][0, robot, entry] == value:
            return True
    return False
