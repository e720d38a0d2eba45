"""The learned lower-body controller: sensor readings and a speed command in, 15 position targets out."""

import functools
import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mate_envs.arrays import Array, clamp, slew
from mate_envs.robot import g1

HEIGHT_SPEED_M_S, WAIST_SPEED_RAD_S = 0.3, 1.5
_GAIT_PERIOD_S = 0.8
_PHASE_STEP = g1.TICK_S / _GAIT_PERIOD_S
_FIRST_PHASE = 0.8625  # leaves time to shift the weight before the left foot lifts
_QUIET_TICKS = 15  # without a command for this long, it stops at the next double support
_COMMAND_SLEW = np.array([0.03, 0.03, 0.06])
_WALK_HEIGHT_M = 0.68  # it rises to this before it steps
_SEEN_ARM_JOINTS = np.array([15, 16, 17, 18, 22, 23, 24, 25])  # shoulders and elbows
_CROUCH = np.array(  # pelvis height, hip pitch, knee, ankle pitch
    [
        (0.55, -1.150, 1.800, -0.810),
        (0.60, -0.955, 1.590, -0.735),
        (0.64, -0.790, 1.410, -0.670),
        (0.68, -0.610, 1.203, -0.593),
        (0.72, -0.481, 0.959, -0.478),
        (0.76, -0.311, 0.636, -0.325),
    ]
).T.copy()
#: What the walker remembers per robot, and the shape of each.
_MEMORY = {
    "height": (),
    "waist_yaw": (),
    "command": (3,),
    "stepping": (),
    "phase": (),
    "stride": (),
    "quiet_ticks": (),
    "output": (12,),
    "drift": (3,),
    "fast_average": (44,),
    "slow_average": (44,),
}

_Layers = tuple[tuple[Array, Array], ...]


@dataclass(frozen=True)
class Weights:
    """The two networks, and the hash that identifies them in episodes."""

    estimator: _Layers
    actor: _Layers
    sha256: str


@functools.cache
def shipped_weights() -> Weights:
    """The weights that come with the package."""
    path = Path(__file__).with_name("walker.npz")
    with np.load(path, allow_pickle=False) as file:
        estimator, actor = (
            tuple((file[f"{name}_w{i}"], file[f"{name}_b{i}"]) for i in range(depth))
            for name, depth in (("estimator", 3), ("actor", 4))
        )
    return Weights(estimator, actor, hashlib.sha256(path.read_bytes()).hexdigest())


def leg_pose(height: Array) -> Array:
    """The (robots, 12) leg angles that put each pelvis at ``height`` with the feet flat."""
    pose = np.zeros((len(height), 2, 6))
    for joint, angles in zip((0, 3, 4), _CROUCH[1:], strict=True):
        pose[:, :, joint] = np.interp(height, _CROUCH[0], angles)[:, None]
    return pose.reshape(-1, 12)


def _run(layers: _Layers, *inputs: Array) -> Array:
    x = np.concatenate(inputs, axis=1, dtype=np.float32)
    for weight, bias in layers[:-1]:
        x = 0.5 * (x @ weight + bias)
        x *= 1 + np.tanh(x)  # SiLU
    return x @ layers[-1][0] + layers[-1][1]


class Walker:
    """Runs the networks for ``count`` robots at 50 Hz. All arrays have one row per robot."""

    def __init__(self, count: int) -> None:
        self.weights = shipped_weights()
        self.memory = {name: np.zeros((count, *shape)) for name, shape in _MEMORY.items()}
        self.reset()

    def reset(self) -> None:
        """Start standing."""
        for values in self.memory.values():
            values[:] = 0
        self.memory["height"][:] = g1.STANDING_HEIGHT_M

    @property
    def stepping(self) -> Array:
        """Whether each robot's gait clock runs."""
        return self.memory["stepping"] > 0

    def command(self, velocity: Array, walk: Array, height: Array, waist_yaw: Array) -> None:
        """Take this tick's commands at limited rates, and advance the gait clock.

        Where ``walk`` is false the robot ignores ``velocity`` and stands. Where true it steps, even on the spot.
        """
        memory, stepping = self.memory, self.stepping
        phase, stride, quiet = memory["phase"], memory["stride"], memory["quiet_ticks"]
        slew(memory["waist_yaw"], waist_yaw, WAIST_SPEED_RAD_S * g1.TICK_S)
        slew(memory["height"], np.maximum(height, (walk | stepping) * _WALK_HEIGHT_M), HEIGHT_SPEED_M_S * g1.TICK_S)
        walk = walk & (memory["height"] > _WALK_HEIGHT_M - 0.01)
        slew(memory["command"], velocity * walk[:, None], _COMMAND_SLEW)
        going = walk | (np.vecdot(memory["command"], memory["command"]) > 1e-8)
        phase[going & ~stepping & (stride == 0)] = _FIRST_PHASE
        quiet[:] = (quiet + 1) * ~going
        stepping |= going
        phase[:] = (phase + stepping * _PHASE_STEP) % 1
        stepping &= (quiet < _QUIET_TICKS) | (phase % 0.5 >= _PHASE_STEP)
        stride[:] = clamp(stride + 0.25 * stepping - 0.125, 0, 1)
        memory["stepping"][:] = stepping

    def targets(self, gyro: Array, gravity: Array, joint_pos: Array, joint_vel: Array) -> Array:
        """Position targets for the legs and the waist."""
        memory = self.memory
        targets = np.zeros((len(gyro), 15))
        targets[:, g1.LEGS], targets[:, 12] = leg_pose(memory["height"]), memory["waist_yaw"]
        error = joint_pos[:, :15] - targets
        frame = np.concatenate(
            [gyro, gravity[:, :2], error[:, g1.LEGS], joint_vel[:, g1.LEGS], memory["output"], error[:, g1.WAIST]], 1
        )
        angle, stride = 2 * np.pi * memory["phase"], memory["stride"]
        gait = [
            memory["height"] - 0.72,
            stride * np.sin(angle),
            stride * np.cos(angle),
            stride,
            memory["quiet_ticks"] == 0,
        ]
        upper_body = [joint_vel[:, g1.WAIST], joint_pos[:, _SEEN_ARM_JOINTS], joint_vel[:, _SEEN_ARM_JOINTS]]
        context = np.concatenate([joint_pos[:, 12:13], *upper_body, memory["command"], np.array(gait).T], 1)

        # The estimate starts with the pelvis's velocity (m/s) and the force on the hands (N).
        estimate = _run(self.weights.estimator, frame, context, memory["fast_average"], memory["slow_average"])
        memory["fast_average"] += 0.4 * (frame - memory["fast_average"])
        memory["slow_average"] += 0.06 * (frame - memory["slow_average"])
        velocity = np.concatenate([estimate[:, :2], gyro[:, 2:]], 1)
        memory["drift"] += g1.TICK_S / 0.8 * (velocity - memory["command"] - memory["drift"])
        # The output is fed back, and would grow without bound if the legs were stuck.
        memory["output"][:] = clamp(_run(self.weights.actor, frame, context, estimate, memory["drift"]), -8, 8)
        targets[:, g1.LEGS] += 0.25 * memory["output"]
        return targets
