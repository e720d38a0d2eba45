"""Decides which driver drives which robot in an evaluation."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeAlias, cast

from mate_envs.base.clock import ticks_per_step
from mate_envs.base.errors import InputError, unknown
from mate_envs.base.options import plain, whole_number
from mate_envs.drivers.interface import SENSING, Driver, DriverLike
from mate_envs.drivers.names import resolve_driver
from mate_envs.envs.parallel import TeamEnv
from mate_envs.envs.view import ALL, driven_by_caller
from mate_envs.observations.config import OBS_MODES, image_shape
from mate_envs.tasks.registry import find_task
from mate_policies.contract import Contract
from mate_policies.contract_checks import check_look_is_known, check_options
from mate_policies.drivers.checkpoint import Checkpoint
from mate_policies.drivers.chunks import ChunkDriver
from mate_policies.drivers.function import Actor, PolicyFunction, as_driver, is_actor
from mate_policies.drivers.names import policy_named

#: A driver, a function, or a name or a path that stands for one.
Policy: TypeAlias = Actor | PolicyFunction | str | os.PathLike[str]
_MAX_CYCLES = 10**8


@dataclass(frozen=True)
class Setup:
    """All that decides an attempt, besides its seed.

    Attributes:
        task: The task's name.
        policy: The policy to score.
        agent: Its robot, or `"all"`. None means the one that it was trained for, all robots
            for a team without a `partner`, or else the task's default.
        partner: The driver of all the other robots, or a mapping by robot. None means experts.
        options: The environment's options. Those that say what is observed, and how often, apply
            to the policy.
        allow: The differences from its training that the user accepts.
        n_action_steps: How many actions of each chunk are executed.
        cycle_hz: The rate of the steps that `max_cycles` counts, if that is not the policy's own.
        is_rival: Whether it is compared with another policy, whose action mode it must then share.
    """

    task: str
    policy: Policy
    agent: str | None = None
    partner: Policy | Mapping[str, Policy] | None = None
    options: Mapping[str, object] = field(default_factory=dict)
    allow: Collection[str] = ()
    n_action_steps: int | None = None
    cycle_hz: int | None = None
    is_rival: bool = False

    def make_policy(self, robot: str | None = None) -> Actor | str:
        """Returns the policy as a driver of `robot`, or a name that the environment knows."""
        policy = _make(self.policy, self.allow, robot)
        if isinstance(policy, ChunkDriver):
            policy.set_action_steps(self.n_action_steps)
        return policy

    def with_defaults_of(self, policy: Actor | str) -> "Setup":
        """Returns this with the images and action mode of `policy`, where no option sets them."""
        defaults: dict[str, object] = {}
        contract = _contract_of(policy)
        if contract:
            check_look_is_known(contract, self.options, "--look")
            defaults |= contract.image_options
        mode = getattr(policy, "action_mode", None)
        if mode and not self.is_rival and mode != self._mode_of_task():
            defaults["action_mode"] = mode
        return replace(self, options={**defaults, **self.options})

    def _mode_of_task(self) -> str:
        entry = find_task(self.task)
        options = {name: value for name, value in self.options.items() if name in entry.defaults}
        return entry.task(options).action_mode

    def env_options(self, cycle_hz: int) -> dict[str, object]:
        """The options for an environment that steps at every tick.

        Args:
            cycle_hz: The rate of the steps that the user's `max_cycles` counts.

        Returns:
            The options but for `observation_options`, with `max_cycles` in ticks.
        """
        options = {name: value for name, value in self.options.items() if name not in SENSING}
        if options.get("max_cycles") is not None:
            steps = whole_number("max_cycles", options["max_cycles"], 1, _MAX_CYCLES)
            options["max_cycles"] = steps * ticks_per_step(cycle_hz)
        return options

    def observation_options(self) -> dict[str, object]:
        """Returns the options that say what the policy observes, in the form of a contract's."""
        options = plain({name: value for name, value in self.options.items() if name in SENSING})
        if "obs_mode" in options and options["obs_mode"] not in OBS_MODES:
            raise unknown("track", options["obs_mode"], OBS_MODES)
        if "image_size" in options:
            options["image_size"] = list(image_shape(options["image_size"]))
        if isinstance(options.get("cameras"), str):
            options["cameras"] = [options["cameras"]]
        return options


class Team(NamedTuple):
    """The drivers of an evaluation.

    Attributes:
        agent: The robot that the scored policy drives, or `"all"`.
        drivers: Every robot's driver.
    """

    agent: str
    drivers: dict[str, Driver]


def make_team(setup: Setup, env: TeamEnv, policy: Actor | str) -> Team:
    """Give every robot a driver, and check each against the environment.

    Args:
        setup: What the user asked for.
        env: The environment.
        policy: The result of `setup.make_policy()`.

    Returns:
        The team, with its networks loaded.
    """
    agent = setup.agent or _trained_agent(setup, policy) or env.task.default_agent
    scored_robots = driven_by_caller(env.task, agent, setup.partner or "expert")
    other_robots = [robot for robot in env.possible_agents if robot not in scored_robots]

    policies = _make_partners(setup, other_robots)
    for robot in scored_robots:
        # A folder may have another checkpoint for each robot.
        is_made = robot == scored_robots[0] and not isinstance(policy, Checkpoint)
        policies[robot] = policy if is_made else setup.make_policy(robot)
    object_ids = [id(each) for each in policies.values() if is_actor(each)]
    if len(set(object_ids)) < len(object_ids):
        raise InputError(
            "One driver object cannot drive several robots. Name a class, a function or a path."
        )

    drivers = {
        robot: resolve_driver(cast(DriverLike, policies[robot]), env, robot)
        for robot in env.possible_agents
    }
    for robot, driver in drivers.items():
        _apply_options(driver, setup.observation_options(), is_scored=robot in scored_robots)
        if isinstance(driver, Checkpoint):
            driver.load()
    return Team(agent, drivers)


def _trained_agent(setup: Setup, policy: Actor | str) -> str | None:
    if _has_team(policy):
        return ALL if setup.partner is None else None
    contract = _contract_of(policy)
    return contract.agent if contract else None


def _has_team(policy: Actor | str) -> bool:
    return isinstance(policy, ChunkDriver) and policy.has_team


def _contract_of(policy: Actor | str) -> Contract | None:
    return policy.contract if isinstance(policy, ChunkDriver) else None


def _make(policy: Policy, allow: Collection[str], robot: str | None) -> Actor | str:
    if is_actor(policy) or callable(policy):
        return as_driver(policy, allow)
    name = str(policy)
    return policy_named(name, allow, robot) or name


def _make_partners(setup: Setup, robots: list[str]) -> dict[str, Actor | str]:
    if isinstance(setup.partner, Mapping):
        partners = setup.partner
    else:
        partners = dict.fromkeys(robots, setup.partner or "expert")
    unknown_robots = [robot for robot in partners if robot not in robots]
    if unknown_robots:
        raise unknown("robot to partner", unknown_robots[0], robots)
    return {robot: _make(partners.get(robot, "expert"), setup.allow, robot) for robot in robots}


def _apply_options(driver: Driver, options: Mapping[str, object], is_scored: bool) -> None:
    """Give a driver the observations and the rate that the user asks for.

    A policy with a contract keeps its own, and so does a scripted partner.
    """
    contract = _contract_of(driver)
    if contract:
        if is_scored:
            check_options(contract, options)
        return
    if not is_scored and not isinstance(driver, ChunkDriver):
        return
    settable = SENSING if driver.obs_mode else ("control_hz",)
    for name, value in options.items():
        if name in settable:
            setattr(driver, name, value)
