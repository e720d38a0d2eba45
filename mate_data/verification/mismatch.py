"""How a check says where an episode goes wrong."""

from mate_envs.base.arrays import Array


class Mismatch(Exception):
    """The stored episode is wrong, first at ``tick``."""

    def __init__(self, tick: int, what: str) -> None:
        super().__init__(f"tick {tick}: {what}")
        self.tick = tick


def refuse_rows(is_wrong: Array, what: str) -> None:
    """Raise a ``Mismatch`` for the first row that is wrong, if there is one."""
    if is_wrong.any():
        raise Mismatch(int(is_wrong.argmax()), what)
