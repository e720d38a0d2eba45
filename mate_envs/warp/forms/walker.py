"""The device forms of `control.walkers.own_state` and `control.walkers.network`."""

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.control.walkers import network, own_state
from mate_envs.control.walkers.network import Activation
from mate_envs.robot import g1
from mate_envs.robot.readings import Readings
from mate_envs.warp.forms.posture import advance_gaits, write_poses
from mate_envs.warp.forms.registry import Records, form_of

_Layers = tuple[Array, ...]


@form_of(network.write_outputs)
def _write_outputs(
    inputs: Array, weights: _Layers, biases: _Layers, activation: int, outputs: Array
) -> None:
    values = inputs
    for weight, bias in zip(weights[:-1], biases[:-1], strict=True):
        values = values @ weight + bias
        if activation == Activation.SILU:
            values = values / (1 + np.exp(-values))
        else:
            values = np.where(values < 0, np.expm1(values), values)
    outputs[:] = values @ weights[-1] + biases[-1]


@form_of(own_state.whole_tick)
def _whole_tick(
    commands: Array,
    rows: Array,
    gaits: Records,
    outputs: Array,
    averages: Array,
    drift: Array,
    estimator_weights: _Layers,
    estimator_biases: _Layers,
    actor_weights: _Layers,
    actor_biases: _Layers,
    targets: Array,
) -> None:
    targets[:], inputs = _begin_tick(commands, rows, gaits, outputs, averages)
    estimates = np.empty((len(rows), own_state.ESTIMATE_SIZE), np.float32, like=rows)
    _write_outputs(inputs, estimator_weights, estimator_biases, Activation.SILU, estimates)
    inputs = _actor_inputs(inputs, estimates, gaits, drift)
    _write_outputs(inputs, actor_weights, actor_biases, Activation.SILU, outputs)
    _clip_and_add(outputs, targets)


@form_of(own_state.begin_tick)
def _begin_tick(
    commands: Array, rows: Array, gaits: Records, outputs: Array, averages: Array
) -> tuple[Array, Array]:
    advance_gaits(gaits, commands)
    poses = np.zeros((len(rows), g1.LOWER_BODY.stop), np.float32, like=rows)
    write_poses(gaits, poses)
    readings = Readings(rows)
    frame = _frame(readings, poses, outputs)
    inputs = np.hstack([frame, _context(readings, gaits), averages])
    fast = averages[:, : own_state.FRAME_SIZE]
    slow = averages[:, own_state.FRAME_SIZE :]
    fast += own_state.FAST_SHARE * (frame - fast)
    slow += own_state.SLOW_SHARE * (frame - slow)
    return poses, inputs


def _frame(readings: Readings, poses: Array, outputs: Array) -> Array:
    offsets = readings.joint_pos[:, g1.LOWER_BODY] - poses
    parts = [
        readings.gyro,
        readings.gravity[:, :2],
        offsets[:, g1.LEGS],
        readings.joint_vel[:, g1.LEGS],
        outputs,
        offsets[:, g1.WAIST],
    ]
    return np.hstack(parts).astype(np.float32)


def _context(readings: Readings, gaits: Records) -> Array:
    phase_rad = 2 * np.pi * gaits["phase"]
    parts = [
        readings.joint_pos[:, g1.WAIST.start],
        readings.joint_vel[:, g1.WAIST],
        readings.joint_pos[:, own_state.SEEN_ARM_JOINTS],
        readings.joint_vel[:, own_state.SEEN_ARM_JOINTS],
        gaits["forward"],
        gaits["leftward"],
        gaits["turn"],
        gaits["height"] - own_state.USUAL_HEIGHT_M,
        gaits["stride"] * np.sin(phase_rad),
        gaits["stride"] * np.cos(phase_rad),
        gaits["stride"],
        gaits["quiet_ticks"] == 0,
    ]
    return np.column_stack(parts).astype(np.float32)


@form_of(own_state.actor_inputs)
def _actor_inputs(estimator_inputs: Array, estimates: Array, gaits: Records, drift: Array) -> Array:
    yaw_rates = estimator_inputs[:, 2]  # a frame starts with the gyro
    velocities = np.column_stack([estimates[:, :2], yaw_rates])
    commanded = np.column_stack([gaits["forward"], gaits["leftward"], gaits["turn"]])
    drift += own_state.DRIFT_SHARE * (velocities - commanded - drift)
    return np.hstack([estimator_inputs[:, : own_state.SENSED_SIZE], estimates, drift])


@form_of(own_state.clip_and_add)
def _clip_and_add(outputs: Array, targets: Array) -> None:
    outputs[:] = outputs.clip(-own_state.LARGEST_OUTPUT, own_state.LARGEST_OUTPUT)
    targets[:, g1.LEGS] += own_state.RAD_PER_OUTPUT * outputs
