"""Runs a role's script as a driver."""

import pkgutil
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from mate_envs.arrays import Array
from mate_envs.drivers import Driver
from mate_envs.envs.parallel import TeamEnv
from mate_envs.envs.view import ALL, GymView, team_of
from mate_envs.errors import InputError, ResetNeeded
from mate_envs.observation import Observation
from mate_envs.robot import g1
from mate_envs.robot.action import ready_action
from mate_envs.world import World

if TYPE_CHECKING:
    from mate_envs.experts.robot import Robot

Script = Callable[["Robot"], Iterator[None]]
_Sight = tuple[Array, Array, Array, Array]  # what a World is made from


def _script(env: TeamEnv, agent: str) -> Script:
    scripts, role = env.entry.expert, env.task.role(agent).name
    found: Mapping[str, Any] = pkgutil.resolve_name(scripts) if isinstance(scripts, str) else scripts or {}
    if role not in found:
        raise InputError(f"{env.entry.id} has no expert for {agent} ({role}). Give that robot another driver.")
    return found[role]


class Expert(Driver):
    """A script is a generator that yields once per action; when it ends, the robot stands as it is.

    A generator cannot be copied. The expert's state is therefore all that it has seen in the episode,
    and ``set_state`` runs the script over that again.
    """

    obs_mode = None

    def __init__(self, env: TeamEnv, agent: str, control_hz: int = g1.TICK_HZ, script: Script | None = None) -> None:
        self._env, self._agent, self.control_hz = env, agent, control_hz
        self._script = script or _script(env, agent)
        self.reset(env.episode_seed)

    def reset(self, seed: int) -> None:
        from mate_envs.experts.robot import Robot  # with it comes mink, which is slow to import

        self._seed, self._first = seed, ready_action()
        self._seen: list[_Sight] = []
        self._robot = Robot(self._agent, self._env.task, 1 / self.control_hz)
        self._steps: Iterator[None] | None = self._script(self._robot)

    def act(self, observation: Observation) -> Array:
        if not self._seen:  # an expert may take over in the middle of an episode, with something in its hand
            self._first = self._env.simulation.controller.holding_actions()[
                self._env.simulation.index.robots[self._agent]
            ]
        return self._respond(self._env.simulation.world)

    def _respond(self, world: World) -> Array:
        if not self._seen:
            self._robot.action[:] = self._first
        self._robot.look(world)
        if self._steps is not None:
            self._seen.append((world.qpos, world.qvel, world.sensordata, world.milestone))
            if next(self._steps, self) is self:
                self._steps = None
                self._robot.hands.clear()
        return self._robot.command()

    def describe(self) -> dict[str, Any]:
        return {"kind": "expert"}

    def get_state(self) -> tuple[int, Array, tuple[_Sight, ...]]:
        return self._seed, self._first, tuple(self._seen)

    def set_state(self, state: tuple[int, Array, tuple[_Sight, ...]]) -> None:
        self.reset(state[0])
        self._first = state[1]
        for sight in state[2]:
            self._respond(World(self._env.simulation.index, *sight))


class ExpertTeam:
    """The experts of the robots that the caller drives."""

    def __init__(self, env: Any) -> None:
        self._team, view = team_of(env), getattr(env, "unwrapped", env)
        self._single = view.agent if isinstance(view, GymView) and view.agent != ALL else None
        agents = [self._single] if self._single else self._team.possible_agents
        self.drivers = {agent: Expert(self._team, agent, self._team.control_hz) for agent in agents}
        self._starts = self._team.starts

    def act(self) -> Any:
        """The argument for the environment's next ``step``. After a ``reset`` the experts start over."""
        if not self._team.agents:
            raise ResetNeeded("No episode is in progress. Call reset() on the environment first.")
        if self._starts != self._team.starts:
            self._starts = self._team.starts
            for driver in self.drivers.values():
                driver.reset(self._team.episode_seed)
        actions = {agent: driver.act({}) for agent, driver in self.drivers.items()}
        return actions[self._single] if self._single else actions


def expert(env: Any) -> ExpertTeam:
    """Experts for every robot that you drive in ``env``, which may be a PettingZoo or a Gymnasium environment."""
    return ExpertTeam(env)
