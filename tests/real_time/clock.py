"""The stand-in's own clock.

It stands still while the machine stalls, so deadlines on it measure MATE alone.
"""

import numpy as np

from deploy_g1.protocol import sdk
from tests.real_time.rig import bus, sent_at, until


class Clock:
    def __init__(self):
        self._reader = bus().reader("rt/mate/clock", sdk.message("std_msgs", "String"), 5000)
        self._walls = []
        self._clocks = []
        until(self._listen)

    def _listen(self):
        for message in self._reader.take():
            self._walls.append(sent_at(message))
            self._clocks.append(float(message.data))
        return self._clocks

    def after(self, wall, seconds):
        """Wait until the clock has run `seconds` from the time of day `wall`. Returns that time."""
        until(lambda: self._listen() and self._walls[-1] > wall)
        due = np.interp(wall, self._walls, self._clocks) + seconds
        until(lambda: self._listen()[-1] >= due)
        return np.interp(due, self._clocks, self._walls)
