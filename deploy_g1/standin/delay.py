"""A line that takes its time."""

from collections import deque
from collections.abc import Iterator
from typing import Generic, TypeVar

T = TypeVar("T")


class Delay(Generic[T]):
    """One thread may put while another takes."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._underway = seconds, deque[tuple[float, T]]()

    def put(self, item: T, now: float) -> None:
        self._underway.append((now + self._seconds - 1e-9, item))

    def arrived(self, now: float) -> Iterator[T]:
        while self._underway and self._underway[0][0] <= now:
            yield self._underway.popleft()[1]
