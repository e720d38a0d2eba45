"""One attempt of one team at one seed."""

import functools
import json
import pickle
from collections.abc import Collection, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mate_data.codec import encode
from mate_data.collect import MAX_COLLECT_SEED
from mate_data.episode import JointEpisode
from mate_data.recorder import Recorder
from mate_envs.drivers import Driver, resolve_driver
from mate_envs.envs.crew import Crew, rollout
from mate_envs.envs.parallel import TeamEnv
from mate_envs.envs.view import ALL
from mate_envs.errors import InputError, unknown
from mate_envs.options import OBS_MODES, image_shape, plain, whole_number
from mate_envs.robot import g1
from mate_policies.contract import Contract
from mate_policies.drivers.chunks import ChunkDriver
from mate_policies.drivers.function import Function
from mate_policies.drivers.names import policy_named

#: Evaluation seed k is the environment's seed ``FIRST_SEED + k``, which collection refuses.
FIRST_SEED = MAX_COLLECT_SEED + 1
#: The late and sloppy expert.
SLOPPY, SLOPPY_EXPERT = "sloppy", "expert:pace=0.75,hesitation=3,placement=0.04,noise=0.02"
_OF_THE_POLICY = ("obs_mode", "cameras", "image_size", "depth", "control_hz")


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


class Attempt(NamedTuple):
    seed: int
    success: bool
    #: How many were reached.
    milestone: int
    failure: str
    seconds: float


def _adapt(driver: Driver, wanted: Mapping[str, Any], n_action_steps: int | None) -> None:
    """A policy that has declared what it needs is held to that. Any other is given what the user asks for."""
    contract: Contract | None = getattr(driver, "contract", None)
    if contract:
        contract.check_options(dict(wanted))
    elif driver.obs_mode is not None:
        for name, value in wanted.items():
            setattr(driver, name, value)
    elif "control_hz" in wanted:
        driver.control_hz = wanted["control_hz"]
    if isinstance(driver, ChunkDriver) and n_action_steps is not None:
        driver.n_action_steps = whole_number("n_action_steps", n_action_steps, 1, 10_000)


def _wanted(options: Mapping[str, Any]) -> dict[str, Any]:
    wanted = plain({name: value for name, value in options.items() if name in _OF_THE_POLICY})
    if wanted.get("obs_mode", OBS_MODES[0]) not in OBS_MODES:
        raise unknown("track", wanted["obs_mode"], OBS_MODES)
    wanted |= {"image_size": list(image_shape(wanted["image_size"]))} if "image_size" in wanted else {}
    return wanted | ({"cameras": [wanted["cameras"]]} if isinstance(wanted.get("cameras"), str) else {})


class Trial:
    """Making one checks everything. Nothing moves before ``run``."""

    def __init__(self, setup: Setup) -> None:
        self._setup, self._wanted = setup, _wanted(setup.options)
        self.env = env = TeamEnv(setup.task, **{k: v for k, v in setup.options.items() if k not in _OF_THE_POLICY})
        agents, first = env.possible_agents, self._made(setup.policy, setup.n_action_steps)
        trained_for = getattr(first, "env_options", {}).get("agent") or getattr(first, "agent", None)
        self.agent: str = setup.agent or trained_for or agents[:2][-1]
        if self.agent not in (*agents, ALL):
            raise unknown("agent", self.agent, [*agents, ALL])
        #: The robots that the policy drives.
        self.own = agents if self.agent == ALL else [self.agent]
        others = [agent for agent in agents if agent not in self.own]
        if not others and setup.partner != "expert":
            raise InputError("With the agent 'all' the policy drives every robot, so there is no partner to choose.")
        if len(self.own) > 1 and hasattr(setup.policy, "act"):
            raise InputError("One driver object cannot drive all robots. Name it, or give the others as partner.")
        partners = setup.partner if isinstance(setup.partner, Mapping) else dict.fromkeys(others, setup.partner)
        for agent in partners.keys() - others:
            raise unknown("robot to partner", agent, others)
        made = {agent: self._made(partners.get(agent, "expert"), None) for agent in others} | {self.own[0]: first}
        made |= {agent: self._made(setup.policy, setup.n_action_steps) for agent in self.own[1:]}
        drivers = {agent: resolve_driver(made[agent], env, agent) for agent in agents}
        for agent, driver in drivers.items():
            if agent in self.own:
                _adapt(driver, self._wanted, setup.n_action_steps)
            elif isinstance(driver, ChunkDriver) and not getattr(driver, "contract", None):
                _adapt(driver, self._wanted, None)
        self.crew = Crew(env, agents, drivers)

    def _made(self, policy: Any, n_action_steps: int | None) -> Any:
        if policy == SLOPPY:
            return SLOPPY_EXPERT
        if not (callable(policy) or hasattr(policy, "act")):
            policy = policy_named(str(policy), self._setup.allow, n_action_steps) or str(policy)
        if not callable(policy) or hasattr(policy, "act"):
            return policy
        function = Function(policy)
        for name, default in dict.fromkeys(_OF_THE_POLICY, None).items():
            default = "pixels" if name == "obs_mode" else getattr(function, name)
            setattr(function, name, getattr(policy, name, default))
        return function

    def run(self, seed: int, record: bool) -> tuple[Attempt, bytes | None]:
        """With ``record``, a failure also gives its encoded episode."""
        env, episodes = self.env, list[JointEpisode]()
        with ExitStack() as exits:
            if record:
                described = {agent: driver.describe() for agent, driver in self.crew.drivers.items()}
                exits.enter_context(closing(Recorder(env, described, lambda: f"seed-{seed}", episodes.append)))
            for _ in rollout(env, self.crew, FIRST_SEED + seed):
                pass
        info = env.info()
        seconds = round(env.simulation.tick * g1.TICK_S, 2)
        attempt = Attempt(seed, info["is_success"], info["milestone"], info["failure"], seconds)
        return attempt, encode(episodes[0]) if record and not attempt.success else None

    def conditions(self) -> dict[str, Any]:
        """What a result must say for its numbers to mean something."""
        env, drivers = self.env, {}
        for agent, driver in self.crew.drivers.items():
            senses = self.crew.senses[agent]
            seen = {"cameras": senses.cameras, "image_size": senses.image_shape} if senses and senses.cameras else {}
            steps = {"n_action_steps": steps} if (steps := getattr(driver, "n_action_steps", None)) else {}
            drivers[agent] = driver.describe() | {"obs_mode": driver.obs_mode, "control_hz": driver.control_hz}
            drivers[agent] |= seen | steps
        judged = [each for agent, each in drivers.items() if agent in self.own or each["kind"] != "expert"]
        modes = {"state" if each["kind"] == "expert" else each["obs_mode"] for each in judged}
        track = next((mode for mode in OBS_MODES if mode in modes), self._wanted.get("obs_mode", "pixels"))
        conditions = {
            "task": env.entry.id,
            "track": track,
            "privileged": track == "state",
            "pairing": _pairing([each for agent, each in drivers.items() if agent not in self.own], judged),
            "agent": self.agent,
            "drivers": drivers,
            "options": env.task_options | env.env_options | {"max_cycles": env.max_cycles},
            "partner_look": env.senses[self.own[0]].partner_look,
            "walker_sha256": env.walker_sha256,
            "milestone_names": [rule.name for rule in env.task.milestones],
        }
        return json.loads(json.dumps(conditions))


def _pairing(partners: list[dict[str, Any]], judged: list[dict[str, Any]]) -> str:
    from mate_envs.experts.style import Style

    styles = {"expert": {}, SLOPPY: Style.parse(SLOPPY_EXPERT.partition(":")[2]).unusual()}
    for name, style in styles.items():
        if partners and all(
            each == {"kind": "expert", **style, "obs_mode": None, "control_hz": 50} for each in partners
        ):
            return name
    return "learned" if all(each["kind"] == "policy" for each in [*partners, *judged]) else "other"


@functools.lru_cache(maxsize=1)
def _trial(setup: bytes, run: str) -> Trial:
    return Trial(pickle.loads(setup))  # the caller's own, as every job is


def run_pickled(job: tuple[bytes, str, int, bool]) -> tuple[Attempt, bytes | None]:
    """On a worker, which keeps its networks for the whole of one run."""
    return _trial(*job[:2]).run(*job[2:])
