"""The option `look`."""

from dataclasses import dataclass

from mate_envs.base.errors import unknown
from mate_envs.base.json_types import Json

PLAIN = "plain"
RANDOM = "random"
UNSEEN = "unseen"
ROOM_KINDS = ("kitchen", "living_room", "office", "ward", "workshop", "lab")
LOOK_NAMES = (PLAIN, *ROOM_KINDS, RANDOM, UNSEEN)


@dataclass(frozen=True)
class LookConfig:
    """The checked option `look`: the range of rooms from which each episode samples one.

    Attributes:
        base: One of `LOOK_NAMES`.
        clutter: How many small things lie on each table, or None to sample that.
    """

    base: str = PLAIN
    clutter: int | None = None

    @property
    def is_plain(self) -> bool:
        """Whether the scene is shown as it is simulated."""
        return self == LookConfig()

    def record(self) -> Json:
        """Returns what exports, checkpoints and results store. It names no folder of the user."""
        return self.base


def look_config(value: object) -> LookConfig:
    """Check the option `look`.

    Args:
        value: One of `LOOK_NAMES`, or a `LookConfig`.

    Returns:
        The checked option.
    """
    if isinstance(value, LookConfig):
        return value
    if value not in LOOK_NAMES:
        raise unknown("look", value, LOOK_NAMES)
    return LookConfig(str(value))
