"""One attempt of one team at one seed, and the conditions under which it runs."""

import functools
import hashlib
import json
import pickle
from contextlib import ExitStack, closing
from typing import Any, NamedTuple

from mate_data.episode.codec import encode
from mate_data.episode.joint_episode import JointEpisode
from mate_data.episode.provenance import definition_hashes, is_policy
from mate_data.recording.recorder import Recorder
from mate_envs.base.clock import TICK_HZ, TICK_S
from mate_envs.base.errors import MateError
from mate_envs.base.seeds import EVALUATION_SEEDS
from mate_envs.control.walkers.finding import name_of
from mate_envs.drivers.experts.style import SLOPPY
from mate_envs.drivers.group import DriverGroup
from mate_envs.drivers.interface import SENSING
from mate_envs.envs.parallel import TeamEnv, rollout
from mate_envs.envs.view import ALL
from mate_envs.observations.config import OBS_MODES
from mate_envs.rendering.kinds import rendering
from mate_policies.contract_checks import check_rendering
from mate_policies.drivers.chunks import ChunkDriver
from mate_policies.evaluation.team import Setup, seat_team


class Attempt(NamedTuple):
    seed: int
    success: bool
    #: How many were reached.
    milestone: int
    failure: str
    seconds: float


class Rollout(NamedTuple):
    attempt: Attempt
    #: Of every action. It tells whether a policy repeats itself.
    actions_sha256: str
    #: The encoded episode of a failure, if that was asked for.
    episode: bytes | None


class Trial:
    """Making one checks everything. Nothing moves before ``run``."""

    def __init__(self, setup: Setup) -> None:
        policy = setup.made_policy()
        self.setup = setup = setup.with_images_for(policy)
        self.cycle_hz = setup.cycle_hz or setup.options.get(
            "control_hz", getattr(policy, "control_hz", TICK_HZ)
        )
        self.env = TeamEnv(setup.task, **setup.scene_options(self.cycle_hz))
        self.agent, drivers = seat_team(setup, self.env, policy)
        self._crew = DriverGroup(self.env, self.env.possible_agents, drivers)
        self._described = {agent: driver.describe() for agent, driver in drivers.items()}
        self._with_cameras = [
            drivers[agent]
            for agent, each in self._crew.observation_config.items()
            if each and each.cameras
        ]
        for driver in self._with_cameras:
            if isinstance(driver, ChunkDriver):
                driver.check_rendering()
            else:
                check_rendering((), self.env.fine_images, setup.allow)

    def run(self, seed: int, record: bool) -> Rollout:
        """With ``record``, a failure also gives its encoded episode."""
        env, episodes = self.env, list[JointEpisode]()
        actions = hashlib.sha256()
        with ExitStack() as exits:
            if record:
                exits.enter_context(
                    closing(Recorder(env, self._described, lambda: f"seed-{seed}", episodes.append))
                )
            for _ in rollout(env, self._crew, EVALUATION_SEEDS[seed]):
                for action in self._crew.actions.values():
                    actions.update(action.tobytes())
        info, seconds = env.info(), round(env.simulation.tick * TICK_S, 2)
        attempt = Attempt(seed, info["is_success"], info["milestone"], info["failure"], seconds)
        episode = encode(episodes[0]) if record and not attempt.success else None
        return Rollout(attempt, actions.hexdigest(), episode)

    def _pairing(self) -> str:
        partners = [
            each for agent, each in self._described.items() if self.agent not in (agent, ALL)
        ]
        if all(map(is_policy, self._described.values())):
            return "learned"
        for name, style in (("expert", {}), ("sloppy", SLOPPY.unusual())):
            if partners and all(each == {"kind": "expert", **style} for each in partners):
                return name
        return "other"

    def _track(self) -> str:
        """The most that any robot is told, but for scripted partners. An expert reads the true state."""
        modes = {
            "state" if self._described[agent]["kind"] == "expert" else driver.obs_mode
            for agent, driver in self._crew.drivers.items()
            if self.agent in (agent, ALL) or self._described[agent]["kind"] != "expert"
        }
        return next(
            (mode for mode in OBS_MODES if mode in modes),
            self.setup.sensing.get("obs_mode", "pixels"),
        )

    def _driver(self, agent: str) -> dict[str, Any]:
        driver, senses = self._crew.drivers[agent], self._crew.observation_config[agent]
        details: dict[str, Any] = {"obs_mode": driver.obs_mode, "control_hz": driver.control_hz}
        details |= (
            {"cameras": senses.cameras, "image_size": senses.image_shape}
            if senses and senses.cameras
            else {}
        )
        details |= {"n_action_steps": getattr(driver, "n_action_steps", None)}
        return self._described[agent] | {
            name: value for name, value in details.items() if value is not None
        }

    def conditions(self) -> dict[str, Any]:
        """What a result must say for its numbers to mean something."""
        env = self.env
        changed = {name: each for name, each in self.setup.options.items() if name not in SENSING}
        if "walker" in changed:  # a path says nothing of what was in the file
            changed["walker"] = name_of(env.walker_sha256)
        conditions = {
            "task": env.entry.id,
            "track": self._track(),
            "privileged": self._track() == "state",
            "pairing": self._pairing(),
            "agent": self.agent,
            "drivers": {agent: self._driver(agent) for agent in env.possible_agents},
            "options": env.task_options | env.env_options,
            "changed_options": changed,
            "walker_sha256": env.walker_sha256,
            "milestone_names": [rule.name for rule in env.task.milestones],
            **definition_hashes(env, self._described),
        }
        if self._with_cameras:
            conditions["rendering"] = rendering(env.fine_images)
        return json.loads(json.dumps(conditions, default=list))


@functools.lru_cache(maxsize=1)
def _trial(setup: bytes, run: str) -> Trial:
    given, expected = pickle.loads(setup)  # the caller's own, as every job is
    trial = Trial(given)
    differing = [key for key, value in trial.conditions().items() if expected.get(key) != value]
    if differing:
        raise MateError(
            f"A worker's {' and '.join(differing)} differ from this command's. Give every machine the same files and "
            "OpenGL. If the policy is still training, name one checkpoint."
        )
    return trial


def run_pickled(job: tuple[bytes, str, int, bool]) -> Rollout:
    """On a worker, which keeps its networks for the whole of one run."""
    return _trial(*job[:2]).run(*job[2:])
