"""The one binary message, which the server sends after each tick."""

import struct
from typing import NamedTuple

import numpy as np

from mate_envs.base.arrays import Array

_COUNTERS = struct.Struct("<dIIIHHHH")
_VIEW = struct.Struct("<5f")


class View(NamedTuple):
    """Where the robot stands in the operator's tracking space (y is up, and -z is ahead).

    Attributes:
        x: With `y` and `z`, the point of the floor below the pelvis, in the operator's metres.
        y: See `x`.
        z: See `x`.
        yaw: The robot's heading, in radians about y.
        scale: The robot's metres per metre of the operator's.
    """

    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    yaw: float = 0.0
    scale: float = 1.0


class Frame(NamedTuple):
    """The state of the scene after one tick, for one client.

    Attributes:
        time_s: When the tick began, on the server's clock.
        number: Counts the server's ticks. It does not start again with an episode.
        tick: The simulation's tick.
        seq: The `seq` of the client's input that this tick used.
        lag_ticks: That input's age.
        following: 1 if both hands follow their controllers with no gap left to close, or else 0.
        left_touches: How often the left hand has touched something.
        right_touches: The same for the right hand.
        view: Where the robot stands in the client's tracking space.
        pose: MuJoCo's `qpos`, `mocap_pos` and `mocap_quat`, flat.
    """

    time_s: float
    number: int
    tick: int
    seq: int
    lag_ticks: int
    following: int
    left_touches: int
    right_touches: int
    view: View
    pose: Array

    def pack(self) -> bytes:
        """Returns the bytes to send."""
        *counters, view, pose = self
        pose_bytes = pose.astype("<f4", copy=False).tobytes()
        return _COUNTERS.pack(*counters) + _VIEW.pack(*view) + pose_bytes

    @classmethod
    def unpack(cls, content: bytes) -> "Frame":
        """Returns the frame that `pack` turned into `content`."""
        counters = _COUNTERS.unpack_from(content)
        view = View(*_VIEW.unpack_from(content, _COUNTERS.size))
        pose = np.frombuffer(content, "<f4", offset=_COUNTERS.size + _VIEW.size)
        return cls._make((*counters, view, pose))
