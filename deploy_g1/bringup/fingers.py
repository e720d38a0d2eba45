"""Finds out which finger a hand has in slots 3 and 4. Unitree's sources disagree."""

import time

import numpy as np

from deploy_g1.control.motion import DAMPING, KD, KP
from deploy_g1.control.safety import RAMP_RAD_S, hazards
from deploy_g1.link import wire
from deploy_g1.link.state import RobotState, Sensors
from deploy_g1.protocol import sdk
from deploy_g1.protocol.errors import RobotError
from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_S
from mate_envs.robot.motors import MotorCommand

_SLOT = 3
_CURL_RAD = 0.6
#: The sign of a finger's angle as it closes.
_CLOSING = {"left": -1, "right": 1}


def _poll_or_stop(sensors: Sensors) -> RobotState:
    state = sensors.poll()
    found = hazards(state, we_balance=False)
    if found:
        raise RobotError(found[0].detail)
    if "B" in state.buttons:
        raise RobotError("The operator stopped the finger.")
    return state


def curl(bus: sdk.Bus, sensors: Sensors, side: str, joints: Array) -> None:
    """Bend the finger in slot 3 slowly, and bring it back. The hand is limp afterwards.

    Args:
        bus: The robot's bus.
        sensors: The robot's sensors.
        side: `"left"` or `"right"`.
        joints: The joint in each of that hand's slots.

    Raises:
        RobotError: At once on B or any hazard; and afterwards if the finger has hardly moved.
    """
    joint = joints[_SLOT]
    pose = _poll_or_stop(sensors).readings.joint_pos[0].copy()
    start_rad = pose[joint]
    is_open = abs(start_rad) < _CURL_RAD
    direction = _CLOSING[side] if is_open else -_CLOSING[side]
    way_out = np.arange(0, _CURL_RAD, RAMP_RAD_S * TICK_S)
    writer = bus.writer(wire.HAND_COMMANDS[side], sdk.message("unitree_hg", "HandCmd"))
    moved_rad = 0.0
    try:
        for angle in (*way_out, *way_out[::-1]):
            measured_rad = _poll_or_stop(sensors).readings.joint_pos[0, joint]
            moved_rad = max(moved_rad, abs(measured_rad - start_rad))
            pose[joint] = start_rad + direction * angle
            command = MotorCommand(pose, KP, KD, torque=np.zeros_like(pose))
            writer.write(wire.hand_message(command, joints))
            time.sleep(TICK_S)
    finally:
        writer.write(wire.hand_message(DAMPING, joints))
        time.sleep(TICK_S)
    if moved_rad < _CURL_RAD / 2:
        raise RobotError(
            f"The {side} hand's finger moved by {moved_rad:.2f} rad, not {_CURL_RAD}. "
            "Free it, and try again."
        )
