"""An automated operator. An expert's script watches the streamed poses, and mimes what it wants with head and hands."""

import itertools
from collections.abc import Iterator

import mujoco
import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_S
from mate_envs.base.errors import InputError
from mate_envs.drivers.experts.driver import Expert
from mate_envs.envs.parallel import TeamEnv
from mate_envs.robot import action as layout
from mate_teleop.link import Link, News
from mate_teleop.protocol import PRACTICE, RECORDING, REVIEW, Frame
from mate_teleop.retarget.mime import Mime

DEVICE = "scripted headset"
_LONGEST_STEP_TICKS, _PATIENCE_TICKS = 5, 18
_PRESS_TICKS = 25


class _Watcher:
    """The script, in a scene of its own that is only ever posed."""

    def __init__(self, link: Link) -> None:
        self._seat = link.welcome["seat"]
        self._env = TeamEnv(link.welcome["task"], **link.welcome["options"] | {"walker": None})
        self._env.takes_snapshots = False
        self._expert = Expert(self._env, self._seat)

    def begin(self, seed: int) -> None:
        self._env.begin(seed)
        self._expert.reset(seed)
        self._tick, self._action = 0, layout.ready_action()

    def _pose(self, frame: Frame, step_s: float) -> None:
        simulation = self._env.simulation
        model, data = simulation.model, simulation.data
        qpos = frame.pose[: model.nq].astype(float)
        mujoco.mj_differentiatePos(model, data.qvel, step_s, data.qpos, qpos)
        data.qpos = qpos
        simulation.sense()

    def act(self, news: News) -> Array:
        """Like a person, it stops and waits while its robot does not answer."""
        frame, ticks = news.frame, news.frame.tick - self._tick
        self._action[layout.VELOCITY] = 0
        if ticks > 0:
            self._env.simulation.batch.progress.milestone[:], self._tick = (
                news.status["reached"],
                frame.tick,
            )
            self._pose(frame, ticks * TICK_S)
            if frame.following and frame.lag_ticks < _PATIENCE_TICKS:
                self._action = self._expert.respond(min(ticks, _LONGEST_STEP_TICKS) * TICK_S).copy()
        return self._action


def operate(link: Link, operators: int = 1) -> Iterator[str]:
    """Record and keep episodes, once that many operators are seated. Yields each one's failure, or ``""``."""
    if (seat := link.welcome["seat"]) is None:
        raise InputError("That is the spectators' link. A scripted operator needs a seat's.")
    watcher, mime, news = _Watcher(link), Mime(), None
    action, phase, kept, failure = layout.ready_action(), "", 0, None
    for seq in itertools.count(1):
        while (newest := link.newest(news, 1.0)) is news or newest is None:
            pass
        news, status, own = newest, newest.status, newest.status["seats"][seat]
        if failure is not None and status["kept"] > kept:
            yield failure
            failure = None
        if status["phase"] == RECORDING and own["driving"]:
            if phase != RECORDING:
                watcher.begin(status["seed"])
            action = watcher.act(news)
        elif status["phase"] == REVIEW:
            action[layout.VELOCITY], failure = 0, status["failure"]
        else:
            action = layout.ready_action()
        phase, kept = status["phase"], status["kept"]
        seated = sum(each["operator"] is not None for each in status["seats"].values())
        wants_a = phase == REVIEW or (
            phase == PRACTICE and not own["ready"] and seated >= operators
        )
        pressed = wants_a and news.frame.number // _PRESS_TICKS % 3 == 0
        link.send(mime(np.asarray(action, float), seq, news.frame.number, (pressed, False)))
