"""MATE's own walker, an estimator and an actor on a gait clock, and the file that holds it."""

import functools
import io
import zipfile

import numpy as np
from typing_extensions import override

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.control.walkers import own_state
from mate_envs.control.walkers.bending import BEND_INPUTS, BendingWalker
from mate_envs.control.walkers.interface import Walker, WalkerFile
from mate_envs.control.walkers.network import Activation, Layer, Network
from mate_envs.robot import g1
from mate_envs.robot.motors import MotorCommand
from mate_envs.robot.readings import Readings

#: The largest size of a walker's file, also when it is unpacked.
MAX_BYTES = 32 * 2**20
#: In a walker's file, the names of the networks that squat and lean start with this.
BENT_PREFIX = "bent_"


class OwnWalker(Walker):
    """The walker that `mate train walker` trains.

    Args:
        estimator: Estimates what no sensor measures, such as the velocity and the load.
        actor: Gives the offsets of the legs' targets from their pose.
        count: The number of robots.
        like: An array on the device that it is to run on. By default, it uses NumPy.
    """

    def __init__(
        self, estimator: Network, actor: Network, count: int, like: Array | None = None
    ) -> None:
        self._estimator = estimator
        self._actor = actor
        self._state = own_state.WalkerState(count, like)
        self.memory = self._state.memory

    @override
    def reset(self, robots: slice = slice(None)) -> None:
        self._state.reset(robots)

    @override
    def targets(self, commands: Array, readings: Readings, motors: MotorCommand) -> Array:
        return self._state.tick(commands, readings, self._estimator, self._actor)


def read(content: bytes, sha256: str) -> WalkerFile:
    """Read a walker that `mate train walker` wrote.

    Args:
        content: An .npz file with the arrays `estimator_w0`, `estimator_b0`, `estimator_w1` and so
            on, and the same for `actor`. A whole-body walker also has `bent_estimator` and
            `bent_actor`.
        sha256: The hash of `content`.

    Returns:
        The walker.

    Raises:
        InputError: If the file is no such walker. The message continues a sentence about the file.
    """
    arrays = _unpack(content)
    upright = _networks(arrays, "", 0)
    if not any(name.startswith(BENT_PREFIX) for name in arrays):
        start = functools.partial(OwnWalker, *upright)
        return WalkerFile(sha256, content, start, g1.KP, g1.KD)
    bending = functools.partial(BendingWalker, upright, _networks(arrays, BENT_PREFIX, BEND_INPUTS))
    return WalkerFile(sha256, content, bending, g1.KP, g1.KD, bends=True)


def _networks(arrays: dict[str, Array], prefix: str, more_inputs: int) -> tuple[Network, Network]:
    estimator = Network(
        _layers(arrays, f"{prefix}estimator"),
        Activation.SILU,
        own_state.ESTIMATOR_INPUT_SIZE + more_inputs,
        own_state.ESTIMATE_SIZE,
    )
    actor = Network(
        _layers(arrays, f"{prefix}actor"),
        Activation.SILU,
        own_state.ACTOR_INPUT_SIZE + more_inputs,
        own_state.OUTPUT_SIZE,
    )
    return estimator, actor


def _unpack(content: bytes) -> dict[str, Array]:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if any(name.endswith("data.pkl") for name in archive.namelist()):
                raise InputError("it is a training checkpoint. Give the walker.npz beside it")
            if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                raise InputError(f"it unpacks to more than {MAX_BYTES // 2**20} MiB")
        with np.load(io.BytesIO(content), allow_pickle=False) as file:
            return {name: np.asarray(values) for name, values in file.items()}
    except InputError:
        raise
    except Exception as error:  # zipfile, zlib and NumPy's header parser each raise their own
        raise InputError(f"it is damaged ({error})") from error


def _layers(arrays: dict[str, Array], network: str) -> list[Layer]:
    count = 1
    while f"{network}_w{count}" in arrays:
        count += 1
    try:
        return [Layer(arrays[f"{network}_w{n}"], arrays[f"{network}_b{n}"]) for n in range(count)]
    except KeyError as error:
        raise InputError(f"it lacks the array {error}") from error
