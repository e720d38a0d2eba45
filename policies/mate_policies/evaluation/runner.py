"""Runs jobs with one team, here or on workers, and describes the conditions."""

import functools
import json
import pickle
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Generic, Protocol, TypeVar, cast

from mate_data.episode.provenance import definition_hashes, is_policy
from mate_data.jobs.executor import Executor
from mate_envs.base.clock import TICK_HZ
from mate_envs.base.errors import InputError, MateError
from mate_envs.control.walkers.finding import name_of
from mate_envs.drivers.experts.style import SLOPPY
from mate_envs.drivers.group import DriverGroup
from mate_envs.drivers.interface import SENSING
from mate_envs.envs.parallel import TeamEnv
from mate_envs.envs.view import ALL
from mate_envs.observations.config import OBS_MODES
from mate_envs.rendering.kinds import rendering
from mate_envs.rendering.looks.option import PLAIN
from mate_envs.tasks.meshes import MESH_OPTION
from mate_policies.contract_checks import check_rendering
from mate_policies.drivers.chunks import ChunkDriver
from mate_policies.evaluation.result import Conditions
from mate_policies.evaluation.team import Policy, Setup, make_team

_Result = TypeVar("_Result", covariant=True)


class Job(Protocol[_Result]):
    """Something to do with a `Runner`. It may be sent to a worker."""

    def run(self, runner: "Runner") -> _Result:
        """Returns what the job gives with this `runner`."""


class Runner:
    """An environment with its drivers. Making one checks everything, before anything moves.

    Args:
        setup: What to run.

    Attributes:
        env: The environment, which steps at every tick.
        agent: The robot that the scored policy drives, or `"all"`.
        drivers: The drivers of all robots.
        descriptions: What each says of itself, by robot.
    """

    def __init__(self, setup: Setup) -> None:
        policy = setup.make_policy()
        self._given_options = setup.options
        self._setup = setup.with_defaults_of(policy)
        policy_hz = getattr(policy, "control_hz", TICK_HZ)
        given_hz = cast(int, setup.options.get("control_hz", policy_hz))  # checked where it is used
        self._cycle_hz = setup.cycle_hz or given_hz
        self.env = TeamEnv(setup.task, **self._setup.env_options(self._cycle_hz))
        self.agent, drivers = make_team(self._setup, self.env, policy)
        self.drivers = DriverGroup(self.env, self.env.possible_agents, drivers)
        self.descriptions = {agent: driver.describe() for agent, driver in drivers.items()}
        for agent in self._robots_with_cameras():
            driver = drivers[agent]
            if isinstance(driver, ChunkDriver):
                driver.check_rendering()
            else:
                check_rendering((), self.env.render_options, setup.allow)

    def rival(self, policy: Policy) -> "Runner":
        """Returns a runner of another `policy`, with the same robot, actions, look and time."""
        options = dict(self._given_options)
        options["look"] = self.env.look_config
        if "action_mode" in self._setup.options:
            options["action_mode"] = self._setup.options["action_mode"]
        setup = replace(
            self._setup,
            policy=policy,
            agent=self.agent,
            options=options,
            cycle_hz=self._cycle_hz,
            is_rival=True,
        )
        return Runner(setup)

    def close(self) -> None:
        """Close the environment."""
        self.env.close()

    def run_all(self, jobs: Iterable[Job[_Result]], executor: Executor) -> Iterator[_Result]:
        """Returns the results of `jobs` in their order, as the `executor` finishes them."""
        if executor.is_here:
            return (job.run(self) for job in jobs)
        setup = self._setup
        if solids := self.env.config.options.get(MESH_OPTION):  # a worker may lack their files
            setup = replace(setup, options={**setup.options, MESH_OPTION: solids})
        try:
            pickled = pickle.dumps((setup, self.conditions()))
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise InputError(
                f"Workers cannot be sent this policy ({error}). Name it as module:function."
            ) from error
        run_id = uuid.uuid4().hex
        return executor.map(_run_on_worker, (_WorkerJob(pickled, run_id, job) for job in jobs))

    def conditions(self) -> Conditions:
        """Returns the conditions that a result of this runner states."""
        env = self.env
        options = self._setup.options
        changed_options = {name: options[name] for name in options if name not in SENSING}
        if "walker" in changed_options:  # a path says nothing of what was in the file
            changed_options["walker"] = name_of(env.walker_sha256)
        changed_options.pop("look", None)  # it is a condition of its own
        if MESH_OPTION in env.env_options:  # as in `options`, where a model has no folder
            changed_options.pop(MESH_OPTION, None)
            for name in changed_options.keys() & env.task_options.keys():
                changed_options[name] = env.task_options[name]
        track = self._track()
        conditions = {
            "task": env.entry.id,
            "track": track,
            "privileged": track == "state",
            "pairing": self._pairing(),
            "agent": self.agent,
            "drivers": {agent: self._describe(agent) for agent in env.possible_agents},
            "options": env.task_options | env.env_options,
            "changed_options": changed_options,
            "walker_sha256": env.walker_sha256,
            "milestone_names": [rule.name for rule in env.task.milestones],
            "look": env.look_config.record(),
            **definition_hashes(env, self.descriptions),
        }
        if self._robots_with_cameras():
            conditions["rendering"] = rendering(env.fine_images, env.render_options.renderer)
        # As they will be when they are read from a file, so that equal ones compare equal.
        return json.loads(json.dumps(conditions, default=list))

    def _robots_with_cameras(self) -> list[str]:
        configs = self.drivers.observation_config
        return [agent for agent, config in configs.items() if config and config.cameras]

    def _is_scored(self, agent: str) -> bool:
        return self.agent in (agent, ALL)

    def _pairing(self) -> str:
        descriptions = self.descriptions
        if all(is_policy(description) for description in descriptions.values()):
            return "learned"
        partners = [descriptions[agent] for agent in descriptions if not self._is_scored(agent)]
        for name, style in (("expert", {}), ("sloppy", SLOPPY.unusual())):
            expected = {"kind": "expert", **style}
            if partners and all(partner == expected for partner in partners):
                return name
        return "other"

    def _track(self) -> str:
        """The observation mode of the best-informed robot, leaving out expert partners."""
        modes = set()
        for agent, driver in self.drivers.drivers.items():
            if self.descriptions[agent]["kind"] != "expert":
                modes.add(driver.obs_mode)
            elif self._is_scored(agent):
                modes.add("state")  # an expert reads the true state
        for mode in OBS_MODES:  # the most informative comes first
            if mode in modes:
                return mode
        return str(self._setup.observation_options().get("obs_mode", "pixels"))

    def _describe(self, agent: str) -> dict[str, object]:
        """A driver's own description, with what it observes and how it acts."""
        driver = self.drivers.drivers[agent]
        config = self.drivers.observation_config[agent]
        details: dict[str, object] = {"obs_mode": driver.obs_mode, "control_hz": driver.control_hz}
        if config and config.cameras:
            details["cameras"] = config.cameras
            details["image_size"] = config.image_shape
        if config and config.observe_instruction:
            details["observe_instruction"] = True
        contract = driver.contract if isinstance(driver, ChunkDriver) else None
        if contract and set(contract.looks) - {PLAIN}:
            details["trained_looks"] = contract.looks
        details["n_action_steps"] = getattr(driver, "n_action_steps", None)
        known_details = {name: value for name, value in details.items() if value is not None}
        return {**self.descriptions[agent], **known_details}


@dataclass(frozen=True)
class _WorkerJob(Generic[_Result]):
    #: The command's own `Setup` and `Conditions`. Like every job, they come from no file.
    pickled: bytes
    #: A worker keeps its networks for as long as this stays the same.
    run_id: str
    job: Job[_Result]


def _run_on_worker(work: _WorkerJob[_Result]) -> _Result:
    return work.job.run(_worker_runner(work.pickled, work.run_id))


@functools.lru_cache(maxsize=1)
def _worker_runner(pickled: bytes, run_id: str) -> Runner:
    setup, expected = pickle.loads(pickled)
    runner = Runner(setup)
    differing = [key for key, value in runner.conditions().items() if expected.get(key) != value]
    if differing:
        raise MateError(
            f"A worker's {' and '.join(differing)} differ from this command's. Give every machine "
            "the same files and OpenGL. If the policy is still training, name one checkpoint."
        )
    return runner
