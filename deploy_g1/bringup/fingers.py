"""Finds out which finger a hand has in slots 3 and 4. Unitree's sources disagree."""

import time

import numpy as np

from deploy_g1.control.motion import DAMPING, KD, KP, RAMP_RAD_S
from deploy_g1.control.safety import hazards
from deploy_g1.link import wire
from deploy_g1.link.state import Sensors, Vitals
from deploy_g1.protocol import sdk
from deploy_g1.protocol.errors import RobotError
from mate_envs.base.clock import TICK_S
from mate_envs.robot.motors import MotorCommand

_SLOT, _CURL_RAD = 3, 0.6
_CLOSING = {"left": -1, "right": 1}


def _fit(sensors: Sensors) -> Vitals:
    if found := hazards(vitals := sensors.poll(), we_balance=False):
        raise RobotError(found[0].detail)
    if "B" in vitals.buttons:
        raise RobotError("The operator stopped the finger.")
    return vitals


def curl(bus: sdk.Bus, sensors: Sensors, side: str, joints: np.ndarray) -> None:
    """Bend the finger in slot 3 slowly, and bring it back. The hand is limp afterwards, and B ends it at once."""
    joint, pose = joints[_SLOT], _fit(sensors).readings.joint_pos[0].copy()
    start, moved = pose[joint], 0.0
    direction = _CLOSING[side] * (1 if abs(start) < _CURL_RAD else -1)
    way = np.arange(0, _CURL_RAD, RAMP_RAD_S * TICK_S)
    writer = bus.writer(wire.HAND_COMMANDS[side], sdk.message("unitree_hg", "HandCmd"))
    try:
        for angle in (*way, *way[::-1]):
            vitals = _fit(sensors)
            pose[joint], moved = (
                start + direction * angle,
                max(moved, abs(vitals.readings.joint_pos[0, joint] - start)),
            )
            writer.write(wire.hand_message(MotorCommand(pose, KP, KD, np.zeros_like(pose)), joints))
            time.sleep(TICK_S)
    finally:
        writer.write(wire.hand_message(DAMPING, joints))
        time.sleep(TICK_S)
    if moved < _CURL_RAD / 2:
        raise RobotError(
            f"The {side} hand's finger moved by {moved:.2f} rad, not {_CURL_RAD}. Free it, and try again."
        )
