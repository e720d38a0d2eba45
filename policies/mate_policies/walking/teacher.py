"""The PPO walker of Amazon's holosoma-inference (Apache-2.0), as a source of labels.

It is shown nothing of the upper body.
"""

import hashlib
from importlib import metadata
from pathlib import Path

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_S
from mate_envs.base.errors import InputError, SetupError
from mate_envs.control.gait import leg_pose
from mate_envs.control.walkers.network import Network
from mate_envs.control.walkers.onnx_network import read_onnx
from mate_envs.control.walkers.own import MAX_BYTES
from mate_envs.control.walkers.own_state import RAD_PER_OUTPUT
from mate_envs.robot import g1
from mate_policies.walking.env import TrainingEnv

PACKAGE = "holosoma-inference"
_FILE = "holosoma_inference/models/loco/g1_29dof/ppo_g1_29dof.onnx"
_SHA256 = "c9d310f479c2da1e86f468de24f64e102a2a275c14eed0fa341473612d942294"
_INSTALL = (
    f"Run `pip install --no-deps {PACKAGE}==0.1.3`, "
    f"or give --teacher=FILE with that wheel's {_FILE}."
)

# The teacher's own conventions.
_INPUTS = 100
_OUTPUTS = 29
_RAD_PER_OUTPUT = 0.25
_POSE = np.tile([-0.312, 0, 0, 0.669, -0.363, 0], 2)
_POSE_HEIGHT_M = 0.757
_KP = np.tile([40.179, 99.098, 40.179, 99.098, 28.501, 28.501], 2)
_KD = 0.063662 * _KP
_COMMAND_GAINS = (1.25, 1.5, 1)  # it walks more slowly than it is commanded to


def read_teacher(path: str) -> Network:
    """Read the teacher's network. None of its package's code is imported.

    Args:
        path: Its ONNX file, or `""` for the file of the installed package.

    Returns:
        The network.
    """
    file = Path(path) if path else _installed_file()
    try:
        with file.open("rb") as stream:
            content = stream.read(MAX_BYTES)
    except OSError as error:
        raise InputError(
            f"The teacher {file} cannot be read: {error.strerror}. {_INSTALL}"
        ) from error
    if hashlib.sha256(content).hexdigest() != _SHA256:
        raise InputError(
            f"{file} is not the teacher whose inputs and gains are known here. {_INSTALL}"
        )
    return read_onnx(content, _INPUTS, _OUTPUTS)


def _installed_file() -> Path:
    try:
        return Path(str(metadata.distribution(PACKAGE).locate_file(_FILE)))
    except metadata.PackageNotFoundError:
        raise SetupError(
            f"A run from zero begins by imitating the walker in {PACKAGE}. {_INSTALL}"
        ) from None


class Teacher:
    """Says what our actor should do on each robot of a training environment.

    The teacher's gains differ from ours. An output of one is therefore converted to the output of
    the other that gives the same torque in the middle of the tick.

    Args:
        network: What `read_teacher` returns.
        env: The environment.
    """

    def __init__(self, network: Network, env: TrainingEnv) -> None:
        self._network = network
        self._env = env
        self._last_output = np.zeros((len(env.age_s), _OUTPUTS))

    def label(self) -> Array:
        """Returns the output (robots, 12) for our actor. Call the environment's `observe` first."""
        self._last_output[self._env.age_s == 0] = 0
        self._last_output[:] = self._network(self._inputs())
        angles, speeds = self._legs_in_mid_tick()
        its_targets = self._pose() + _RAD_PER_OUTPUT * self._last_output[:, g1.LEGS]
        torques = _KP * (its_targets - angles) - _KD * speeds
        our_targets = angles + (torques + g1.KD[g1.LEGS] * speeds) / g1.KP[g1.LEGS]
        return ((our_targets - self._env.pose) / RAD_PER_OUTPUT).astype(np.float32)

    def remember(self, action: Array) -> None:
        """Make the teacher take `action`, which the robots really get, for its own last output."""
        angles, speeds = self._legs_in_mid_tick()
        our_targets = self._env.pose + RAD_PER_OUTPUT * action
        torques = g1.KP[g1.LEGS] * (our_targets - angles) - g1.KD[g1.LEGS] * speeds
        its_targets = angles + (torques + _KD * speeds) / _KP
        self._last_output[:, g1.LEGS] = (its_targets - self._pose()) / _RAD_PER_OUTPUT

    def _pose(self) -> Array:
        """The teacher's pose, shifted to the commanded height."""
        return self._env.pose - leg_pose(_POSE_HEIGHT_M) + _POSE

    def _legs_in_mid_tick(self) -> tuple[Array, Array]:
        """Their angles and their speeds."""
        truth = self._env.truth
        speeds = truth.speeds[:, g1.LEGS]
        return truth.angles[:, g1.LEGS] + TICK_S / 2 * speeds, speeds

    def _inputs(self) -> Array:
        gait = self._env.gait
        truth = self._env.truth
        forward, leftward, turn = (gait.twist * _COMMAND_GAINS).T
        stepping_phases = 2 * np.pi * (gait.phase[:, None] + (-0.25, 0.25))
        foot_phases = np.where(gait.stepping[:, None], stepping_phases, np.pi)
        upper_body = np.zeros((len(forward), _OUTPUTS - g1.LEGS.stop))
        parts = (
            self._last_output,
            0.25 * truth.gyro,
            turn,
            forward,
            leftward,
            np.cos(foot_phases),
            truth.angles[:, g1.LEGS] - self._pose(),
            upper_body,
            0.05 * truth.speeds[:, g1.LEGS],
            upper_body,
            truth.gravity,
            np.sin(foot_phases),
        )
        return np.column_stack(parts)
