"""Runs a partner's driver in a process of its own, with a copy of the environment.

The copy is set to the state that it is asked about, and is never stepped. So the driver observes
there, images included, exactly what it would observe in the session's environment.
"""

import atexit
import contextlib
import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from multiprocessing.connection import Connection
from typing import NamedTuple

import cloudpickle
import numpy as np

from mate_data.jobs.backend import Result
from mate_envs.base.arrays import Array
from mate_envs.base.clock import ticks_per_step
from mate_envs.base.errors import MateError
from mate_envs.drivers.group import DriverGroup
from mate_envs.drivers.interface import DriverDescription, DriverLike
from mate_envs.envs.parallel import TeamEnv
from mate_envs.sim.simulation import Snapshot

_NICENESS = 5  # a network may use every core, and ticks must come first
_EXIT_S = 3


class PartnerError(MateError):
    """A partner's driver has raised an error, or its process has died.

    The driver's own error stays in its process. Its class may take seconds to import.

    Args:
        message: What went wrong.
        kind: The name of the error's class.
    """

    def __init__(self, message: str, kind: str = "PartnerError") -> None:
        super().__init__(message)
        self.kind = kind


class Profile(NamedTuple):
    """What a driver says of itself, and for how many ticks each of its actions lasts."""

    description: DriverDescription
    ticks_per_step: int


class Answer(NamedTuple):
    """A driver's checked action, and the same without any noise that it added."""

    action: Array
    intended: Array


class Beginning(NamedTuple):
    """A driver's profile after its reset, and its first answer."""

    profile: Profile
    answer: Answer


class _Failure(NamedTuple):
    message: str
    kind: str


class _Runner:
    """The driver, in its process. Each public method serves one of `PartnerProcess`."""

    def __init__(self, recipe: bytes) -> None:
        task, options, self._agent, driver = cloudpickle.loads(recipe)
        self._env = TeamEnv(task, **options)
        self._env.takes_snapshots = False
        self._group = DriverGroup(self._env, [self._agent], {self._agent: driver})

    def profile(self) -> Profile:
        driver = self._group.drivers[self._agent]
        return Profile(dict(driver.describe()), ticks_per_step(driver.control_hz))

    def begin(self, seed: int, state: Snapshot) -> Beginning:
        self._env.begin(seed)
        self._group.reset()
        return Beginning(self.profile(), self.act(state))

    def act(self, state: Snapshot) -> Answer:
        env = self._env
        env.simulation.restore(state)
        self._group.act(np.zeros((len(env.possible_agents), env.layout.size), np.float32))
        return Answer(self._group.actions[self._agent], self._group.intended[self._agent])


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _serve(connection: Connection, recipe: bytes) -> None:
    """Answer calls until the server closes the `connection`."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which ends this
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if hasattr(os, "nice"):  # Windows has none
        os.nice(_NICENESS)
    runner = None
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            method, arguments = connection.recv()
            try:
                runner = runner or _Runner(recipe)
                result = method(runner, *arguments)
            except MateError as error:
                result = _Failure(str(error), type(error).__name__)
            except Exception as error:
                traceback.print_exc()
                result = _Failure(repr(error), type(error).__name__)
            connection.send(result)


class PartnerProcess:
    """Starts the process. No method but `close` waits, and calls are answered in their order.

    The future of a call that fails holds a `PartnerError`.

    Args:
        env: The session's environment.
        agent: The driver's robot.
        driver: A name, or anything else that cloudpickle can copy.
    """

    def __init__(self, env: TeamEnv, agent: str, driver: DriverLike) -> None:
        self._agent = agent
        # Not loky, which replaces a worker whose memory grows, as it does when a network is loaded.
        context = multiprocessing.get_context("spawn")
        self._connection, self._far_end = context.Pipe()
        recipe = cloudpickle.dumps((env.entry.id, env.config.options, agent, driver))
        self._process = context.Process(target=_serve, args=(self._far_end, recipe))
        self._thread = ThreadPoolExecutor(1, f"partner {agent}")
        self._started = self._thread.submit(self._start)
        # Python waits for the process at its exit, as when a server finds its port taken.
        atexit.register(self._connection.close)

    @property
    def died(self) -> bool:
        """Whether the process has ended, or could not be started."""
        return self._started.done() and not self._process.is_alive()

    def profile(self) -> Future[Profile]:
        """Returns the driver's profile, once the driver has been made."""
        return self._thread.submit(self._call, _Runner.profile)

    def begin(self, seed: int, state: Snapshot) -> Future[Beginning]:
        """Returns how the driver begins the episode of this `seed`, from its first `state`."""
        return self._thread.submit(self._call, _Runner.begin, seed, state)

    def act(self, state: Snapshot) -> Future[Answer]:
        """Returns the driver's answer to a `state` of the scene."""
        return self._thread.submit(self._call, _Runner.act, state)

    def close(self) -> None:
        """End the process. One that does not end by itself in a few seconds is killed."""
        self._thread.submit(self._connection.close)
        if self._started.exception() is None:
            try:
                self._process.join(_EXIT_S)
            finally:
                self._process.kill()
            self._process.join()
        self._thread.shutdown()

    def _start(self) -> None:
        with self._far_end:  # or this process would keep the pipe open when that one dies
            self._process.start()

    def _call(self, method: Callable[..., Result], *arguments: object) -> Result:
        try:
            self._started.result()
            self._connection.send((method, arguments))
            result: Result | _Failure = self._connection.recv()
        except (EOFError, OSError) as error:
            message = f"The process of {self._agent}'s driver has died, perhaps for lack of memory."
            raise PartnerError(message) from error
        if isinstance(result, _Failure):
            raise PartnerError(result.message, result.kind)
        return result
