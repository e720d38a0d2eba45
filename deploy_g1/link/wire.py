"""Which slot of a message is which joint, and the messages that command motors."""

import zlib
from collections.abc import Collection

import numpy as np

from deploy_g1.protocol import sdk
from deploy_g1.protocol.builds import joint_ranges, locked_joints
from deploy_g1.protocol.dds_types import HandCmd, LowCmd, MotorCmd
from mate_envs.base.arrays import Array, clamp
from mate_envs.robot import g1
from mate_envs.robot.motors import MotorCommand

LOW_COMMAND = "rt/lowcmd"
ARM_COMMAND = "rt/arm_sdk"
HAND_COMMANDS = {side: f"rt/dex3/{side}/cmd" for side in g1.SIDES}

#: The body has this many joints. `JOINT_NAMES` begins with them, in Unitree's order.
BODY_MOTORS = g1.FINGERS.start
#: The angle of this slot is the blend weight of `rt/arm_sdk`.
_WEIGHT_SLOT = BODY_MOTORS
_BODY_SLOTS = 35
_BODY_MOTOR_ON = 1
#: A finger motor's mode is its slot, with this bit to switch it on.
_FINGER_MOTOR_ON = 1 << 4
#: One motor's command, laid out as in Unitree's C struct, which the CRC covers.
_MOTOR = np.dtype(
    [
        ("mode", "<u4"),
        ("q", "<f4"),
        ("dq", "<f4"),
        ("tau", "<f4"),
        ("kp", "<f4"),
        ("kd", "<f4"),
        ("reserve", "<u4"),
    ]
)
#: For `bytes.translate`: each byte with its bits in the opposite order.
_BITS_REVERSED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def hand_joints(side: str, index_first: Collection[str]) -> Array:
    """The joint in each of a hand's seven slots.

    Args:
        side: `"left"` or `"right"`.
        index_first: The hands whose slots 3 and 4 are the index finger.

    Returns:
        Indices into `JOINT_NAMES`.
    """
    fingers = ("index", "middle") if side in index_first else ("middle", "index")
    names = ["thumb_0", "thumb_1", "thumb_2"]
    for finger in fingers:
        names += [f"{finger}_0", f"{finger}_1"]
    return np.array([g1.JOINT_NAMES.index(f"{side}_hand_{name}") for name in names])


def crc(words: bytes) -> int:
    """Returns Unitree's CRC-32 of `words`, which are little-endian and of 32 bits each.

    It has zlib's polynomial. But it takes each word's highest bit first, where zlib takes the
    lowest, and does not invert the result. So the bits are reversed on the way in and out.
    """
    big_endian = np.frombuffer(words, "<u4").byteswap().tobytes()
    reversed_crc = zlib.crc32(big_endian.translate(_BITS_REVERSED)) ^ 0xFFFFFFFF
    return int.from_bytes(reversed_crc.to_bytes(4, "little").translate(_BITS_REVERSED), "big")


def _motor_table(command: MotorCommand, joints: slice | Array, modes: int | Array) -> Array:
    """Every command passes here, so no target leaves a joint's range."""
    targets = clamp(command.position, *joint_ranges())[joints]
    motors = np.zeros(len(targets), _MOTOR)
    motors["mode"] = modes
    motors["q"] = targets
    motors["kp"] = command.kp[joints]
    motors["kd"] = command.kd[joints]
    motors["tau"] = command.torque[joints]
    return motors


def _motor_messages(motors: Array) -> list[MotorCmd]:
    kind = sdk.message("unitree_hg", "MotorCmd")
    return [kind(*motor) for motor in motors.tolist()]


def body_message(
    command: MotorCommand, mode_machine: int, joints: slice, weight: float = 0.0
) -> LowCmd:
    """Make a message for `rt/lowcmd` or `rt/arm_sdk`.

    Args:
        command: For all 43 joints.
        mode_machine: The robot's build. Its locked joints are left off.
        joints: The joints to command. The others are left off.
        weight: For `rt/arm_sdk`: how far the joints follow us, from 0 to 1.

    Returns:
        The message, with its CRC.
    """
    motors = np.zeros(_BODY_SLOTS, _MOTOR)
    motors[joints] = _motor_table(command, joints, _BODY_MOTOR_ON)
    motors[locked_joints(mode_machine)] = 0
    motors["q"][_WEIGHT_SLOT] = weight

    mode_pr = 0
    reserve = [0] * 4
    header = bytes([mode_pr, mode_machine, 0, 0])
    checksum = crc(header + motors.tobytes() + bytes(4 * len(reserve)))
    kind = sdk.message("unitree_hg", "LowCmd")
    return kind(mode_pr, mode_machine, _motor_messages(motors), reserve, checksum)


def hand_message(command: MotorCommand, joints: Array) -> HandCmd:
    """Make a message for one hand.

    Args:
        command: For all 43 joints.
        joints: From `hand_joints`.

    Returns:
        The message.
    """
    modes = np.arange(len(joints)) | _FINGER_MOTOR_ON
    motors = _motor_table(command, joints, modes)
    reserve = [0] * 4
    return sdk.message("unitree_hg", "HandCmd")(_motor_messages(motors), reserve)
