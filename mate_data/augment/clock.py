"""Each robot plays the source on its own clock, and waits for partners where the order matters."""

import math
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from mate_data.augment.reference import GAP_TICKS, Reference
from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_HZ

#: The share of the time limit that a variant is planned to take at most.
USABLE_TIME = 0.85
#: Robots that are nearer to each other than this work closely together.
_NEAR_M = 1.2
#: How far a robot may be ahead of one that it works with closely.
_LEAD_TICKS = 10
_EVENT_MARGIN_TICKS = 15
#: The most that a clock's rate changes in one tick.
_RATE_STEP = 0.1

_SLOWEST_PACE = 0.75
_FASTEST_PACE = 1.2
_WAIT_RANGE_S = (0.5, 3.0)
_MOST_WAITS = 3
_SHORTEST_REST_TICKS = 10


@dataclass(frozen=True)
class Timing:
    """How one robot plays the source.

    Attributes:
        pace: Its speed relative to the source.
        waits_s: By tick of the source, how many seconds it waits there.
    """

    pace: float = 1.0
    waits_s: dict[int, float] = field(default_factory=dict)


def sample_timings(
    reference: Reference, time_limit_s: float, rng: np.random.Generator
) -> dict[str, Timing]:
    """Sample a pace and some waits for each robot. Waits fall where the robot rests anyway.

    Args:
        reference: The source.
        time_limit_s: The variant's time limit. The paces may use up half of the time that the
            source leaves, and the waits the other half.
        rng: The source of randomness.

    Returns:
        The timing of each robot.
    """
    duration_s = reference.episode.duration_s
    spare_s = max(0.0, USABLE_TIME * time_limit_s - duration_s)
    slowest_pace = max(_SLOWEST_PACE, duration_s / (duration_s + spare_s / 2))
    most_waiting_s = spare_s / 2 / len(reference.agents)
    timings = {}
    for agent in reference.agents:
        waits_s = _sample_waits(reference, agent, most_waiting_s, rng)
        pace = round(rng.uniform(slowest_pace, _FASTEST_PACE), 3)
        timings[agent] = Timing(pace, waits_s)
    return timings


def _sample_waits(
    reference: Reference, agent: str, most_s: float, rng: np.random.Generator
) -> dict[int, float]:
    rests = reference.rests(agent, _SHORTEST_REST_TICKS)
    candidates = [0] + [rest.middle for rest in rests if rest.end < reference.last_tick]
    shuffled = rng.permutation(candidates).tolist()
    ticks = shuffled[: rng.integers(_MOST_WAITS) + 1]
    waits_s = rng.uniform(*_WAIT_RANGE_S, len(ticks))
    waits_s *= min(1, most_s / waits_s.sum())
    return dict(sorted(zip(ticks, waits_s.round(2).tolist(), strict=True)))


def _needed_ticks(reference: Reference, agent: str, partner: str) -> Array:
    """For each tick, the tick that the partner must have reached before the robot plays it.

    It is never a later one, so two clocks cannot block each other.
    """
    ticks = np.arange(reference.last_tick + 1)
    are_close = reference.world.distance(agent, partner) < _NEAR_M
    for prop in reference.world.index.movable:
        are_close |= reference.handling(agent, prop) & reference.handling(partner, prop)
    needed = np.where(are_close, ticks - _LEAD_TICKS, 0)

    # Whatever the partner had done by the end of a rest may have been the cue to go on.
    for rest in reference.rests(agent, TICK_HZ):
        t = max(rest.begin, rest.end - _LEAD_TICKS)
        needed[t] = max(needed[t], t - 1)

    # Events that clearly came one after the other keep their order.
    partner_events = reference.event_ticks(partner)
    for event in reference.event_ticks(agent):
        earlier = [t for t in partner_events if t <= event - GAP_TICKS]
        if earlier:
            t = event - _EVENT_MARGIN_TICKS
            after_partner_event = min(max(earlier) + _EVENT_MARGIN_TICKS, t - 1)
            needed[t] = max(needed[t], after_partner_event)
    return np.maximum.accumulate(np.maximum(needed, 0))


def _allowed_ticks(reference: Reference, agent: str, partner: str) -> list[int]:
    """For each tick that the partner may be at, the last tick that the robot may play."""
    needed = _needed_ticks(reference, agent, partner)
    partner_ticks = np.arange(reference.last_tick + 1)
    return (np.searchsorted(needed, partner_ticks, "right") - 1).tolist()


@dataclass
class _Wait:
    t: int
    ticks_left: int


class Clock:
    """How far one robot has got in the source.

    Args:
        reference: The source.
        agent: The robot.
        timing: Its pace and its waits.

    Attributes:
        t: The tick of the source that it is at, which may lie between two.
        rate: How many ticks of the source it plays per tick.
    """

    def __init__(self, reference: Reference, agent: str, timing: Timing) -> None:
        self.t = 0.0
        self.rate = timing.pace
        self._pace = timing.pace
        self._last_tick = reference.last_tick
        self._waits = deque(
            _Wait(t, round(seconds * TICK_HZ)) for t, seconds in sorted(timing.waits_s.items())
        )
        self._allowed = {
            partner: _allowed_ticks(reference, agent, partner)
            for partner in reference.agents
            if partner != agent
        }

    def advance(self, rate_scale: float, until: float, team: Mapping[str, "Clock"]) -> None:
        """Advance by one tick. The clock slows down smoothly where it has to stop.

        Args:
            rate_scale: A factor for the rate, in this tick only.
            until: A tick of the source that it must not pass.
            team: The clock of each robot.
        """
        limit = min(until, self._last_tick)
        for partner, allowed in self._allowed.items():
            limit = min(limit, allowed[int(team[partner].t)])
        if self._waits:
            limit = min(limit, self._waits[0].t)
            self._count_down_wait()

        gap = max(0.0, limit - self.t)
        self.rate = min(self._pace, self.rate + _RATE_STEP, gap)
        if limit < self._last_tick:
            braking_rate = math.sqrt(2 * _RATE_STEP * gap)
            self.rate = min(self.rate, braking_rate)
        reached = min(self.t + rate_scale * self.rate, limit)
        self.t = max(self.t, reached)

    def _count_down_wait(self) -> None:
        wait = self._waits[0]
        if self.t >= wait.t:
            wait.ticks_left -= 1
            if wait.ticks_left <= 0:
                self._waits.popleft()
