"""Makes a `Driver` of whatever a user gives for one: an object, a function or a name."""

from collections.abc import Callable
from importlib.metadata import entry_points

import numpy as np
from typing_extensions import override

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.drivers.experts.driver import Expert
from mate_envs.drivers.experts.style import SLOPPY, Style
from mate_envs.drivers.interface import (
    SENSING,
    Driver,
    DriverContext,
    DriverDescription,
    DriverLike,
)
from mate_envs.observations.spaces import Observation

#: Each entry point is `resolve(name, env, agent)`. It returns a driver, or None if the name is not
#: its own.
ENTRY_POINT_GROUP = "mate_envs.drivers"
#: The names that need no entry point.
BUILT_IN = ("expert", "sloppy", "zero")
_OPTIONAL_METHODS = ("attach", "reset", "wants_images", "describe", "get_state", "set_state")


class _Zero(Driver):
    obs_mode = None

    def __init__(self, size: int) -> None:
        self._size = size

    @override
    def act(self, observation: Observation) -> Array:
        return np.zeros(self._size, np.float32)

    @override
    def describe(self) -> DriverDescription:
        return {"kind": "scripted", "name": "zero"}


class _Adapted(Driver):
    """A function or a foreign object, with `Driver`'s defaults for what it lacks."""

    def __init__(self, source: object, act: Callable[[Observation], Array]) -> None:
        self._source = source
        self._act = act
        for name in (*SENSING, *_OPTIONAL_METHODS):
            if hasattr(source, name):
                setattr(self, name, getattr(source, name))

    @override
    def act(self, observation: Observation) -> Array:
        action = self._act(observation)
        self.intended_action = getattr(self._source, "intended_action", None)
        return action

    @override
    def describe(self) -> DriverDescription:
        name = getattr(self._source, "__name__", type(self._source).__name__)
        return {"kind": "scripted", "name": name}


def resolve_driver(driver: DriverLike, env: DriverContext, agent: str) -> Driver:
    """Make a driver, and attach it to a robot.

    Args:
        driver: A `Driver`, another object with `act`, a function or a name.
        env: The environment.
        agent: The robot.

    Returns:
        The driver.
    """
    resolved = _as_driver(driver, env, agent)
    resolved.attach(env, agent)
    return resolved


def _as_driver(driver: object, env: DriverContext, agent: str) -> Driver:
    if isinstance(driver, Driver):
        return driver
    if hasattr(driver, "act"):
        return _Adapted(driver, driver.act)
    if callable(driver):
        return _Adapted(driver, driver)
    if driver == "zero":
        return _Zero(env.layout.size)
    if driver == "sloppy":
        return Expert(env, agent, style=SLOPPY)
    name, _, options = str(driver).partition(":")
    if name == "expert":
        return Expert(env, agent, style=Style.parse(options))
    for entry_point in entry_points(group=ENTRY_POINT_GROUP):
        found = entry_point.load()(str(driver), env, agent)
        if found is not None:
            return _as_driver(found, env, agent)
    raise InputError(
        f"No driver {driver!r} for {agent}, and no such folder. Give 'expert', 'sloppy', 'zero', "
        "a checkpoint's folder or Hub id, a ws:// URL, module:function, or in Python a function "
        "or a Driver."
    )
