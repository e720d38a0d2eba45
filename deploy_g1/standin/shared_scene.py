"""The scene as the processes that render it see it."""

import multiprocessing

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.scene.source import SceneSource

#: MuJoCo's `qpos`, `mocap_pos` and `mocap_quat`.
_Pose = tuple[Array, Array, Array]


class SharedScene:
    """A scene whose pose lies in shared memory. A reader may get two neighbouring steps mixed.

    Args:
        source: The scene.
        agent: The robot that the stand-in plays.
        pose: The first pose.
    """

    def __init__(self, source: SceneSource, agent: str, pose: _Pose) -> None:
        self.source = source
        self.agent = agent
        self._shapes = [part.shape for part in pose]
        self._ends = np.cumsum([part.size for part in pose])
        self._memory = multiprocessing.RawArray("d", int(self._ends[-1]))
        self._frozen = multiprocessing.RawValue("b", False)
        self.write(pose)

    @property
    def frozen(self) -> bool:
        """A fault: whether the camera repeats its last image."""
        return bool(self._frozen.value)

    @frozen.setter
    def frozen(self, frozen: bool) -> None:
        self._frozen.value = frozen

    def write(self, pose: _Pose) -> None:
        """Share a new `pose`."""
        np.concatenate([part.ravel() for part in pose], out=np.frombuffer(self._memory))

    def read(self) -> _Pose:
        """Returns a copy of the latest pose."""
        parts = np.split(np.frombuffer(self._memory).copy(), self._ends[:-1])
        qpos, mocap_pos, mocap_quat = map(np.reshape, parts, self._shapes)
        return qpos, mocap_pos, mocap_quat


def parent_lives() -> bool:
    """Whether the stand-in that started this process still runs."""
    parent = multiprocessing.parent_process()
    return parent is not None and parent.is_alive()
