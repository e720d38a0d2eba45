"""The lower-body half of FALCON (LeCAR-Lab, MIT licence), under MATE's arm servos.

Its weights are not part of MATE.
"""

import functools

import numpy as np
from typing_extensions import override

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.control.gait import Gaits
from mate_envs.control.walkers.interface import Walker, WalkerFile
from mate_envs.control.walkers.network import Network
from mate_envs.control.walkers.onnx_network import read_onnx
from mate_envs.robot import g1
from mate_envs.robot.model import robot_model
from mate_envs.robot.motors import MotorCommand
from mate_envs.robot.readings import Readings

SHA256 = "8ac8f51875b878a79d9b5782e702b66572697e204ed262e2002b55631f3105d0"
URL = (
    "https://raw.githubusercontent.com/LeCAR-Lab/FALCON/25ad085bcb6052b6a192712bb5fd6c149f360787"
    "/sim2real/models/falcon/g1_29dof.onnx"
)

# The gains and the default pose that it was trained with: two legs, the waist and two arms.
_KP = np.array([100, 100, 100, 200, 20, 20] * 2 + [300] * 3 + [90, 60, 20, 60, 4, 4, 4] * 2, float)
_KD = np.array([2.5, 2.5, 2.5, 5, 0.2, 0.1] * 2 + [5] * 3 + [2, 1, 0.4, 1, 0.2, 0.2, 0.2] * 2)
_POSE = np.array([-0.1, 0, 0, 0.3, -0.2, 0] * 2 + [0] * 17)

_FRAME_SIZE = 115
_INPUT_SIZE = 5 * _FRAME_SIZE
_RAD_PER_OUTPUT = 0.25
_LARGEST_OUTPUT = 100
_GYRO_SCALE = 0.25
_HEIGHT_SCALE = 2
_JOINT_SPEED_SCALE = 0.05


class Falcon(Walker):
    """FALCON gets its commands through MATE's dead zone and rate limits, and keeps its own rhythm.

    Args:
        network: Its lower-body network.
        count: The number of robots.
    """

    def __init__(self, network: Network, count: int, like: Array | None = None) -> None:
        if like is not None:
            raise InputError(
                "FALCON runs only with physics='mujoco'. With physics='warp', leave out the option "
                "walker, or give one that `mate train walker` wrote."
            )
        self._network = network
        self._gaits = Gaits(count)
        self._frames = np.zeros((count, _INPUT_SIZE), np.float32)  # the oldest is first
        self._output = np.zeros((count, g1.BODY.stop), np.float32)
        model = robot_model()
        arm_joints = model.actuator_trnid[g1.ARMS, 0]
        self._lowest_torques, self._highest_torques = model.jnt_actfrcrange[arm_joints].T
        self.memory = {"gait": self._gaits.values, "frames": self._frames, "output": self._output}

    @override
    def reset(self, robots: slice = slice(None)) -> None:
        self._gaits.reset(robots)
        self._frames[robots] = 0
        self._output[robots] = 0

    @override
    def targets(self, commands: Array, readings: Readings, motors: MotorCommand) -> Array:
        self._gaits.advance(commands)
        self._frames[:, :-_FRAME_SIZE] = self._frames[:, _FRAME_SIZE:]
        self._frames[:, -_FRAME_SIZE:] = self._frame(readings, motors)
        output = self._network(self._frames).clip(-_LARGEST_OUTPUT, _LARGEST_OUTPUT)
        self._output[:, g1.LOWER_BODY] = output
        self._output[:, g1.ARMS] = self._arm_output(readings, motors)
        return _POSE[g1.LOWER_BODY] + _RAD_PER_OUTPUT * output

    def _frame(self, readings: Readings, motors: MotorCommand) -> Array:
        gaits = self._gaits.records
        waist_roll_and_pitch = np.zeros((len(gaits), 2))
        parts = (
            self._output,
            _GYRO_SCALE * readings.gyro,
            gaits["turn"],
            _HEIGHT_SCALE * gaits["height"],
            gaits["forward"],
            gaits["leftward"],
            gaits["stepping"],
            gaits["waist_yaw"],
            waist_roll_and_pitch,
            readings.joint_pos[:, g1.BODY] - _POSE,
            _JOINT_SPEED_SCALE * readings.joint_vel[:, g1.BODY],
            readings.gravity,
            motors.position[:, g1.ARMS],
        )
        return np.column_stack(parts)

    def _arm_output(self, readings: Readings, motors: MotorCommand) -> Array:
        """The output with which its own upper-body network would apply the torque of our servos.

        FALCON infers the load on the hands from this output, and wanders by metres without it.
        """
        angles = readings.joint_pos[:, g1.ARMS]
        speeds = readings.joint_vel[:, g1.ARMS]
        our_targets = motors.position[:, g1.ARMS]
        spring = motors.kp[:, g1.ARMS] * (our_targets - angles)
        damping = motors.kd[:, g1.ARMS] * speeds
        torques = spring - damping + motors.torque[:, g1.ARMS]
        torques = torques.clip(self._lowest_torques, self._highest_torques)
        its_targets = angles + (torques + _KD[g1.ARMS] * speeds) / _KP[g1.ARMS]
        return (its_targets - our_targets) / _RAD_PER_OUTPUT


def read(content: bytes, sha256: str) -> WalkerFile:
    """Read a network with FALCON's inputs and gains.

    Args:
        content: The bytes of an ONNX file.
        sha256: Their hash.

    Returns:
        The walker. It has FALCON's gains for the legs and the waist, and ours for the rest.
    """
    network = read_onnx(content, _INPUT_SIZE, g1.LOWER_BODY.stop)
    kp = g1.KP.copy()
    kd = g1.KD.copy()
    kp[g1.LOWER_BODY] = _KP[g1.LOWER_BODY]
    kd[g1.LOWER_BODY] = _KD[g1.LOWER_BODY]
    return WalkerFile(sha256, content, functools.partial(Falcon, network), kp, kd)
