"""A scripted operator. The task's expert watches the streamed poses, and acts through inputs."""

import itertools
from collections.abc import Iterator

import mujoco
import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_S
from mate_envs.base.errors import InputError
from mate_envs.drivers.experts.driver import Expert
from mate_envs.envs.parallel import TeamEnv
from mate_teleop.link import Link, Update
from mate_teleop.protocol import Frame, Phase, Status, Welcome
from mate_teleop.retarget.inverse import InverseRetargeter

DEVICE = "scripted headset"
_MAX_STEP_TICKS = 5
_MAX_LAG_TICKS = 18
# To press A, the script holds it down for the first part of every period.
_PRESS_TICKS = 25
_PRESS_PERIOD_TICKS = 75


class RemoteExpert:
    """The expert, in a copy of the scene that is posed from the frames and never stepped.

    Args:
        welcome: The server's.
        seat: The expert's robot.
    """

    def __init__(self, welcome: Welcome, seat: str) -> None:
        options = {**welcome["options"], "walker": None}
        self._env = TeamEnv(welcome["task"], **options)
        self._env.takes_snapshots = False
        self._expert = Expert(self._env, seat)
        self.layout = self._env.layout

    def begin(self, seed: int) -> None:
        """Start the script, in the scene of this `seed`."""
        self._env.begin(seed)
        self._expert.reset(seed)
        self._tick = 0
        self._action = self.layout.ready()

    def act(self, update: Update, following: bool) -> Array:
        """Returns the action for an `update`. It waits unless its robot is `following` it."""
        frame = update.frame
        elapsed_ticks = frame.tick - self._tick
        self._action[self.layout.velocity] = 0
        if elapsed_ticks <= 0:
            return self._action
        self._tick = frame.tick
        self._env.simulation.batch.progress.milestone[:] = update.status["reached"]
        self._set_pose(frame, elapsed_ticks * TICK_S)
        if following and frame.lag_ticks < _MAX_LAG_TICKS:
            step_s = min(elapsed_ticks, _MAX_STEP_TICKS) * TICK_S
            self._action = self._expert.respond(step_s).copy()
        return self._action

    def _set_pose(self, frame: Frame, elapsed_s: float) -> None:
        """Frames have no velocities, so those come from the change of the positions."""
        simulation = self._env.simulation
        model = simulation.model
        data = simulation.data
        qpos = frame.pose[: model.nq].astype(float)
        mujoco.mj_differentiatePos(model, data.qvel, elapsed_s, data.qpos, qpos)
        data.qpos = qpos
        simulation.sense()


def next_update(link: Link, previous: Update | None) -> Update:
    """Returns the newest update of `link`, once that is not the `previous` one."""
    while True:
        update = link.newest(previous, wait_s=1.0)
        if update is not None and update is not previous:
            return update


def _wants_to_press_a(status: Status, seat: str, operators: int) -> bool:
    """A keeps an episode in review, and says in practice that the operator is ready."""
    if status["phase"] == Phase.REVIEW:
        return True
    if status["phase"] != Phase.PRACTICE or status["seats"][seat]["ready"]:
        return False
    seated = sum(each["operator"] is not None for each in status["seats"].values())
    return seated >= operators


def operate(link: Link, operators: int = 1) -> Iterator[str]:
    """Record and keep episodes, without end.

    Args:
        link: A link to a seat.
        operators: How many operators must be seated before a recording starts.

    Yields:
        The failure of each episode once it is kept, or `""` for a success.
    """
    seat = link.welcome["seat"]
    if seat is None:
        raise InputError("That is the spectators' link. A scripted operator needs a seat's.")
    expert = RemoteExpert(link.welcome, seat)
    layout = expert.layout
    input_for = InverseRetargeter(layout)
    action = layout.ready()
    update = None
    last_phase = ""
    last_kept = 0
    failure_in_review = None
    for seq in itertools.count(1):
        update = next_update(link, update)
        status = update.status
        if failure_in_review is not None and status["kept"] > last_kept:
            yield failure_in_review
            failure_in_review = None

        if status["phase"] == Phase.RECORDING and status["seats"][seat]["driving"]:
            if last_phase != Phase.RECORDING:
                expert.begin(status["seed"])
            action = expert.act(update, bool(update.frame.following))
        elif status["phase"] == Phase.REVIEW:
            action[layout.velocity] = 0
            failure_in_review = status["failure"]
        else:
            action = layout.ready()
        last_phase = status["phase"]
        last_kept = status["kept"]

        number = update.frame.number
        may_press = number % _PRESS_PERIOD_TICKS < _PRESS_TICKS
        a_is_down = may_press and _wants_to_press_a(status, seat, operators)
        link.send(input_for(np.asarray(action, float), seq, number, buttons=(a_is_down, False)))
