"""``Record``: the recorder as a wrapper, for a user's own loop."""

import uuid
from collections.abc import Mapping
from typing import Any

import gymnasium
from pettingzoo.utils.wrappers import BaseParallelWrapper

from mate_data.provenance import episode_id
from mate_data.recorder import Recorder
from mate_data.store import EpisodeStore, StoreLike, as_store
from mate_envs.envs.view import GymView, team_of
from mate_envs.errors import unknown

_UNDESCRIBED = {"kind": "scripted", "name": "caller"}


class _GymRecord(gymnasium.Wrapper[Any, Any, Any, Any]):
    def __init__(self, env: gymnasium.Env[Any, Any], recorder: Recorder) -> None:
        super().__init__(env)
        self._recorder = recorder

    def step(self, action: Any) -> Any:
        result = self.env.step(action)
        if result[2] or result[3]:  # an inner wrapper, such as a time limit, may have ended it
            self._recorder.interrupt()
        return result

    def close(self) -> None:
        self._recorder.close()
        super().close()


class _ParallelRecord(BaseParallelWrapper):
    def __init__(self, env: Any, recorder: Recorder) -> None:
        super().__init__(env)
        self._recorder = recorder

    def close(self) -> None:
        self._recorder.close()
        self.env.close()


def _record_real(env: Any, store: EpisodeStore, drivers: Mapping[str, Mapping[str, Any]]) -> Any:
    """The environment of a real robot makes its episodes itself."""
    robot = env.unwrapped
    for agent in drivers.keys() - {robot.agent}:
        raise unknown("robot that you drive", agent, [robot.agent])
    robot.record_to(store.add, drivers.get(robot.agent, _UNDESCRIBED))
    store.prepare()
    return env


def Record(env: Any, store: StoreLike, drivers: Mapping[str, Mapping[str, Any]] | None = None) -> Any:
    """Wrap a PettingZoo or Gymnasium environment so that each episode, from the next reset on, goes to ``store``.

    ``drivers`` says who is behind the robots that you drive, such as
    ``{"robot_1": {"kind": "policy", "checkpoint": "run-7"}}``. Otherwise they are recorded as scripted.
    """
    if hasattr(getattr(env, "unwrapped", env), "record_to"):
        return _record_real(env, as_store(store), drivers or {})
    team, episodes = team_of(env), as_store(store)
    partners = env.unwrapped.crew.drivers if isinstance(env.unwrapped, GymView) else {}
    own = [agent for agent in team.possible_agents if agent not in partners]
    for agent in (drivers or {}).keys() - own:
        raise unknown("robot that you drive", agent, own)
    descriptions = {**dict.fromkeys(own, _UNDESCRIBED), **(drivers or {})}
    descriptions |= {agent: driver.describe() for agent, driver in partners.items()}
    episodes.prepare()
    recorder = Recorder(team, descriptions, lambda: episode_id(team, team.episode_seed, uuid.uuid4().hex), episodes.add)
    return _GymRecord(env, recorder) if isinstance(env, gymnasium.Env) else _ParallelRecord(env, recorder)
