"""Runs a role's script as a driver."""

import inspect
from array import array
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from typing_extensions import override

from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_HZ
from mate_envs.base.errors import InputError
from mate_envs.base.options import plain
from mate_envs.control.joints import WalkerAsJoints
from mate_envs.drivers.experts.style import Pauses, Style, Tremor, Veer
from mate_envs.drivers.interface import Driver, DriverContext, DriverDescription
from mate_envs.observations.spaces import Observation
from mate_envs.robot.actions import STANDARD, ActionLayout, action_layout
from mate_envs.robot.hardware import has_locked_waist
from mate_envs.sim.world import World, WorldState

if TYPE_CHECKING:
    from mate_envs.drivers.experts.robot import Robot

#: A generator function that steers a `Robot`, and yields once per action.
Script = Callable[["Robot"], Iterator[None]]

_RANDOM_STREAM = 3  # starts and randomisations sample from other streams of the same seed


class _Step(NamedTuple):
    """All that one action followed from."""

    world: WorldState
    step_s: float
    style: Style


class ExpertState(NamedTuple):
    """A snapshot of an `Expert`: how it began, and what it has seen since."""

    seed: int
    first_action: Array
    steps: tuple[_Step, ...]


class Expert(Driver):
    """Drives a robot by a script. When the script ends, the robot stands as it is.

    A generator cannot be copied. So the expert's state is all that it has seen in the episode, and
    `set_state` runs the script over that again.

    A script always commands a walker. In an action mode without one, the expert runs the walker
    itself, and gives the resulting joint targets.

    Args:
        env: The environment.
        agent: The robot.
        control_hz: How often it is asked for an action.
        style: Its pace, hesitation and noise.
        script: By default, the one that the task has for the robot's role.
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
        self.control_hz = control_hz
        self._env = env
        self._agent = agent
        self._layout = _layout_of_scripts(env)
        self._style = style or Style()
        self._plays_its_role = script is None
        self._script = script or _script_of_role(env, agent)
        self.reset(env.episode_seed)

    @override
    def reset(self, seed: int) -> None:
        """Begin the script, or go on with it if experts played the start of this episode."""
        warm_start = self._env.warm_start.get(self._agent)
        if self._plays_its_role and isinstance(warm_start, ExpertState):
            self.set_state(warm_start)
            return
        simulation = self._env.simulation
        if self._env.layout.has_walker:
            holding = simulation.holding_actions()[simulation.index.robots[self._agent]]
        else:
            holding = self._layout.ready()
        self.set_state(ExpertState(seed, holding, steps=()))

    @override
    def set_state(self, state: ExpertState) -> None:
        from mate_envs.drivers.experts.robot import Robot  # its IK library is slow to import

        env = self._env
        index = env.simulation.index
        rng = np.random.default_rng([state.seed, _RANDOM_STREAM, index.robots[self._agent]])
        script_rng, tremor_rng, veer_rng, pause_rng = rng.spawn(4)
        self._tremor = Tremor(tremor_rng, self._layout)
        self._veer = Veer(veer_rng, self._layout)
        self._pauses = Pauses(pause_rng)
        self._own_walker = None
        if not env.layout.has_walker:
            locked_waist = has_locked_waist(env.simulation.model)
            self._own_walker = WalkerAsJoints(self._layout, locked_waist, self.control_hz)
        options = plain(env.entry.defaults) | env.task_options
        self._robot = Robot(
            self._agent, env.task, script_rng, state.first_action, self._layout, options
        )
        self._robot.model = env.simulation.model
        self._robot.grip_sizes = env.simulation.scene.index.grip_sizes
        self._running: Iterator[None] | None = self._script(self._robot)
        if not isinstance(self._running, Iterator):
            raise InputError(
                f"The script of {self._agent} must be a generator: "
                "run each skill with `yield from`."
            )
        self._state = state
        # The steps since then, in little memory, as a vector environment has thousands of experts.
        self._history = env.history
        self._bookmarks = array("q")
        self._steps_s = array("d")
        self._latest_action = state.first_action
        for step in state.steps:
            world = World(index, step.world, env.layout.fallen_height_m)
            self._decide(world, step.step_s, step.style)

    @override
    def get_state(self) -> ExpertState:
        later = []
        for bookmark, step_s in zip(self._bookmarks, self._steps_s, strict=True):
            later.append(_Step(self._history.state_at(bookmark), step_s, self._style))
        self._state = self._state._replace(steps=(*self._state.steps, *later))
        del self._bookmarks[:]
        del self._steps_s[:]
        return self._state

    @override
    def act(self, observation: Observation) -> Array:
        return self.respond(1 / self.control_hz)

    def respond(self, step_s: float) -> Array:
        """Returns the action for a step that lasts `step_s` seconds."""
        style = self._style
        changes_its_state = self._running is not None or style.noise or style.veer
        changes_its_state = changes_its_state or self._own_walker is not None
        if self._env.takes_snapshots and changes_its_state:
            self._bookmarks.append(self._history.bookmark())
            self._steps_s.append(step_s)
        action = self._decide(self._env.simulation.world, step_s, style)
        self._latest_action = action.copy()
        return action

    def intended_for(self, action: Array) -> Array:
        """Returns `action` without its noise if this expert has just given it, or else as it is."""
        if self.intended_action is not None and np.array_equal(action, self._latest_action):
            return self.intended_action
        return action

    def _decide(self, world: World, step_s: float, style: Style) -> Array:
        self._robot.look(world, step_s, style)
        if not self._pauses.is_pausing(style.pauses, step_s):
            self._advance_script()
        intended = self._robot.command()
        self.intended_action = intended
        action = intended
        if style.noise:
            action = self._tremor(action, style.noise, step_s)
        if style.veer:
            action = self._veer(action, intended, self._robot.veer, step_s)
        if self._own_walker:
            readings = world.state[0, world.index.readings[world.index.robots[self._agent]]]
            action, self.intended_action = self._own_walker(action, intended, readings)
        return action

    def _advance_script(self) -> None:
        if self._running is None:
            return
        try:
            yielded = next(self._running)
        except StopIteration:
            self._running = None
            self._robot.hands.clear()
            return
        if yielded is not None:
            raise InputError(
                f"The script of {self._agent} yields a {type(yielded).__name__}. "
                "Run a skill with `yield from`, or write to me.action and then yield nothing."
            )

    @property
    def decided_on(self) -> list[str]:
        """The frames that its latest action newly depended on."""
        return self._robot.decided_on

    @override
    def describe(self) -> DriverDescription:
        return {"kind": "expert", **self._style.unusual()}


def _layout_of_scripts(env: DriverContext) -> ActionLayout:
    """The environment's action mode if it has a walker, or else the task's, or the standard one."""
    candidates = (env.layout, action_layout(env.task.action_mode), STANDARD)
    return next(layout for layout in candidates if layout.has_walker)


def _script_of_role(env: DriverContext, agent: str) -> Script:
    scripts = env.entry.scripts
    role = env.task.role(agent).name
    if not scripts or role not in scripts:
        raise InputError(
            f"{env.entry.id} has no expert for {agent} ({role}). Give that robot another driver."
        )
    script = scripts[role]
    try:
        inspect.signature(script).bind("me")
    except TypeError as error:
        raise InputError(
            f"The script of {agent} must take one argument, `me`. "
            "It finds the task's arguments in me.options."
        ) from error
    return script
