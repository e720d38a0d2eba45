"""Which slot is which joint, and the messages that command motors."""

import zlib
from collections.abc import Collection
from typing import Any

import numpy as np

from deploy_g1.protocol import sdk
from deploy_g1.protocol.builds import joint_ranges, locked_joints
from mate_envs.base.arrays import Array, clamp
from mate_envs.robot import g1
from mate_envs.robot.motors import MotorCommand

LOW_COMMAND, ARM_COMMAND = "rt/lowcmd", "rt/arm_sdk"
HAND_COMMANDS = {side: f"rt/dex3/{side}/cmd" for side in g1.SIDES}
#: The body's joints are in Unitree's order already. The slot after them holds the blend weight of ``rt/arm_sdk``.
BODY = g1.FINGERS.start
_SLOTS = 35
_FIELDS = ("q", "dq", "tau", "kp", "kd")
_MOTOR = np.dtype([("mode", "<u4"), *((name, "<f4") for name in _FIELDS), ("reserve", "<u4")])
_REVERSED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
_FINGERS_ON = 1 << 4


def hand_joints(side: str, index_first: Collection[str]) -> Array:
    """The joint in each of the hand's seven slots, as a place in ``JOINT_NAMES``."""
    fingers = ("index", "middle") if side in index_first else ("middle", "index")
    names = [
        "thumb_0",
        "thumb_1",
        "thumb_2",
        *(f"{finger}_{joint}" for finger in fingers for joint in (0, 1)),
    ]
    return np.array([g1.JOINT_NAMES.index(f"{side}_hand_{name}") for name in names])


def crc(words: bytes) -> int:
    """Unitree's CRC-32 of little-endian words. It takes the highest bit first, where zlib takes the lowest."""
    mirrored = (
        zlib.crc32(np.frombuffer(words, "<u4").byteswap().tobytes().translate(_REVERSED))
        ^ 0xFFFFFFFF
    )
    return int.from_bytes(mirrored.to_bytes(4, "little").translate(_REVERSED), "big")


def _motors(count: int, slots: Any, joints: Any, modes: Any, command: MotorCommand) -> Array:
    """Every command passes here, so no target leaves a joint's range."""
    command = command._replace(position=clamp(command.position, *joint_ranges()))
    motors = np.zeros(count, _MOTOR)
    motors["mode"][slots] = modes
    for name, values in zip(("q", "kp", "kd", "tau"), command, strict=True):
        motors[name][slots] = values[joints]
    return motors


def _listed(motors: Array) -> list[Any]:
    kind = sdk.message("unitree_hg", "MotorCmd")
    return [kind(*motor) for motor in motors.tolist()]


def body_message(command: MotorCommand, variant: int, joints: slice, weight: float = 0.0) -> Any:
    """For ``rt/lowcmd`` or ``rt/arm_sdk``. The other joints are left off, and so are locked ones."""
    motors = _motors(_SLOTS, joints, joints, 1, command)
    motors[locked_joints(variant)] = 0
    motors["q"][BODY] = weight
    checksum = crc(bytes([0, variant, 0, 0]) + motors.tobytes() + bytes(16))
    return sdk.message("unitree_hg", "LowCmd")(0, variant, _listed(motors), [0] * 4, checksum)


def hand_message(command: MotorCommand, joints: Array) -> Any:
    motors = _motors(
        len(joints), slice(None), joints, np.arange(len(joints)) | _FINGERS_ON, command
    )
    return sdk.message("unitree_hg", "HandCmd")(_listed(motors), [0] * 4)
