"""What has happened in a session: one line for each change of state."""

import time
from collections import deque

from mate_teleop.protocol import MAX_LOG_ENTRIES, LogEntry, LogKind


class Log:
    """The newest lines. They last as long as the session, for whoever connects later.

    Attributes:
        entries: Oldest first.
    """

    def __init__(self) -> None:
        self.entries = deque[LogEntry](maxlen=MAX_LOG_ENTRIES)

    @property
    def newest_number(self) -> int:
        """The number of the newest entry, or 0."""
        return self.entries[-1]["number"] if self.entries else 0

    def add(self, kind: LogKind, text: str) -> None:
        """Add the line `text` of this `kind`. A fault that repeats by itself gets one line."""
        if kind == "fault" and self.last(1) == [text]:
            return
        number = self.newest_number + 1
        self.entries.append(LogEntry(number=number, time_s=time.time(), kind=kind, text=text))

    def after(self, number: int) -> list[LogEntry]:
        """Returns the entries that are newer than the one with this `number`."""
        count = min(self.newest_number - number, len(self.entries))
        return [self.entries[index] for index in range(-count, 0)]

    def last(self, count: int) -> list[str]:
        """Returns the texts of the newest `count` entries, oldest first."""
        return [entry["text"] for entry in self.after(self.newest_number - count)]
