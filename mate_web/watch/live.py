"""Runs one episode after another for the player, no faster than the wall clock."""

import time
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple, TypedDict

import numpy as np

from mate_envs.base.clock import TICK_S
from mate_envs.base.errors import MateError
from mate_envs.drivers.group import DriverGroup
from mate_envs.envs.parallel import TeamEnv
from mate_envs.rendering.looks.look import Look
from mate_envs.scene.source import SceneSource
from mate_web.scene.scenery import as_floats
from mate_web.watch.clients import POLL_S, Clients
from mate_web.watch.description import (
    Milestone,
    Outcome,
    Robot,
    outcome_of,
    robot_of,
    room_of,
)
from mate_web.words import in_words, task_title

_ENDING_SHOWN_S = 2.0
_SPEED_STEPS = 50  # a policy may think long at some steps, and not at all at the others
_FEWEST_SPEED_STEPS = 5
_SHOWN_RESULTS = 8


class Result(NamedTuple):
    """How the episode of a `seed` ended: `"success"`, `"skipped"`, or its failure."""

    seed: int
    ending: str


class _ShownResult(TypedDict):
    #: As text, since JavaScript would round a large seed.
    seed: str
    #: None if the episode was skipped.
    outcome: Outcome | None
    durationS: float


class _Episode(TypedDict):
    task: str
    seed: str
    isLast: bool
    camera: str
    robots: list[Robot]
    milestones: list[Milestone]
    outcome: Outcome | None
    results: list[_ShownResult]
    successes: int
    finished: int


class _Frame(TypedDict):
    timeS: float
    #: `qpos`, `mocap_pos` and `mocap_quat`, as float32 in base 64.
    pose: str
    #: Simulated seconds per second, of late.
    speed: float


class LiveRun:
    """Episodes that are watched in a browser. Nothing is simulated while no tab is open.

    The first episode begins at once, so that a faulty seed, look or driver is refused early.

    Args:
        env: The environment.
        drivers: The drivers of all its robots.
        seed: The first episode's seed.
        count: How many episodes to run, or None for no end.
        camera: The robots' camera that the page shows at first.

    Attributes:
        clients: The tabs.
    """

    def __init__(
        self, env: TeamEnv, drivers: DriverGroup, seed: int, count: int | None, camera: str
    ) -> None:
        self.clients = Clients()
        self._env = env
        self._drivers = drivers
        self._last_seed = None if count is None else seed + count - 1
        self._camera = camera
        self._step_s = 1 / env.control_hz
        self._scene: tuple[SceneSource, Look | None] | None = None
        self._milestone_times_s: list[float] = []
        self._step_durations_s: deque[float] = deque(maxlen=_SPEED_STEPS)
        self._results: deque[_ShownResult] = deque(maxlen=_SHOWN_RESULTS)
        self._successes = 0
        self._finished = 0
        self._begin(seed)

    def results(self) -> Iterator[Result]:
        """Run the episodes, and yield how each ended. The tabs are told of an error too."""
        try:
            while True:
                self._play()
                yield self._conclude()
                if self._env.episode_seed == self._last_seed:
                    break
                self._show_ending()
                self._begin(self._env.episode_seed + 1)
        except Exception as error:
            cause = error if isinstance(error, MateError) else f"{type(error).__name__}: {error}"
            when = f"at {self._time_s:.2f} s of seed {self._env.episode_seed}"
            self.clients.close(f"The run failed {when}. {cause}", is_error=True)
            raise
        self.clients.close("That was the last episode, so the server has stopped.")

    @property
    def _time_s(self) -> float:
        return round(self._env.simulation.tick * TICK_S, 3)

    @property
    def _is_skipped(self) -> bool:
        return self.clients.skipped_seed == str(self._env.episode_seed)

    @property
    def _is_watched(self) -> bool:
        return self.clients.tabs > 0 and not self.clients.is_paused

    def _begin(self, seed: int) -> None:
        env = self._env
        env.begin(seed)
        self._drivers.reset()
        self._milestone_times_s = []
        self.clients.forget_steps()
        contents: dict[str, object] = {}
        scene = (env.simulation.source, env.look)
        if scene != self._scene:
            self._scene = scene
            contents["room"] = room_of(*scene, env.possible_agents)
        self.clients.publish(contents | {"episode": self._episode(), "frame": self._frame()})

    def _play(self) -> None:
        while self._env.agents and not self._is_skipped:
            if self._is_watched or self.clients.take_step():
                self._step()
            else:
                time.sleep(POLL_S)

    def _step(self) -> None:
        start_s = time.monotonic()
        self.clients.busy_since_s = start_s
        try:
            self._env.advance({}, self._drivers)
        finally:
            self.clients.busy_since_s = None
        self._step_durations_s.append(max(time.monotonic() - start_s, self._step_s))
        contents: dict[str, object] = {"frame": self._frame()}
        while len(self._milestone_times_s) < self._env.info()["milestone"]:
            self._milestone_times_s.append(self._time_s)
            contents["episode"] = self._episode()
        self.clients.publish(contents)
        time.sleep(max(0, start_s + self._step_s - time.monotonic()))

    def _conclude(self) -> Result:
        seed = self._env.episode_seed
        outcome = self._outcome()
        ending = "skipped"
        if outcome is not None:
            self._finished += 1
            self._successes += outcome["success"]
            ending = self._env.info()["failure"] or "success"
        self._results.appendleft(
            _ShownResult(seed=str(seed), outcome=outcome, durationS=self._time_s)
        )
        self.clients.publish({"episode": self._episode()})
        return Result(seed, ending)

    def _show_ending(self) -> None:
        watched_s = 0.0
        while watched_s < _ENDING_SHOWN_S and not self._is_skipped:
            time.sleep(POLL_S)
            if self._is_watched:
                watched_s += POLL_S

    def _outcome(self) -> Outcome | None:
        if self._env.agents:
            return None
        info = self._env.info()
        return outcome_of(bool(info["is_success"]), info["failure"])

    def _robot(self, agent: str) -> Robot:
        driver = {
            "kind": self._drivers.drivers[agent].describe().get("kind", ""),
            "role": self._env.task.role(agent).name,
            "instruction": self._env.instruction(agent),
        }
        return robot_of(agent, driver)

    def _episode(self) -> _Episode:
        env = self._env
        times_s = dict(enumerate(self._milestone_times_s))
        milestones = [
            Milestone(text=in_words(rule.name), atS=times_s.get(index))
            for index, rule in enumerate(env.task.milestones)
        ]
        return _Episode(
            task=task_title(env.entry.id),
            seed=str(env.episode_seed),
            isLast=env.episode_seed == self._last_seed,
            camera=self._camera,
            robots=[self._robot(agent) for agent in env.possible_agents],
            milestones=milestones,
            outcome=self._outcome(),
            results=list(self._results),
            successes=self._successes,
            finished=self._finished,
        )

    def _frame(self) -> _Frame:
        pose = np.concatenate([part.ravel() for part in self._env.simulation.pose])
        durations_s = self._step_durations_s
        speed = 1.0
        if len(durations_s) >= _FEWEST_SPEED_STEPS:
            speed = self._step_s * len(durations_s) / sum(durations_s)
        return _Frame(timeS=self._time_s, pose=as_floats(np.nan_to_num(pose)), speed=speed)
