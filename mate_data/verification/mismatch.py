"""How a check says where an episode goes wrong."""

from mate_envs.base.arrays import Array


class Mismatch(Exception):
    """The stored episode is wrong.

    Args:
        tick: The first tick at which it is.
        what: What is wrong there.
    """

    def __init__(self, tick: int, what: str) -> None:
        super().__init__(f"tick {tick}: {what}")
        self.tick = tick


def refuse_ticks(is_wrong: Array, what: str) -> None:
    """Raise a `Mismatch` that says `what` for the first tick that `is_wrong`, if there is one."""
    if is_wrong.any():
        raise Mismatch(int(is_wrong.argmax()), what)
