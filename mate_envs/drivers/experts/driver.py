"""Runs a role's script as a driver."""

import pkgutil
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_HZ
from mate_envs.base.errors import InputError
from mate_envs.drivers.experts.style import Style, Tremor, Veer
from mate_envs.drivers.interface import Driver, DriverContext
from mate_envs.observations.observer import Observation
from mate_envs.sim.world import World

if TYPE_CHECKING:
    from mate_envs.drivers.experts.robot import Robot

Script = Callable[["Robot"], Iterator[None]]


class _Step(NamedTuple):
    """All that one action followed from."""

    world: tuple[Array, Array]
    step_s: float
    style: Style


class _Memory(NamedTuple):
    seed: int
    first_action: Array
    steps: tuple[_Step, ...]


def _script(env: DriverContext, agent: str) -> Script:
    scripts, role = env.entry.expert, env.task.role(agent).name
    found: Mapping[str, Any] = (
        pkgutil.resolve_name(scripts) if isinstance(scripts, str) else scripts or {}
    )
    if role not in found:
        raise InputError(
            f"{env.entry.id} has no expert for {agent} ({role}). Give that robot another driver."
        )
    return found[role]


class Expert(Driver):
    """A script is a generator that yields once per action; when it ends, the robot stands as it is.

    A generator cannot be copied. The expert's state is therefore all that it has seen in the episode,
    and ``set_state`` runs the script over that again.
    """

    obs_mode = None

    def __init__(
        self,
        env: DriverContext,
        agent: str,
        control_hz: int = TICK_HZ,
        style: Style | None = None,
        script: Script | None = None,
    ) -> None:
        self._env, self._agent, self.control_hz, self._style = (
            env,
            agent,
            control_hz,
            style or Style(),
        )
        self._goes_on = script is None
        self._script = script or _script(env, agent)
        self.reset(env.episode_seed)

    def reset(self, seed: int) -> None:
        """Begin the script, or go on with it if experts played the start of this episode."""
        simulation = self._env.simulation
        holding = simulation.holding_actions()[simulation.index.robots[self._agent]]
        self.set_state(
            (self._goes_on and self._env.warm_start.get(self._agent)) or _Memory(seed, holding, ())
        )

    def set_state(self, state: _Memory) -> None:
        from mate_envs.drivers.experts.robot import (
            Robot,  # with it comes mink, which is slow to import
        )

        index = self._env.simulation.index
        choices, noise, veer = np.random.default_rng(
            [state.seed, 3, index.robots[self._agent]]
        ).spawn(3)
        self._begun, self._seen, self._tremor = (
            state,
            list[_Step](),
            Tremor(noise, self._env.layout),
        )
        self._veer = Veer(veer, self._env.layout)
        self._robot = Robot(
            self._agent, self._env.task, choices, state.first_action, self._env.layout
        )
        self._steps: Iterator[None] | None = self._script(self._robot)
        if not isinstance(self._steps, Iterator):
            raise InputError(
                f"The script of {self._agent} must be a generator: run each skill with `yield from`."
            )
        for step in state.steps:
            self._respond(World(index, *step.world), step.step_s, step.style)

    def get_state(self) -> _Memory:
        return self._begun._replace(steps=tuple(self._seen))

    def act(self, observation: Observation) -> Array:
        return self.respond(1 / self.control_hz)

    def respond(self, step_s: float) -> Array:
        """``act`` for a step of any length."""
        return self._respond(self._env.simulation.world, step_s, self._style)

    def _respond(self, world: World, step_s: float, style: Style) -> Array:
        if self._env.takes_snapshots and (self._steps is not None or style.noise or style.veer):
            self._seen.append(_Step((world.state, world.milestone), step_s, style))
        self._robot.look(world, step_s, style)
        if self._steps is not None and (yielded := next(self._steps, self)) is not None:
            if yielded is not self:
                raise InputError(
                    f"The script of {self._agent} yields a {type(yielded).__name__}. "
                    "Run a skill with `yield from`, or write to me.action and then yield nothing."
                )
            self._steps = None
            self._robot.hands.clear()
        self.intended_action = intended = self._robot.command()
        action = self._tremor(intended, style.noise, step_s) if style.noise else intended
        return self._veer(action, intended, style.veer, step_s) if style.veer else action

    @property
    def decided_on(self) -> list[str]:
        """The frames that its last action newly depended on."""
        return self._robot.decided_on

    def describe(self) -> dict[str, Any]:
        return {"kind": "expert", **self._style.unusual()}
