"""``Record``: the recorder as a wrapper, for a user's own loop."""

import uuid
from collections.abc import Callable, Mapping
from typing import Any, Protocol, runtime_checkable

import gymnasium
from gymnasium.utils import RecordConstructorArgs
from pettingzoo.utils.wrappers import BaseParallelWrapper

from mate_data.episode.joint_episode import JointEpisode
from mate_data.episode.provenance import episode_id
from mate_data.recording.edits import EditWatch
from mate_data.recording.recorder import Recorder
from mate_data.store.definitions import check_same_task
from mate_data.store.episode_store import EpisodeStore, StoreLike, as_store
from mate_envs.base.arrays import Array
from mate_envs.base.errors import unknown
from mate_envs.envs.parallel import TeamEnv
from mate_envs.envs.view import GymView, team_of

_UNDESCRIBED = {"kind": "scripted", "name": "caller"}


Drivers = Mapping[str, Mapping[str, Any]]


class _WatchingRecorder(Recorder):
    """A user's loop can edit the model and write to the state. No episode may hide that."""

    def __init__(self, env: TeamEnv, descriptions: Drivers, store: EpisodeStore) -> None:
        self._watch = EditWatch()
        self._watch.check(env.simulation)
        super().__init__(
            env,
            descriptions,
            lambda: episode_id(env, env.episode_seed, uuid.uuid4().hex),
            store.add,
        )

    def on_start(self) -> None:
        super().on_start()
        self._watch.remember_state(self._env.simulation)

    def before_step(self) -> None:
        if self._take is None:
            return
        simulation = self._env.simulation
        self._watch.check(simulation)
        if self._watch.state_was_written(
            simulation
        ):  # a new episode begins here, as after set_state
            simulation.sense()
            self._env.restored = True
            self.on_start()

    def on_tick(self, actions: Array, intended: Array, reward: float) -> None:
        super().on_tick(actions, intended, reward)
        self._watch.remember_state(self._env.simulation)


def _recorder(env: Any, store: EpisodeStore, drivers: Drivers) -> Recorder:
    team = team_of(env)
    partners = env.unwrapped.crew.drivers if isinstance(env.unwrapped, GymView) else {}
    own = [agent for agent in team.possible_agents if agent not in partners]
    for agent in drivers.keys() - own:
        raise unknown("robot that you drive", agent, own)
    descriptions = {**dict.fromkeys(own, _UNDESCRIBED), **drivers}
    descriptions |= {agent: driver.describe() for agent, driver in partners.items()}
    store.prepare()
    check_same_task(store, team.entry)
    return _WatchingRecorder(team, descriptions, store)


class _GymRecord(gymnasium.Wrapper[Any, Any, Any, Any], RecordConstructorArgs):
    def __init__(self, env: gymnasium.Env[Any, Any], store: StoreLike, drivers: Drivers) -> None:
        self._recorder = _recorder(env, episodes := as_store(store), drivers)
        RecordConstructorArgs.__init__(self, store=str(episodes.folder), drivers=drivers)
        super().__init__(env)

    def __reduce__(self) -> tuple[Any, ...]:
        return Record, (self.env, self._saved_kwargs["store"], self._saved_kwargs["drivers"])

    def step(self, action: Any) -> Any:
        result = self.env.step(action)
        if result[2] or result[3]:  # an inner wrapper, such as a time limit, may have ended it
            self._recorder.interrupt()
        return result

    def close(self) -> None:
        self._recorder.close()
        super().close()


class _ParallelRecord(BaseParallelWrapper):
    def __init__(self, env: Any, store: StoreLike, drivers: Drivers) -> None:
        super().__init__(env)
        self._recorder = _recorder(env, episodes := as_store(store), drivers)
        self._arguments = episodes.folder, drivers

    def __reduce__(self) -> tuple[Any, ...]:
        return Record, (self.env, *self._arguments)

    def close(self) -> None:
        self._recorder.close()
        self.env.close()


@runtime_checkable
class SelfRecording(Protocol):
    """The environment of a real robot, which lies in a package above this one and makes its episodes itself."""

    agent: str

    def record_to(
        self, sink: Callable[[JointEpisode], object], driver: Mapping[str, Any]
    ) -> None: ...


def _record_real(robot: SelfRecording, store: EpisodeStore, drivers: Drivers) -> None:
    for agent in drivers.keys() - {robot.agent}:
        raise unknown("robot that you drive", agent, [robot.agent])
    robot.record_to(store.add, drivers.get(robot.agent, _UNDESCRIBED))
    store.prepare()


def Record(env: Any, store: StoreLike, drivers: Drivers | None = None) -> Any:
    """Wrap a PettingZoo or Gymnasium environment so that each episode, from the next reset on, goes to ``store``.

    ``drivers`` says who is behind the robots that you drive, such as
    ``{"robot_1": {"kind": "policy", "checkpoint": "run-7"}}``. Otherwise they are recorded as scripted.
    An environment whose model is edited, or that applies forces to bodies, raises an ``InputError``.
    """
    if isinstance(robot := getattr(env, "unwrapped", env), SelfRecording):
        _record_real(robot, as_store(store), drivers or {})
        return env
    return (_GymRecord if isinstance(env, gymnasium.Env) else _ParallelRecord)(
        env, store, drivers or {}
    )
