"""Drivers give a robot its actions. Wherever one is taken, so is a function or a string that names one."""

from collections.abc import Callable
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.drivers.experts.style import SLOPPY, Style
from mate_envs.observations.config import DEFAULT_IMAGE_WIDTH, Cameras, ImageSize, ObservationConfig
from mate_envs.observations.observer import Observation
from mate_envs.robot import action
from mate_envs.robot.actions import ActionLayout

if TYPE_CHECKING:
    from mate_envs.sim.task import Task
    from mate_envs.tasks.registry import Entry

#: Each entry point is ``resolve(name, env, agent)``, which returns a ``Driver``, or None if the name is not its own.
ENTRY_POINT_GROUP = "mate_envs.drivers"
#: The names that need no entry point.
BUILT_IN = ("expert", "sloppy", "zero")
#: The attributes of a driver that say what it observes, and how often.
SENSING = ("obs_mode", "cameras", "image_size", "depth", "control_hz")


class DriverContext(Protocol):
    """What drivers need of their environment, which may be one row of a vector environment."""

    entry: "Entry"
    task: "Task"
    observation_config: dict[str, ObservationConfig]
    layout: ActionLayout
    fine_images: bool
    episode_seed: int
    warm_start: dict[str, Any]
    #: Whether a driver may be asked for its state.
    takes_snapshots: bool

    @property
    def walker_sha256(self) -> str: ...

    @property
    def simulation(self) -> Any:
        """Has ``index``, ``tick``, ``world`` and ``holding_actions``."""

    def observation(self, agent: str, senses: ObservationConfig) -> Observation: ...


class Driver:
    """Subclass this and write ``act``. The attributes state what it observes and how often it is asked.

    Any other object with ``reset`` and ``act`` serves too; what it leaves out has the value given here.
    """

    #: As the environment's options. None asks for no observation at all.
    obs_mode: str | None = "state"
    cameras: Cameras = None
    image_size: ImageSize = DEFAULT_IMAGE_WIDTH
    depth: bool = False
    control_hz: int = 50
    #: A driver that adds noise sets this to its last action as it was before the noise.
    intended_action: Array | None = None

    def take_seat(self, env: DriverContext, agent: str) -> None:
        """It is given that robot, before anything moves. To refuse, raise an ``InputError``."""

    def reset(self, seed: int) -> None:
        """An episode begins."""

    def act(self, observation: Observation) -> Array:
        """The 21 numbers to hold until the next call."""
        raise NotImplementedError

    def wants_images(self) -> bool:
        """Whether the next ``act`` looks at images. One that plays out a chunk says no, and none are drawn or given."""
        return True

    def describe(self) -> dict[str, Any]:
        """What the provenance says of it, as JSON values. ``kind`` is expert, scripted, policy or human."""
        return {"kind": "scripted", "name": type(self).__name__}

    def get_state(self) -> Any:
        """Whatever ``set_state`` needs to continue from here. A driver without memory has none."""
        return None

    def set_state(self, state: Any) -> None:
        """Return to what ``get_state`` gave."""


class _Zero(Driver):
    obs_mode = None

    def act(self, observation: Observation) -> Array:
        return np.zeros(action.SIZE, np.float32)

    def describe(self) -> dict[str, Any]:
        return {"kind": "scripted", "name": "zero"}


class _Adapted(Driver):
    """A function or a foreign object, with ``Driver``'s defaults for what it lacks."""

    def __init__(self, thing: Any) -> None:
        self._thing = thing
        for name in (
            *SENSING,
            "take_seat",
            "reset",
            "wants_images",
            "describe",
            "get_state",
            "set_state",
        ):
            if hasattr(thing, name):
                setattr(self, name, getattr(thing, name))

    def act(self, observation: Observation) -> Array:
        result = getattr(self._thing, "act", self._thing)(observation)
        self.intended_action = getattr(self._thing, "intended_action", None)
        return result

    def describe(self) -> dict[str, Any]:
        return {
            "kind": "scripted",
            "name": getattr(self._thing, "__name__", type(self._thing).__name__),
        }


DriverLike = Driver | Callable[[Observation], Array] | str


def resolve_driver(driver: DriverLike, env: DriverContext, agent: str) -> Driver:
    """The ``Driver`` for one robot of ``env``."""
    found = _made(driver, env, agent)
    found.take_seat(env, agent)
    return found


def _made(driver: DriverLike, env: DriverContext, agent: str) -> Driver:
    if isinstance(driver, Driver):
        return driver
    if hasattr(driver, "act") or callable(driver):
        return _Adapted(driver)
    if driver == "zero":
        return _Zero()
    name, _, options = str(driver).partition(":")
    if name == "expert" or driver == "sloppy":
        from mate_envs.drivers.experts.driver import Expert

        return Expert(env, agent, style=Style.parse(options) if name == "expert" else SLOPPY)
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        if (found := entry.load()(str(driver), env, agent)) is not None:
            return _made(found, env, agent)
    raise InputError(
        f"No driver {driver!r} for {agent}, and no such folder. Give 'expert', 'sloppy', 'zero', a checkpoint's "
        "folder or Hub id, a ws:// URL, module:function, or in Python a function or a Driver."
    )
