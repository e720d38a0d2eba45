"""Runs one team on one seed at a time, here or on workers, and describes the conditions."""

import functools
import hashlib
import json
import pickle
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from typing import cast

from mate_data.episode.codec import encode
from mate_data.episode.joint_episode import JointEpisode
from mate_data.episode.provenance import definition_hashes, is_policy
from mate_data.jobs.executor import Executor
from mate_data.recording.recorder import Recorder
from mate_envs.base.clock import TICK_HZ, TICK_S
from mate_envs.base.errors import InputError, MateError
from mate_envs.base.seeds import EVALUATION_SEEDS
from mate_envs.control.walkers.finding import name_of
from mate_envs.drivers.experts.style import SLOPPY
from mate_envs.drivers.group import DriverGroup
from mate_envs.drivers.interface import SENSING
from mate_envs.envs.parallel import TeamEnv, rollout
from mate_envs.envs.view import ALL
from mate_envs.observations.config import OBS_MODES
from mate_envs.rendering.kinds import rendering
from mate_envs.rendering.looks.option import PLAIN
from mate_envs.tasks.meshes import MESH_OPTION
from mate_policies.contract_checks import check_rendering
from mate_policies.drivers.chunks import ChunkDriver
from mate_policies.evaluation.result import Attempt, Conditions
from mate_policies.evaluation.team import Policy, Setup, make_team


@dataclass(frozen=True)
class Job:
    """One episode to run.

    Attributes:
        seed: The number of the evaluation seed.
        record: Whether to keep the episode if it fails.
    """

    seed: int
    record: bool = False


@dataclass(frozen=True)
class Rollout:
    """What one episode gave.

    Attributes:
        attempt: How it ended.
        actions_sha256: A hash of all its actions. It shows whether a policy repeats itself.
        episode: The encoded episode, if it was recorded and failed.
    """

    attempt: Attempt
    actions_sha256: str
    episode: bytes | None


class Runner:
    """An environment with its drivers. Making one checks everything, before anything moves.

    Args:
        setup: What to run.

    Attributes:
        env: The environment, which steps at every tick.
        agent: The robot that the scored policy drives, or `"all"`.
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
        self._group = DriverGroup(self.env, self.env.possible_agents, drivers)
        self._descriptions = {agent: driver.describe() for agent, driver in drivers.items()}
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

    def run(self, job: Job) -> Rollout:
        """Returns what the episode of one `job` gave. It runs in this process."""
        env = self.env
        episodes: list[JointEpisode] = []
        digest = hashlib.sha256()
        with ExitStack() as exits:
            if job.record:
                name = f"seed-{job.seed}"
                recorder = Recorder(env, self._descriptions, lambda: name, episodes.append)
                exits.enter_context(closing(recorder))
            for _ in rollout(env, self._group, EVALUATION_SEEDS[job.seed]):
                for action in self._group.actions.values():
                    digest.update(action.tobytes())
        info = env.info()
        attempt = Attempt(
            seed=job.seed,
            success=info["is_success"],
            milestone=info["milestone"],
            failure=info["failure"],
            seconds=round(env.simulation.tick * TICK_S, 2),
        )
        episode = encode(episodes[0]) if job.record and not attempt.success else None
        return Rollout(attempt, digest.hexdigest(), episode)

    def run_all(self, jobs: Iterable[Job], executor: Executor) -> Iterator[Rollout]:
        """Returns the rollouts of `jobs` in their order, as the `executor` finishes them."""
        if executor.is_here:
            return map(self.run, jobs)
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
            **definition_hashes(env, self._descriptions),
        }
        if self._robots_with_cameras():
            conditions["rendering"] = rendering(env.fine_images, env.render_options.renderer)
        # As they will be when they are read from a file, so that equal ones compare equal.
        return json.loads(json.dumps(conditions, default=list))

    def _robots_with_cameras(self) -> list[str]:
        configs = self._group.observation_config
        return [agent for agent, config in configs.items() if config and config.cameras]

    def _is_scored(self, agent: str) -> bool:
        return self.agent in (agent, ALL)

    def _pairing(self) -> str:
        descriptions = self._descriptions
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
        for agent, driver in self._group.drivers.items():
            if self._descriptions[agent]["kind"] != "expert":
                modes.add(driver.obs_mode)
            elif self._is_scored(agent):
                modes.add("state")  # an expert reads the true state
        for mode in OBS_MODES:  # the most informative comes first
            if mode in modes:
                return mode
        return str(self._setup.observation_options().get("obs_mode", "pixels"))

    def _describe(self, agent: str) -> dict[str, object]:
        """A driver's own description, with what it observes and how it acts."""
        driver = self._group.drivers[agent]
        config = self._group.observation_config[agent]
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
        return {**self._descriptions[agent], **known_details}


@dataclass(frozen=True)
class _WorkerJob:
    #: The command's own `Setup` and `Conditions`. Like every job, they come from no file.
    pickled: bytes
    #: A worker keeps its networks for as long as this stays the same.
    run_id: str
    job: Job


def _run_on_worker(work: _WorkerJob) -> Rollout:
    return _worker_runner(work.pickled, work.run_id).run(work.job)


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
