"""The device forms of `sim.facts` and `sim.progress`. The rules themselves need none."""

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.sim import facts, progress
from mate_envs.warp.forms.registry import form_of

form_of(facts.are_among)(np.isin)


@form_of(facts.write_facts)
def _write_facts(
    touching: Array,
    hands: Array,
    props: Array,
    movable: Array,
    holds: Array,
    of_props: Array,
    of_pairs: Array,
) -> None:
    thumb, palm, middle, index = (touching[:, movable][..., hands[..., part]] for part in range(4))
    holds[:] = (middle | index) & (thumb | palm)
    of_pairs[facts.HELD_BY][movable] = _envs_last(holds.any(axis=-1))
    of_props[facts.HELD] = of_pairs[facts.HELD_BY].any(axis=1)

    touched = _envs_last(touching[:, props])
    touches_robot = touched[:, : len(hands)]
    is_supported = touched[:, props].any(axis=1)
    is_released = ~touches_robot.any(axis=1)
    of_pairs[facts.CARRIED_BY][props] = touches_robot & ~is_supported[:, None]
    of_props[facts.RELEASED][props] = is_released
    of_props[facts.SUPPORTED][props] = is_supported
    of_props[facts.LOOSE][props] = ~of_props[facts.HELD][props] & ~is_supported
    of_props[facts.FLYING][props] = is_released & ~is_supported


def _envs_last(values: Array) -> Array:
    """From the axes (envs, a, b) to (a, b, envs)."""
    return values.mT.T


@form_of(facts.are_still)
def _are_still(state: Array, velocity: int, angular_velocity: int) -> Array:
    linear = state[:, velocity : velocity + 3]
    angular = state[:, angular_velocity : angular_velocity + 3]
    is_slow = np.vecdot(linear, linear) < facts.STILL_M_S**2
    return is_slow & (np.vecdot(angular, angular) < facts.STILL_RAD_S**2)


@form_of(progress.next_milestones)
def _next_milestones(reached: Array, total: int) -> range:
    """Only the device knows which are next, so all are tested."""
    return range(total)


@form_of(progress.count_tick)
def _count_tick(
    counted: Array,
    state: Array,
    heights: Array,
    tilt_cosines: Array,
    fallen_height_m: float,
    failing: Array,
    failure_holds: Array,
    met: Array,
    milestone_holds: Array,
    milestone: Array,
    milestone_ticks: Array,
    failure: Array,
    failure_ticks: Array,
    clocks: Array,
    reached: Array,
) -> None:
    is_running = counted & (failure == progress.NO_FAILURE) & (milestone < len(milestone_holds))

    falls = facts.has_fallen(state[:, heights], state[:, tilt_cosines], fallen_height_m)
    failing[: len(heights)] = falls.T
    np.copyto(failure_ticks, np.where(failing.T, failure_ticks + 1, 0), where=counted[:, None])
    has_fired = failure_ticks >= failure_holds
    fails = is_running & has_fired.any(axis=1)
    np.copyto(failure, 1 + has_fired.argmax(axis=1), where=fails)
    is_running &= ~fails

    is_next = np.minimum(milestone, len(met) - 1)[:, None] == np.arange(len(met))
    hold = (is_next * milestone_holds).sum(axis=1)
    is_met = (is_next & met.T).any(axis=1)
    np.copyto(milestone_ticks, np.where(is_met, milestone_ticks + 1, 0), where=is_running)
    advances = is_running & (milestone_ticks >= hold)
    milestone += advances
    milestone_ticks[advances] = 0
    reached[advances] = 1.0

    nearest_failure = (failure_ticks / failure_holds).max(axis=1)
    timers = np.column_stack([milestone, milestone_ticks / hold, nearest_failure])
    np.copyto(clocks[:, : timers.shape[1]], timers, where=counted[:, None])
