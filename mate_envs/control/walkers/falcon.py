"""The lower-body half of FALCON (LeCAR-Lab, MIT licence), under MATE's arm servos. Its weights are not part of MATE."""

import functools

import numpy as np

from mate_envs.base.arrays import Array, clamp
from mate_envs.control.gait import Gait, advanced
from mate_envs.control.walkers.interface import WalkerFile
from mate_envs.control.walkers.onnx_network import OnnxNetwork
from mate_envs.robot import g1
from mate_envs.robot.model import robot_model
from mate_envs.robot.motors import MotorCommand
from mate_envs.robot.readings import PARTS, Readings

SHA256 = "8ac8f51875b878a79d9b5782e702b66572697e204ed262e2002b55631f3105d0"
URL = (
    "https://raw.githubusercontent.com/LeCAR-Lab/FALCON/25ad085bcb6052b6a192712bb5fd6c149f360787"
    "/sim2real/models/falcon/g1_29dof.onnx"
)

_KP = np.array([100, 100, 100, 200, 20, 20] * 2 + [300] * 3 + [90, 60, 20, 60, 4, 4, 4] * 2, float)
_KD = np.array(
    [2.5, 2.5, 2.5, 5, 0.2, 0.1] * 2 + [5] * 3 + [2, 1, 0.4, 1, 0.2, 0.2, 0.2] * 2, float
)
_POSE = np.array([-0.1, 0, 0, 0.3, -0.2, 0] * 2 + [0] * 17)
_FRAMES, _FRAME_SIZE, _RAD_PER_OUTPUT, _MOST_OUTPUT = 5, 115, 0.25, 100
_COMMANDS = [
    Gait._fields.index(name)
    for name in ("turn", "height", "forward", "leftward", "stepping", "waist_yaw")
]


class Falcon:
    """It gets its commands through MATE's dead zone and rate limits, and keeps its own rhythm."""

    def __init__(self, network: OnnxNetwork, count: int) -> None:
        self._network, self._gaits = network, np.zeros((count, len(Gait._fields)))
        self._frames = np.zeros((count, _FRAMES * _FRAME_SIZE), np.float32)  # the oldest is first
        self._output = np.zeros((count, g1.BODY.stop), np.float32)
        self._torque_limits = (
            robot_model().jnt_actfrcrange[robot_model().actuator_trnid[g1.ARMS, 0]].T
        )
        self.memory: dict[str, Array] = {
            "gait": self._gaits,
            "frames": self._frames,
            "output": self._output,
        }
        self.reset()

    def reset(self, robots: slice = slice(None)) -> None:
        self._gaits[robots], self._frames[robots], self._output[robots] = Gait(), 0, 0

    def targets(self, commands: Array, readings: Readings, motors: MotorCommand) -> Array:
        self._gaits[:] = list(map(advanced, self._gaits.tolist(), commands.tolist()))
        gyro, gravity, angles, speeds = (readings.rows[:, part] for part in PARTS.values())
        frame = (
            self._output,
            0.25 * gyro,
            self._gaits[:, _COMMANDS] * (1, 2, 1, 1, 1, 1),
            np.zeros((len(gyro), 2)),  # the waist's roll and pitch
            angles[:, g1.BODY] - _POSE,
            0.05 * speeds[:, g1.BODY],
            gravity,
            motors.position[:, g1.ARMS],
        )
        self._frames[:] = np.concatenate((self._frames[:, _FRAME_SIZE:], *frame), 1)
        self._output[:, g1.LOWER_BODY] = clamp(
            self._network(self._frames), -_MOST_OUTPUT, _MOST_OUTPUT
        )
        self._output[:, g1.ARMS] = self._arm_output(motors, angles[:, g1.ARMS], speeds[:, g1.ARMS])
        return _POSE[g1.LOWER_BODY] + _RAD_PER_OUTPUT * self._output[:, g1.LOWER_BODY]

    def _arm_output(self, motors: MotorCommand, angles: Array, speeds: Array) -> Array:
        """What its own upper-body network would have had to put out for the torque that our servos apply.

        It judges the load on the hands by this, and wanders by metres without it.
        """
        position, kp, kd, feed_forward = (part[:, g1.ARMS] for part in motors)
        torque = clamp(kp * (position - angles) - kd * speeds + feed_forward, *self._torque_limits)
        return (
            (torque + _KD[g1.ARMS] * speeds) / _KP[g1.ARMS] + angles - position
        ) / _RAD_PER_OUTPUT


def read(content: bytes, sha256: str) -> WalkerFile:
    network = OnnxNetwork(content, _FRAMES * _FRAME_SIZE, g1.LOWER_BODY.stop)
    kp, kd = (
        np.r_[own[g1.LOWER_BODY], ours[g1.LOWER_BODY.stop :]]
        for own, ours in ((_KP, g1.KP), (_KD, g1.KD))
    )
    return WalkerFile(sha256, content, functools.partial(Falcon, network), kp, kd)
