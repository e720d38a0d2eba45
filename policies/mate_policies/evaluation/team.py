"""Who drives which robot in an evaluation."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from mate_envs.base.clock import ticks_per_step
from mate_envs.base.errors import InputError, unknown
from mate_envs.base.options import plain, whole_number
from mate_envs.drivers.interface import SENSING, Driver
from mate_envs.drivers.names import resolve_driver
from mate_envs.envs.parallel import TeamEnv
from mate_envs.envs.view import driven_by_caller
from mate_envs.observations.config import OBS_MODES, image_shape
from mate_policies.contract_checks import check_options
from mate_policies.drivers.checkpoint import Checkpoint
from mate_policies.drivers.chunks import ChunkDriver
from mate_policies.drivers.function import as_driver
from mate_policies.drivers.names import policy_named


@dataclass(frozen=True)
class Setup:
    """All that decides an attempt, besides its seed."""

    task: str
    policy: Any
    agent: str | None = None
    #: One for all the other robots, or a mapping by robot.
    partner: Any = "expert"
    #: Of the environment. Those that say what is observed, and how often, apply to the policy.
    options: Mapping[str, Any] = field(default_factory=dict)
    allow: Collection[str] = ()
    n_action_steps: int | None = None
    #: The rate of the steps that ``max_cycles`` counts, if that is not the policy's own.
    cycle_hz: int | None = None

    def scene_options(self, cycle_hz: int) -> dict[str, Any]:
        """For an environment that steps at every tick."""
        options = {name: value for name, value in self.options.items() if name not in SENSING}
        if options.get("max_cycles") is not None:
            steps = whole_number("max_cycles", options["max_cycles"], 1, 10**8)
            options["max_cycles"] = steps * ticks_per_step(cycle_hz)
        return options

    def with_images_for(self, policy: Any) -> "Setup":
        """A checkpoint is shown images like those of its data, unless an option says otherwise."""
        contract = policy.contract if isinstance(policy, ChunkDriver) else None
        if contract is None:
            return self
        return replace(self, options=contract.image_options | dict(self.options))

    def made_policy(self) -> Any:
        return _made(self.policy, self.allow, self.n_action_steps)

    @property
    def sensing(self) -> dict[str, Any]:
        wanted = plain({name: value for name, value in self.options.items() if name in SENSING})
        if wanted.get("obs_mode", OBS_MODES[0]) not in OBS_MODES:
            raise unknown("track", wanted["obs_mode"], OBS_MODES)
        wanted |= (
            {"image_size": list(image_shape(wanted["image_size"]))}
            if "image_size" in wanted
            else {}
        )
        return wanted | (
            {"cameras": [wanted["cameras"]]} if isinstance(wanted.get("cameras"), str) else {}
        )


def _made(policy: Any, allow: Collection[str], n_action_steps: int | None = None) -> Any:
    """A driver, or a name that the environment resolves."""
    is_name = not (callable(policy) or hasattr(policy, "act"))
    made = (
        (policy_named(str(policy), allow) or str(policy)) if is_name else as_driver(policy, allow)
    )
    if isinstance(made, ChunkDriver):
        made.set_action_steps(n_action_steps)
    return made


def _adapt(driver: Driver, sensing: dict[str, Any], is_scored: bool) -> None:
    """A policy with a contract is held to it. Any other is given what the user asks for."""
    if isinstance(driver, ChunkDriver) and driver.contract:
        if is_scored:
            check_options(driver.contract, sensing)
    elif is_scored or isinstance(driver, ChunkDriver):
        for name in sensing.keys() & (SENSING if driver.obs_mode else ["control_hz"]):
            setattr(driver, name, sensing[name])


def seat_team(setup: Setup, env: TeamEnv, first: Any) -> tuple[str, dict[str, Driver]]:
    """The policy's robot, or ``all``, and every robot's driver. ``first`` is from ``made_policy``."""
    agents = env.possible_agents
    contract = first.contract if isinstance(first, ChunkDriver) else None
    agent = setup.agent or (contract and contract.agent) or env.task.default_agent
    own = driven_by_caller(env.task, agent, setup.partner)
    others = [each for each in agents if each not in own]
    partners = (
        setup.partner
        if isinstance(setup.partner, Mapping)
        else dict.fromkeys(others, setup.partner)
    )
    for robot in partners.keys() - others:
        raise unknown("robot to partner", robot, others)
    made = {robot: _made(partners.get(robot, "expert"), setup.allow) for robot in others} | {
        own[0]: first
    }
    made |= {robot: setup.made_policy() for robot in own[1:]}
    objects = [id(each) for each in made.values() if hasattr(each, "act")]
    if len(set(objects)) < len(objects):
        raise InputError(
            "One driver object cannot drive several robots. Name a class, a function or a path."
        )
    drivers = {robot: resolve_driver(made[robot], env, robot) for robot in agents}
    for robot, driver in drivers.items():
        _adapt(driver, setup.sensing, robot in own)
        if isinstance(driver, Checkpoint):
            driver.load()
    return agent, drivers
