"""Compares all that a policy trains on with a rerun: observations, milestones and rewards.

An exact rerun must give the stored values. Any other may cross a rule's threshold a few ticks
sooner or later, so there the values that the rules give get that much room.
"""

from collections.abc import Sequence

import numpy as np

from mate_data.episode.joint_episode import JointEpisode
from mate_data.verification.mismatch import Mismatch, refuse_ticks
from mate_data.verification.rerun import GRACE_TICKS, POSITION_ROUNDING, TOLERANCE, Rerun
from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_HZ
from mate_envs.observations.spaces import PRIVILEGED_KEY, proprio_names
from mate_envs.robot.noise import ENCODER_STEPS
from mate_envs.sim.progress import DONE
from mate_envs.sim.task import Task

#: The most that an entry of an observation may differ from what its state gives.
OBSERVATION_TOLERANCE = 0.005
#: How many states within rounding of a stored one are tried, to confirm a hold.
_NUDGES = 32


def check_columns(episode: JointEpisode, rerun: Rerun) -> None:
    """Raise a `Mismatch` for the first column of `episode` that `rerun` does not confirm."""
    _check_milestones(episode, rerun)
    _check_rewards(episode, rerun)
    for agent in rerun.simulation.index.agents:
        for key, names in proprio_names(rerun.simulation.layout).items():
            _check_observation(episode, rerun, agent, key, names)
        privileged_names = rerun.observer.privileged.names[agent]
        _check_observation(episode, rerun, agent, PRIVILEGED_KEY, privileged_names)


def _outside(stored: Array, found: Array, rerun: Rerun, tolerance: float) -> Array:
    """Where a stored value is not one that the rerun has at about that time."""
    # SciPy is slow to import, and every command imports this module.
    from scipy.ndimage import maximum_filter1d, minimum_filter1d

    window = 1 if rerun.is_exact else 2 * GRACE_TICKS + 1
    found = np.pad(found, (0, GRACE_TICKS), "edge")
    low = minimum_filter1d(found, window, mode="nearest")[: len(stored)]
    high = maximum_filter1d(found, window, mode="nearest")[: len(stored)]
    is_within = (low - tolerance <= stored) & (stored <= high + tolerance)
    return ~is_within


def _undecided_ticks(episode: JointEpisode, rerun: Rerun) -> int:
    """How many last states show a milestone that the rerun would reach just after its end."""
    last_milestone = episode.milestones[-1]
    if rerun.is_exact or last_milestone != rerun.milestones[-1] + 1:
        return 0
    return min(GRACE_TICKS, int((episode.milestones == last_milestone).sum()))


def _check_milestones(episode: JointEpisode, rerun: Rerun) -> None:
    decided = len(episode.milestones) - _undecided_ticks(episode, rerun)
    stored = episode.milestones[:decided]
    is_wrong = _outside(stored, np.array(rerun.milestones), rerun, 0)
    if is_wrong.any():
        t = int(is_wrong.argmax())
        found = rerun.milestones[t]
        raise Mismatch(t, f"{found} milestones are reached, but {stored[t]} are stored")
    gained = np.diff(episode.milestones, prepend=episode.milestones[0])
    refuse_ticks(gained < 0, "a stored milestone is lost again")


def _check_rewards(episode: JointEpisode, rerun: Rerun) -> None:
    """By their running sum, which does not depend on the tick in which a milestone is paid."""
    decided = len(episode) - _undecided_ticks(episode, rerun)
    stored = np.cumsum(episode.rewards[:decided], dtype=float)
    found = np.cumsum(rerun.rewards)
    tolerance = OBSERVATION_TOLERANCE if rerun.is_exact else 2 * TOLERANCE
    is_wrong = _outside(stored, found, rerun, tolerance)
    if is_wrong.any():
        t = int(is_wrong.argmax())
        raise Mismatch(t, f"its rewards add up to {stored[t]:.3g} here, not {found[t]:.3g}")


def _check_observation(
    episode: JointEpisode, rerun: Rerun, agent: str, key: str, names: Sequence[str]
) -> None:
    robot = rerun.simulation.index.robots[agent]
    stored = episode.observations[agent][key]
    found = rerun.observations[key][:, robot]
    if stored.shape != found.shape:
        raise Mismatch(0, f"{key} of {agent} has {stored.shape[1]} entries, not {found.shape[1]}")

    tolerance = OBSERVATION_TOLERANCE
    if "sensor_noise" in rerun.simulation.randomization:
        tolerance += ENCODER_STEPS.get(key, 0)
    is_wrong = np.abs(stored - found) > tolerance

    # Some entries jump at a threshold, so other rounding changes them by a lot.
    has_jumps = key == PRIVILEGED_KEY and not rerun.is_exact
    if has_jumps:
        for entry, wrong_ticks in _wrong_rule_entries(episode, rerun, stored, names).items():
            is_wrong[:, entry] = wrong_ticks
        decided = len(stored) - _undecided_ticks(episode, rerun)
        for entry in [number for number, name in enumerate(names) if name.endswith(DONE)]:
            is_wrong[:, entry] = False
            is_wrong[:decided, entry] = _outside(stored[:decided, entry], found[:, entry], rerun, 0)
    for t, entry in np.argwhere(is_wrong).tolist():
        value = stored[t, entry]
        may_be_borderline = has_jumps and ".holds_" in names[entry]
        if may_be_borderline and _is_borderline(episode, rerun, t, robot, entry, value):
            continue
        values = f"{value:.3g}, but the simulation gives {found[t, entry]:.3g}"
        raise Mismatch(t, f"{names[entry]} in {key} of {agent} is stored as {values}")


def _wrong_rule_entries(
    episode: JointEpisode, rerun: Rerun, stored: Array, names: Sequence[str]
) -> dict[int, Array]:
    """For the milestone and the rules' timers, the ticks at which no rerun could give them."""
    task = rerun.simulation.task
    milestone = names.index("milestone")
    milestone_timer = names.index("milestone_timer")
    failure_timer = names.index("failure_timer")
    return {
        milestone: stored[:, milestone] != episode.milestones,
        milestone_timer: _wrong_milestone_timer(episode, task, stored[:, milestone_timer]),
        failure_timer: _wrong_failure_timer(episode, task, stored[:, failure_timer]),
    }


def _hold_ticks(hold_s: float) -> int:
    return max(1, round(hold_s * TICK_HZ))


def _wrong_milestone_timer(episode: JointEpisode, task: Task, timer: Array) -> Array:
    by_milestone = np.array([_hold_ticks(rule.hold_s) for rule in task.milestones], float)
    hold_ticks = by_milestone.take(episode.milestones, mode="clip")
    ticks_held = timer * hold_ticks
    is_between_ticks = np.abs(ticks_held - ticks_held.round()) > OBSERVATION_TOLERANCE * hold_ticks
    return is_between_ticks | _runs_too_fast(timer, hold_ticks)


def _wrong_failure_timer(episode: JointEpisode, task: Task, timer: Array) -> Array:
    # A failure without a hold ends the episode at once, so only the last state can show it.
    holds = [_hold_ticks(rule.hold_s) for rule in task.failures]
    shortest = min((ticks for ticks in holds if ticks > 1), default=np.inf)
    hold_ticks = np.full(len(timer), shortest, float)
    if episode.terminated:
        hold_ticks[-1] = 1
    return _runs_too_fast(timer, hold_ticks)


def _runs_too_fast(timer: Array, hold_ticks: Array) -> Array:
    """Where a rule's timer leaves its range of 0 to 1, or gains more than one tick."""
    gain = np.diff(timer, prepend=timer[0])
    return (timer < 0) | (timer > 1) | (gain > 1 / hold_ticks + OBSERVATION_TOLERANCE)


def _is_borderline(
    episode: JointEpisode, rerun: Rerun, t: int, robot: int, entry: int, value: float
) -> bool:
    """Whether a state within rounding of the stored one gives `value`, as a light touch can."""
    simulation = rerun.simulation
    rng = np.random.default_rng(t)
    for _ in range(_NUDGES):
        nudge = rng.uniform(-1, 1, simulation.model.nq) * POSITION_ROUNDING
        simulation.data.qpos = episode.qpos[t] + nudge
        simulation.sense()
        if rerun.observer.vectors()[PRIVILEGED_KEY][0, robot, entry] == value:
            return True
    return False
