"""A queue whose items take time to pass through it."""

from collections import deque
from collections.abc import Iterator
from typing import Generic, TypeVar

T = TypeVar("T")
#: So that rounding does not hold an item back for one more step.
_TOLERANCE_S = 1e-9


class Delay(Generic[T]):
    """A delay line. One thread may put while another takes.

    Args:
        seconds: How long each item takes.
    """

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._pending: deque[tuple[float, T]] = deque()

    def put(self, item: T, now: float) -> None:
        """Send `item` on its way at the time `now`."""
        self._pending.append((now + self._seconds - _TOLERANCE_S, item))

    def arrived(self, now: float) -> Iterator[T]:
        """Yield and remove the items that are due by `now`, oldest first."""
        while self._pending and self._pending[0][0] <= now:
            _, item = self._pending.popleft()
            yield item
