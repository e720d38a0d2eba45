"""Unitree's tables, written down a second time.

An index that the client has wrong must not be wrong here too.
"""

import struct
from collections.abc import Collection

from deploy_g1.protocol.dds_types import LowCmd

#: The joint of each motor index, after Unitree's `G1JointIndex`.
MOTORS = {
    0: "left_hip_pitch",
    1: "left_hip_roll",
    2: "left_hip_yaw",
    3: "left_knee",
    4: "left_ankle_pitch",
    5: "left_ankle_roll",
    6: "right_hip_pitch",
    7: "right_hip_roll",
    8: "right_hip_yaw",
    9: "right_knee",
    10: "right_ankle_pitch",
    11: "right_ankle_roll",
    12: "waist_yaw",
    13: "waist_roll",
    14: "waist_pitch",
    15: "left_shoulder_pitch",
    16: "left_shoulder_roll",
    17: "left_shoulder_yaw",
    18: "left_elbow",
    19: "left_wrist_roll",
    20: "left_wrist_pitch",
    21: "left_wrist_yaw",
    22: "right_shoulder_pitch",
    23: "right_shoulder_roll",
    24: "right_shoulder_yaw",
    25: "right_elbow",
    26: "right_wrist_roll",
    27: "right_wrist_pitch",
    28: "right_wrist_yaw",
}
FIRST_WAIST_MOTOR = 12
WAIST_PITCH_MOTOR = 14
FIRST_ARM_MOTOR = 15
#: The index whose `q` is the blend weight of `rt/arm_sdk`, which commands waist and arms.
WEIGHT = 29

# The gains of Unitree's examples.
ARM_KP = 60.0
ARM_KD = 1.5
FINGER_KP = 1.5
FINGER_KD = 0.2
DAMPING_KD = 8.0
#: Where Unitree's example starts the left and the right arm.
HANGING_ARMS = (0.2, 0.2, 0, 0.9, 0, 0, 0, 0.2, -0.2, 0, 0.9, 0, 0, 0)

#: The `mode_machine` of the builds with a locked waist.
LOCKED_BUILDS = (3, 6, 12, 14, 16)
#: Where the Dex3's URDFs stop the thumb's second joint, at the narrowest.
THUMB_RANGES = {"left_hand_thumb_1": (-0.611, 0.92), "right_hand_thumb_1": (-0.92, 0.611)}

# The states of Unitree's controller. The walking states follow speeds, and Run mode ignores them.
DAMP = 1
WALKING_STATES = (500, 501)
RUN_STATES = (801, 802)
#: The buttons that select a state, on a robot that stands.
STATE_BUTTONS = {("R1", "X"): 500, ("R1", "Y"): 501, ("R2", "A"): 802}

#: A live remote's 40 bytes are never all zero. Unitree's struct begins with a header, whose
#: values here are our guess.
REMOTE_HEADER = (0x55, 0x51)
#: Each button's byte in `wireless_remote`, and its value there.
BUTTONS = {
    "R1": (2, 1),
    "L1": (2, 2),
    "Start": (2, 4),
    "Select": (2, 8),
    "R2": (2, 16),
    "L2": (2, 32),
    "F1": (2, 64),
    "F2": (2, 128),
    "A": (3, 1),
    "B": (3, 2),
    "X": (3, 4),
    "Y": (3, 8),
    "Up": (3, 16),
    "Right": (3, 32),
    "Down": (3, 64),
    "Left": (3, 128),
}
#: In `LowState.version`, so that no trial here is recorded as one on hardware.
MARK = 0x4D415445


def locked_motors(mode_machine: int) -> list[int]:
    """Returns the motors whose slots are invalid on the build `mode_machine`."""
    return [13, 14] if mode_machine in LOCKED_BUILDS else []


def fingers(side: str, index_first: Collection[str]) -> list[str]:
    """The joint of each of a Dex3's motors.

    Args:
        side: `"left"` or `"right"`.
        index_first: The hands whose slots 3 and 4 are the index finger.

    Returns:
        The seven joints' names.
    """
    third, fifth = ("index", "middle") if side in index_first else ("middle", "index")
    joints = (
        "thumb_0",
        "thumb_1",
        "thumb_2",
        f"{third}_0",
        f"{third}_1",
        f"{fifth}_0",
        f"{fifth}_1",
    )
    return [f"{side}_hand_{joint}" for joint in joints]


_CRC_POLYNOMIAL = 0x04C11DB7
_WORD_MASK = 0xFFFFFFFF


def _crc_remainder(byte: int) -> int:
    remainder = byte << 24
    for _ in range(8):
        top_bit = remainder >> 31
        remainder = (remainder << 1) & _WORD_MASK
        if top_bit:
            remainder ^= _CRC_POLYNOMIAL
    return remainder


_CRC_TABLE = [_crc_remainder(byte) for byte in range(256)]


def checksum(command: LowCmd) -> int:
    """Returns the CRC of `command`: over its C struct, word by word, without the last word."""
    packed = struct.pack("<2B2x", command.mode_pr, command.mode_machine)
    for motor in command.motor_cmd:
        packed += struct.pack(
            "<B3x5fI", motor.mode, motor.q, motor.dq, motor.tau, motor.kp, motor.kd, motor.reserve
        )
    packed += struct.pack("<4I", *command.reserve)

    count = len(packed) // 4
    words = struct.unpack(f"<{count}I", packed)
    crc = _WORD_MASK
    for byte in struct.pack(f">{count}I", *words):  # each word's highest byte comes first
        crc = ((crc << 8) & _WORD_MASK) ^ _CRC_TABLE[(crc >> 24) ^ byte]
    return crc
