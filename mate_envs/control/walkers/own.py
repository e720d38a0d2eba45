"""MATE's own walker: an estimator and an actor, on a gait clock. Training runs this same code."""

import functools
import io
import math
import zipfile
from collections.abc import Callable

import numpy as np

from mate_envs.base.arrays import Array, clamp
from mate_envs.base.clock import TICK_S
from mate_envs.base.errors import InputError
from mate_envs.control.gait import Gait, advanced, leg_pose
from mate_envs.control.walkers.interface import WalkerFile
from mate_envs.control.walkers.network import Network, checked_layers
from mate_envs.robot import g1, readings
from mate_envs.robot.motors import MotorCommand
from mate_envs.robot.readings import Readings

#: Of a walker's file, also when it is unpacked.
MAX_BYTES = 32 * 2**20
_FRAME_SIZE = 44
_AVERAGING = np.array(
    [[0.4, 0.6, 0], [0.06, 0, 0.94]], np.float32
)  # of the frame, the fast and the slow average
DRIFT_SHARE, _MOST_OUTPUT, RAD_PER_OUTPUT = TICK_S / 0.8, 8, np.array(0.25, np.float32)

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
_AT = dict(
    zip(_SIZES, np.split(np.arange(_WIDTH), np.cumsum([*_SIZES.values()])[:-1]), strict=True)
)
_GYRO, _GRAVITY, _ANGLES, _SPEEDS = (_AT["readings"][part] for part in readings.PARTS.values())
SEEN_ARM_JOINTS = [15, 16, 17, 18, 22, 23, 24, 25]  # shoulders and elbows
_FRAME = np.r_[
    _GYRO, _GRAVITY[:2], _AT["error"][:12], _SPEEDS[:12], _AT["output"], _AT["error"][12:]
]
_CONTEXT = np.r_[
    _ANGLES[12], _SPEEDS[12:15], _ANGLES[SEEN_ARM_JOINTS], _SPEEDS[SEEN_ARM_JOINTS], _AT["clock"]
]
_ESTIMATOR_INPUT = np.r_[_FRAME, _CONTEXT, _AT["averages"], _AT["one"]]
_ACTOR_INPUT = np.r_[_FRAME, _CONTEXT, _AT["estimate"], _AT["drift"], _AT["one"]]
_AVERAGED = np.r_[_FRAME, _AT["averages"]].reshape(3, -1)


def _drift_update() -> Array:
    """Takes a row to its new drift: a slow average of the velocity minus the command."""
    update, axes = np.zeros((_WIDTH, 3), np.float32, order="F"), np.arange(3)
    update[[*_AT["estimate"][:2], _GYRO[2]], axes] = DRIFT_SHARE
    update[_AT["clock"][:3], axes], update[_AT["drift"], axes] = -DRIFT_SHARE, 1 - DRIFT_SHARE
    return update


_DRIFT_UPDATE = _drift_update()


def _plan(gait: tuple[float, ...]) -> tuple[float, ...]:
    """The 15 angles that the networks' output is added to, then the 8 numbers that tell them the gait."""
    forward, leftward, turn, height, waist_yaw, _, phase, stride, quiet_ticks = gait
    sin, cos = stride * math.sin(math.tau * phase), stride * math.cos(math.tau * phase)
    clock = (forward, leftward, turn, height - 0.72, sin, cos, stride, float(quiet_ticks == 0))
    return (*leg_pose(height), waist_yaw, 0.0, 0.0, *clock)


class OwnWalker:
    """Each network takes rows that end in an extra 1."""

    def __init__(
        self, estimator: Callable[[Array], Array], actor: Callable[[Array], Array], count: int
    ) -> None:
        self._estimator, self._actor = estimator, actor
        self._gaits: Array = np.zeros((count, len(Gait._fields)))
        self._rows: Array = np.zeros((count, _WIDTH), np.float32)
        self._parts = parts = {name: self._rows[:, at[0] : at[-1] + 1] for name, at in _AT.items()}
        self._plans, self._angles = (
            self._rows[:, _AT["pose"][0] : _AT["error"][0]],
            self._rows[:, _ANGLES[0] : _ANGLES[15]],
        )
        self._averages = parts["averages"].reshape(count, 2, -1, copy=False)
        self._limits = [
            np.full((count, 12), limit, np.float32) for limit in (-_MOST_OUTPUT, _MOST_OUTPUT)
        ]
        self._legs, parts["one"][:] = parts["pose"][:, :12], 1
        #: After ``observe``, the 15 angles that the output is added to. After ``apply``, the targets.
        self.pose = parts["pose"]
        self.memory = {
            "gait": self._gaits,
            **{name: parts[name] for name in ("output", "drift", "averages")},
        }
        self.reset()

    def reset(self, rows: Array | slice = slice(None)) -> None:
        for values in self.memory.values():
            values[rows] = 0
        self._gaits[rows] = Gait()

    def targets(self, commands: Array, readings: Readings, motors: MotorCommand) -> Array:
        return self.apply(self._actor(self.observe(commands, readings)))

    def observe(self, commands: Array, readings: Readings) -> Array:
        """The first half of a tick. Returns the actor's input."""
        rows, parts = self._rows, self._parts
        self._gaits[:] = gaits = list(map(advanced, self._gaits.tolist(), commands.tolist()))
        self._plans[:], parts["readings"][:] = list(map(_plan, gaits)), readings.rows
        np.subtract(self._angles, parts["pose"], parts["error"])
        parts["estimate"][:] = self._estimator(rows.take(_ESTIMATOR_INPUT, 1))
        self._averages[:] = _AVERAGING @ rows.take(_AVERAGED, 1)
        parts["drift"][:] = np.vecmat(rows, _DRIFT_UPDATE)
        return rows.take(_ACTOR_INPUT, 1)

    def apply(self, output: Array) -> Array:
        """The second half: from the actor's output to the targets."""
        # The output is fed back, and would grow without bound if the legs were stuck.
        self._parts["output"][:] = output = clamp(output, *self._limits)
        self._legs += RAD_PER_OUTPUT * output
        return self.pose


def _network(arrays: dict[str, Array], name: str, inputs: int, outputs: int) -> Network:
    layers: list[tuple[Array, Array]] = []
    while not layers or f"{name}_w{len(layers)}" in arrays:
        layers.append((arrays[f"{name}_w{len(layers)}"], arrays[f"{name}_b{len(layers)}"]))
    return Network(checked_layers(layers, inputs, outputs))


def read(content: bytes, sha256: str) -> WalkerFile:
    """From an .npz with ``estimator_w0``, ``estimator_b0`` and so on, and the same for ``actor``."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if any(name.endswith("data.pkl") for name in archive.namelist()):
                raise InputError("it is a training checkpoint. Give the walker.npz beside it")
            if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                raise InputError(f"it unpacks to more than {MAX_BYTES // 2**20} MiB")
        with np.load(io.BytesIO(content), allow_pickle=False) as file:
            arrays = {name: np.asarray(values) for name, values in file.items()}
        estimator = _network(arrays, "estimator", len(_ESTIMATOR_INPUT) - 1, _SIZES["estimate"])
        actor = _network(arrays, "actor", len(_ACTOR_INPUT) - 1, _SIZES["output"])
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"it lacks the array {error}") from error
    except (
        Exception
    ) as error:  # zipfile, zlib and NumPy's header parser each have kinds of their own
        raise InputError(f"it is damaged ({error})") from error
    return WalkerFile(sha256, content, functools.partial(OwnWalker, estimator, actor), g1.KP, g1.KD)
