"""Each robot plays the recording on a clock of its own. The clocks wait for each other where the order matters."""

import math
from dataclasses import dataclass, field

import numpy as np

from mate_data.augment.reference import GAP_ROWS, Reference
from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_HZ

#: The share of the time limit that a variant is planned to take at most.
USABLE_TIME = 0.85
_NEAR_M = 1.2
_LEAD_ROWS = 10  # how far a robot may be ahead of one that it works with closely
_EVENT_MARGIN_ROWS = 15
_RATE_STEP = 0.1
_PACES, _WAITS_S, _MOST_WAITS = (0.75, 1.2), (0.5, 3.0), 3


@dataclass(frozen=True)
class Timing:
    """A robot's pace, and the seconds that it waits at some rows."""

    pace: float = 1.0
    waits_s: dict[int, float] = field(default_factory=dict)


def draw_timings(
    reference: Reference, time_limit_s: float, rng: np.random.Generator
) -> dict[str, Timing]:
    """Waits fall where a robot rests anyway. Together with the pace, they stay within the time limit."""
    duration_s = reference.episode.duration_s
    spare_s = max(0.0, USABLE_TIME * time_limit_s - duration_s)
    slowest = max(_PACES[0], duration_s / (duration_s + spare_s / 2))
    timings = {}
    for agent in reference.agents:
        rows = [
            0,
            *(
                (rest.begin + rest.end) // 2
                for rest in reference.rests(agent, 10)
                if rest.end < reference.last_row
            ),
        ]
        chosen = rng.permutation(rows)[: rng.integers(_MOST_WAITS) + 1].tolist()
        waits_s = rng.uniform(*_WAITS_S, len(chosen))
        waits_s *= min(1, spare_s / 2 / len(reference.agents) / waits_s.sum())
        pace = round(rng.uniform(slowest, _PACES[1]), 3)
        timings[agent] = Timing(
            pace, dict(sorted(zip(chosen, waits_s.round(2).tolist(), strict=True)))
        )
    return timings


def _needs(reference: Reference, agent: str, partner: str) -> Array:
    """For each row, the row that the partner must have reached before the robot plays it. It is never a later one."""
    rows = np.arange(reference.last_row + 1)
    close = reference.world.distance(agent, partner) < _NEAR_M
    for prop in reference.world.index.movable:
        close |= reference.handling(agent, prop) & reference.handling(partner, prop)
    needs = np.where(close, rows - _LEAD_ROWS, 0)
    for rest in reference.rests(
        agent, TICK_HZ
    ):  # whatever the partner had done by then may have been the cue
        row = max(rest.begin, rest.end - _LEAD_ROWS)
        needs[row] = max(needs[row], row - 1)
    theirs = reference.event_rows(partner)
    for own in reference.event_rows(agent):
        if earlier := [row for row in theirs if row <= own - GAP_ROWS]:
            row = own - _EVENT_MARGIN_ROWS
            needs[row] = max(needs[row], min(max(earlier) + _EVENT_MARGIN_ROWS, row - 1))
    return np.maximum.accumulate(np.maximum(needs, 0))


class Clock:
    """``row`` is how far the robot has got in the recording. It adds itself to ``team``."""

    def __init__(
        self, reference: Reference, agent: str, timing: Timing, team: dict[str, "Clock"]
    ) -> None:
        self.row, self.rate = 0.0, timing.pace
        self._pace, self._last_row, self._team = timing.pace, reference.last_row, team
        self._waits = [
            [row, round(seconds * TICK_HZ)] for row, seconds in sorted(timing.waits_s.items())
        ]
        rows = np.arange(reference.last_row + 1)
        #: By partner and the partner's row, the last row that this robot may play.
        self._allowed = {
            partner: (
                np.searchsorted(_needs(reference, agent, partner), rows, "right") - 1
            ).tolist()
            for partner in reference.agents
            if partner != agent
        }
        team[agent] = self

    def advance(self, share: float, until: float) -> None:
        """One tick, by that share of the rate, and not beyond the row ``until``."""
        limit = min(
            [
                until,
                self._last_row,
                *(rows[int(self._team[partner].row)] for partner, rows in self._allowed.items()),
            ]
        )
        if self._waits:
            wait = self._waits[0]
            limit, wait[1] = min(limit, wait[0]), wait[1] - (self.row >= wait[0])
            if wait[1] <= 0 and self.row >= wait[0]:
                self._waits.pop(0)
        gap = max(0.0, limit - self.row)
        braking = math.sqrt(2 * _RATE_STEP * gap) if limit < self._last_row else gap
        self.rate = min(self._pace, self.rate + _RATE_STEP, braking, gap)
        self.row = max(self.row, min(self.row + share * self.rate, limit))
