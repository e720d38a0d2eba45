"""`Record`: the recorder as a wrapper, for a user's own loop."""

import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Protocol, SupportsFloat, runtime_checkable

import gymnasium
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import VectorEnv, VectorWrapper
from pettingzoo import ParallelEnv
from pettingzoo.utils.wrappers import BaseParallelWrapper
from typing_extensions import override

from mate_data.episode.joint_episode import JointEpisode
from mate_data.episode.provenance import episode_id
from mate_data.recording.edits import EditWatch
from mate_data.recording.recorder import Recorder
from mate_data.store.definitions import check_same_task
from mate_data.store.episode_store import EpisodeStore, StoreLike, as_store
from mate_envs.base.arrays import Array
from mate_envs.base.errors import unknown
from mate_envs.drivers.interface import DriverDescription
from mate_envs.envs.sub_env import SubEnv
from mate_envs.envs.view import GymDict
from mate_envs.wrappers.kinds import AnyEnv, inside

#: Who is behind each robot that the caller drives.
Descriptions = Mapping[str, DriverDescription]

_UNDESCRIBED: DriverDescription = {"kind": "scripted", "name": "caller"}


class _WatchingRecorder(Recorder):
    """A user's loop can edit the model and write to the state. No episode may hide that."""

    def __init__(self, env: SubEnv, descriptions: Descriptions, store: EpisodeStore) -> None:
        self._watch = EditWatch(env.simulation)
        self._watch.check()
        super().__init__(env, descriptions, self._random_id, store.add)

    def _random_id(self) -> str:
        return episode_id(self._env, self._env.episode_seed, uuid.uuid4().hex)

    @override
    def on_start(self) -> None:
        super().on_start()
        self._watch.remember_state()

    @override
    def before_step(self) -> None:
        if self._buffer is None:
            return
        self._watch.check()
        if self._watch.state_was_written():  # a new episode begins here, as after set_state
            self._env.adopt_written_state()
            self.on_start()

    @override
    def on_tick(self, actions: Array, intended: Array, reward: float) -> None:
        super().on_tick(actions, intended, reward)
        self._watch.remember_state()


def _start_recorders(
    own: Descriptions, store: EpisodeStore, envs: list[SubEnv]
) -> list[_WatchingRecorder]:
    recorders = []
    for env in envs:
        partners = {agent: driver.describe() for agent, driver in env.partners.drivers.items()}
        recorders.append(_WatchingRecorder(env, {**own, **partners}, store))
    return recorders


def _close_recorders(recorders: list[_WatchingRecorder]) -> None:
    with ExitStack() as stack:  # one episode that cannot be written must not lose the others
        for recorder in recorders:
            stack.callback(recorder.close)


class _Recording:
    """A recorder for each environment inside a wrapper. Workers write their episodes themselves."""

    def __init__(self, env: AnyEnv, store: StoreLike, drivers: Descriptions) -> None:
        inner = inside(env)
        descriptions = _own_descriptions(inner.own, drivers)
        episodes = as_store(store)
        episodes.prepare()
        check_same_task(episodes, inner.config)
        self.folder = str(episodes.folder)
        if not episodes.folder.is_absolute():  # the working folder may change, or be a worker's
            episodes = EpisodeStore(episodes.folder.absolute())
        self.recorders = inner.envs.derive(partial(_start_recorders, descriptions, episodes))
        self._drivers = drivers

    def reduce(self, env: AnyEnv) -> tuple[Callable[..., AnyEnv], tuple[object, ...]]:
        """A copy records from its next reset, into the same store."""
        return Record, (env, self.folder, self._drivers)

    def close(self) -> None:
        if not self.recorders.is_closed:
            self.recorders.call(_close_recorders)


def _own_descriptions(own: Sequence[str], given: Descriptions) -> dict[str, DriverDescription]:
    for agent in given:
        if agent not in own:
            raise unknown("robot that you drive", agent, own)
    return {agent: given.get(agent, _UNDESCRIBED) for agent in own}


class _GymRecord(gymnasium.Wrapper, RecordConstructorArgs):
    def __init__(self, env: gymnasium.Env, store: StoreLike, drivers: Descriptions) -> None:
        self._recording = _Recording(env, store, drivers)
        RecordConstructorArgs.__init__(self, store=self._recording.folder, drivers=drivers)
        super().__init__(env)

    def __reduce__(self) -> tuple[object, ...]:
        return self._recording.reduce(self.env)

    def step(self, action: object) -> tuple[object, SupportsFloat, bool, bool, GymDict]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        if terminated or truncated:  # an inner wrapper, such as a time limit, may have ended it
            self._recording.recorders.here[0].interrupt()
        return observation, reward, terminated, truncated, info

    def close(self) -> None:
        self._recording.close()
        super().close()


class _ParallelRecord(BaseParallelWrapper):
    def __init__(self, env: ParallelEnv, store: StoreLike, drivers: Descriptions) -> None:
        super().__init__(env)
        self._recording = _Recording(env, store, drivers)

    def __reduce__(self) -> tuple[object, ...]:
        return self._recording.reduce(self.env)

    def close(self) -> None:
        self._recording.close()
        self.env.close()


class _VectorRecord(VectorWrapper):
    def __init__(self, env: VectorEnv, store: StoreLike, drivers: Descriptions) -> None:
        super().__init__(env)
        self._recording = _Recording(env, store, drivers)

    def __reduce__(self) -> tuple[object, ...]:
        return self._recording.reduce(self.env)

    def close(self, **kwargs: object) -> None:
        try:
            self._recording.close()
        finally:  # a full disk must not leave the workers running
            super().close(**kwargs)


@runtime_checkable
class SelfRecording(Protocol):
    """The environment of a real robot. It lies in a package above this one, and records itself."""

    agent: str

    def record_to(self, sink: Callable[[JointEpisode], object], driver: DriverDescription) -> None:
        """Give each later episode to `sink`, with `driver` in its provenance."""


def Record(env: AnyEnv, store: StoreLike, drivers: Descriptions | None = None) -> AnyEnv:
    """Store every episode of an environment, from its next reset on.

    An episode is written as it ends. One that is cut short by a reset or by `close` is stored with
    the failure `interrupted`.

    Args:
        env: A PettingZoo, Gymnasium or vector environment of MATE's, or a real robot's.
        store: An `EpisodeStore`, or its folder.
        drivers: Who is behind the robots that you drive, such as
            `{"robot_1": {"kind": "policy", "checkpoint": "run-7"}}`. By default, they are recorded
            as scripted.

    Returns:
        The wrapped environment.

    Raises:
        InputError: If the environment's model is edited or it applies forces to bodies, now or at
            a later step. Such an episode could never be verified.
    """
    drivers = drivers or {}
    inner = getattr(env, "unwrapped", env)
    if isinstance(inner, SelfRecording):
        description = _own_descriptions([inner.agent], drivers)[inner.agent]
        episodes = as_store(store)
        inner.record_to(episodes.add, description)
        episodes.prepare()
        return env
    if isinstance(env, VectorEnv):
        return _VectorRecord(env, store, drivers)
    if isinstance(env, gymnasium.Env):
        return _GymRecord(env, store, drivers)
    return _ParallelRecord(env, store, drivers)
