"""One episode's look."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, field

import cloudpickle
import numpy as np

from mate_envs.rendering.looks.option import (
    PLAIN,
    RANDOM,
    ROOM_KINDS,
    UNSEEN,
    LookConfig,
)
from mate_envs.rendering.looks.sampler import Families, Sampler
from mate_envs.sim.task import Task

_LOOK_STREAM = 6  # starts, randomisations and experts sample from other streams of the same seed
_ROOMS = Families(usual=ROOM_KINDS, unseen=("bedroom", "cafe", "storeroom"))


@dataclass(frozen=True)
class Look:
    """How one episode is shown. Equal looks give equal images of the same task and scene.

    Attributes:
        config: The option `look`.
        task: The episode's task. Its props say what each body is, and its starts where clutter
            must not lie. It does not count for equality, since its rules cannot be compared.
        seed: The episode's seed.
        copy: Which of an export's copies of the episode this is. An environment shows copy 0.
        has_decoys: Whether most clutter is shaped like an object to grasp, and also stands in the
            hands' way. A hand may pass through it, so this suits still images alone.
    """

    config: LookConfig
    task: Task = field(compare=False, repr=False)
    seed: int
    copy: int = 0
    has_decoys: bool = False

    def __reduce__(self) -> tuple[Callable[..., "Look"], tuple[object, ...]]:
        """A worker process may send a look, and plain pickle refuses the lambdas in a task."""
        task = cloudpickle.dumps(self.task)
        return _unpickled, (self.config, task, self.seed, self.copy, self.has_decoys)

    def sampler(self, part: str) -> Sampler:
        """Returns a new sampler for one `part` of the look, such as `"floor"`.

        Each part has random numbers of its own, so fixing one part does not change the others.
        So has each base: an unseen look does not repeat the colours of the random one of its seed.
        """
        stream = zlib.crc32(f"{self.config.base} {part}".encode())
        entropy = [self.seed, _LOOK_STREAM, self.copy, stream]
        return Sampler(np.random.default_rng(entropy), self.config.base == UNSEEN)

    @property
    def is_randomized(self) -> bool:
        """Whether the lights, the people and the cameras are sampled too."""
        return self.config.base in (RANDOM, UNSEEN)

    @property
    def has_plain_room(self) -> bool:
        """Whether the look changes only what its option names."""
        return self.config.base == PLAIN

    @property
    def room(self) -> str:
        """The kind of room, such as `"kitchen"`."""
        return self.sampler("room kind").family(_ROOMS) if self.is_randomized else self.config.base


def _unpickled(config: LookConfig, task: bytes, seed: int, copy: int, has_decoys: bool) -> Look:
    return Look(config, cloudpickle.loads(task), seed, copy, has_decoys)


def sample_look(config: LookConfig, task: Task, seed: int, copy: int = 0) -> Look | None:
    """Get an episode's look.

    Args:
        config: The option `look`.
        task: The episode's task.
        seed: The episode's seed.
        copy: Which of an export's copies of the episode it is.

    Returns:
        The look, or None for the plain room.
    """
    return None if config.is_plain else Look(config, task, seed, copy)
