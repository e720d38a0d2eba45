"""Makes a `Driver` of whatever a user gives for one: an object, a function or a name."""

from collections.abc import Callable
from importlib.metadata import entry_points

import numpy as np
from typing_extensions import override

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.control.joints import WalkerAsJoints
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
from mate_envs.robot.actions import STANDARD
from mate_envs.robot.hardware import has_locked_waist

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


class _ZeroForWalker(_Zero):
    """Without a walker, a robot with zero targets falls. So this gives the zeros to a walker."""

    def __init__(self, env: DriverContext, agent: str) -> None:
        super().__init__(STANDARD.size)
        self._simulation = env.simulation
        index = env.simulation.index
        self._readings = index.readings[index.robots[agent]]
        self.reset(env.episode_seed)

    @override
    def reset(self, seed: int) -> None:
        locked_waist = has_locked_waist(self._simulation.model)
        self._walker = WalkerAsJoints(STANDARD, locked_waist, self.control_hz)

    @override
    def act(self, observation: Observation) -> Array:
        zeros = super().act(observation)
        readings = self._simulation.world.state[0, self._readings]
        targets, _ = self._walker(zeros, zeros, readings)
        return targets

    @override
    def get_state(self) -> dict[str, Array]:
        return {name: values.copy() for name, values in self._walker.memory.items()}

    @override
    def set_state(self, state: dict[str, Array]) -> None:
        for name, values in state.items():
            self._walker.memory[name][:] = values


class _Adapted(Driver):
    """A function or a foreign object, with `Driver`'s defaults for what it lacks."""

    def __init__(self, source: object, act: Callable[[Observation], Array]) -> None:
        self._source = source
        self._act = act
        for name in (*SENSING, "action_mode", *_OPTIONAL_METHODS):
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


def is_built_in_driver(driver: DriverLike) -> bool:
    """Whether `driver` is one of the names `BUILT_IN`, with or without options."""
    return isinstance(driver, str) and driver.partition(":")[0] in BUILT_IN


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
    env.layout.check_mode(resolved.action_mode, f"The driver of {agent}")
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
        return _Zero(env.layout.size) if env.layout.has_walker else _ZeroForWalker(env, agent)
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
        "a checkpoint's folder or Hub id, a ws://, groot:// or oft+http:// URL, module:function, "
        "or in Python a function or a Driver."
    )
