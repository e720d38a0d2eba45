"""The learned lower-body controller: sensor readings and a speed command in, 15 position targets out."""

import functools
import hashlib
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mate_envs.arrays import Array, clamp
from mate_envs.robot import readings
from mate_envs.robot.g1 import TICK_S
from mate_envs.robot.gait import Gait, advanced
from mate_envs.robot.network import Network
from mate_envs.robot.readings import Readings

_CROUCH = np.array(  # pelvis height, hip pitch, knee, ankle pitch
    [
        (0.55, -1.150, 1.800, -0.810),
        (0.60, -0.955, 1.590, -0.735),
        (0.64, -0.790, 1.410, -0.670),
        (0.68, -0.610, 1.203, -0.593),
        (0.72, -0.481, 0.959, -0.478),
        (0.76, -0.311, 0.636, -0.325),
    ]
).T.copy()
_FRAME_SIZE = 44
_AVERAGING = np.array([[0.4, 0.6, 0], [0.06, 0, 0.94]], np.float32)  # of the frame, the fast and the slow average
_DRIFT_SHARE, _MOST_OUTPUT, _RAD_PER_OUTPUT = TICK_S / 0.8, 8, np.array(0.25, np.float32)

# The walker keeps all that it knows of a robot in one row, so that each network's input is one look-up.
_SIZES = {
    "readings": readings.SIZE,
    "pose": 15,  # the angles that the output is added to
    "clock": 8,
    "error": 15,
    "output": 12,
    "averages": 2 * _FRAME_SIZE,  # of the frame: a fast one and a slow one
    "estimate": 12,  # it starts with the pelvis's velocity (m/s) and the force on the hands (N)
    "drift": 3,
    "one": 1,
}
_WIDTH = sum(_SIZES.values())
_AT = dict(zip(_SIZES, np.split(np.arange(_WIDTH), np.cumsum([*_SIZES.values()])[:-1]), strict=True))
_GYRO, _GRAVITY, _ANGLES, _SPEEDS = (_AT["readings"][part] for part in readings.PARTS.values())
_SEEN_ARM_JOINTS = [15, 16, 17, 18, 22, 23, 24, 25]  # shoulders and elbows
_FRAME = np.r_[_GYRO, _GRAVITY[:2], _AT["error"][:12], _SPEEDS[:12], _AT["output"], _AT["error"][12:]]
_CONTEXT = np.r_[_ANGLES[12], _SPEEDS[12:15], _ANGLES[_SEEN_ARM_JOINTS], _SPEEDS[_SEEN_ARM_JOINTS], _AT["clock"]]
_ESTIMATOR_INPUT = np.r_[_FRAME, _CONTEXT, _AT["averages"], _AT["one"]]
_ACTOR_INPUT = np.r_[_FRAME, _CONTEXT, _AT["estimate"], _AT["drift"], _AT["one"]]
_AVERAGED = np.r_[_FRAME, _AT["averages"]].reshape(3, -1)


def _drift_update() -> Array:
    """Takes a row to its new drift: a slow average of the velocity minus the command."""
    update, axes = np.zeros((_WIDTH, 3), np.float32, order="F"), np.arange(3)
    update[[*_AT["estimate"][:2], _GYRO[2]], axes] = _DRIFT_SHARE
    update[_AT["clock"][:3], axes], update[_AT["drift"], axes] = -_DRIFT_SHARE, 1 - _DRIFT_SHARE
    return update


_DRIFT_UPDATE = _drift_update()


@dataclass(frozen=True)
class Weights:
    """The two networks, and the hash that identifies them in episodes."""

    estimator: Network
    actor: Network
    sha256: str


@functools.cache
def shipped_weights() -> Weights:
    """The weights that come with the package."""
    path = Path(__file__).with_name("walker.npz")
    with np.load(path, allow_pickle=False) as file:
        estimator, actor = (
            Network([(file[f"{name}_w{i}"], file[f"{name}_b{i}"]) for i in range(depth)])
            for name, depth in (("estimator", 3), ("actor", 4))
        )
    return Weights(estimator, actor, hashlib.sha256(path.read_bytes()).hexdigest())


@functools.lru_cache(maxsize=256)
def leg_pose(height: float) -> tuple[float, ...]:
    """The 12 leg angles that put the pelvis at ``height`` with the feet flat."""
    hip, knee, ankle = (float(np.interp(height, _CROUCH[0], angles)) for angles in _CROUCH[1:])
    return (hip, 0.0, 0.0, knee, ankle, 0.0) * 2


def _plan(gait: tuple[float, ...]) -> tuple[float, ...]:
    """The 15 angles that the networks' output is added to, then the 8 numbers that tell them the gait."""
    forward, leftward, turn, height, waist_yaw, _, phase, stride, quiet_ticks = gait
    sin, cos = stride * math.sin(math.tau * phase), stride * math.cos(math.tau * phase)
    clock = (forward, leftward, turn, height - 0.72, sin, cos, stride, float(quiet_ticks == 0))
    return (*leg_pose(height), waist_yaw, 0.0, 0.0, *clock)


class Walker:
    """Runs the networks for ``count`` robots at 50 Hz. All arrays have one row per robot."""

    def __init__(self, count: int) -> None:
        self.weights = shipped_weights()
        self._gaits: Array = np.zeros((count, len(Gait._fields)))
        self._rows: Array = np.zeros((count, _WIDTH), np.float32)
        self._parts = parts = {name: self._rows[:, at[0] : at[-1] + 1] for name, at in _AT.items()}
        self._plans, self._angles = (
            self._rows[:, _AT["pose"][0] : _AT["error"][0]],
            self._rows[:, _ANGLES[0] : _ANGLES[15]],
        )
        self._averages = parts["averages"].reshape(count, 2, -1, copy=False)
        self._limits = [np.full((count, 12), limit, np.float32) for limit in (-_MOST_OUTPUT, _MOST_OUTPUT)]
        self._legs, parts["one"][:] = parts["pose"][:, :12], 1
        self.memory = {"gait": self._gaits, **{name: parts[name] for name in ("output", "drift", "averages")}}
        self.reset()

    def reset(self) -> None:
        """Start standing."""
        for values in self.memory.values():
            values[:] = 0
        self._gaits[:] = Gait()

    def targets(self, commands: Array, readings: Readings) -> Array:
        """Position targets for the legs and the waist, which the next call overwrites.

        ``commands`` is the first five entries of the actions.
        """
        rows, parts = self._rows, self._parts
        self._gaits[:] = gaits = list(map(advanced, self._gaits.tolist(), commands.tolist()))
        self._plans[:], parts["readings"][:] = list(map(_plan, gaits)), readings.rows
        np.subtract(self._angles, parts["pose"], parts["error"])
        parts["estimate"][:] = self.weights.estimator(rows.take(_ESTIMATOR_INPUT, 1))
        self._averages[:] = _AVERAGING @ rows.take(_AVERAGED, 1)
        parts["drift"][:] = np.vecmat(rows, _DRIFT_UPDATE)
        # The output is fed back, and would grow without bound if the legs were stuck.
        parts["output"][:] = output = clamp(self.weights.actor(rows.take(_ACTOR_INPUT, 1)), *self._limits)
        self._legs += _RAD_PER_OUTPUT * output
        return parts["pose"]
