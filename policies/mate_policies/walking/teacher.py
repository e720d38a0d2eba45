"""The PPO walker of Amazon's holosoma-inference (Apache-2.0), as a source of labels. It does not see the upper body."""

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
from mate_policies.walking.robots import LEGS

PACKAGE, _FILE = "holosoma-inference", "holosoma_inference/models/loco/g1_29dof/ppo_g1_29dof.onnx"
_SHA256 = "c9d310f479c2da1e86f468de24f64e102a2a275c14eed0fa341473612d942294"
_INSTALL = f"Run `pip install --no-deps {PACKAGE}==0.1.3`, or give --teacher=FILE with that wheel's {_FILE}."
_POSE, _POSE_HEIGHT_M = np.tile([-0.312, 0, 0, 0.669, -0.363, 0], 2), 0.757
_KP = np.tile([40.179, 99.098, 40.179, 99.098, 28.501, 28.501], 2)
_KD, _ITS_RAD_PER_OUTPUT, _ITS_JOINTS = 0.063662 * _KP, 0.25, 29
_SHORTFALL = (1.25, 1.5, 1)  # it walks more slowly than it is told


def read_teacher(path: str) -> Network:
    """From that file, or from the installed package. None of the package's code is imported."""
    try:
        file = Path(path or str(metadata.distribution(PACKAGE).locate_file(_FILE)))
        with file.open("rb") as stream:
            content = stream.read(MAX_BYTES)
    except metadata.PackageNotFoundError:
        raise SetupError(
            f"A run from zero begins by imitating the walker in {PACKAGE}. {_INSTALL}"
        ) from None
    except OSError as error:
        raise InputError(
            f"The teacher {file} cannot be read: {error.strerror}. {_INSTALL}"
        ) from error
    if hashlib.sha256(content).hexdigest() != _SHA256:
        raise InputError(
            f"{file} is not the teacher whose inputs and gains are known here. {_INSTALL}"
        )
    return read_onnx(content, 100, _ITS_JOINTS)


class Teacher:
    """Its gains differ from ours, so outputs are converted by the torque that they give in the middle of the tick."""

    def __init__(self, network: Network, env: TrainingEnv) -> None:
        self._network, self._env = network, env
        self._last = np.zeros((len(env.age_s), _ITS_JOINTS))

    def _servo(self) -> tuple[Array, Array, Array]:
        """Its pose at the commanded height, and the legs' angles and speeds."""
        truth = self._env.truth
        angles, speeds = truth.angles[:, LEGS], truth.speeds[:, LEGS]
        return (
            self._env.pose - leg_pose(_POSE_HEIGHT_M) + _POSE,
            angles + TICK_S / 2 * speeds,
            speeds,
        )

    def label(self) -> Array:
        """What our actor should put out, after the environment's ``observe``."""
        env, (pose, angles, speeds) = self._env, self._servo()
        self._last[env.age_s == 0] = 0
        gait, truth, unseen = env.gait, env.truth, np.zeros((len(pose), _ITS_JOINTS - LEGS.stop))
        phases = np.where(
            gait.stepping[:, None], 2 * np.pi * (gait.phase[:, None] + (-0.25, 0.25)), np.pi
        )
        inputs = (
            self._last,
            0.25 * truth.gyro,
            (env.command * _SHORTFALL)[:, [2, 0, 1]],
            np.cos(phases),
            np.c_[truth.angles[:, LEGS] - pose, unseen],
            np.c_[0.05 * speeds, unseen],
            truth.gravity,
            np.sin(phases),
        )
        self._last[:] = self._network(np.concatenate(inputs, 1, dtype=np.float32))
        torque = _KP * (pose + _ITS_RAD_PER_OUTPUT * self._last[:, LEGS] - angles) - _KD * speeds
        target = angles + (torque + g1.KD[LEGS] * speeds) / g1.KP[LEGS]
        return ((target - env.pose) / RAD_PER_OUTPUT).astype(np.float32)

    def take_note(self, action: Array) -> None:
        """Of the action that is really taken."""
        pose, angles, speeds = self._servo()
        torque = (
            g1.KP[LEGS] * (self._env.pose + RAD_PER_OUTPUT * action - angles) - g1.KD[LEGS] * speeds
        )
        self._last[:, LEGS] = (angles + (torque + _KD * speeds) / _KP - pose) / _ITS_RAD_PER_OUTPUT
