"""One attempt of one team at one seed, and the conditions under which it runs."""

import functools
import json
import pickle
from contextlib import ExitStack, closing
from typing import Any, NamedTuple

from mate_data.codec import encode
from mate_data.episode import JointEpisode
from mate_data.recorder import Recorder
from mate_envs.drivers import SENSING
from mate_envs.envs.crew import Crew, rollout
from mate_envs.envs.parallel import TeamEnv
from mate_envs.envs.view import ALL
from mate_envs.errors import MateError
from mate_envs.experts.style import SLOPPY
from mate_envs.options import OBS_MODES
from mate_envs.robot import g1
from mate_envs.seeds import EVALUATION_SEEDS
from mate_envs.walkers.finding import name_of
from mate_policies.evaluation.team import Setup, is_policy, seat_team


class Attempt(NamedTuple):
    seed: int
    success: bool
    #: How many were reached.
    milestone: int
    failure: str
    seconds: float


class Trial:
    """Making one checks everything. Nothing moves before ``run``."""

    def __init__(self, setup: Setup) -> None:
        self.setup, policy = setup, setup.made_policy()
        self.cycle_hz = setup.cycle_hz or setup.options.get("control_hz", getattr(policy, "control_hz", g1.TICK_HZ))
        self.env = TeamEnv(setup.task, **setup.scene_options(self.cycle_hz))
        self.agent, drivers = seat_team(setup, self.env, policy)
        self._crew = Crew(self.env, self.env.possible_agents, drivers)
        self._described = {agent: driver.describe() for agent, driver in drivers.items()}

    def run(self, seed: int, record: bool) -> tuple[Attempt, bytes | None]:
        """With ``record``, a failure also gives its encoded episode."""
        env, episodes = self.env, list[JointEpisode]()
        with ExitStack() as exits:
            if record:
                exits.enter_context(closing(Recorder(env, self._described, lambda: f"seed-{seed}", episodes.append)))
            for _ in rollout(env, self._crew, EVALUATION_SEEDS[seed]):
                pass
        info, seconds = env.info(), round(env.simulation.tick * g1.TICK_S, 2)
        attempt = Attempt(seed, info["is_success"], info["milestone"], info["failure"], seconds)
        return attempt, encode(episodes[0]) if record and not attempt.success else None

    def _pairing(self) -> str:
        partners = [each for agent, each in self._described.items() if self.agent not in (agent, ALL)]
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
        return next((mode for mode in OBS_MODES if mode in modes), self.setup.sensing.get("obs_mode", "pixels"))

    def _driver(self, agent: str) -> dict[str, Any]:
        driver, senses = self._crew.drivers[agent], self._crew.senses[agent]
        details: dict[str, Any] = {"obs_mode": driver.obs_mode, "control_hz": driver.control_hz}
        details |= {"cameras": senses.cameras, "image_size": senses.image_shape} if senses and senses.cameras else {}
        details |= {"n_action_steps": getattr(driver, "n_action_steps", None)}
        return self._described[agent] | {name: value for name, value in details.items() if value is not None}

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
        }
        return json.loads(json.dumps(conditions, default=list))


@functools.lru_cache(maxsize=1)
def _trial(setup: bytes, run: str) -> Trial:
    given, drivers = pickle.loads(setup)  # the caller's own, as every job is
    if (trial := Trial(given)).conditions()["drivers"] != drivers:
        raise MateError("A worker found another policy under that name. If it is still training, name one checkpoint.")
    return trial


def run_pickled(job: tuple[bytes, str, int, bool]) -> tuple[Attempt, bytes | None]:
    """On a worker, which keeps its networks for the whole of one run."""
    return _trial(*job[:2]).run(*job[2:])
