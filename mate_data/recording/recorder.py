"""Listens to an environment at 50 Hz, and turns what happens into joint episodes."""

from collections.abc import Callable, Mapping

from typing_extensions import override

from mate_data.episode.joint_episode import JointEpisode
from mate_data.episode.provenance import describe_drivers
from mate_data.recording.episode_buffer import EpisodeBuffer
from mate_envs.base.arrays import Array
from mate_envs.envs.listener import Listener
from mate_envs.envs.sub_env import SubEnv

#: The failure of an episode that was reset, or closed, before it ended.
INTERRUPTED = "interrupted"


class Recorder(Listener):
    """Records the episodes of one environment, from its next reset on.

    Args:
        env: The environment, which may be one of a vector environment's.
        descriptions: What the provenance is to say of each robot's driver.
        new_id: Gives the id of an episode as it begins.
        sink: Is given each episode as it ends.
    """

    def __init__(
        self,
        env: SubEnv,
        descriptions: Mapping[str, Mapping[str, object]],
        new_id: Callable[[], str],
        sink: Callable[[JointEpisode], object],
    ) -> None:
        self._env = env
        self._new_id = new_id
        self._sink = sink
        self._descriptions = describe_drivers(env, descriptions)  # refuses bad ones at once
        self._buffer: EpisodeBuffer | None = None
        env.listeners.append(self)

    @override
    def on_start(self) -> None:
        following = None
        if self._env.agents:
            # Again, since each episode may have other instructions.
            drivers = describe_drivers(self._env, self._descriptions)
            following = EpisodeBuffer(self._env, self._new_id(), drivers)
        try:
            self.interrupt()
        finally:  # a sink that fails must not cost the next episode too
            self._buffer = following

    @override
    def before_step(self) -> None:
        """MATE's own loops change a simulation only by actions, so there is nothing to check."""

    @override
    def on_tick(self, actions: Array, intended: Array, reward: float) -> None:
        if self._buffer is None:
            return
        self._buffer.add_tick(actions, intended, reward)
        if not self._env.agents:
            info = self._env.info()
            self._finish(info["is_success"], info["failure"], self._env.terminated)

    def _finish(self, success: bool, failure: str, terminated: bool) -> None:
        buffer = self._buffer
        self._buffer = None
        if buffer is not None and buffer.ticks:
            self._sink(buffer.episode(success, failure, terminated))

    def interrupt(self) -> None:
        """Give the episode in progress to the sink, if there is one."""
        self._finish(success=False, failure=INTERRUPTED, terminated=False)

    def close(self) -> None:
        """Interrupt the episode in progress, and record no more."""
        if self in self._env.listeners:
            self._env.listeners.remove(self)
        self.interrupt()
